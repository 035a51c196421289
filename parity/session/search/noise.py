"""How far rounding alone moves R's answer. Where a result cancels, no port can match its digits."""

import numpy as np

from parity.values.robject import RObject

NUDGES = 3
_MARGIN = 1000  # a port may be this many times as far from R as R is from itself
_CEILING = 1e-12  # of the inputs' size: no larger gap is ever put down to rounding


def nudged(value: RObject, random: np.random.RandomState) -> RObject:
    """The value with its doubles moved by an ulp or two. Scalars are settings, as a rule, and stay."""
    if value.type == "list":
        return RObject("list", [nudged(item, random) for item in value.data], value.attributes)
    if value.type != "double" or value.classes or len(value.data) < 2:
        return value
    factors = 1 + random.randint(-2, 3, len(value.data)) * np.finfo(float).eps
    return RObject("double", value.data * factors, value.attributes)


def _doubles(value: RObject) -> list[float]:
    if value.type == "list":
        return [number for item in value.data for number in _doubles(item)]
    return value.data.tolist() if value.type == "double" else []


def allowance(inputs: RObject, answer: RObject, nudged_answers: list[RObject]) -> float:
    """The absolute gap that rounding can explain."""
    exact = _doubles(answer)
    others = (numbers for numbers in map(_doubles, nudged_answers) if len(numbers) == len(exact))
    moves = [abs(a - b) for numbers in others for a, b in zip(exact, numbers, strict=True)]
    move, size = (
        max(filter(np.isfinite, numbers), default=0.0) for numbers in (moves, map(abs, _doubles(inputs)))
    )
    return min(_MARGIN * move, _CEILING * max(size, 1.0))
