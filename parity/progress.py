"""A progress bar for work that turns out to be long. It is drawn only on a terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_PATIENCE = 2.0  # seconds


@contextlib.contextmanager
def progress(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Gives a function to call with the number of steps just done (1 unless told)."""
    started, done, update = time.monotonic(), 0, None

    def advance(steps: int = 1) -> None:
        nonlocal done, update
        done += steps
        if update is None and time.monotonic() - started > _PATIENCE and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            task = stack.enter_context(bar).add_task(description, total=total)
            update = lambda: bar.update(task, completed=done)  # noqa: E731
        if update:
            update()

    with contextlib.ExitStack() as stack:
        yield advance
