"""The lines of a log that GitHub Actions obeys."""

import os
import re

from parity.report.text import for_stdout


def under_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def defuse(text: str) -> str:
    """Text that Actions will only print. A command opens its line with "::", or has "##[" anywhere."""
    if not under_actions():
        return text
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\x3a:", text).replace("##[", r"#\x23[")


def error_command(message: str, **properties: str) -> str:
    listed = ",".join(
        f"{name}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::error {listed}::{_escape(message)}"


def _escape(text: str) -> str:
    return for_stdout(text).replace("%", "%25").replace("\n", "%0A")
