"""Stand-ins for the functions that would leave the copy, or need a screen."""

import contextlib
import importlib
import os
import re
from typing import Any

_FOREIGN = re.compile(r"[/~\\]|[A-Za-z]:")  # an absolute path on some machine


def confine(start: str, base: str, root: str) -> list[str]:
    """Keep the working folder in the copy. The list gains each folder asked for that has no place there."""
    move, allowed = os.chdir, (f"{base}/", f"{os.environ['TMPDIR']}/")
    redirected: list[str] = []

    def chdir(path: Any) -> None:
        try:
            move(path)
        except OSError:
            if isinstance(path, int) or not _FOREIGN.match(os.fsdecode(path)):
                raise
            wanted = os.fsdecode(path)
        else:
            wanted = os.getcwd()
            if f"{wanted}/".startswith(allowed):
                return
        if os.path.isdir(root + wanted):
            move(root + wanted)
        else:
            redirected.append(wanted)
            move(_likeliest_folder(wanted, start))

    vars(os).update(chdir=chdir, fchdir=chdir)
    return redirected


def _likeliest_folder(foreign: str, start: str) -> str:
    """For "C:/study/data": the working folder's "study/data" or "data", or else the working folder."""
    parts = [part for part in re.split(r"[/\\]", foreign) if part not in ("", "..")]
    if parts[-1:] == [os.path.basename(start)]:
        return start
    return next(filter(os.path.isdir, (os.path.join(start, *parts[at:]) for at in range(len(parts)))), start)


def keep_plots_off_screen() -> None:
    """`matplotlib.use("TkAgg")` would beat MPLBACKEND, and `show()` would then wait for a click."""
    with contextlib.suppress(ImportError):
        vars(importlib.import_module("matplotlib"))["use"] = lambda *args, **kwargs: None
