"""One order for a report's contents, however its tests were shared among workers."""

from dataclasses import replace

from parity.report.record import Check, Report, RInfo
from parity.report.text import natural_order


def put_in_order(report: Report) -> None:
    report.checks = _in_source_order(report.checks)
    report.r = _distinct(report.r)
    report.notices = sorted(set(report.notices))
    report.problems = sorted(set(report.problems))


def _in_source_order(checks: list[Check]) -> list[Check]:
    """The checks of one test, or of a command, stay in the order in which they were made."""
    tests: dict[str, list[Check]] = {}
    for check in checks:
        tests.setdefault(check.test, []).append(check)

    def place(test: str) -> tuple[str, int, list[str]]:
        return test.partition("::")[0], min(check.line for check in tests[test]), natural_order(test)

    return [check for test in sorted(tests, key=place) for check in tests[test]]


def _distinct(answered: list[RInfo]) -> list[RInfo]:
    """Each worker saw the same R with only the packages that its own tests loaded."""
    distinct: list[RInfo] = []
    for r in sorted(
        answered, key=lambda r: (natural_order(r.version), r.blas, r.locale, sorted(r.packages.items()))
    ):
        same = next((other for other in distinct if _same_installation(r, other)), None)
        if same is None:
            distinct.append(same := replace(r))
        same.packages = dict(sorted((same.packages | r.packages).items()))
    return distinct


def _same_installation(one: RInfo, other: RInfo) -> bool:
    return (one.version, one.blas, one.locale) == (other.version, other.blas, other.locale) and all(
        other.packages.get(name, version) == version for name, version in one.packages.items()
    )
