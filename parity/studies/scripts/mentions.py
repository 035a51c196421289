"""The paths that a script's text could mean. Too many do no harm, so one pattern serves both languages."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

_STRINGS = (re.compile(r'"([^"\n\0]{1,500})"'), re.compile(r"'([^'\n\0]{1,500})'"))
_IMPORTS = re.compile(r"^\s*(?:from|import)\s+(.+)", re.MULTILINE)
_CLIMBS = re.compile(r"""["'/]\.\.["'/]|\b(parents?|pardir|dirname)\b|\bhere\(""")
_LISTS = re.compile(r"\b(list\.files|list\.dirs|dir|dir_ls|[ir]?glob|listdir|scandir|iterdir|os\.walk)\(")
_MOVES = re.compile(r"\b(setwd|chdir|with_dir)\b")
_CODE_READ = 5_000_000  # characters


@dataclass
class Mentions:
    relative: set[str] = field(default_factory=set)
    absolute: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # the parts of those paths, and the modules imported
    climbs: bool = False  # it may look above its folder
    lists: bool = False  # it may ask what a folder holds
    moves: bool = False  # it may change its working folder

    def read(self, script: Path) -> "Mentions":
        with script.open(encoding="utf-8-sig", errors="replace") as file:
            code = file.read(_CODE_READ)
        for text in {text for pattern in _STRINGS for text in pattern.findall(code)}:
            path = os.path.expanduser(text)
            (self.absolute if os.path.isabs(path) else self.relative).add(path)
            self.names.update(path.split("/")[-1:] if os.path.isabs(path) else path.split("/"))
        modules = {word for line in _IMPORTS.findall(code) for word in re.findall(r"\w+", line)}
        self.names |= modules | {f"{module}.py" for module in modules} | {"__init__.py"}
        self.climbs |= bool(_CLIMBS.search(code))
        self.lists |= bool(_LISTS.search(code))
        self.moves |= bool(_MOVES.search(code))
        return self

    def found_in(self, folder: Path) -> set[str]:
        return {path for path in self.relative if path.strip("./") and os.path.exists(folder / path)}


def working_folder(script: Path, others: list[Path]) -> Path:
    """The script's own folder, unless another has all the paths that it finds there, and more."""
    mentions = Mentions().read(script)
    best, found = script.parent, mentions.found_in(script.parent)
    for folder in others:
        more = mentions.found_in(folder)
        if more > found and any(_holds_a_named_file(folder / path, mentions) for path in more - found):
            best, found = folder, more
    return best


def _holds_a_named_file(path: Path, mentions: Mentions) -> bool:
    """A string that is a folder's name by chance is no reason to move."""
    inside = (path / name for name in mentions.relative)
    return os.path.isfile(path) or mentions.lists or any(map(os.path.isfile, inside))
