"""Which of the user's files a script may need."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from parity.bridge.workspace import workspace
from parity.studies.scripts.mentions import Mentions
from parity.studies.scripts.side import ScriptError

FOLDER_LIMIT = (5_000, 200_000_000)  # files and bytes: of a larger folder, only what is named is taken
TOTAL_LIMIT = (50_000, 2_000_000_000)
LEVELS_ABOVE = 4

_SKIPPED = {".git", ".hg", ".svn", ".tox", ".nox", ".Rproj.user", "renv", "node_modules", "__parity__"}
_SKIPPED |= {"__pycache__", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_UNNAMED_ABOVE = re.compile(r"((?:\.\./)*\.\.)(/[^/.]*|/[^/]*[*%{][^/]*)?")  # "..", "../run_", "../*.csv"
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Inputs:
    """No path here passes through a symbolic link, though it may end in one."""

    def __init__(self, script: Path, start: Path, extra: Sequence[Path]):
        self.script, self.start = script, start
        self.files: set[Path] = set()
        self.links: dict[Path, Path] = {}
        self.folders: set[Path] = set()
        self.mentions = Mentions().read(script)
        self.partial: set[Path] = set()  # the folders that were too large to take whole
        self._bytes = 0
        self._seen: set[Path] = set()
        for path in extra:
            self._take(path, TOTAL_LIMIT)
            if path.resolve() in self.partial:
                raise ScriptError(f"{path} is over the limit of {_spelt(TOTAL_LIMIT)}.")
        self._take(script)
        read = {script}
        self._gather()
        while code := {file for file in self.named() if file.suffix.lower() == script.suffix.lower()} - read:
            read |= code
            for file in code:
                with contextlib.suppress(OSError):
                    self.mentions.read(file)
            self._gather()
        if self.partial and self.mentions.lists:
            raise ScriptError(
                f"{script.name} lists a folder's files, and {min(self.partial)} is over the limit of "
                f"{_spelt(FOLDER_LIMIT)} for a copy. Name it with --input, or use a smaller folder."
            )

    def named(self) -> list[Path]:
        paths = (*self.files, *filter(os.path.isfile, self.links))
        return sorted(path for path in paths if path.name in self.mentions.names)

    def notes(self) -> list[str]:
        moved = [f"{self.script.name} was run from {self.start}, where its files are."]
        return (moved if self.start != self.script.parent else []) + [
            f"{folder} is over {_spelt(FOLDER_LIMIT)}, so only what {self.script.name} names was copied."
            for folder in sorted(self.partial)
        ]

    def _gather(self) -> None:
        """Take all that the code read so far may mean."""
        mentions, homes = self.mentions, {self.start, self.script.parent}
        self._seen = self.folders - self.partial
        if mentions.moves:
            homes |= {Path(path).resolve() for path in mentions.absolute if os.path.isdir(path)} - {Path("/")}
        for home in sorted(homes):
            self._take(home)
            for above in home.parents[:-1][:LEVELS_ABOVE] if mentions.climbs else ():
                for entry in _entries(above):
                    if entry.name in mentions.names and not home.is_relative_to(entry.path):
                        self._take(Path(entry.path))
        for path in mentions.relative:
            if above_only := _UNNAMED_ABOVE.fullmatch(path):
                self._take_loose_files((self.start / above_only[1]).resolve())

    def _take_loose_files(self, folder: Path) -> None:
        files = [entry for entry in _entries(folder) if entry.is_file(follow_symlinks=False)]
        for path in _within(iter(files), FOLDER_LIMIT) or ():
            self._take(path)

    def _take(self, path: Path, limit: tuple[int, int] = FOLDER_LIMIT) -> None:
        if path in self._seen:
            return
        self._seen.add(path)
        if os.path.islink(path):
            self.links[path] = Path(os.path.realpath(path))
            self._take(self.links[path], limit)
        elif os.path.isdir(path):
            self._take_folder(path, limit)
        elif os.path.isfile(path) and path not in self.files:
            self.files.add(path)
            self._bytes += path.stat().st_size
            if len(self.files) > TOTAL_LIMIT[0] or self._bytes > TOTAL_LIMIT[1]:
                raise ScriptError(
                    f"With {path}, the inputs of {self.script.name} are over the limit of "
                    f"{_spelt(TOTAL_LIMIT)} for a copy. A file read by its absolute path is not copied."
                )

    def _take_folder(self, folder: Path, limit: tuple[int, int]) -> None:
        self.folders.add(folder)
        paths = None if folder in self.partial else _within(_tree(folder), limit)
        if paths is None:
            self.partial.add(folder)
            paths = [Path(entry.path) for entry in _entries(folder) if entry.name in self.mentions.names]
        else:
            inner = {path for path in paths if path.is_dir() and not path.is_symlink()}
            self.folders |= inner
            self._seen |= inner
        for path in paths:
            self._take(path)


def _entries(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            marks = (os.path.join(entry.path, mark) for mark in _ENVIRONMENT_MARKS)
            skipped = entry.name in _SKIPPED or entry.path == workspace().folder
            if not skipped and (entry.is_file(follow_symlinks=False) or not any(map(os.path.exists, marks))):
                yield entry


def _tree(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    for entry in _entries(folder):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _tree(entry.path)


def _within(entries: Iterator[os.DirEntry[str]], limit: tuple[int, int]) -> list[Path] | None:
    """None as soon as they pass the limit."""
    paths, size = [], 0
    for entry in entries:
        with contextlib.suppress(OSError):
            size += entry.stat().st_size if entry.is_file() else 0
        paths.append(entry.path)
        if len(paths) > limit[0] or size > limit[1]:
            return None
    return list(map(Path, paths))


def _spelt(limit: tuple[int, int]) -> str:
    return f"{limit[0]:,} files or {limit[1] // 10**6:,} MB"
