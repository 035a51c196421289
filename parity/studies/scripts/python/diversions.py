"""Has the functions that take paths pass them through a shadow."""

import builtins
import functools
import importlib.abc
import importlib.machinery
import io
import os
import shutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from parity.studies.scripts.python.shadow import Shadow

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT

Place = Callable[[Any], Any]


def install(shadow: Shadow) -> None:
    read, changed, removed, made = shadow.read, shadow.changed, shadow.removed, shadow.made
    high_open, low_open = io.open, os.open

    def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        return high_open((changed if set(mode) & set("wax+") else read)(file), mode, *args, **kwargs)

    def open_descriptor(path: Any, flags: int, *args: Any, **kwargs: Any) -> int:
        place = changed if flags & _WRITING else read
        return low_open(path if _is_from_descriptor(path, kwargs) else place(path), flags, *args, **kwargs)

    vars(builtins)["open"] = vars(io)["open"] = _Function(open_file)
    vars(os)["open"] = _Function(open_descriptor)
    for place, names in [
        (read, "stat listdir scandir"),
        (changed, "truncate utime chmod chown lchown chflags setxattr removexattr"),
        (made, "mkdir mkfifo mknod"),
        (removed, "remove unlink rmdir"),
    ]:
        for name in filter(vars(os).__contains__, names.split()):
            _divert(os, name, path=place)
    for name in ("rename", "replace"):
        _divert(os, name, src=removed, dst=made)
    _divert(os, "link", src=changed, dst=made)
    _divert(os, "symlink", src=_same, dst=shadow.linked)
    _divert(shutil, "rmtree", path=removed)
    _divert(shutil, "copystat", src=read, dst=changed)
    sys.meta_path.insert(0, _OnImport(_compiled(shadow)))


def _compiled(shadow: Shadow) -> dict[str, dict[str, dict[str, Place]]]:
    """By module, the functions that hand a path to compiled code, and their leading arguments."""

    def expanding(place: Place) -> Place:
        return lambda path: place(os.path.expanduser(path) if isinstance(path, str | os.PathLike) else path)

    read, changed = expanding(shadow.read), expanding(shadow.changed)
    return {
        "pandas.io.parquet": {"read_parquet": {"path": read}, "to_parquet": {"df": _same, "path": changed}},
        "pyarrow.parquet": {
            "read_table": {"source": read},
            "write_table": {"table": _same, "where": changed},
            "write_to_dataset": {"table": _same, "root_path": changed},
        },
        "pyarrow.feather": {
            "read_table": {"source": read},
            "write_feather": {"df": _same, "dest": changed},
        },
        "pyarrow.csv": {
            "read_csv": {"input_file": read},
            "write_csv": {"data": _same, "output_file": changed},
        },
    }


class _OnImport(importlib.abc.MetaPathFinder):
    """Diverts a library's functions as it is loaded, whichever module asks for it."""

    def __init__(self, modules: dict[str, dict[str, dict[str, Place]]]):
        self._modules = modules

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in self._modules else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                load(module)
                for function, places in self._modules[name].items():
                    _divert(module, function, **places)

            vars(spec.loader)["exec_module"] = exec_module
        return spec


class _Function(functools.partial[Any]):
    """Like a built-in function, it does not become a method of a class that holds it."""

    def __get__(self, *owner: object) -> "_Function":
        return self


def _same(argument: Any) -> Any:
    return argument


def _is_from_descriptor(path: Any, keywords: dict[str, Any]) -> bool:
    """Such a relative path does not start from the working folder."""
    has_descriptor = any(key.endswith("dir_fd") and value is not None for key, value in keywords.items())
    return has_descriptor and not os.path.isabs(path)


def _divert(module: Any, name: str, /, **places: Place) -> None:
    """`places` are the function's leading arguments, in order, each with what moves it."""
    original = getattr(module, name)

    def diverted(*args: Any, **kwargs: Any) -> Any:
        def moved(key: str, path: Any) -> Any:
            return path if _is_from_descriptor(path, kwargs) else places[key](path)

        named = {key: moved(key, kwargs[key]) for key in places if key in kwargs}
        return original(*map(moved, places, args), *args[len(places) :], **kwargs | named)

    setattr(module, name, functools.update_wrapper(_Function(diverted), original))
