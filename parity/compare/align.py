"""Lines up the entries of two values along each axis, and reports those that only one side has."""

from dataclasses import replace

import numpy as np

from parity.compare.labels import Pairing, both_labelled, pair_labels, same_labels
from parity.compare.nodes import Axis, Grid, Positions, is_mixed
from parity.compare.scope import Scope
from parity.compare.spelling import dollar, listed
from parity.compare.tally import Clue, Tally

_MANY = 10_000  # labels that a clue holds


def align(reference: Grid, value: Grid, axis: int, scope: Scope, tally: Tally) -> tuple[Grid, Grid]:
    """Both sides with the same labels in R's order; or, where one has none, in the order they came."""
    ours, theirs = reference.axes[axis], value.axes[axis]
    if not both_labelled(ours, theirs):
        return _by_position(reference, value, axis, scope, tally)
    if not scope.rules.rename and not scope.rules.ignore and same_labels(ours, theirs):
        return reference, value
    pairing = pair_labels(ours, theirs, scope.rules)
    _report_unpaired(reference, value, axis, pairing, scope, tally)
    first, second = pairing.reference, pairing.value
    if scope.rules.ignore:
        pairs = zip(ours.take(first).names(), theirs.take(second).names(), strict=True)
        kept = np.array([not _ignored(scope, tally, *names) for names in pairs], bool)
        first, second = first[kept], second[kept]
    return taken(reference, axis, first), taken(value, axis, second)


def taken(grid: Grid, axis: int, positions: Positions) -> Grid:
    unmoved = len(positions) == grid.shape[axis] and bool((positions[1:] > positions[:-1]).all())
    return grid if unmoved else grid.take(axis, positions)


def without_labels(grid: Grid, axis: int) -> Grid:
    return replace(grid, axes=(*grid.axes[:axis], Axis(grid.shape[axis]), *grid.axes[axis + 1 :]))


def _ignored(scope: Scope, tally: Tally, *names: str) -> bool:
    ignored = scope.ignores(*names)
    if ignored:
        tally.skip(_field(scope, names[0]))
    return ignored


def _field(scope: Scope, name: str) -> str:
    return "$".join((*scope.path, name))


def _by_position(reference: Grid, value: Grid, axis: int, scope: Scope, tally: Tally) -> tuple[Grid, Grid]:
    sides = [reference, value]
    for which, side in enumerate(sides):
        own, other = side.axes[axis], sides[1 - which]
        if own.optional and own.size != other.shape[axis]:
            sides[which] = side = side.take(
                axis, np.flatnonzero([n not in own.optional for n in own.names()])
            )
        if scope.rules.ignore and own.labels is not None:
            kept = np.flatnonzero([not _ignored(scope, tally, name) for name in side.axes[axis].names()])
            if other.shape[axis] == side.shape[axis]:  # otherwise the unlabelled side has left them out
                sides[1 - which] = taken(other, axis, kept)
            sides[which] = taken(side, axis, kept)
    return sides[0], sides[1]


def _report_unpaired(
    reference: Grid, value: Grid, axis: int, pairing: Pairing, scope: Scope, tally: Tally
) -> None:
    axes = len(reference.axes)
    record = axes == 1 and (is_mixed(reference) or is_mixed(value))
    noun = "field" if record else ("row", "column")[axis] if axes == 2 else "label"
    partial = scope.rules.partial and (record or noun == "column" or (axes == 1 and not scope.where))
    unmatched: list[list[str]] = []
    for which, (side, alone) in enumerate(((reference, pairing.only_reference), (value, pairing.only_value))):
        names = []
        for name in side.axes[axis].take(alone).names() if len(alone) else ():
            if (partial and not which) or name in side.axes[axis].optional or scope.ignores(name):
                tally.skip(_field(scope, name))
            elif (inner := scope.enter([name]) if name in scope.named else scope).known != scope.known:
                tally.problem(inner, f"only {tally.sides[which]} has this {noun}", step=dollar(name))
            else:
                names.append(name)
        unmatched.append(names)
    for side_name, names in zip(tally.sides, unmatched, strict=True):
        if names:
            plural = "s" * (len(names) > 1)
            tally.problem(scope, f"only {side_name} has the {noun}{plural} {listed(names[:5], len(names))}")
    if any(unmatched) and scope.known is None:
        ours = reference.axes[axis].take(pairing.only_reference[:_MANY]).names() if partial else unmatched[0]
        tally.keep(Clue("labels", reference, value, scope, (ours[:_MANY], unmatched[1][:_MANY])))
    if not len(pairing.reference) and not scope.where and (reference.shape[axis] or value.shape[axis]):
        tally.disjoint = noun
