"""Every exception that parity raises on purpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parity.compare import Comparison


class ParityError(Exception):
    """A check or a command could not run. The message names the cause."""


class RUnavailable(ParityError):
    """No R could be found, installed or started."""


class RError(ParityError):
    """R code signalled an error."""

    def __init__(self, text: str, message: str = "", calls: Sequence[str] = (), wrong_call: bool = False):
        super().__init__(text)
        self.message = message
        self.calls = list(calls)
        self.wrong_call = wrong_call  # a missing name or a bad argument list, not a refusal of the input


class RTimeout(ParityError):
    """A call outran its time limit, and its R was stopped."""


class RCrash(ParityError):
    """R quit or died during a call."""


class ConversionError(ParityError, ValueError):
    """A value cannot cross between R and Python without loss."""


class RuleError(ParityError, ValueError, TypeError):
    """A comparison was given a rule that is unknown or makes no sense."""


class RecordingError(ParityError):
    """A recording is missing, stale or damaged."""


class Mismatch(AssertionError):
    """The two sides differ."""

    def __init__(self, comparison: Comparison):
        super().__init__(comparison)
        self.comparison = comparison


class RRefused(Mismatch, RError):
    """R's side of a pair raised an error on an input that the port accepted."""

    def __init__(self, comparison: Comparison, error: RError | None = None):
        Exception.__init__(self, comparison)
        self.comparison = comparison
        self.message, self.calls = (error.message, error.calls) if error else ("", [])
        self.wrong_call = False
