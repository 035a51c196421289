"""Sends what a script writes by an absolute path to that path's twin, under the root of its copy."""

import builtins
import contextlib
import functools
import importlib
import io
import os
import shutil
from collections.abc import Callable
from typing import Any

from parity.studies.scripts.python import UNTOUCHED

_SYSTEM = ("/dev/", "/proc/", "/sys/")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class Shadow:
    def __init__(self, root: str, scratch: str):
        self._root, self._own = root, (*_SYSTEM, f"{scratch}/")
        self._caches = os.path.expanduser("~/.")
        self._removed: set[str] = set()

    def install(self) -> None:
        vars(builtins)["open"] = vars(io)["open"] = self._opener(io.open)
        low_open = os.open

        def open_descriptor(path: Any, flags: int, *args: Any, **kwargs: Any) -> int:
            return low_open((self.changed if flags & _WRITING else self.read)(path), flags, *args, **kwargs)

        vars(os)["open"] = _Function(open_descriptor)
        for name in ("stat", "listdir", "scandir"):
            _divert(os, name, self.read)
        for name in ("mkdir", "truncate", "utime", "chmod", "chown"):
            _divert(os, name, self.changed)
        for name in ("remove", "unlink", "rmdir"):
            _divert(os, name, self.removed)
        for name in ("rename", "replace"):
            _divert(os, name, self.removed, self.changed)
        _divert(shutil, "rmtree", self.removed)
        _divert(shutil, "copystat", self.read, self.changed)

    def cover_parquet(self) -> None:
        """pandas hands these paths to compiled code."""

        def expanded(path: Any) -> Any:
            return os.path.expanduser(path) if isinstance(path, str | os.PathLike) else path

        with contextlib.suppress(ImportError):
            pandas, writer = map(importlib.import_module, ("pandas", "pandas.io.parquet"))
            _divert(pandas, "read_parquet", lambda path: self.read(expanded(path)))
            _divert(writer, "to_parquet", lambda frame: frame, lambda path: self.changed(expanded(path)))

    def read(self, path: Any) -> Any:
        """The twin if the script has made or removed it, or else the user's own file."""
        real = self._outside(path)
        if real is None:
            return path
        twin = self._root + real
        is_written = os.path.isfile(twin) and os.path.getmtime(twin) != UNTOUCHED
        is_new = os.path.lexists(twin) and not os.path.lexists(real)
        return twin if is_written or is_new or self._is_removed(real) else path

    def changed(self, path: Any) -> Any:
        """The twin, which starts as a copy of the user's file."""
        real = self._outside(path)
        if real is None:
            return path
        twin = self._root + real
        if not os.path.lexists(twin) and not self._is_removed(real):
            if os.path.isdir(os.path.dirname(real)):
                os.makedirs(os.path.dirname(twin), exist_ok=True)
            if os.path.isdir(real):
                os.mkdir(twin)
            elif os.path.isfile(real):
                os.utime(shutil.copy(real, twin), (UNTOUCHED, UNTOUCHED))
        return twin

    def removed(self, path: Any) -> Any:
        twin = self.changed(path)
        if real := self._outside(path):
            self._removed.add(real)
        return twin

    def _is_removed(self, real: str) -> bool:
        return any(f"{real}/".startswith(f"{gone}/") for gone in self._removed)

    def _outside(self, path: Any) -> str | None:
        """A relative path cannot leave the copy. Libraries keep their caches in the home's hidden folders."""
        if not isinstance(path, str | bytes | os.PathLike) or not os.path.isabs(path):
            return None
        real = os.path.normpath(os.fsdecode(path))
        is_cache = real.startswith(self._caches) and not os.path.isdir(self._root + self._top(real))
        return None if is_cache or f"{real}/".startswith(self._own) else real

    def _top(self, real: str) -> str:
        return self._caches + real.removeprefix(self._caches).partition("/")[0]

    def _opener(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def opener(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            place = self.changed if set(mode) & set("wax+") else self.read
            return original(place(file), mode, *args, **kwargs)

        return _Function(opener)


class _Function(functools.partial[Any]):
    """Like a built-in function, it does not become a method of a class that holds it."""

    def __get__(self, *owner: object) -> "_Function":
        return self


def _divert(module: Any, name: str, *places: Callable[[Any], Any]) -> None:
    """Each of `places` moves one of the function's leading arguments."""
    original = getattr(module, name)
    keywords = ("path",) if len(places) == 1 else ("src", "dst")

    def diverted(*args: Any, **kwargs: Any) -> Any:
        moved = [place(arg) for place, arg in zip(places, args, strict=False)]
        named = {
            key: place(kwargs[key]) for key, place in zip(keywords, places, strict=True) if key in kwargs
        }
        return original(*moved, *args[len(places) :], **kwargs | named)

    setattr(module, name, functools.update_wrapper(_Function(diverted), original))
