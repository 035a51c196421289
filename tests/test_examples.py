"""examples/ as a user would run it: copied elsewhere, with pytest in a process of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(project, *options, **environment):
    """pytest's result, and the report."""
    command = [sys.executable, "-B", "-m", "pytest", "--parity-report=parity-report", *options]
    result = subprocess.run(
        command, cwd=project, env=os.environ | environment, capture_output=True, text=True
    )
    return result, json.loads((project / "parity-report/report.json").read_bytes())


def replay(project, *options):
    nowhere = project.parent / "nowhere"
    outcome = run(
        project,
        "--parity=replay",
        *options,
        PARITY_INSTALL="never",
        PARITY_CACHE=str(nowhere),
        PATH=str(nowhere),
        R_HOME="",
    )
    assert not nowhere.exists()
    return outcome


def copied(source, folder):
    junk = shutil.ignore_patterns("__parity__", "__pycache__") if source == EXAMPLES else None
    return Path(shutil.copytree(source, folder / "examples", ignore=junk))


def verdicts(report):
    return [(check["test"], check["name"], check["verdict"]) for check in report["checks"]]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    result, report = run(copied(EXAMPLES, tmp_path_factory.mktemp("live")))
    assert result.returncode == 0, result.stdout
    return report


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The project with its recordings, and the report of making them."""
    project = copied(EXAMPLES, tmp_path_factory.mktemp("recorded"))
    result, report = run(project, "--parity=record", "-n", "2")
    assert result.returncode == 0, result.stdout
    return project, report


def test_it_passes_live(live):
    assert len({check["test"] for check in live["checks"]}) == 13
    assert all(check["compared"] and check["source"] == "live" for check in live["checks"])
    assert [check["name"] for check in live["checks"] if check["known"]] == [
        "fisher.test(m)$conf.int",
        "coef(arima(lh, c(1, 0, 1)))",
    ]


def test_its_report_is_the_same_with_two_workers(live, recorded):
    def timeless(report):
        return report | {"checks": [check | {"seconds": None} for check in report["checks"]]}

    assert timeless(recorded[1]) == timeless(live)


def test_it_replays_in_another_folder_without_r(recorded, tmp_path):
    result, report = replay(copied(recorded[0], tmp_path))
    assert result.returncode == 0, result.stdout
    assert verdicts(report) == verdicts(recorded[1])
    assert {check["source"] for check in report["checks"]} == {"replayed"}


def test_one_changed_character_of_r_fails_the_replay(recorded, tmp_path):
    project = copied(recorded[0], tmp_path)
    edits = {"tests/test_statistics.py": ("k = 4", "k = 5"), "scripts/post1.R": ("0.0001", "0.0002")}
    for name, (old, new) in edits.items():
        (project / name).write_text((project / name).read_text().replace(old, new))
    result, report = replay(project, "-k", "cutree or post1 or glm")
    assert result.returncode == 1
    assert [test for test, _, verdict in verdicts(report) if verdict == "agrees"] == [
        "tests/test_statistics.py::test_glm"
    ]
    for test in ("test_statistics.py::test_cutree", "test_posts.py::test_post[post1]"):
        assert re.search(f"pytest --parity=record '?tests/{re.escape(test)}", result.stdout)
