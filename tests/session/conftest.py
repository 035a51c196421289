from pathlib import Path

import pytest

import parity
from parity import settings


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Runs a function on a session that records, and then (by default) replays with no R to be had."""
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)

    def run(steps, mode="replay"):
        with monkeypatch.context() as patch, settings.pinned(settings.read(str(Path.cwd()))):
            if mode == "replay":
                patch.setattr("parity.bridge.pool.take", None)
            with parity.R(mode=mode, recording="answers.json") as r:
                return steps(r)

    return run
