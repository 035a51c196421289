"""Intervals, predictions and the analysis of variance of a fitted linear model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from parity.solvers.errors import ModelError, warn
from parity.solvers.formula.design import Design
from parity.solvers.formula.model import Data, Weights, as_frame, read_weights
from parity.solvers.formula.terms import Term
from parity.solvers.linalg import Floats

if TYPE_CHECKING:
    from parity.solvers.linear import LinearFit

_INTERVALS = ("none", "confidence", "prediction")
_ESTIMABLE = 1e-6  # how closely a new row must keep the dependence between the fitted columns


def confint(fit: LinearFit, level: float) -> pd.DataFrame:
    margin = _t_quantile(fit, level) * fit.std_errors
    low, high = (f"{percent:.{_decimals(level)}f} %" for percent in (50 - 50 * level, 50 + 50 * level))
    return pd.concat([fit.coefficients - margin, fit.coefficients + margin], axis=1, keys=[low, high])


def _decimals(level: float) -> int:
    """Enough to give both percentages three digits."""
    shown = (
        np.format_float_positional(50 + side * level, 3, fractional=False, trim="-") for side in (-50, 50)
    )
    return max(len(text.partition(".")[2]) for text in shown)


def anova(fit: LinearFit) -> pd.DataFrame:
    shares: dict[Term, list[float]] = {}
    for position, share in zip(fit.solution.kept, fit.sums_of_squares, strict=True):
        if term := fit.model.design.terms[position]:
            shares.setdefault(term, []).append(share)
    degrees = np.array([*map(len, shares.values()), fit.df_residual])
    squares = np.array([*map(sum, shares.values()), fit.rss])
    with np.errstate(divide="ignore", invalid="ignore"):
        means = squares / degrees
        f = np.append(means[:-1] / means[-1], np.nan)
    p = special.fdtrc(degrees, fit.df_residual, f)
    return pd.DataFrame(
        {"Df": degrees, "Sum Sq": squares, "Mean Sq": means, "F value": f, "Pr(>F)": p},
        index=[*map(fit.model.terms.label, shares), "Residuals"],
    )


def predict(
    fit: LinearFit, new: Data | None, interval: str, level: float, weights: Weights
) -> pd.Series[float] | pd.DataFrame:
    if interval not in _INTERVALS:
        raise ModelError(f"interval must be one of {', '.join(map(repr, _INTERVALS))}, not {interval!r}.")
    model, solution = fit.model, fit.solution
    if new is None:
        table, design, rows = pd.DataFrame(index=model.frame.kept_index), model.design, None
    else:
        table = as_frame(new)
        frame, design = model.code(table)
        rows = frame.rows
    count = len(table if rows is None else rows)
    columns = np.array([design.columns[j] for j in solution.kept]).reshape(fit.rank, count)
    if new is not None:
        _warn_if_inestimable(fit, design, columns)

    def by_row(values: Floats) -> Floats:
        spread = np.full(len(table), np.nan)
        spread[slice(None) if rows is None else rows] = values
        return spread

    centre = by_row(solution.coefficients @ columns + (0.0 if design.offset is None else design.offset))
    if interval == "none":
        return pd.Series(centre, table.index)
    variance = by_row(np.square(solution.inverse.T @ columns).sum(axis=0))
    if interval == "prediction":
        with np.errstate(divide="ignore"):
            variance += 1 / _new_weights(fit, table, weights, is_new=new is not None)
    with np.errstate(invalid="ignore"):
        margin = _t_quantile(fit, level) * fit.sigma * np.sqrt(variance)
    return pd.DataFrame({"fit": centre, "lwr": centre - margin, "upr": centre + margin}, table.index)


def _new_weights(fit: LinearFit, table: pd.DataFrame, weights: Weights, is_new: bool) -> Floats | float:
    if weights is not None:
        given = read_weights(
            np.full(len(table), weights) if isinstance(weights, int | float) else weights, table
        )
        if (given < 0).any():
            raise ModelError("The weights must not be negative.")
        return given
    if fit.model.weights is None:
        return 1.0
    if is_new:
        warn("The fit is weighted, and each new observation is taken to have weight 1. Pass weights= to say.")
        return 1.0
    return fit.model.weights


def _warn_if_inestimable(fit: LinearFit, design: Design, columns: Floats) -> None:
    solution = fit.solution
    for position, alias in solution.aliases.items():
        column = design.columns[position]
        # Rounding in `alias` is relative to the whole fitted columns, not to the one row.
        size = np.abs(column) + np.abs(alias) @ solution.norms * ((1 / solution.norms) @ np.abs(columns))
        if (np.abs(column - alias @ columns) > _ESTIMABLE * size).any():
            name = design.names[position]
            warn(f"Some predictions depend on the aliased '{name}', which counts as 0, as in R.")
            return


def _t_quantile(fit: LinearFit, level: float) -> float:
    if not (isinstance(level, float) and 0 < level < 1):
        raise ModelError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return -float(special.stdtrit(fit.df_residual, (1 - level) / 2))
