"""Walks two nested values side by side."""

from typing import Any

import numpy as np
import pandas as pd

from parity.compare.align import align, taken
from parity.compare.cells import tighten
from parity.compare.labels import both_labelled
from parity.compare.leaves import compare_leaves
from parity.compare.nodes import Array, Grid, Node, Sparse, Table, element, is_mixed, subscripts
from parity.compare.normalise import normalise
from parity.compare.rows import as_keyed_table, free_order, in_same_order, join
from parity.compare.scope import Scope
from parity.compare.shapes import conform, describe
from parity.compare.sparse import compare_sparse
from parity.compare.spelling import dollar
from parity.compare.tally import Clue, Tally


def walk(reference: Any, value: Any, scope: Scope, tally: Tally) -> None:
    ours, theirs = normalise(reference), normalise(value)
    if theirs is None and isinstance(ours, Array) and ours.data.size == 1 and not ours.listed:
        theirs = normalise(pd.NA)
    if isinstance(ours, Array | Table) and isinstance(theirs, Array | Table):
        _grids(ours, theirs, scope, tally)
    elif isinstance(ours, Sparse) or isinstance(theirs, Sparse):
        compare_sparse(ours, theirs, scope, tally)
    elif ours is None and theirs is None:
        tally.count(1)
    else:
        tally.contrast(scope, describe(ours), "None" if theirs is None else describe(theirs))


def _grids(reference: Grid, value: Grid, scope: Scope, tally: Tally) -> None:
    given = reference, value
    if scope.rules.key:
        reference, value = as_keyed_table(reference, value, scope), as_keyed_table(value, reference, scope)
    reference, value = conform(reference, value, scope.rules)
    axes = len(reference.axes)
    failures = tally.failures
    if axes == len(value.axes):
        if 0 in reference.shape and reference.shape == value.shape:
            tally.count(0)
        if scope.rules.key and axes == 2:
            reference, value = join(reference, value, scope, tally) or (reference, value)
        if "order" in scope.up_to:
            reference, value = free_order(reference, value)
        for axis in reversed(range(axes)):
            if reference.axes[axis].labels is not None or value.axes[axis].labels is not None:
                reference, value = align(reference, value, axis, scope, tally)
    if reference.shape != value.shape:
        tally.contrast(scope, describe(given[0]), describe(given[1]), Clue("shape", *given, scope))
    elif all(reference.shape) or (axes == 2 and reference.shape[1]) or 0 in given[0].shape:
        _aligned(reference, value, scope, tally, axes - 1)
        if axes == 2 and tally.failures > failures:
            tally.keep(Clue("table", reference, value, scope))


def _aligned(reference: Grid, value: Grid, scope: Scope, tally: Tally, axis: int) -> None:
    """Sets apart the entries that a rule names, along `axis` and those before it, and compares each part."""
    ours, theirs = _typed(reference, value)
    is_list = is_mixed(ours) or is_mixed(theirs)
    if "order" in scope.up_to and not is_list:
        if not both_labelled(ours.axes[0], theirs.axes[0]) and not ours.axes[0].keys:
            ordered = taken(theirs, 0, in_same_order(ours, theirs, scope))
            if ordered is not theirs:
                tally.allow(scope, "order")
            theirs = ordered
        scope = scope.without("order")
    if isinstance(ours, Table) or isinstance(theirs, Table):
        for at in range(ours.shape[1]):
            inner = scope.enter(_names(ours, theirs, 1, at))
            _aligned(ours.pick(1, at), theirs.pick(1, at), inner, tally, 0)
    elif is_list:
        _items(ours, theirs, scope, tally)
    elif axis < 0 or not scope.named:
        compare_leaves(ours, theirs, scope, tally)
    else:
        _named_parts(ours, theirs, scope, tally, axis)


def _typed(reference: Grid, value: Grid) -> tuple[Grid, Grid]:
    """Lists of like scalars as vectors, unless that leaves one side a list or both are records."""
    if not (isinstance(reference, Array) and isinstance(value, Array)) or "mixed" not in (
        reference.kind,
        value.kind,
    ):
        return reference, value
    if reference.listed and value.listed and reference.axes[0].labels is not None:
        return reference, value
    ours, theirs = tighten(reference), tighten(value)
    return (reference, value) if "mixed" in (ours.kind, theirs.kind) else (ours, theirs)


def _names(reference: Grid, value: Grid, axis: int, at: int) -> list[str]:
    """What each side calls an entry."""
    return [side.axes[axis].names()[at] for side in (reference, value) if side.axes[axis].labels is not None]


def _named_parts(reference: Array, value: Array, scope: Scope, tally: Tally, axis: int) -> None:
    named = np.zeros(reference.shape[axis], bool)
    for side in (reference, value):
        if side.axes[axis].labels is not None and not (
            side.axes[axis].row_numbers and len(side.axes) + len(side.fixed) > 1
        ):
            named |= np.array([name in scope.named for name in side.axes[axis].names()], bool)
    if not named.any():
        _aligned(reference, value, scope, tally, axis - 1)
        return
    for at in np.flatnonzero(named):
        part = np.array([at])
        inner = scope.enter(_names(reference, value, axis, at))
        _aligned(reference.take(axis, part), value.take(axis, part), inner, tally, axis - 1)
    if len(rest := np.flatnonzero(~named)):
        _aligned(reference.take(axis, rest), value.take(axis, rest), scope, tally, axis - 1)


def _items(reference: Array, value: Array, scope: Scope, tally: Tally) -> None:
    for at in np.ndindex(reference.shape):
        names = [name for axis in range(len(at)) for name in _names(reference, value, axis, at[axis])]
        if len(at) > 1 or reference.fixed:
            step = f"[{subscripts(reference, at)}]"
        elif (name := reference.axes[0].name(at[0])) is None:
            step = f"[[{reference.axes[0].first_position(at[0]) + 1}]]"
        else:
            step = dollar(name) if reference.listed else f"[{subscripts(reference, at)}]"
        ours: Node = element(reference, at)
        if ours is None and not reference.listed and element(value, at) is not None:
            ours = normalise(pd.NA)
        walk(ours, element(value, at), scope.enter(names, step), tally)
