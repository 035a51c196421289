"""Likely causes of a failure."""

from parity.compare.context import Context
from parity.compare.tally import Tally


def explain(tally: Tally, context: Context) -> list[str]:
    return []
