"""The port of post2.R."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf


def hypothesis(x, theta0, theta1):
    return theta0 + theta1 * x


def deriv(x, y, theta0, theta1):
    error = hypothesis(x, theta0, theta1) - y
    return np.array([error.sum(), x @ error]) / len(x)


def main():
    prostate = pd.read_csv("prostate.csv")
    x = prostate["lcavol"].to_numpy()
    y = prostate["lpsa"].to_numpy()

    rate = 0.5
    threshold = 1e-7
    start = deriv(x, y, 0, 0)
    theta = start
    counter = 1
    while True:
        previous = theta
        theta = previous - rate * deriv(x, y, *previous)
        counter += 1
        if any(abs(theta - previous) <= threshold):
            break

    fit = smf.ols("lpsa ~ lcavol", prostate).fit()
    least_squares = fit.params
    r_squared = fit.rsquared
    print(counter, theta, least_squares.to_numpy(), r_squared)


if __name__ == "__main__":
    main()
