"""The figures that the sides are compared on, in one layout."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from parity.solvers.linalg import Floats
from parity.solvers.linear import LinearFit

Figures = dict[str, Any]  # each a number, an array by row, or a dict by coefficient

TITLES = {
    "coefficients": "Coefficients",
    "std_errors": "Standard errors",
    "t_values": "t",
    "p_values": "p",
    "sigma": "Sigma",
    "df_residual": "Residual df",
    "r_squared": "R-squared",
    "f_statistic": "F",
    "aic": "AIC",
    "fitted": "Fitted values",
    "residuals": "Residuals",
}
BY_COEFFICIENT = ("coefficients", "std_errors", "t_values", "p_values")


def labels(names: Iterable[str]) -> list[str]:
    """Numbered, so that order counts and no two are alike, or like a figure. In a rule, $ joins fields."""
    return [f"{place} {name.replace('$', '%24')}" for place, name in enumerate(names, 1)]


def lay_out(names: Sequence[str], **figures: Any) -> Figures:
    keys = labels(names)
    return {
        figure: dict(zip(keys, np.asarray(value).tolist(), strict=True))
        if figure in BY_COEFFICIENT
        else value
        for figure, value in figures.items()
    }


def of_port(fit: LinearFit) -> Figures:
    found = {figure: np.asarray(getattr(fit, figure))[()] for figure in TITLES}
    return lay_out(list(fit.coefficients.index), **found)


def values(figure: Any) -> Floats:
    """One figure of any layout, as a vector."""
    return np.array(list(figure.values()) if isinstance(figure, dict) else figure, float, ndmin=1, copy=None)


def spread(of_kept: Floats, kept: Any, filler: float) -> Floats:
    """From the columns that are not aliased to all of them."""
    every = np.full(len(kept), filler)
    every[kept] = of_kept
    return every
