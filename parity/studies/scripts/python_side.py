"""The Python script's run, in a process group of its own."""

import contextlib
import functools
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from parity.bridge.workspace import workspace
from parity.errors import ConversionError
from parity.studies.scripts.copies import Copy
from parity.studies.scripts.side import Item, ScriptError, Side, redirections, written_file

__tracebackhide__ = True

_HOST = "parity.studies.scripts.python"
_ERRORS_SHOWN = 3000  # bytes


class PythonRun:
    """Starts at once, so that it runs while R does."""

    def __init__(self, copy: Copy, scratch: Path, timeout: float):
        self._copy, self._timeout, self._results = copy, timeout, scratch / "results"
        self._timed_out = False
        temporary = scratch / "temporary"
        for folder in (self._results, temporary):
            folder.mkdir()
        environment = {
            **os.environ,
            "MPLBACKEND": "Agg",
            "PWD": str(copy.start),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "TMPDIR": str(temporary),
            "TZ": "UTC",  # as R has it
        }
        with (self._results / "errors").open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", _HOST, copy.script, copy.base, copy.root, self._results],
                cwd=copy.start,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )
        workspace().watch(self._process.pid, self._stop)
        self._timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), self._time_out)
        self._timer.daemon = True
        self._timer.start()

    def close(self) -> None:
        self._timer.cancel()
        self._stop()
        workspace().forget(self._process.pid)

    def finish(self, written_by_r: list[str]) -> Side:
        script, status = self._copy.script.name, self._process.wait()
        self._timer.cancel()
        self._stop()  # whatever it left running
        if status or not (self._results / "index").exists():
            raise ScriptError(f"{script} failed: {self._cause(status, written_by_r)}")
        found = pickle.loads((self._results / "index").read_bytes())
        items = {
            name: Item(
                name,
                functools.partial(_load, self._results / str(number)),
                kind=kind,
                part=found["parts"].get(name, ""),
                counter=found["counters"].get(name),
                is_uncalled=name in found["uncalled"],
            )
            for number, (name, kind) in enumerate(found["kinds"].items())
        }
        for name, path in self._copy.written().items():
            label = f"./{name}" if name in items else name
            items[label] = written_file(label, path.read_bytes)
        notes = self._copy.inputs.notes() + redirections(script, found["redirected"])
        return Side("Python", items, notes, found["dropped"])

    def _cause(self, status: int, written_by_r: list[str]) -> str:
        if self._timed_out:
            return f"it was stopped at the time limit of {self._timeout:g} s. --timeout gives it longer."
        with (self._results / "errors").open("rb") as errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _ERRORS_SHOWN))
            text = errors.read().decode(errors="replace").replace(str(self._copy.root), "").rstrip()
        if status < 0:
            cause = f"it was killed by a signal ({signal.strsignal(-status)})"
        elif (self._results / "failure").exists():
            cause = (self._results / "failure").read_text("utf-8").replace(str(self._copy.root), "")
        else:
            cause = (
                f"it exited with status {status}"
                if status
                else "it ended Python before its variables were read"
            )
        if "FileNotFoundError" in cause and any(Path(name).name in cause for name in written_by_r):
            text += "\nThe R script writes that file, but in a copy of its own. Run it once by itself first."
        return f"{cause}\n{text}".rstrip()

    def _time_out(self) -> None:
        self._timed_out = self._process.poll() is None
        self._stop()

    def _stop(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def _load(path: Path) -> Any:
    try:
        return pickle.loads(path.read_bytes())
    except Exception as error:
        raise ConversionError(
            f"Python's value holds objects that cannot leave its process ({error})"
        ) from None
