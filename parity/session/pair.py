"""An R function and its port."""

from __future__ import annotations

import copy
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from parity.bridge.requests import Call
from parity.compare.comparison import Comparison
from parity.compare.rules import Rules
from parity.errors import Mismatch, RError, RRefused, RuleError
from parity.report.record import Difference
from parity.session.checks import Checking
from parity.session.result import Result
from parity.values.robject import RObject, named_list

if TYPE_CHECKING:
    from parity.session.conversation import Conversation

__tracebackhide__ = True

_BAD_ARGUMENTS = re.compile(
    r"keyword argument|required (positional|keyword|argument)|positional argument|multiple values|"
    r"takes .*arguments?|expected .*arguments?|not callable"
)
_NOT_REFUSALS = (NameError, ImportError, AttributeError, NotImplementedError, MemoryError, RecursionError)


@dataclass
class Arguments:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def named(self) -> dict[str, Any]:
        return {f"argument {number}": value for number, value in enumerate(self.args, 1)} | self.kwargs

    def replacing(self, named: dict[str, Any]) -> Arguments:
        values = list((self.named() | named).values())
        return Arguments(
            tuple(values[: len(self.args)]), dict(zip(self.kwargs, values[len(self.args) :], strict=True))
        )

    def for_port(self) -> Arguments:
        """A copy that the port may change as it likes, with R's results as their values."""

        def own(value: Any) -> Any:
            return value.fetched()[0] if isinstance(value, Result) else copy.deepcopy(value)

        return Arguments(
            tuple(map(own, self.args)), {name: own(value) for name, value in self.kwargs.items()}
        )


@dataclass
class PortOutcome:
    value: Any = None
    error: Exception | None = None
    seconds: float = 0.0

    @classmethod
    def of(cls, port: Callable[..., Any], own: Arguments) -> PortOutcome:
        started = time.perf_counter()
        try:
            return cls(port(*own.args, **own.kwargs), None, time.perf_counter() - started)
        except Exception as error:
            return cls(None, error, time.perf_counter() - started)

    @property
    def refused(self) -> bool:
        """Whether the port rejected its input, as against being called wrongly or being broken."""
        if isinstance(self.error, TypeError):
            return not _BAD_ARGUMENTS.search(str(self.error))
        return self.error is not None and not isinstance(self.error, _NOT_REFUSALS)

    def __str__(self) -> str:
        return f"raised {type(self.error).__name__}: {self.error}" if self.error else "gave a value"


class Pair:
    """Call it to give both sides the same arguments and check what they return."""

    def __init__(
        self,
        talk: Conversation,
        code: str,
        port: Callable[..., Any],
        /,
        *,
        both_raise: bool = False,
        name: str = "",
        **rules: Any,
    ):
        if not callable(port):
            raise RuleError(f"A pair's Python side must be a function, not a {type(port).__name__}.")
        if not isinstance(both_raise, bool):
            raise RuleError(f"both_raise must be True or False, not {both_raise!r}.")
        self.rules = Rules.parse(rules)
        self.talk, self.port, self.both_raise, self.given_rules = talk, port, both_raise, rules
        self.function = talk.run(Call("function", code), {})
        self.name = name or self.function.title

    def __repr__(self) -> str:
        return f"<parity.Pair of {self.function.title}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Comparison:
        arguments = Arguments(args, kwargs)
        with self.checking(self.function).attempt():
            result, refusal = self.in_r("apply", arguments)
            outcome = PortOutcome.of(self.port, arguments.for_port())
            if refusal and outcome.error and not (self.both_raise and outcome.refused):
                advice = "" if self.both_raise else " If that is meant, give the pair both_raise=True."
                refusal.args = (f"{refusal}\nPython {outcome}.{advice}",)
                raise refusal from outcome.error
            if refusal or outcome.error:
                comparison = self.raising(refusal, outcome, self.talk.footer(result.trail))
            else:
                comparison = result.compared_with(outcome.value, self.rules, self.name)
        return self.settle(self.checking(result), comparison, refusal, outcome)

    def search(self, /, *args: Any, **kwargs: Any) -> Comparison:
        """Hunt for arguments on which the sides disagree, and shrink them. Any argument may be a strategy.

        `max_examples=200` and `seed=0` steer the search, unless R's function has a formal of that name.
        """
        from parity.session.search.hunt import Search

        own = {"max_examples", "seed"}.intersection(kwargs).difference(self.function.keywords)
        steering = {name: kwargs.pop(name) for name in own}
        return Search(self, Arguments(args, kwargs), **steering).run()

    def trace(self, variable: str | tuple[str, str], /, *args: Any, **kwargs: Any) -> Comparison:
        """Compare a variable after each pass of the loop that assigns it: one name, or R's and Python's."""
        from parity.session.trace.run import trace

        return trace(self, variable, Arguments(args, kwargs))

    def encoded(self, arguments: Arguments) -> dict[str, RObject]:
        values = list(self.talk.encode(arguments.named()).values())
        by_position, by_keyword = values[: len(arguments.args)], values[len(arguments.args) :]
        return self.talk.encode({"f": self.function}) | {
            "args": RObject("list", by_position),
            "kwargs": named_list(dict(zip(arguments.kwargs, by_keyword, strict=True))),
        }

    def in_r(self, op: str, arguments: Arguments, **more: RObject) -> tuple[Result, RError | None]:
        """R's side, and its error if it refused the input. A wrong call raises."""
        call = Call(op, self.function.code, self.encoded(arguments) | more)
        result, error = self.talk.attempt(call, arguments.named(), self.function)
        if error and error.wrong_call:
            raise error
        return result, error

    def raising(self, refusal: RError | None, outcome: PortOutcome, footer: str) -> Comparison:
        """The verdict where a side has raised."""
        if refusal and outcome.refused:
            both = ["both sides raise"]
            return Comparison(
                "equivalent", equivalences=both, title=self.name, headline=both[0], footer=footer
            )
        problems = [f"R raised: {refusal.message}" if refusal else "R gave a value", f"Python {outcome}"]
        headline = "only R refused the input" if refusal else "only Python raised an error"
        return Comparison(
            "differs",
            differences=[Difference("", problem=problem) for problem in problems],
            title=self.name,
            headline=headline,
            footer=footer,
        )

    def checking(self, result: Result, kind: str = "") -> Checking:
        return result.checking(f"{self.name}, {kind}" if kind else self.name)

    def settle(
        self, checking: Checking, comparison: Comparison, refusal: RError | None, outcome: PortOutcome
    ) -> Comparison:
        checking.facts["seconds"] = (checking.facts["seconds"][0], outcome.seconds)

        def failure(comparison: Comparison) -> Mismatch:
            error = RRefused(comparison, refusal) if refusal else Mismatch(comparison)
            error.__cause__ = outcome.error
            return error

        return checking.settle(comparison, failure)
