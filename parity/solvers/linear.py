"""R's `lm`."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import blas

from parity.solvers import inference
from parity.solvers.errors import ModelError, warn
from parity.solvers.formula.model import Data, Model, Weights
from parity.solvers.formula.syntax import name_node
from parity.solvers.least_squares import EPSILON, solve
from parity.solvers.linalg import Floats
from parity.solvers.summary import Summary, summarise


def lm(formula: str, data: Data, weights: Weights = None, *, tol: float = 1e-7) -> LinearFit:
    """Fit a linear model as R's `lm` does.

    `weights` is a column's name or one number for each row. A column that the columns to its left explain
    to within `tol` of its length is aliased, and its coefficient is NaN.
    """
    if not (isinstance(tol, int | float) and 0 <= tol < 1):
        raise ModelError(f"tol must be a number from 0 up to but not including 1, not {tol!r}.")
    model = Model(formula, data, weights)
    weighting = "" if weights is None else name_node(weights if isinstance(weights, str) else "weights").text
    call = f"lm(formula = {model.terms.text}, data = data{weighting and ', weights = '}{weighting})"
    return LinearFit(model, tol, call)


class LinearFit:
    """A fitted model. Figures for each coefficient are Series under R's names, with NaN where aliased."""

    def __init__(self, model: Model, tol: float, call: str):
        design, weights = model.design, model.weights
        self.model, self.call = model, call
        self.n_obs = len(model.frame) if weights is None else int(np.count_nonzero(weights))
        self.n_dropped = len(model.frame.index) - len(model.frame)  # rows with a missing value
        target = model.response if design.offset is None else model.response - design.offset
        self.solution = solution = solve(design.columns, target, weights, self.n_obs, tol)
        for position in solution.lost_signal:
            warn(
                f"'{design.names[position]}' is dropped as R drops it, being within tol={tol:g} of the "
                "columns before it, yet it helps to explain the response. Centre it, or lower lm's tol."
            )
        self.rank = len(solution.kept)
        self.df_residual = self.n_obs - self.rank
        if not self.df_residual:
            solution.residuals[slice(None) if weights is None else weights > 0] = 0.0
        self.weighted_residuals = (
            solution.residuals * np.sqrt(weights) if weights is not None else solution.residuals
        )
        self.rss = float(blas.ddot(self.weighted_residuals, self.weighted_residuals))
        self.sigma = math.sqrt(_ratio(self.rss, self.df_residual))

        # Each column's own share of the explained sum of squares, after the columns before it.
        self.sums_of_squares = np.square(solution.factor @ solution.coefficients)
        intercept = int(model.terms.intercept)
        explained = float(self.sums_of_squares[intercept:].sum())
        self.f_df = (self.rank - intercept, self.df_residual)
        self.r_squared = self.adj_r_squared = 0.0
        self.f_statistic = self.f_p_value = math.nan
        if self.f_df[0]:
            self.r_squared = _ratio(explained, explained + self.rss)
            unexplained = _ratio(self.rss, explained + self.rss)
            self.adj_r_squared = 1 - unexplained * _ratio(self.n_obs - intercept, self.df_residual)
            self.f_statistic = _ratio(explained / self.f_df[0], self.sigma**2)
            self.f_p_value = float(special.fdtrc(*self.f_df, self.f_statistic))

    def __repr__(self) -> str:
        return f"{self.call}\n{self.coefficients.to_string()}"

    @cached_property
    def tests(self) -> Floats:
        """Rows of estimates, standard errors, t and p, for the columns that are not aliased."""
        estimates = self.solution.coefficients
        errors = self.sigma * np.sqrt(np.square(self.solution.inverse).sum(axis=1))
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimates / errors
        if self.df_residual == 1:  # where scipy's tail keeps only 8 digits near t = 0
            return np.array([estimates, errors, t, np.arctan2(1, np.abs(t)) * 2 / np.pi])
        return np.array([estimates, errors, t, 2 * special.stdtr(self.df_residual, -np.abs(t))])

    def by_coefficient(self, values: Floats) -> pd.Series[float]:
        """Put the figures of the columns that are not aliased under the names of all."""
        spread = np.full(len(self._names), np.nan)
        spread[self.solution.kept] = values
        return pd.Series(spread, self._names, copy=False)

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.model.design.names, dtype="str")

    @cached_property
    def coefficients(self) -> pd.Series[float]:
        return self.by_coefficient(self.solution.coefficients)

    @cached_property
    def std_errors(self) -> pd.Series[float]:
        return self.by_coefficient(self.tests[1])

    @cached_property
    def t_values(self) -> pd.Series[float]:
        return self.by_coefficient(self.tests[2])

    @cached_property
    def p_values(self) -> pd.Series[float]:
        return self.by_coefficient(self.tests[3])

    @cached_property
    def fitted(self) -> pd.Series[float]:
        if self.n_obs < len(self.model.frame):  # a row of zero weight may have a wild response
            return cast("pd.Series[float]", self.predict())
        return pd.Series(self.model.response - self.solution.residuals, self.model.frame.kept_index)

    @cached_property
    def residuals(self) -> pd.Series[float]:
        return pd.Series(self.solution.residuals, self.model.frame.kept_index)

    @cached_property
    def residual_quartiles(self) -> list[float]:
        """The least, the quartiles and the greatest of the weighted residuals."""
        ordered = np.sort(self.weighted_residuals)  # vectorised, and so quicker than np.quantile's selection
        places = [divmod(quarter * (len(ordered) - 1), 4) for quarter in range(5)]
        return [float(ordered[i] + (ordered[i + bool(part)] - ordered[i]) * part / 4) for i, part in places]

    @cached_property
    def log_likelihood(self) -> float:
        weights, n = self.model.weights, self.n_obs
        log_weights = 0.0 if weights is None else float(np.log(weights[weights > 0]).sum())
        return (log_weights - n * (math.log(2 * math.pi * self.rss / n) + 1)) / 2 if self.rss else math.inf

    @cached_property
    def aic(self) -> float:
        """The error variance counts as a parameter."""
        return 2 * (self.rank + 1) - 2 * self.log_likelihood

    @cached_property
    def bic(self) -> float:
        return math.log(self.n_obs) * (self.rank + 1) - 2 * self.log_likelihood

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        kept, inverse = self.solution.kept, self.solution.inverse
        covariance = np.full((len(self._names), len(self._names)), np.nan)
        covariance[np.ix_(kept, kept)] = self.sigma**2 * (inverse @ inverse.T)
        return pd.DataFrame(covariance, self._names, self._names)

    def model_matrix(self) -> pd.DataFrame:
        """The design matrix, aliased columns included."""
        columns = np.array(self.model.design.columns).reshape(-1, len(self.model.frame))
        return pd.DataFrame(columns.T, self.model.frame.kept_index, self._names, copy=False)

    def summary(self) -> Summary:
        """The text that R prints."""
        if self.df_residual and math.sqrt(self.rss) < 4 * EPSILON * self.solution.response_norm:
            warn("The fit is essentially perfect, so its standard errors and tests describe only rounding.")
        return summarise(self)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        return inference.confint(self, level)

    def anova(self) -> pd.DataFrame:
        """Sequential sums of squares: each term after those before it."""
        return inference.anova(self)

    def predict(
        self,
        new: Data | None = None,
        interval: Literal["none", "confidence", "prediction"] | None = None,
        level: float = 0.95,
        weights: Weights = None,
    ) -> pd.Series[float] | pd.DataFrame:
        """Predictions, NaN for an incomplete row; with an interval, the columns fit, lwr and upr.

        `weights` are those of the new observations, for a prediction interval.
        """
        return inference.predict(self, new, interval or "none", level, weights)


def _ratio(top: float, bottom: float) -> float:
    """Division of non-negative numbers that gives Inf and NaN as R does."""
    return top / bottom if bottom else math.inf if top > 0 else math.nan
