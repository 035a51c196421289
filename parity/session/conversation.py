"""The calls of one session, in order, whichever backend answers them."""

import dataclasses
import itertools
import json
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from parity.bridge.requests import Answer, Call
from parity.errors import ParityError, RCrash, RError, RTimeout
from parity.session import ledger
from parity.session.checks import Checking
from parity.session.live import TRIAL, Backend
from parity.session.repro import History
from parity.session.result import Result
from parity.session.trail import Trail
from parity.settings import Settings
from parity.values.robject import RObject
from parity.values.to_r import to_r

__tracebackhide__ = True


class Conversation:
    def __init__(self, backend: Backend, settings: Settings, history: History | None):
        self.backend = backend
        self.generation = object()  # stands for one R process: results of an earlier one are gone
        self.close = weakref.finalize(self, backend.close)
        self._settings = settings
        self._history = history
        self._numbers = itertools.count(1)
        self._trials = itertools.count(1)
        self._background: Trail | None = None  # of the calls that left variables behind; None before any call
        self._lock = threading.RLock()

    def encode(self, inputs: dict[str, Any]) -> dict[str, RObject]:
        return {name: to_r(value, f"`{name}`", self.generation) for name, value in inputs.items()}

    def evaluate(self, code: str, inputs: dict[str, Any], after: Result | None = None) -> Result:
        code = checked_code(code)
        if after is None:
            return self.run(Call("eval", code, self.encode(inputs)), inputs)
        call = Call("then", code, self.encode({".": after, **inputs}))
        return self.run(
            call, inputs, after, f"{call.brief} of {after.title}", f". <- {{{after.code}}}\n{code}"
        )

    def run(
        self, call: Call, inputs: dict[str, Any], after: Result | None = None, title: str = "", code: str = ""
    ) -> Result:
        """Raises RError if R does. `inputs` are the call's as Python had them."""
        result, error = self.attempt(call, inputs, after, title, code)
        if error:
            raise error
        return result

    def attempt(
        self, call: Call, inputs: dict[str, Any], after: Result | None = None, title: str = "", code: str = ""
    ) -> tuple[Result, RError | None]:
        with self._exclusive():
            background = self._background or self._begin()
            number = f"t{next(self._trials)}" if call.op == TRIAL else str(next(self._numbers))
            answer = self.backend.call(call, number)
            ledger.current().report.add_r(self.backend.info)
            own = Trail.of(call.code, answer, inputs)
            if answer.assigns:
                self._background = background.then(dataclasses.replace(own, inputs={}, seconds=0.0))
            if self._history:
                self._history.add(number, call, answer)
        trail = (background if after is None else after.trail).then(own)
        result = Result(self, number, title or call.brief, code or call.code, answer, trail)
        weakref.finalize(result, self.backend.release, number).atexit = False
        return result, None if answer.message is None else self._error(result.title, answer, own)

    def fetch(self, result: Result) -> RObject:
        with self._exclusive():
            if result.session is not self.generation:
                raise ParityError(
                    f"The value of {result.title} was lost when its R ended. Run the call again."
                )
            return self.backend.fetch(result.id)

    def checking(
        self, name: str, sides: tuple[str, str], code: str, trail: Trail, number: str = ""
    ) -> Checking:
        """A check of the value of call `number`."""
        facts = {
            "code": code,
            "warnings": list(trail.warnings),
            "output": trail.output,
            "source": self.backend.source,
            "r_version": self.backend.info.version,
            "r_functions": sorted(trail.functions),
            "seconds": (trail.seconds if self.backend.source == "live" else None, None),
        }
        history = self._history
        return Checking(name, sides, facts, (lambda: history.write(number)) if history and number else str)

    def footer(self, trail: Trail) -> str:
        quiet = "" if trail.warnings else " No R warnings."
        return f"R {self.backend.info.version}, {self.backend.source}.{quiet}{trail.remarks()}"

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if not self.close.alive:
            raise ParityError(
                "This R session has ended. Take values and make checks inside its `with` block."
            )
        with self._lock:
            try:
                yield
            except BaseException as error:
                if isinstance(error, RCrash | RTimeout) or not isinstance(error, ParityError):
                    self._start_afresh()
                if isinstance(error, KeyboardInterrupt):
                    error.add_note(
                        "R was interrupted and stopped. The session's next call starts in a clean R."
                    )
                raise

    def _start_afresh(self) -> None:
        self.backend.restart()
        self.generation, self._background = object(), None
        if self._history:
            self._history.clear()

    def _begin(self) -> Trail:
        self._background = Trail()
        try:
            if self._settings.preload:
                self.run(Call("preload", checked_code("\n".join(self._settings.preload))), {})
        except ParityError:
            self._background = None  # so that no later call runs without it
            raise
        return self._background

    def _error(self, title: str, answer: Answer, trail: Trail) -> RError:
        message = answer.message or ""
        lines = [f"{title}: {message}"]
        if answer.calls:
            lines += ["R's calls, outermost first:", *(f"  {call}" for call in answer.calls)]
        if answer.missing_package:
            wanted = json.dumps([*self._settings.r_packages, answer.missing_package])
            lines += [
                "To have it installed, put this under [tool.parity] in pyproject.toml:",
                f"  r-packages = {wanted}",
            ]
        return RError("\n".join(lines) + trail.remarks(), message, answer.calls, answer.wrong_call)


def checked_code(code: object) -> str:
    if not isinstance(code, str):
        raise ParityError(
            f"R code must be a string, not a {type(code).__name__}. To run a file, use r.source()."
        )
    to_r(code, "The code")
    return code.replace("\r\n", "\n")
