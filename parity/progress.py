"""A progress bar for work that turns out to be long. It is drawn only on a terminal."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator

_PATIENCE = 2.0  # seconds


@contextlib.contextmanager
def progress(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Gives a function to call with the number of steps just done (1 unless told)."""
    done = 0
    update: Callable[..., None] | None = None

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps
        if update:
            update(completed=done)

    def draw() -> None:
        from rich.console import Console
        from rich.progress import Progress

        nonlocal update
        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = stack.enter_context(bar).add_task(description, total=total, completed=done)
        update = functools.partial(bar.update, task)

    with contextlib.ExitStack() as stack:
        if not sys.stderr.isatty():
            yield advance
            return
        (timer := threading.Timer(_PATIENCE, draw)).start()
        try:
            yield advance
        finally:
            timer.cancel()
            timer.join()
