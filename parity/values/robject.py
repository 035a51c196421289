"""An R value as R holds it: a typed vector and its attributes. Both directions pass through this form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

MAX_ELEMENTS = 250_000_000
MAX_DEPTH = 100

NA_INTEGER = np.iinfo(np.int32).min  # a logical's NA too

RType = Literal[
    "null", "logical", "integer", "double", "complex", "raw", "character", "list", "handle", "path"
]

DTYPES: dict[RType, np.dtype[Any]] = {
    "logical": np.dtype("<i4"),
    "integer": np.dtype("<i4"),
    "double": np.dtype("<f8"),
    "complex": np.dtype("<c16"),
    "raw": np.dtype("u1"),
}


@dataclass(eq=False)
class Text:
    """Strings as their distinct values, in order of first appearance, and a code each (-1 is NA)."""

    distinct: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, strings: Iterable[str | None]) -> "Text":
        seen: dict[str, int] = {}
        codes = [-1 if string is None else seen.setdefault(string, len(seen)) for string in strings]
        return cls(list(seen), np.array(codes, np.int32))

    def __len__(self) -> int:
        return len(self.codes)

    def array(self) -> NDArray[np.object_]:
        return np.array([*self.distinct, None], object)[self.codes]

    def tolist(self) -> list[Any]:
        choices = [*self.distinct, None]
        return [choices[code] for code in self.codes.tolist()]


@dataclass(eq=False)
class RObject:
    """`data` is a flat array in R's order, a list of RObjects, or Text.

    A handle's Text is its id and, from R, its kind.
    A path is a string that names a file, so that the file's content counts in a recording.
    """

    type: RType
    data: Any = ()
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def attribute(self, name: str) -> list[Any] | None:
        """An atomic attribute as a list."""
        found = self.attributes.get(name)
        return None if found is None else list(found.data.tolist())

    @property
    def classes(self) -> list[str]:
        return self.attribute("class") or []

    def fields(self) -> dict[str, "RObject"]:
        return dict(zip(self.attribute("names") or [], self.data, strict=True))

    def having(self, attributes: dict[str, "RObject"]) -> "RObject":
        return RObject(self.type, self.data, self.attributes | attributes)


NULL = RObject("null")


def strings(values: Iterable[str | None]) -> RObject:
    return RObject("character", Text.of(values))


def integers(values: Sequence[int] | NDArray[Any]) -> RObject:
    return RObject("integer", np.asarray(values, np.int32))


def doubles(values: Sequence[float] | NDArray[Any]) -> RObject:
    return RObject("double", np.asarray(values, np.float64))


def named_list(fields: dict[str, RObject]) -> RObject:
    return RObject("list", list(fields.values()), {"names": strings(fields)})
