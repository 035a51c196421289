"""Sends what a script writes outside its copy to that path's twin, under the root of its copy."""

import os
import shutil
from typing import Any

from parity.studies.scripts.python import UNTOUCHED

_SYSTEM = ("/dev/", "/proc/", "/sys/")
_MOST_LINKS = 40  # in a chain


class Shadow:
    def __init__(self, root: str, scratch: str):
        self._root, self._own = root, (*_SYSTEM, f"{scratch}/", f"{os.path.realpath(scratch)}/")
        self._caches = os.path.expanduser("~/.")
        self._removed: set[str] = set()
        self._has_links = False  # of the script's making; those that were copied lead to copies

    def read(self, path: Any) -> Any:
        """The twin if the script has made or removed it, or else the user's own file."""
        real = self._outside(path, follow=True)
        if real is None:
            return path
        twin = self._root + real
        is_written = os.path.isfile(twin) and os.path.getmtime(twin) != UNTOUCHED
        is_new = os.path.lexists(twin) and not os.path.lexists(real)
        if is_written or is_new or self._is_removed(real):
            return twin
        return path if self._outside_as_spelt(path) in (real, None) else real

    def changed(self, path: Any) -> Any:
        """The twin, which starts as a copy of the user's file."""
        real = self._outside(path, follow=True)
        return self._twin(real) if real else path

    def made(self, path: Any) -> Any:
        """As `changed`, but a link at the path's end is itself what changes."""
        real = self._outside(path, follow=False)
        return self._twin(real) if real else path

    def linked(self, path: Any) -> Any:
        self._has_links = True
        return self.made(path)

    def removed(self, path: Any) -> Any:
        twin = self.made(path)
        if real := self._outside(path, follow=False):
            self._removed.add(real)
        return twin

    def _twin(self, real: str) -> str:
        twin = self._root + real
        if not os.path.lexists(twin) and not self._is_removed(real):
            if os.path.isdir(os.path.dirname(real)):
                os.makedirs(os.path.dirname(twin), exist_ok=True)
            if os.path.isdir(real):
                os.mkdir(twin)
            elif os.path.isfile(real):
                os.utime(shutil.copy(real, twin), (UNTOUCHED, UNTOUCHED))
        return twin

    def _is_removed(self, real: str) -> bool:
        return any(f"{real}/".startswith(f"{gone}/") for gone in self._removed)

    def _outside(self, path: Any, follow: bool) -> str | None:
        """The user's file that the path leads to, if it leaves the copy."""
        if not isinstance(path, str | bytes | os.PathLike):
            return None
        real = self._outside_as_spelt(path)
        for _ in range(_MOST_LINKS if self._has_links else 0):
            here = self._root + real if real else os.fsdecode(path)
            folder, name = (here, "") if follow else os.path.split(here)
            if not (beyond := self._outside_as_spelt(os.path.join(os.path.realpath(folder), name))):
                break
            real = beyond
        return real

    def _outside_as_spelt(self, path: Any) -> str | None:
        """A relative path cannot leave the copy. Libraries keep their caches in the home's hidden folders."""
        if not os.path.isabs(path):
            return None
        real = os.path.normpath(os.fsdecode(path))
        is_cache = real.startswith(self._caches) and not os.path.isdir(self._root + self._top(real))
        return None if is_cache or f"{real}/".startswith(self._own) else real

    def _top(self, real: str) -> str:
        return self._caches + real.removeprefix(self._caches).partition("/")[0]
