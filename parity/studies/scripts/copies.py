"""A script's own copy of its inputs."""

import contextlib
import os
import shutil
from pathlib import Path

from parity.studies.scripts.inputs import LEVELS_ABOVE, Inputs
from parity.studies.scripts.python import UNTOUCHED
from parity.studies.scripts.side import ScriptError

# Spare levels above the copy's root, so that a path with more `..` than the real one has levels stays inside.
PADDING = "/".join("_" * (2 * LEVELS_ABOVE))


class Copy:
    """The inputs at their absolute paths under `root`, so that `..` and links lead where they did."""

    def __init__(self, inputs: Inputs, base: Path):
        self.inputs, self.base, self.root = inputs, base, base / PADDING
        self.script, self.start = self.place(inputs.script), self.place(inputs.start)
        try:
            self._fill()
        except OSError as error:
            raise ScriptError(
                f"The inputs of {inputs.script.name} cannot be copied ({error}). TMPDIR moves the copy."
            ) from None

    def place(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def written(self) -> dict[str, Path]:
        """The files that have been written, by their paths from the working folder."""
        paths = (Path(folder, name) for folder, _, names in os.walk(self.base) for name in names)
        return {
            os.path.relpath(path, self.start): path
            for path in sorted(paths)
            if path.is_file() and not path.is_symlink() and path.stat().st_mtime != UNTOUCHED
        }

    def _fill(self) -> None:
        inputs = self.inputs
        holders = {path.parent for path in (*inputs.files, *inputs.links, *inputs.links.values())}
        for folder in inputs.folders | holders:
            self.place(folder).mkdir(parents=True, exist_ok=True)
        for file in inputs.files:
            # A script that needs a file which has gone, or which it may not read, will say so itself.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                os.utime(shutil.copy(file, self.place(file)), (UNTOUCHED, UNTOUCHED))
        for link, target in inputs.links.items():
            self.place(link).symlink_to(self.place(target))
