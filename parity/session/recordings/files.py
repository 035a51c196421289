"""The files that a session depends on: names that hold on another machine, and digests of their content."""

import hashlib
import os
from pathlib import Path

from parity.values.robject import RObject, strings

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/zoneinfo/")


def _is_listing(path: Path) -> bool:
    """R tells of a folder that it listed by a pattern: `folder/*.csv`, or `folder/**/*.csv`."""
    return path.name.startswith("*.") and not path.exists()


def digest(path: Path) -> str:
    """Of a regular file's bytes, or the names that a listing gives; for anything else, what it is."""
    if _is_listing(path):
        folder = path.parent.parent if path.parent.name == "**" else path.parent
        found = (file.relative_to(folder) for file in folder.glob(str(path.relative_to(folder))))
        names = sorted(str(name) for name in found if not any(part[0] == "." for part in name.parts))
        return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()[:32]
    if not os.path.isfile(path):
        return "folder" if os.path.isdir(path) else "absent"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


class Places:
    """Names a path from the project's root, or from a folder outside it that the session has been given.

    Those folders, such as pytest's `tmp_path`, move between runs, so they are numbered in the order met.
    """

    def __init__(self, root: Path):
        self._root = root.resolve()
        self._outside: list[Path] = []

    def meet(self, path: Path) -> None:
        folder = path.resolve() if path.is_dir() else path.parent.resolve()
        if not any(folder.is_relative_to(known) for known in (self._root, *self._outside)):
            self._outside.append(folder)

    def name(self, path: Path) -> str:
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name  # a file's link stays
        if not path.is_relative_to(self._root):
            for number, folder in enumerate(self._outside, 1):
                if path.is_relative_to(folder):
                    return f"<folder {number}>/{path.relative_to(folder)}"
            if os.path.commonpath([path, self._root]) == os.sep:
                return str(path)
        return os.path.relpath(path, self._root)

    def path(self, name: str) -> Path:
        for number, folder in enumerate(self._outside, 1):
            if name.startswith(prefix := f"<folder {number}>/"):
                return folder / name.removeprefix(prefix)
        return self._root / name

    def portable(self, value: RObject, files: dict[str, str]) -> RObject:
        """`value` with its paths by their portable names. Their digests are added to `files`."""
        if value.type == "list":
            return RObject("list", [self.portable(item, files) for item in value.data], value.attributes)
        if value.type != "path":
            return value
        path = Path(value.data.distinct[0])
        self.meet(path)
        files[self.name(path)] = digest(path)
        return RObject("path", strings([self.name(path)]).data)

    def digests(self, read: list[str]) -> dict[str, str]:
        """Of the files that R has read."""
        paths = (Path(os.path.expanduser(file)) for file in read if not file.startswith(_SYSTEM))
        return {self.name(path): digest(path) for path in paths if path.is_file() or _is_listing(path)}
