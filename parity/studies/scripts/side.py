"""What a script leaves behind, in either language."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from parity.errors import ParityError

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
COUNTER = "a loop counter"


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
    doubt: str = ""  # why it is compared only on request, such as COUNTER
    is_result: bool = True  # as against an input or a setting


@dataclass
class Side:
    language: str
    items: dict[str, Item]  # R's are in order of assignment, with the files last
    notes: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # fields of lists that are no values
    prints_results: bool = False


def written_file(name: str, load: Callable[[], bytes]) -> Item:
    is_table = name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)
    return Item(name, load, is_file=True, kind="" if is_table else "not a table")


def redirections(script: str, folders: list[str]) -> list[str]:
    return [
        f"{script} moves to {folder}, which is not among its inputs here, so it was kept in its copy."
        for folder in dict.fromkeys(folders)
    ]
