"""The port of post1.R."""

import numpy as np
import pandas as pd

simulated = pd.read_csv("simulated.csv")

x = np.column_stack([np.ones(len(simulated)), simulated["x"]])
y = simulated["y"].to_numpy()
m = len(y)
rate = 0.0001
iterations = 1000


def initial_gradient(x, y, theta):
    return (1 / m) * (x.T @ (x @ theta - y))


theta = np.zeros(2)
first_gradient = initial_gradient(x, y, theta)
for _ in range(iterations):
    theta = theta - rate * initial_gradient(x, y, theta)
print(theta)

fitted = x @ theta
pd.DataFrame({"x": simulated["x"], "fitted": fitted}).to_csv("fitted.csv", index=False)
