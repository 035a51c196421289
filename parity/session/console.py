"""`parity.R`: one R console."""

from __future__ import annotations

import os
import shlex
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from parity import settings
from parity.bridge.requests import Call
from parity.errors import RecordingError
from parity.session import ledger
from parity.session.conversation import Conversation, checked_code
from parity.session.live import Backend, Live
from parity.session.locating import PathLike, locate, project_folders
from parity.session.pair import Pair
from parity.session.recordings.drift import Watched
from parity.session.recordings.recorder import Recorder
from parity.session.recordings.replay import Replay
from parity.session.recordings.store import Recording
from parity.session.repro import History
from parity.session.result import Result

__tracebackhide__ = True

_SHARED = (
    "pytest --parity=record. This session is a fixture's: if tests make calls in it, it replays only when "
    "they all run, in order. The fixture `r`, with `preload`, has no such limit"
)


class R:
    """A clean R in a process of its own. Calls run at once, and their variables stay until it is closed.

    `timeout` (seconds for each call), `mode` and `preload` (R code) beat the settings of those names.
    `recording` is the file to record to or replay from; inside a test, one is chosen.
    `repro` is a folder in which each failed check leaves an R script that reproduces R's side.
    """

    def __init__(
        self,
        *,
        timeout: float | None = None,
        mode: str | None = None,
        preload: str | Sequence[str] | None = None,
        recording: PathLike | None = None,
        repro: PathLike | None = None,
    ):
        preload = [preload] if isinstance(preload, str) else preload
        chosen = settings.load().changed(timeout=timeout, mode=mode, preload=preload)
        book = ledger.current()
        repro = repro or book.repro
        history = History(Path(repro).absolute(), book.test, chosen.root) if repro else None
        raised = self._raised = threading.Event()  # the backend must not hold the session itself
        backend = (
            Live(chosen)
            if mode == "live" and not recording
            else _backend(chosen, recording, book, lambda: raised.is_set() or book.failed())
        )
        self._talk = Conversation(backend, chosen, history)
        self._folders = project_folders()

    def __enter__(self) -> R:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is not None:
            self._raised.set()
        self.close()

    def close(self) -> None:
        self._talk.close()

    def __call__(self, code: str, /, **inputs: Any) -> Result:
        """Run R code. Each keyword becomes an R variable."""
        return self._talk.evaluate(code, inputs)

    def source(self, file: PathLike) -> Result:
        """Run a file, found from the working directory, the test's folder or the project's root."""
        folder, path = locate(file, self._folders)
        inputs = {"file": path} if os.path.isabs(file) else {"file": path, "folder": folder}
        return self._talk.run(
            Call("source", path.name, self._talk.encode(inputs)), {}, title=f"source({path.name!r})"
        )

    def data(self, name: str, package: str | None = None) -> Any:
        """One of R's data sets, as a Python value."""
        inputs = self._talk.encode({} if package is None else {"package": package})
        return self._talk.run(Call("data", checked_code(name), inputs), {}, title=f"data({name})").value

    def depends_on(self, *paths: PathLike) -> None:
        """Name files or folders that R reads unseen, so that a change in them stales the recording."""
        found = [locate(path, self._folders)[1] for path in paths]
        files = [file for path in found for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
        self._talk.run(Call("depends_on", inputs=self._talk.encode({"files": files})), {})

    def pair(self, code: str, port: Callable[..., Any], /, **rules: Any) -> Pair:
        """An R function (any code that gives one) and its port, to be called with the same arguments."""
        return Pair(self._talk, checked_code(code), port, **rules)


def _backend(
    chosen: settings.Settings, named: PathLike | None, book: ledger.Ledger, interrupted: Callable[[], bool]
) -> Backend:
    if named:
        recording = Recording(
            Path(named).absolute(), chosen.root, 'run the same code with R(mode="record")', interrupted
        )
    elif book.next_recording:
        mend = f"pytest --parity=record {shlex.quote(book.test)}".removesuffix(" ''")
        recording = Recording(
            book.next_recording(), chosen.root, _SHARED if book.shared else mend, interrupted, book.recordings
        )
    elif chosen.mode == "live":
        return Live(chosen)
    else:
        raise RecordingError(
            f'Outside a test or a fixture, {chosen.mode} mode needs a file: R(recording="answers.json").'
        )
    if chosen.mode == "replay":
        return Replay(recording)
    if chosen.mode == "record":
        return Recorder(chosen, recording, tidies=bool(named))
    if not recording.path.exists():
        return Live(chosen)
    return Watched(
        chosen, recording, lambda text: book.report.notices.append(f"{book.test or named}: {text}")
    )
