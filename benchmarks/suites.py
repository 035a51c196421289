"""Whole pytest runs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Row, Work, command

_COMMON = """
import numpy as np, pytest
CASES = [("mean", np.mean), ("sd", lambda x: np.std(x, ddof=1)), ("cumsum", np.cumsum), ("sort", np.sort)]
each = pytest.mark.parametrize("seed", range({count}))
def case(seed):
    return *CASES[seed % 4], np.random.default_rng(seed).normal(5, 1, 20)
"""
_TESTS = {
    "parity": """
@each
def test_port(r, seed):
    name, port, x = case(seed)
    r(f"{name}(x)", x=x).check(port(x))
""",
    "rpy2": """
from rpy2 import robjects
@each
def test_port(seed):
    name, port, x = case(seed)
    np.testing.assert_allclose(port(x), np.asarray(robjects.r[name](robjects.FloatVector(x))), rtol=1e-8)
""",
    "Rscript": """
import subprocess
@each
def test_port(seed):
    name, port, x = case(seed)
    code = f"cat(sprintf('%.17g', {name}(c({str(x.tolist())[1:-1]}))))"
    printed = subprocess.check_output(["Rscript", "--vanilla", "-e", code], text=True)
    np.testing.assert_allclose(port(x), np.array(printed.split(), float), rtol=1e-8)
""",
}
_PYTEST = ("python", "-m", "pytest", "-q", "-p", "no:cacheprovider")


def suite(tool: str, count: int, *options: str) -> Work:
    Path(file := f"test_{tool}.py").write_text(_COMMON.format(count=count) + _TESTS[tool])
    if tool != "parity":
        return command(*_PYTEST, file, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    if "--parity=replay" in options:
        command(*_PYTEST, file, "--parity=record")()
    return command(*_PYTEST, file, *options)


def unused(*options: str) -> Work:
    Path("test_plain.py").write_text("def test_plain(): assert 1 + 1 == 2")
    return command(*_PYTEST, *options)


def rows() -> Iterator[Row]:
    def against(work: str, peer: str, count: int, target: float | None, *options: str) -> Row:
        contenders = {"parity": partial(suite, "parity", count, *options), peer: partial(suite, peer, count)}
        return Row(f"{count:,} checks, {work}", contenders, target)

    yield against("live", "Rscript", 200, 10)
    for count in (10, 200, 2000):
        yield against("live", "rpy2", count, 1 if count == 200 else None)
    for count in (200, 2000):
        yield against("replayed", "rpy2", count, 1.25 if count == 200 else None, "--parity=replay")
    for count in (200, 2000):
        yield Row(
            f"{count:,} checks, recorded", {"parity": partial(suite, "parity", count, "--parity=record")}
        )
    yield Row("2,000 checks, live, `-n 2`", {"parity": partial(suite, "parity", 2000, "-n2")})
    yield Row(
        "pytest, the plugin unused", {"parity": unused, "without it": partial(unused, "-p", "no:parity")}
    )
