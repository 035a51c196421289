"""Placing values, and round-numbered ticks, along a plot's axis."""

import math
import re
from collections.abc import Sequence

_LARGEST = 1e300  # so that a range and its margins cannot overflow
_MARGIN = 0.04


class Axis:
    """Maps the range of `values` onto the pixels from `start` to `end`."""

    def __init__(self, values: Sequence[float], log: bool, start: float, end: float):
        self.log, self.start, self.end = log, start, end
        low, high = self._scaled(min(values)), self._scaled(max(values))
        if log and high - low < 2:  # so that at least two powers of ten show
            low, high = math.floor(low), math.floor(high) + 1
        margin = (high - low) * _MARGIN
        if margin <= max(abs(low) * 1e-14, 1 / _LARGEST):  # as good as a single value
            margin = max(abs(low) / 10, 1 / _LARGEST) if low else 1.0
        self.low, self.high = low - margin, high + margin
        self.whole = log or all(value == round(value) for value in values)

    def pixel(self, value: float) -> float:
        return self._pixel(self._scaled(value))

    def ticks(self) -> list[tuple[float, str]]:
        """Pixels, with their labels."""
        span = self.high - self.low
        unit = 10.0 ** math.floor(math.log10(span / 6))
        step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
        if self.whole:
            step = max(step, 1.0)
        places = [
            index * step for index in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]
        return [(self._pixel(place), self._label(place, step)) for place in places]

    def _label(self, place: float, step: float) -> str:
        if self.log:
            return f"{10**place:g}" if abs(place) < 4 else f"1e{place:.0f}"
        if step >= 1 and abs(place) < 1e6:
            return f"{place:.0f}"
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{place:.{_digits(place, step)}g}")

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self.log else max(-_LARGEST, min(value, _LARGEST))

    def _pixel(self, place: float) -> float:
        return round(self.start + (place - self.low) / (self.high - self.low) * (self.end - self.start), 1)


def _digits(place: float, step: float) -> int:
    """Enough significant digits to tell a tick from the next."""
    return 2 + math.ceil(math.log10(abs(place) / step + 1))
