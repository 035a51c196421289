"""A comparison becomes a check: it is recorded, and it raises if it fails."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from parity.compare.comparison import Comparison
from parity.compare.judge import Context, judge
from parity.compare.rules import Rules
from parity.errors import Mismatch, ParityError
from parity.report.record import Check
from parity.session import ledger

__tracebackhide__ = True  # pytest then shows a failure at the user's line


@dataclass
class Checking:
    """A check under way. `facts` are the fields of its record that the comparison cannot know."""

    name: str
    sides: tuple[str, str] = ("R", "Python")
    facts: dict[str, Any] = field(default_factory=dict)
    on_failure: Callable[[], str] = str  # gives a last line for the message

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Record whatever stops the check as "could not run"."""
        try:
            yield
        except ParityError as error:
            ledger.current().add(Check(self.name, "error", self.sides, message=str(error), **self.facts))
            raise

    def settle(
        self, comparison: Comparison, failure: Callable[[Comparison], Mismatch] = Mismatch
    ) -> Comparison:
        if not comparison.ok and (line := self.on_failure()):
            comparison.footer = f"{comparison.footer}\n{line}"
        record = comparison.as_check(self.name)
        for name, fact in self.facts.items():
            setattr(record, name, fact)
        if comparison.ok:
            record.output = ""
        book = ledger.current()
        book.add(record)
        if comparison.ok or not book.raises:
            return comparison
        raise failure(comparison)


def check(
    reference: Any, value: Any, /, *, name: str = "", sides: tuple[str, str] = ("R", "Python"), **rules: Any
) -> Comparison:
    """Compare two values that are at hand, record the check, and raise Mismatch if they differ."""
    checking = Checking(name or " against ".join(reversed(sides)), sides)
    with checking.attempt():
        comparison = judge(reference, value, Rules.parse(rules), Context(title=name, sides=sides))
    return checking.settle(comparison)
