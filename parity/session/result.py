"""The outcome of an R call. Its value stays in R until it is asked for."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from parity.bridge.requests import Answer
from parity.compare.comparison import Comparison
from parity.compare.context import Context
from parity.compare.judge import judge
from parity.compare.rules import Rules
from parity.errors import ParityError
from parity.session.checks import Checking
from parity.session.trail import Trail
from parity.values.robject import RObject
from parity.values.to_python import to_python
from parity.values.types import Handle

if TYPE_CHECKING:
    from parity.session.conversation import Conversation

__tracebackhide__ = True


class Result(Handle):
    """Give it to another call of its session as an input, and R uses the value that it holds."""

    def __init__(self, talk: Conversation, number: str, title: str, code: str, answer: Answer, trail: Trail):
        super().__init__("Result (use its .value or .check)", number, talk.generation)
        self.warnings = answer.warnings
        self.output = answer.output
        self.keywords = answer.keywords
        self.code = code
        self.title = title
        self.trail = trail
        self.held: RObject | None = None  # a search keeps its examples' values here
        self._talk = talk

    def __repr__(self) -> str:
        return f"<parity.Result of {self.title}>"

    def __bool__(self) -> bool:
        """As R's `if` takes a logical, so that `assert r("1 == 2")` fails."""
        if isinstance(self.value, bool):
            return self.value
        raise ParityError(
            f"{self.title} is {self.value!r:.200}, not TRUE or FALSE. Use its .check or .value."
        )

    @functools.cached_property
    def value(self) -> Any:
        """The value in Python."""
        return self.fetched()[0]

    def then(self, code: str, /, **inputs: Any) -> Result:
        """Run more code, in which `.` is this value."""
        return self._talk.evaluate(code, inputs, after=self)

    def check(
        self, value: Any, /, *, name: str = "", sides: tuple[str, str] = ("R", "Python"), **rules: Any
    ) -> Comparison:
        """Compare Python's `value` with this one. Raises Mismatch if they differ."""
        checking = self.checking(name, sides)
        with checking.attempt():
            comparison = self.compared_with(value, Rules.parse(rules), name, sides)
        return checking.settle(comparison)

    def fetched(self) -> tuple[Any, list[str]]:
        """A new copy of the value, which no one can have changed, and the attributes that stayed in R."""
        value = self.held or self._talk.fetch(self)
        with self._talk.backend.reading():
            return to_python(value, lambda kind, place: Handle(kind, place, self.session, self))

    def checking(self, name: str = "", sides: tuple[str, str] = ("R", "Python")) -> Checking:
        return self._talk.checking(name or self.title, sides, self.code, self.trail, self.id)

    def compared_with(
        self, value: Any, rules: Rules, name: str = "", sides: tuple[str, str] = ("R", "Python")
    ) -> Comparison:
        reference, unread = self.fetched()
        trail = self.trail
        context = Context(
            title=name or self.title,
            sides=sides,
            inputs=trail.inputs,
            used_random=trail.used_random,
            not_compared=unread,
            footer=self._talk.footer(trail),
            input_sizes=trail.sizes,
            input_has_na=trail.has_na,
        )
        return judge(reference, value, rules, context)
