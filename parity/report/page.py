"""A report as one self-contained HTML page."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from parity.report import drawing, facts, summary
from parity.report.record import Check, Report
from parity.report.text import clip, counted, one_line, printable

# Every check has its line. What it opens to is given, the worst checks first, until this much is spent.
_DETAIL_BYTES = 4_000_000
_MOST_PLOTS = 50
_OPEN_FAILURES = 3


def render_page(report: Report) -> str:
    groups = summary.by_standing(report.checks)
    checks = [check for group in groups.values() for check in group]
    return (
        _templates()
        .get_template("page.html")
        .render(
            report=report,
            groups=groups,
            details=_details(checks),
            anchors={id(check): f"c{number}" for number, check in enumerate(checks, 1)},
            opened={id(check) for check in checks[:_OPEN_FAILURES] if check.failed},
            key=id,
        )
    )


def _details(checks: list[Check]) -> dict[int, Markup]:
    macros: Any = _templates().get_template("check.html").module
    details = {}
    room = _DETAIL_BYTES
    for number, check in enumerate(checks):
        details[id(check)] = html = macros.details(check, with_plot=number < _MOST_PLOTS)
        room -= len(html.encode())
        if room < 0:
            break
    return details


def _shown(value: object) -> object:
    """Applied to all that a template prints, before it is escaped."""
    return printable(clip(value, 6000)) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("parity.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(drawing=drawing, facts=facts, summary=summary, counted=counted)
    templates.filters.update(one_line=one_line, clip=clip, share=drawing.share_of_digits)
    return templates
