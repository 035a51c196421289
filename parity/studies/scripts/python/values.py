"""A script's variables as plain values, which another process can load without the script's classes."""

import array
import collections
import dataclasses
import datetime
import decimal
import fractions
import os
import sys
import types
from collections.abc import KeysView, ValuesView
from typing import Any

_SCALARS = (bool, int, float, complex, bytes, datetime.date, datetime.timedelta)
_SCALARS_AS_THEY_ARE = {*_SCALARS, datetime.datetime, type(None)}
_SEQUENCES = (list, tuple, range, array.array, collections.deque, KeysView, ValuesView)
_STANDARD = ("builtins", "collections", "array", "types")


class NotAValue(Exception):
    """The message says what it is instead."""


class Unordered(list[Any]):
    """What a set held."""


def part_of(value: Any) -> tuple[str, Any] | None:
    """The field by which a regression or a test is compared: R's name for it, and its value."""
    home = type(value).__module__
    if home.startswith("statsmodels.") and hasattr(value, "params"):
        return "coefficients", value.params
    return ("p.value", value.pvalue) if home.startswith("scipy.") and hasattr(value, "pvalue") else None


class Simplifier:
    def __init__(self, base: str):
        self.dropped: list[str] = []  # the fields that are no values
        self._base = base

    def plain(self, value: Any, place: str) -> Any:
        if type(value) in _SCALARS_AS_THEY_ARE:
            return value
        if isinstance(value, os.PathLike) or (isinstance(value, str) and self._base in value):
            raise NotAValue("a path")
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, decimal.Decimal | fractions.Fraction):
            return float(value)
        if isinstance(value, types.ModuleType):
            raise NotAValue("a module")
        if callable(value):
            raise NotAValue("a function")
        if self._is_container(value):
            if isinstance(value, set | frozenset):
                return Unordered(self.plain(item, place) for item in sorted(value, key=repr))
            if (fields := _fields(value)) is not None:
                return self._record(fields, place)
            if isinstance(value, _SEQUENCES):
                return [self.plain(item, place) for item in value]
        return _from_library(value)

    def _is_container(self, value: Any) -> bool:
        """A library's own named tuple or dict is a fitted model or a test, whose fields are not R's."""
        home = type(value).__module__
        file = getattr(sys.modules.get(home), "__file__", None) or ""
        return home in _STANDARD or file.startswith(self._base)

    def _record(self, fields: dict[Any, Any], place: str) -> dict[Any, Any]:
        kept, dropped = {}, []
        for name, item in fields.items():
            try:
                kept[name] = self.plain(item, f"{place}${name}")
            except NotAValue:
                dropped.append(f"{place}${name}")
        if dropped and not kept:
            raise NotAValue("a dict of objects")
        self.dropped += dropped
        return kept


def _fields(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return vars(value) if isinstance(value, types.SimpleNamespace) else None


def _from_library(value: Any) -> Any:
    """A value cannot be of a library that was never imported."""
    np, pd, sparse = map(sys.modules.get, ("numpy", "pandas", "scipy.sparse"))
    if pd and isinstance(value, pd.DataFrame | pd.Series):
        return pd.DataFrame(value) if value.ndim == 2 else pd.Series(value)
    if pd and (
        isinstance(value, pd.Index | pd.api.extensions.ExtensionArray) or pd.api.types.is_scalar(value)
    ):
        return value
    if (np and isinstance(value, np.generic | np.ma.MaskedArray)) or (sparse and sparse.issparse(value)):
        return value
    try:
        if hasattr(type(value), "to_pandas"):
            return value.to_pandas()
        if np and hasattr(type(value), "__array__"):
            values = np.asarray(value.detach() if hasattr(type(value), "detach") else value)
            if values.dtype != object or not any(
                type(item).__module__.startswith("matplotlib") for item in values.flat
            ):
                return values
    except Exception as error:
        raise NotAValue(f"a {type(value).__name__} that gives no array ({error})") from None
    raise NotAValue(f"an object of class {type(value).__name__}")
