"""Asking R for a package's exported functions, to see which of them a report's checks called."""

from pathlib import Path

import parity
from parity import settings
from parity.report.coverage import add_coverage
from parity.report.record import Report

_EXPORTED = (
    "as.list(sort(Filter(function(name) is.function(getExportedValue(p, name)), getNamespaceExports(p))))"
)


def cover(report: Report, package: str, recordings: Path | None = None) -> None:
    """With a folder for `recordings`, R's answer is recorded or replayed as the settings say."""
    settings.load().changed(r_packages=[package])  # refuses what is not a package's name
    recording = recordings and recordings / f"exports-{package}.json"
    with (
        parity.collect(""),
        parity.R(recording=recording, mode=None if recording else "live", preload=[]) as r,
    ):
        exported = r(_EXPORTED, p=package).value
    add_coverage(report, package, [name for name in exported if not name.startswith(".__")])
