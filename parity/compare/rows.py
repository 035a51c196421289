"""Pairs rows by what they hold: the rule `key`, and `up_to="order"`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from parity.compare.align import taken, without_labels
from parity.compare.cells import from_pandas, tighten, without_levels
from parity.compare.labels import Pairing, as_number, both_labelled
from parity.compare.nodes import NUMERIC, Array, Axis, Grid, Positions, Table, columns_of, is_mixed
from parity.compare.normalise import normalise
from parity.compare.numbers import block
from parity.compare.renaming import renamed
from parity.compare.scope import Scope
from parity.compare.spelling import MISSING_LABEL, label_text
from parity.compare.tally import Tally


def as_keyed_table(grid: Grid, other: Grid, scope: Scope) -> Grid:
    """With the key among its columns, if it is a dict of columns or its index holds the key."""
    key = scope.rules.key

    def in_key(labels: Sequence[Any]) -> bool:
        return any(name in key for name in (*labels, *renamed(labels, key, scope.rules.rename)))

    rows = grid.axes[0]
    if isinstance(grid, Array) and is_mixed(grid) and len(grid.axes) == 1 and in_key(rows.names()):
        vectors = [
            node for node in map(normalise, grid.data) if isinstance(node, Array) and len(node.axes) == 1
        ]
        if len(vectors) == rows.size and len({vector.shape for vector in vectors}) == 1:
            return Table(vectors, (Axis(vectors[0].shape[0]), rows))
    if not isinstance(rows.labels, pd.Index) or len(grid.axes) > 2:
        return grid
    held = grid.axes[1].names() if len(grid.axes) == 2 else []
    levels = {name: at for at, name in enumerate(rows.labels.names) if name is not None and name not in held}
    if not in_key(list(levels)):
        return grid
    if len(grid.axes) == 1:  # a Series stands for the one column that is not a key
        held = [name for name in other.axes[-1].names() if name not in key and len(other.axes) == 2]
        held = held if len(held) == 1 else [rows.series_name or "value"]
    elif not held:
        return grid
    columns = [from_pandas(rows.labels.get_level_values(at)) for at in levels.values()] + columns_of(grid)
    return Table(columns, (Axis(rows.size), Axis(len(columns), [*levels, *held])))


def join(reference: Grid, value: Grid, scope: Scope, tally: Tally) -> tuple[Grid, Grid] | None:
    """Two tables with their rows paired on the key, or None if they do not both have it."""
    key = scope.rules.key
    ours = reference.axes[1].names()
    labels = value.axes[1].labels
    theirs = ours if labels is None and value.shape[1] == len(ours) else value.axes[1].names()
    names = renamed(theirs, ours, scope.rules.rename)
    wanted = [names[theirs.index(name)] if name not in ours and name in theirs else name for name in key]
    if not all(name in ours and name in names for name in wanted):
        return None
    tally.joined = True
    reference, value = without_labels(reference, 0), without_labels(value, 0)
    first = [tighten(reference.pick(1, ours.index(name))) for name in wanted]
    second = [tighten(value.pick(1, names.index(name))) for name in wanted]
    codes = row_codes([joint_codes(a, b) for a, b in zip(first, second, strict=True)])
    our_codes, their_codes = codes[: reference.shape[0]], codes[reference.shape[0] :]

    def report(columns: list[Array], rows: Positions, problem: str) -> None:
        if len(rows):
            shown = (
                ", ".join(f"{n} = {c.text((at,))}" for n, c in zip(wanted, columns, strict=True))
                for at in rows[:3]
            )
            more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
            tally.problem(scope, f"{problem} {'; '.join(shown)}{more}")

    repeats = [np.flatnonzero(pd.Index(side).duplicated()) for side in (our_codes, their_codes)]
    for side, columns, rows in zip(tally.sides, (first, second), repeats, strict=True):
        report(columns, rows, f"the key does not tell {side}'s rows apart: it repeats")
    partner = np.full(len(codes), -1, np.intp)
    partner[their_codes] = np.arange(len(their_codes))
    pairing = Pairing.of(partner[our_codes], len(their_codes))
    if any(map(len, repeats)):
        return reference.take(0, pairing.reference[:0]), value.take(0, pairing.value[:0])
    report(first, pairing.only_reference, f"only {tally.sides[0]} has the row")
    report(second, pairing.only_value, f"only {tally.sides[1]} has the row")
    reference, value = taken(reference, 0, pairing.reference), taken(value, 0, pairing.value)
    reference.axes[0].keys = list(zip(wanted, first, strict=True))
    return reference, value


def joint_codes(first: Array, second: Array) -> Positions:
    """A code for each element of both vectors, the same where they would be the same label."""
    codes, names = [], []
    for side, other in ((first, second), (second, first)):
        data = np.array([repr(item) for item in side.data], object) if side.kind == "mixed" else side.data
        own, distinct = pd.factorize(data)
        spelt = [label_text(item) for item in distinct]
        if side.kind not in NUMERIC and other.kind in NUMERIC:
            spelt = list(map(as_number, spelt))
        codes.append(np.where(side.absent() | (own < 0), len(spelt), own) + len(names))
        names += [*spelt, f"\0{MISSING_LABEL}"]
    merged: Positions = pd.factorize(np.array(names, object))[0]
    return merged[np.concatenate(codes)]


def row_codes(columns: Sequence[Positions]) -> Positions:
    """One code for each distinct row of codes."""
    codes = columns[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * (column.max(initial=0) + 1) + column)[0]
    return pd.factorize(codes)[0]


def in_same_order(reference: Grid, value: Grid, scope: Scope) -> Positions:
    """The order of Python's rows (or elements) that best matches R's."""
    size = reference.shape[0]
    exact, close, fine = [], [], []
    names = reference.axes[1].names() if len(reference.axes) == 2 else []
    for at, (a, b) in enumerate(zip(_vectors(reference), _vectors(value), strict=True)):
        if a.kind in NUMERIC and b.kind in NUMERIC and "number" in (a.kind, b.kind):
            inner = scope.enter([names[at]]) if names else scope
            pooled = np.concatenate(
                [block(a), block(b) + ("index_base" in inner.up_to and b.kind == "integer")]
            )
            pooled = np.abs(pooled) if "sign" in inner.up_to else pooled
            for part in (pooled.real, pooled.imag) if pooled.dtype.kind == "c" else (pooled,):
                close.append(_tolerant_ranks(part, np.abs(pooled), inner))
                fine.append(part)
        elif a.kind == b.kind == "integer":
            pooled = np.concatenate([block(a), block(b) + ("index_base" in scope.up_to)])
            close.append(np.abs(pooled) if "sign" in scope.up_to else pooled)
            fine.append(
                np.concatenate([np.where(side.absent(), 0, side.data % 2048) for side in (a, b)]).astype(
                    float
                )
            )
        else:
            exact.append(joint_codes(a, b))
    keys = [*exact, *close, *fine][::-1]
    if not keys:
        return np.arange(size)
    ours, theirs = np.lexsort([key[:size] for key in keys]), np.lexsort([key[size:] for key in keys])
    order = np.empty(size, np.intp)
    order[ours] = theirs
    return order


def free_order(reference: Grid, value: Grid) -> tuple[Grid, Grid]:
    """Without the row numbers that a sort has left behind, which say nothing where order is free."""
    if (
        both_labelled(reference.axes[0], value.axes[0])
        and value.axes[0].row_numbers
        and reference.axes[0].row_numbers
    ):
        return without_labels(reference, 0), without_labels(value, 0)
    return reference, value


def _vectors(grid: Grid) -> list[Array]:
    if len(grid.axes) > 2:
        return [
            vector for at in range(grid.shape[-1]) for vector in _vectors(grid.pick(len(grid.axes) - 1, at))
        ]
    return [without_levels(c) if c.kind == "factor" else tighten(c) for c in columns_of(grid)]


def _tolerant_ranks(values: NDArray[Any], sizes: NDArray[Any], scope: Scope) -> Positions:
    """Ranks that tie within the tolerance, so that rounding in one column cannot overrule the next."""
    order = np.argsort(values)
    ordered = values[order]
    with np.errstate(invalid="ignore"):
        steps = np.diff(ordered) > scope.atol + scope.rtol * np.nan_to_num(sizes[order][1:], posinf=0.0)
    steps |= np.isnan(ordered[1:]) & ~np.isnan(ordered[:-1])
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = np.cumsum(steps)
    return ranks
