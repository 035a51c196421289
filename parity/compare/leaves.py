"""Two aligned arrays, each of one kind, element by element."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from parity.compare.cells import without_levels
from parity.compare.equivalences import apply_equivalences, strays
from parity.compare.nodes import NUMERIC, Array, Mask, subscripts
from parity.compare.numbers import block, measure, r_na
from parity.compare.scope import Scope
from parity.compare.spelling import excerpts, label_text, listed
from parity.compare.tally import KEPT, Clue, Tally
from parity.report.record import Difference

Locate = Callable[[tuple[int, ...]], str]

KIND_WORDS = {
    **dict.fromkeys(NUMERIC, "numbers"),
    "logical": "logicals",
    "text": "text",
    "factor": "a factor",
    "time": "dates or times",
    "duration": "durations",
    "raw": "raw bytes",
    "mixed": "a list",
}


def compare_leaves(
    reference: Array, value: Array, scope: Scope, tally: Tally, locate: Locate | None = None
) -> None:
    size, unequal, measured = reference.data.size, None, None
    tally.count(size)
    if scope.up_to and size:
        value = apply_equivalences(reference, value, scope, tally)
        if "labels" in scope.up_to and (unequal := strays(reference, value, scope.up_to_aimed)) is not None:
            if not _same_labels(reference, value):
                tally.allow(scope, "labels")
    if unequal is None and "factor" in (reference.kind, value.kind):
        reference, value = _settle_levels(reference, value, scope, tally)
    if not size:
        return
    if unequal is None and reference.kind in NUMERIC and value.kind in NUMERIC:
        measured = measure(reference, value, scope)
        differing, worst = measured.differing, measured.worst
        if not differing:
            tally.measured(measured.largest, measured.allowed)
            return
    else:
        unequal = _unequal(reference, value, scope, tally) if unequal is None else unequal
        differing = int(np.count_nonzero(unequal))
        if not differing:
            return
        firsts = np.transpose(np.unravel_index(np.flatnonzero(unequal)[:KEPT], unequal.shape))
        worst = [(math.inf, tuple(place)) for place in firsts.tolist()]
    found = [
        Difference(
            scope.where + (locate(at) if locate else _located(reference, at)),
            *excerpts(reference.text(at), value.text(at)),
            relative=error if error < math.inf else None,
        )
        for error, at in sorted(worst, key=lambda entry: entry[1])
    ]
    tally.differing += differing
    fails = tally.differ(scope, found, worst[0][0])
    if measured:
        tally.measured(measured.largest, measured.allowed, fails)
    if fails:
        tally.keep(Clue("values", reference, value, scope))


def _same_labels(reference: Array, value: Array) -> bool:
    first, second = (np.asarray(side.data[~side.absent()], object) for side in (reference, value))
    return np.array_equal(first, second)


def _located(array: Array, at: tuple[int, ...]) -> str:
    rows = array.axes[0]
    keys = ", ".join(f"{name} = {column.text((rows.first_position(at[0]),))}" for name, column in rows.keys)
    return subscripts(array, at) + (f" # {keys}" if keys else "")


def _settle_levels(reference: Array, value: Array, scope: Scope, tally: Tally) -> tuple[Array, Array]:
    """Compares the levels of two factors. A factor against anything else is just its values."""
    if reference.kind != value.kind:
        tally.skip(
            f"the levels of {scope.where}{reference.fixed[0][1] if reference.fixed else ''}".removesuffix(
                " of "
            )
        )
        first, second = (
            without_levels(side) if side.kind == "factor" else side for side in (reference, value)
        )
        return first, second
    ours, theirs = (list(map(label_text, side.data.categories)) for side in (reference, value))
    step = f"[, {reference.fixed[0][1]}]" if reference.fixed else ""
    inner = replace(scope, where=scope.where + step)
    if ours != theirs:
        start = next((at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(ours))
        start = max(0, min(start, len(theirs)) - 3)
        first_levels, second_levels = (
            "..., " * (start > 0) + listed(side[start:]) for side in (ours, theirs)
        )
        tally.contrast(inner, f"the levels {first_levels}", second_levels or "none")
    elif reference.data.ordered != value.data.ordered:
        words = (
            "an ordered factor" if side.data.ordered else "an unordered factor" for side in (reference, value)
        )
        tally.contrast(inner, next(words), next(words))
    return reference, value


def _unequal(reference: Array, value: Array, scope: Scope, tally: Tally) -> Mask:
    a, b = reference.data, value.data
    if reference.kind != value.kind:
        return _unlike_kinds(reference, value, scope, tally)
    if reference.kind == "factor":
        codes = {label_text(level): code for code, level in enumerate(a.categories)}
        recoded = np.array([*(codes.get(label_text(level), -2) for level in b.categories), -1], np.int32)
        return np.asarray(a.codes != recoded[b.codes])
    if reference.kind == "text" and not isinstance(a, np.ndarray) and a.dtype == b.dtype and a.equals(b):
        return np.zeros(1, bool)
    absent_a, absent_b = reference.absent(), value.absent()
    if reference.kind == "text":
        a, b = (
            np.where(absent, "", np.asarray(data, object)) for absent, data in ((absent_a, a), (absent_b, b))
        )
    if reference.kind in ("time", "duration"):
        if reference.zone != value.zone and (reference.zone or "UTC") != (value.zone or "UTC"):
            tally.skip(f"time zones ({reference.zone or 'none'} and {value.zone or 'none'})")
        apart = np.abs(microseconds_apart(a, b))
        unequal = (apart >= 1) & (apart > (scope.atol * 1e6 if scope.atol_aimed else 0))
    else:
        unequal = a != b
    return np.asarray((unequal & ~absent_a) | (absent_a != absent_b))


def microseconds_apart(a: Any, b: Any) -> Any:
    """b - a, for times or durations in any units. Nanoseconds cannot hold every date, so they are kept apart."""
    coarse_a, coarse_b = (side.astype(f"{side.dtype.kind}8[us]", copy=False) for side in (a, b))
    apart = coarse_b.view(np.int64) - coarse_a.view(np.int64)
    for sign, side, coarse in ((-1, a, coarse_a), (1, b, coarse_b)):
        if np.datetime_data(side.dtype)[0] == "ns":
            apart = apart * 1.0 + sign * (side.view(np.int64) - coarse.view(np.int64) * 1000) / 1000
    return np.round(apart, 3) if apart.dtype.kind == "f" else apart


def _unlike_kinds(reference: Array, value: Array, scope: Scope, tally: Tally) -> Mask:
    """Only missing values agree across kinds: R's plain NA is a logical, and Python's a NaN."""
    absent_a, absent_b = reference.absent(), value.absent()
    if not absent_a.all() and not absent_b.all():
        step = f"[, {reference.fixed[0][1]}]" if reference.fixed else ""
        clue = Clue("kinds", reference, value, scope)
        tally.contrast(
            replace(scope, where=scope.where + step), KIND_WORDS[reference.kind], KIND_WORDS[value.kind], clue
        )
    same = absent_a & absent_b
    if scope.rules.strict_na:
        for side in (reference, value):
            if side.kind == "number":
                same &= r_na(block(side))
    return ~same
