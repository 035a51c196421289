"""Runs a script as `python script.py` would, and saves its variables."""

import ast
import contextlib
import os
import pickle
import sys
import traceback
import types
from pathlib import Path
from typing import Any

from parity.studies.scripts.python import syntax
from parity.studies.scripts.python.confine import confine, keep_plots_off_screen
from parity.studies.scripts.python.values import NotAValue, Simplifier


def run(script: Path, base: str, root: str, results: Path) -> None:
    redirected = confine(os.getcwd(), base, root)
    module = types.ModuleType("__main__")
    of_main: dict[str, Any] = {}
    vars(module).update({"__file__": str(script), syntax.KEEP: of_main.update})
    sys.modules["__main__"], sys.argv = module, [str(script)]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        tree = ast.parse(script.read_bytes(), script)
        counters = syntax.loop_counters(tree)
        if "matplotlib" in syntax.imported(tree):
            keep_plots_off_screen()
        exec(compile(syntax.keeping_main(tree), script, "exec"), vars(module))
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    except BaseException as error:
        _report(error, script, results)
        sys.exit(1)

    simplifier, kinds = Simplifier(base), {}
    for name, value in (vars(module) | of_main).items():
        if name.startswith("_"):
            continue
        file, kinds[name] = results / str(len(kinds)), ""
        try:
            plain = simplifier.plain(value, name)
        except NotAValue as reason:
            kinds[name] = str(reason)
        except RecursionError:
            kinds[name] = "a value that holds itself"
        else:
            with contextlib.suppress(Exception):  # the missing file is an error if the value is needed
                file.write_bytes(pickle.dumps(plain, pickle.HIGHEST_PROTOCOL))
    index = {"kinds": kinds, "counters": counters, "redirected": redirected, "dropped": simplifier.dropped}
    (results / "index").write_bytes(pickle.dumps(index))


def _report(error: BaseException, script: Path, results: Path) -> None:
    """The cause on one line, and the traceback without this file's frames."""
    failure = traceback.TracebackException.from_exception(error)
    lines = [frame.lineno for frame in failure.stack if frame.filename == str(script)]
    while failure.stack and failure.stack[0].filename != str(script):
        del failure.stack[0]
    print("".join(failure.format()), file=sys.stderr)
    cause = f"{type(error).__name__}: {error}".splitlines()[0] + (f" (line {lines[-1]})" if lines else "")
    (results / "failure").write_text(cause, "utf-8", errors="replace")


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4]))
