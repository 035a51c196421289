"""The columns that a formula computes, which the two languages may round differently."""

import numpy as np

from parity.solvers.linear import LinearFit
from parity.studies.fit.figures import values
from parity.studies.fit.reference import Reference

_SAME_COLUMN = 1e-7  # of a column's largest value: `lm` itself takes columns this close for one


def check_computed_columns(reference: Reference, fit: LinearFit) -> float:
    """Check them, and give the largest gap as a share of its column's length, or 0 if they differ."""
    in_r = reference.model.then("computed_columns(.)")
    if not in_r.value:
        return 0.0
    model = fit.model
    every = {f"column {place}": column for place, column in enumerate(model.design.columns, 1)}
    every |= {"response": model.response} | ({} if (o := model.design.offset) is None else {"offset": o})
    theirs = {name: values(column) for name, column in in_r.value.items()}
    ours = {name: every[name] for name in theirs if name in every}
    atol = {name: _SAME_COLUMN * float(np.abs(column).max()) for name, column in theirs.items()}
    if not in_r.check(ours, name="The computed columns match R's", rtol=0, atol=atol):
        return 0.0
    root = 1.0 if model.weights is None else np.sqrt(model.weights)
    gaps = (
        float(np.linalg.norm(root * (ours[name] - column)) / length)
        for name, column in theirs.items()
        if (length := np.linalg.norm(root * column))
    )
    return min(_SAME_COLUMN, max(gaps, default=0.0))
