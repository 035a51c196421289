"""A small process that outlives its parent just long enough to stop R and remove the temporary folder.

It learns of the parent's end, however sudden, when its input closes.
"""

import contextlib
import os
import shutil
import signal
import sys


def main(folder: str) -> None:
    groups: set[int] = set()
    for group in map(int, sys.stdin):  # a process group to watch, or its negative to forget
        if group > 0:
            groups.add(group)
        else:
            groups.discard(-group)
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    for _ in range(3):  # a dying process may still add a file
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
