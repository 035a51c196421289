"""One side's figures against R's, under the tolerances."""

import math
from collections.abc import Mapping
from typing import Any

import parity
from parity.report.record import VERDICT_WORDS, Table
from parity.studies.fit.figures import TITLES, Figures, values
from parity.studies.fit.reference import Reference


def judge(
    reference: Reference, side: str, figures: Figures, bounds: Figures, reasons: Mapping[str, str], name: str
) -> Table:
    """Make the check, and give its table. A figure with a reason may differ, as a known difference."""
    rows, known = [], {}
    for figure, title in TITLES.items():
        bound = values(bounds[figure])
        if not (bound := bound[bound < math.inf]).size:
            rows.append([title, "", "", "", "not compared"])
            continue
        one = parity.compare(
            {figure: reference.figures[figure]}, {figure: figures[figure]}, **_rules({figure: bounds[figure]})
        )
        if not one.ok and figure in reasons:
            known[figure] = parity.Known(reasons[figure])
        digits = ["" if count is None else f"{count:.1f}" for count in (one.digits, one.needed)]
        rows.append(
            [title, _span(bound), *digits, VERDICT_WORDS["known" if figure in known else one.verdict]]
        )
    reference.result.check(figures, name=name, sides=("R", side), known=known or None, **_rules(bounds))
    return Table(name, ["Figure", "Tolerance", "Digits", "Needed", "Verdict"], rows)


def _rules(bounds: Figures) -> dict[str, Any]:
    flat: dict[str, float] = {}
    for figure, bound in bounds.items():
        is_split = isinstance(bound, dict)
        flat |= {f"{figure}${key}": each for key, each in bound.items()} if is_split else {figure: bound}
    return {
        "rtol": 0,
        "atol": {field: bound for field, bound in flat.items() if bound < math.inf},
        "ignore": [field for field, bound in flat.items() if bound == math.inf],
    }


def _span(bounds: Any) -> str:
    if not (bounds := bounds[bounds > 0]).size:
        return "exact"
    return " to ".join(dict.fromkeys(f"{bound:.0e}" for bound in (bounds.min(), bounds.max())))
