"""Where the record of each check goes: to the test that is running, or to a study's report."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

from parity import settings
from parity.report.record import Check, Report

_PACKAGE = str(Path(__file__).parent.parent) + os.sep


@dataclasses.dataclass
class Ledger:
    report: Report
    raises: bool = True  # whether a check that differs raises Mismatch
    file: Path | None = None  # of the test that is running
    test: str = ""  # its id, as pytest takes it
    next_recording: Callable[[], Path] | None = None  # names a file for each session of the test
    recordings: set[Path] = dataclasses.field(default_factory=set)  # read or written so far
    failed: Callable[[], bool] = bool  # whether the test has failed so far
    shared: bool = False  # its sessions are a fixture's, and outlive one test
    repro: Path | None = None  # the folder for scripts that reproduce R's side of a failure

    def add(self, check: Check) -> None:
        frames = [frame for frame in _callers() if not frame.f_code.co_filename.startswith(_PACKAGE)]
        if self.file and frames:
            frame = next((frame for frame in frames if frame.f_code.co_filename == str(self.file)), frames[0])
            check.file, check.line = (
                os.path.relpath(frame.f_code.co_filename, settings.load().root),
                frame.f_lineno,
            )
        self.report.checks.append(check)


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith(("_pytest.", "pluggy.")):
        yield frame
        frame = frame.f_back


_open: list[Ledger] = []


def current() -> Ledger:
    """The innermost open ledger. Outside any, records are dropped."""
    return _open[-1] if _open else Ledger(Report(""))


@contextlib.contextmanager
def opened(ledger: Ledger) -> Iterator[Report]:
    _open.append(ledger)
    try:
        yield ledger.report
    finally:
        _open.pop()


def collect(title: str) -> contextlib.AbstractContextManager[Report]:
    """Gather the checks made inside into a report. They do not raise Mismatch: read its `exit_status`."""
    return opened(dataclasses.replace(current(), report=Report(title), raises=False))
