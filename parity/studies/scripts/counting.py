"""How two loop counters are compared, since a sound port may count from 0."""

from numbers import Real
from typing import Any

from parity.studies.scripts.python.loops import Counter

SPENT = "a loop counter"


def allowance(ours: Counter | None, theirs: Counter | None, reference: Any, value: Any) -> tuple[int, str]:
    """What to add to Python's value, and why the two cannot be judged, if they cannot."""
    if ours and theirs and ours.is_spent and theirs.is_spent:
        return 0, SPENT
    if not all(isinstance(each, Real) and not isinstance(each, bool) for each in (reference, value)):
        return 0, ""
    gap, shifts = reference - value, _shifts(ours, theirs)
    is_number = bool(theirs and theirs.is_number)
    if gap == 0 and (is_number or 0 in shifts or not shifts):
        return 0, ""
    shift = min(shifts) if len(shifts) == 1 and not is_number else 0
    if shift and gap == shift:
        return shift, ""
    if ours and theirs and ours.loops != theirs.loops and _is_index(ours, theirs):
        return 0, "the counter of several loops, perhaps not the same last one"
    indexer = theirs or ours
    if gap in shifts or (gap == 1 and indexer and indexer.is_subscript):
        return 0, f"a loop counter that is off by {abs(gap):g}, which counting from 0 may explain"
    return shift, ""


def _is_index(*counters: Counter) -> bool:
    """As against a tally, for which another start is a mistake."""
    return any(each.is_target or each.is_subscript or each.is_bound for each in counters)


def _shifts(ours: Counter | None, theirs: Counter | None) -> set[int]:
    """What R's value may exceed Python's by, after as many passes."""
    if not (ours and theirs and ours.origins and theirs.origins):
        return set()
    if not _is_index(ours, theirs):
        return set()
    if len(ours.origins) == len(theirs.origins):
        return {ours.origins[0] - theirs.origins[0]}
    return {one - other for one in ours.origins for other in theirs.origins}
