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

from parity.studies.scripts.python import loops, syntax
from parity.studies.scripts.python.confine import confine, keep_plots_off_screen
from parity.studies.scripts.python.diversions import install
from parity.studies.scripts.python.shadow import Shadow
from parity.studies.scripts.python.values import NotAValue, Simplifier, part_of


def run(script: Path, base: str, root: str, results: Path) -> None:
    redirected = confine(os.getcwd(), base, root)
    install(Shadow(root, os.path.dirname(base)))
    module = types.ModuleType("__main__")
    of_main: dict[str, Any] = {}
    vars(module).update({"__file__": str(script), syntax.KEEP: of_main.update})
    sys.modules["__main__"], sys.argv = module, [str(script)]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        tree = ast.parse(script.read_bytes(), script)
        counters, starred, assigned = loops.counters(tree), syntax.starred(tree), syntax.assigned(tree)
        if "matplotlib" in syntax.imported(tree):
            keep_plots_off_screen()
        exec(compile(syntax.keeping_main(tree), script, "exec"), vars(module))
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    except BaseException as error:
        _report(error, script, results)
        sys.exit(1)

    libraries = [vars(each) for each in map(sys.modules.get, starred) if each and base not in repr(each)]
    variables = {
        name: value
        for name, value in (vars(module) | of_main).items()
        if not name.startswith("_") and not any(name in each and each[name] is value for each in libraries)
    }
    index = {**_saved(variables, base, results), "counters": counters, "redirected": redirected}
    functions = {name for name, value in variables.items() if callable(value) and hasattr(value, "__name__")}
    index["uncalled"] = functions & assigned
    (results / "index").write_bytes(pickle.dumps(index))


def _saved(variables: dict[str, Any], base: str, results: Path) -> dict[str, Any]:
    """Saves each value in a file named by its position, and says what the others are."""
    simplifier, kinds, parts = Simplifier(base), dict.fromkeys(variables, ""), {}
    for number, (name, value) in enumerate(variables.items()):
        plain = None
        try:
            plain = simplifier.plain(value, name)
        except NotAValue as reason:
            kinds[name] = str(reason)
            parts[name], plain = part_of(value) or ("", None)
        except RecursionError:
            kinds[name] = "a value that holds itself"
        with contextlib.suppress(Exception):  # the missing file is an error if the value is needed
            (results / str(number)).write_bytes(pickle.dumps(plain, pickle.HIGHEST_PROTOCOL))
    return {"kinds": kinds, "parts": parts, "dropped": simplifier.dropped}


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
