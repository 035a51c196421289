import io
import sys
import time

import pytest

from parity import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_first_step_shows_a_bar_on_a_terminal_alone(monkeypatch, is_terminal):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", stream := Stream())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    with progress.progress("Working", 2):
        for _ in range(1000 if is_terminal else 10):
            time.sleep(0 if "Working" in stream.getvalue() else 0.01)
    assert ("Working" in stream.getvalue()) == is_terminal
