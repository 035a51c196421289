"""The text of R's `summary(lm(...))`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parity.solvers.least_squares import EPSILON
from parity.solvers.printing import format_number, format_numbers, named_vector, spell, table

if TYPE_CHECKING:
    from parity.solvers.linear import LinearFit

_DIGITS = 4
_FEW_DEGREES = 5  # with no more residual degrees of freedom, each residual is shown
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes:  0 {0}***{1} 0.001 {0}**{1} 0.01 {0}*{1} 0.05 {0}.{1} 0.1 {0} {1} 1".format(
    "\u2018", "\u2019"
)


class Summary(str):
    """Text that a console shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def summarise(fit: LinearFit) -> Summary:
    sigma = format_number(float(f"{fit.sigma:.{_DIGITS}g}"), 7)
    lines = ["", "Call:", fit.call, "", *_residuals(fit), "", *_coefficients(fit), ""]
    lines.append(f"Residual standard error: {sigma} on {fit.df_residual} degrees of freedom")
    if fit.n_dropped:
        lines.append(f"  ({fit.n_dropped} observation{'s' * (fit.n_dropped > 1)} deleted due to missingness)")
    if fit.f_df[0]:
        r_squared, adjusted, f = (
            spell(value, f".{_DIGITS}g").rjust(_DIGITS + 1)
            for value in (fit.r_squared, fit.adj_r_squared, fit.f_statistic)
        )
        p = "NA" if math.isnan(fit.f_p_value) else _p_values([fit.f_p_value], _DIGITS)[0]
        lines.append(f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} ")
        lines.append(f"F-statistic: {f} on {fit.f_df[0]} and {fit.f_df[1]} DF,  p-value: {p}")
    return Summary("\n".join(lines) + "\n")


def _residuals(fit: LinearFit) -> list[str]:
    weights = fit.model.weights
    heading = "Weighted Residuals:" if weights is not None and weights.min() < weights.max() else "Residuals:"
    if not fit.df_residual:
        return [heading, f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!"]
    if fit.df_residual <= _FEW_DEGREES:
        names, values = fit.model.frame.row_names(), fit.weighted_residuals.tolist()
    else:
        names, values = ["Min", "1Q", "Median", "3Q", "Max"], fit.residual_quartiles
        if largest := max(map(abs, values)):  # what is tiny beside the largest shows as zero
            decimals = max(0, math.floor(_DIGITS + 1.5 - math.log10(largest)))
            values = [round(value, decimals) for value in values]
    return [heading, *named_vector(names, format_numbers(values, _DIGITS))]


def _coefficients(fit: LinearFit) -> list[str]:
    names, kept = fit.model.design.names, fit.solution.kept
    if not names:
        return ["No Coefficients"]
    aliased = len(names) - len(kept)
    heading = (
        f"Coefficients: ({aliased} not defined because of singularities)" if aliased else "Coefficients:"
    )
    estimates, errors, t_values, p_values = fit.tests.tolist()

    def column(title: str, cells: Sequence[str], absent: str = "NA") -> list[str]:
        by_position = dict(zip(kept, cells, strict=True))
        return [title, *(by_position.get(position, absent) for position in range(len(names)))]

    both = _estimates([*estimates, *errors])
    columns = [
        column("Estimate", both[: len(kept)]),
        column("Std. Error", both[len(kept) :]),
        column("t value", format_numbers([round(t, _DIGITS - 1) for t in t_values], _DIGITS)),
        column("Pr(>|t|)", _p_values(p_values, _DIGITS - 1)),
    ]
    if not any(p < _STARS[-1][0] for p in p_values):
        return [heading, *table(names, columns)]
    stars = [next((mark for limit, mark in _STARS if p <= limit), "") for p in p_values]
    width = max(map(len, stars))
    columns.append(column("", [mark.ljust(width) for mark in stars], absent=""))
    return [heading, *table(names, columns), "---", _LEGEND]


def _estimates(values: list[float]) -> list[str]:
    """Estimates and standard errors share their decimals, which the smallest of them decides."""
    smallest = min((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    decimals = max(1, _DIGITS - 1 - math.floor(math.log10(smallest)))
    return format_numbers([round(value, decimals) for value in values], _DIGITS)


def _p_values(values: Sequence[float], digits: int) -> list[str]:
    """Those from 1e-4 up share one layout and smaller ones another; below epsilon only a bound is given."""
    cells: dict[float, str] = {}
    for group in ([p for p in values if p >= 1e-4], [p for p in values if EPSILON <= p < 1e-4]):
        cells.update(zip(group, format_numbers(group, digits), strict=True))
    widest = max(map(len, cells.values()), default=0)
    bound_digits = digits - 2
    bound = ("<" if bound_digits == 1 and widest <= 6 else "< ") + format_number(EPSILON, bound_digits)
    return ["NaN" if math.isnan(p) else cells.get(p, bound) for p in values]
