import subprocess
import sys

import pytest
from typer.testing import CliRunner

import parity
from parity.cli import app


def test_help_imports_nothing_heavy():
    ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "parity", "--help"], capture_output=True)
    assert (ran.returncode, b"doctor" in ran.stdout, b"numpy" in ran.stderr) == (0, True, False)


def test_version():
    assert CliRunner().invoke(app, ["--version"]).output == f"parity {parity.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["blog", "--timeout", "-1"], "timeout must be a positive number"),
        (["blog", "--timeout", "1e-9"], "time limit"),
        (["doctor", "--r-version", "four"], "r-version must be"),
        (["doctor", "--r-home", "nowhere"], "nowhere/bin/R"),
        (["blgo"], "No such command"),
    ],
)
def test_a_command_that_cannot_run_exits_with_2_and_the_cause(arguments, cause):
    result = CliRunner().invoke(app, arguments)
    assert (result.exit_code, cause in result.output, "Traceback" in result.output) == (2, True, False)
