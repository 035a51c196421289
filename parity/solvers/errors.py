"""What `lm` raises and warns of."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class ModelError(ValueError):
    """A model cannot be fitted to, or evaluated on, this data."""


class FormulaError(ModelError):
    """A formula is malformed, or uses something that `lm` does not read."""


class ModelWarning(UserWarning):
    """`lm` did as R does, and the result may not be what was meant."""


def warn(message: str) -> None:
    """Warn at the line that called into the solvers."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("parity.solvers."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ModelWarning, stacklevel=level)


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choices, or else the first few."""
    choices = list(choices)
    close = [choice for choice in choices if choice.casefold() == name.casefold()]
    if close := close or difflib.get_close_matches(name, choices):
        return f"Did you mean {' or '.join(map(repr, close))}?"
    return f"The choices are {', '.join(map(repr, choices[:12]))}{', ...' if len(choices) > 12 else '.'}"
