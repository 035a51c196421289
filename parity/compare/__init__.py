"""Align two values, measure their agreement and hint at why they differ. Needs no R.

`parity` imports this file at start-up, so everything else is imported on first use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parity.compare.comparison import Comparison

__all__ = ["Comparison", "compare"]


def compare(reference: Any, value: Any, **rules: Any) -> Comparison:
    """Compare `value` with `reference` (R's side), element by element. A difference is returned, not raised.

    The rules are `rtol`, `atol`, `partial`, `ignore`, `rename`, `key`, `up_to`, `strict_na` and `known`.
    """
    from parity.compare.judge import Context, judge
    from parity.compare.rules import Rules

    return judge(reference, value, Rules.parse(rules), Context())


def __getattr__(name: str) -> Any:
    if name != "Comparison":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from parity.compare.comparison import Comparison

    return Comparison
