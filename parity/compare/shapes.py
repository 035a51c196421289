"""Brings two values to the same number of axes, where they are two forms of one thing."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from parity.compare.cells import from_numpy, tighten
from parity.compare.labels import pair_labels
from parity.compare.leaves import KIND_WORDS
from parity.compare.nodes import Array, Axis, Grid, Node, Opaque, Sparse, Table, element, is_mixed, mixed
from parity.compare.normalise import normalise
from parity.compare.rules import Rules


def conform(reference: Grid, value: Grid, rules: Rules) -> tuple[Grid, Grid]:
    if len(reference.axes) > len(value.axes):
        reference, value = _lower(reference, value, rules, higher_is_reference=True)
    elif len(reference.axes) < len(value.axes):
        value, reference = _lower(value, reference, rules, higher_is_reference=False)
    if len(reference.axes) == len(value.axes) > 1 and _crossed(reference, value):
        return _squeezed(reference), _squeezed(value)
    return reference, value


def describe(node: Node) -> str:
    if node is None:
        return "NULL"
    if isinstance(node, Opaque):
        return node.what
    if isinstance(node, Sparse):
        return f"a sparse {' x '.join(map(str, node.matrix.shape))} matrix"
    if isinstance(node, Table) or len(node.axes) > 1:
        noun = "table" if isinstance(node, Table) else "matrix" if len(node.axes) == 2 else "array"
        return f"a {' x '.join(map(str, node.shape))} {noun}"
    size, node = node.shape[0], node if node.listed else tighten(node)
    if node.kind == "mixed":
        return f"a list of {size:,}"
    return (
        f"the one value {node.text((0,))[:40]}" if size == 1 else f"{size:,} values ({KIND_WORDS[node.kind]})"
    )


def _lower(higher: Grid, lower: Grid, rules: Rules, higher_is_reference: bool) -> tuple[Grid, Grid]:
    def shared(axis: Axis) -> int:
        """How many labels this axis has in common with the other side's last."""
        other = lower.axes[-1]
        if axis.labels is None or other.labels is None:
            return 0
        ours, theirs = (axis, other) if higher_is_reference else (other, axis)
        return len(pair_labels(ours, theirs, rules).reference)

    if isinstance(lower, Array) and is_mixed(lower) and len(lower.axes) == 1:
        if lower.axes[0].labels is None:
            lower = stacked(lower)
        elif higher.axes[-1].labels is not None and tighten(lower) is lower or shared(higher.axes[-1]):
            # A dict of columns; or of rows, if that is what it names
            axis = 0 if not shared(higher.axes[-1]) and shared(higher.axes[0]) else len(higher.axes) - 1
            slices = [replace(higher.pick(axis, at), fixed=()) for at in range(higher.shape[axis])]
            return mixed(slices, higher.axes[axis], listed=True), lower
    while len(higher.axes) > len(lower.axes) and 1 in higher.shape:
        units = [at for at, axis in enumerate(higher.axes) if axis.size == 1]
        least = min(units, key=lambda at: (shared(higher.axes[at]), higher.axes[at].labels is not None))
        higher = higher.pick(least, 0)
    return higher, lower


def stacked(rows: Array) -> Grid:
    """A list of rows as one array or table, if they are all alike."""
    if len(rows.data) and all(
        isinstance(row, Mapping) and row.keys() == rows.data[0].keys() for row in rows.data
    ):
        table = normalise(pd.DataFrame(list(rows.data), dtype=object))
        return table if isinstance(table, Table) else rows
    parts = []
    for row in map(normalise, rows.data):
        if not isinstance(row, Array) or any(axis.labels is not None for axis in row.axes):
            return rows
        parts.append(stacked(row) if row.kind == "mixed" and tighten(row) is row else row)
    arrays = [part for part in parts if isinstance(part, Array) and part.shape == parts[0].shape]
    if not arrays or len(arrays) < len(parts) or tighten(rows) is not rows:
        return rows
    if all(isinstance(part.data, np.ndarray) and part.missing is None for part in arrays):
        if len({(part.kind, part.data.dtype) for part in arrays}) == 1 and arrays[0].kind != "raw":
            return from_numpy(np.stack([part.data for part in arrays]))
    cells = mixed([element(part, at) for part in arrays for at in np.ndindex(part.shape)])
    return from_numpy(cells.data.reshape(len(arrays), *arrays[0].shape))


def _crossed(reference: Grid, value: Grid) -> bool:
    """Whether they differ only in where their axes of length one lie, as a row does from a column."""
    ours, theirs = ([axis for axis in side.axes if axis.size != 1] for side in (reference, value))
    if reference.shape == value.shape or [axis.size for axis in ours] != [axis.size for axis in theirs]:
        return False
    facing = zip(reference.axes, value.axes, strict=True)
    labels_face = any(a.labels is not None and b.labels is not None for a, b in facing)
    return not labels_face or all(axis.labels is not None for axis in (*ours, *theirs))


def _squeezed(grid: Grid) -> Grid:
    while 1 in grid.shape:
        grid = grid.pick(grid.shape.index(1), 0)
    return grid
