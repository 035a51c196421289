"""What a script leaves behind, in either language."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from parity.errors import ParityError
from parity.studies.scripts.python.loops import Counter

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
_PICTURES = (".pdf", ".png", ".jpg", ".jpeg", ".svg", ".ps", ".eps", ".tif", ".tiff", ".bmp")


class Role(IntEnum):
    """How much a script did to arrive at a value."""

    INPUT = 0  # read or typed
    SELECTION = 1  # of inputs: filtered, sorted or cleaned
    RESULT = 2


class ScriptError(ParityError):
    """A script failed, or two scripts cannot be compared."""


@dataclass
class Item:
    """A variable, or a file that the script wrote."""

    name: str
    load: Callable[[], Any]  # the value, or the file's bytes
    is_file: bool = False
    kind: str = ""  # why it is no value, such as "a function"
    part: str = ""  # the field that `load` gives of a model or a test, by R's name for it
    doubt: str = ""  # why it is compared only on request
    role: Role = Role.RESULT
    counter: Counter | None = None
    is_uncalled: bool = False  # a function that was assigned, and not defined or imported


@dataclass
class Side:
    language: str
    items: dict[str, Item]  # R's are in order of assignment, with the files last
    notes: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # fields of lists that are no values
    prints: Role = Role.INPUT  # the highest of what it printed
    unnamed: list[int] = field(default_factory=list)  # the lines that print a result which no variable holds


def written_file(name: str, load: Callable[[], bytes]) -> Item:
    is_table = name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)
    role = Role.INPUT if name.lower().endswith(_PICTURES) else Role.RESULT
    return Item(name, load, is_file=True, kind="" if is_table else "not a table", role=role)


def redirections(script: str, folders: list[str]) -> list[str]:
    return [
        f"{script} moves to {folder}, which is not among its inputs here, so it was kept in its copy."
        for folder in dict.fromkeys(folders)
    ]
