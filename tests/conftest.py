import os

import pytest

from parity.bridge.managed import cache_folder

# pytester gives its runs another home folder, and they would each install an R there.
os.environ["PARITY_CACHE"] = str(cache_folder())


@pytest.fixture(autouse=True)
def outside_github_actions(monkeypatch):
    """Failures that a test brings about must not annotate the real run."""
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
