"""`up_to="order"`: the elements of a vector or list, or whole rows, paired by what they hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parity.compare.align import without_labels
from parity.compare.cells import tighten, without_levels
from parity.compare.codes import joint_codes
from parity.compare.equivalences import count_from_one
from parity.compare.nodes import NUMERIC, Array, Grid, Positions, columns_of
from parity.compare.numbers import block, r_na
from parity.compare.scope import Scope

_LOW_BITS = 1 << 11  # what a double loses of a 64-bit integer


def without_row_numbers(reference: Grid, value: Grid) -> tuple[Grid, Grid]:
    """The row numbers that a sort leaves behind say nothing where order is free."""
    if reference.axes[0].row_numbers and value.axes[0].row_numbers and len(reference.axes) > 1:
        return without_labels(reference, 0), without_labels(value, 0)
    return reference, value


def best_order(reference: Grid, value: Grid, scope: Scope) -> Positions:
    """The order of Python's rows that matches R's, if one does. Both sides are sorted alike to find it."""
    size = reference.shape[0]
    names = reference.axes[1].names() if len(reference.axes) == 2 else []
    exact, close, fine = [], [], []
    for at, (a, b) in enumerate(zip(_vectors(reference), _vectors(value), strict=True)):
        inner = scope.enter([names[at]]) if names else scope
        if "labels" in inner.up_to:
            continue
        if a.kind not in NUMERIC or b.kind not in NUMERIC:
            exact.append(joint_codes(a, b))
            continue
        if "index_base" in inner.up_to:
            b = count_from_one(a, b, scope.up_to_aimed or inner.up_to_aimed) or b
        pooled = np.concatenate([block(a), block(b)])
        pooled = np.abs(pooled) if "sign" in inner.up_to else pooled
        for part in (pooled.real, pooled.imag) if pooled.dtype.kind == "c" else (pooled,):
            close.append(_tolerant_ranks(part, np.abs(pooled), inner))
            fine.append(part)
        if a.kind == b.kind == "integer":
            low = [np.where(side.absent(), 0, side.data.astype(object) % _LOW_BITS) for side in (a, b)]
            fine.append(np.concatenate(low).astype(np.int64))
        if scope.rules.strict_na:
            exact.append(r_na(pooled).astype(np.intp))
    order = np.arange(size)
    if keys := [*exact, *close, *fine][::-1]:
        order[np.lexsort([key[:size] for key in keys])] = np.lexsort([key[size:] for key in keys])
    return order


def _vectors(grid: Grid) -> list[Array]:
    last = len(grid.axes) - 1
    if last > 1:
        return [vector for at in range(grid.shape[last]) for vector in _vectors(grid.pick(last, at))]
    return [tighten(without_levels(column)) for column in columns_of(grid)]


def _tolerant_ranks(values: NDArray[Any], sizes: NDArray[Any], scope: Scope) -> Positions:
    """Ranks that tie within the tolerance, so that rounding in one column cannot overrule the next."""
    order = np.argsort(values)
    ordered = values[order]
    steps = np.diff(ordered) > scope.atol + scope.rtol * np.nan_to_num(sizes[order][1:], posinf=0.0)
    steps |= np.isnan(ordered[1:]) & ~np.isnan(ordered[:-1])
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = np.cumsum(steps)
    return ranks
