"""Running both sides of a trace, and its verdict."""

import contextlib
import dataclasses
import re
from typing import Any

import numpy as np

from parity.compare.comparison import Comparison
from parity.compare.context import Context
from parity.compare.judge import judge
from parity.errors import ParityError, RuleError
from parity.progress import progress
from parity.report.record import Curve, Difference, Plot
from parity.session.pair import Arguments, Pair, PortOutcome
from parity.session.trace import patterns
from parity.session.trace.follower import Enough, Follower, Story, numbers
from parity.session.trace.tape import reels
from parity.session.trace.watcher import Watcher
from parity.values.robject import MAX_ELEMENTS

__tracebackhide__ = True

_SMALLEST_GAP = 1e-17  # where a plot with a log axis draws "identical"


def trace(pair: Pair, variable: str | tuple[str, str], arguments: Arguments) -> Comparison:
    r_name, python_name = _names(variable)
    with pair.checking(pair.function, f"trace of {r_name}").attempt():
        result, refusal = pair.in_r(
            "trace", arguments, **pair.talk.encode({"variable": r_name, "limit": MAX_ELEMENTS})
        )
        if refusal:
            raise refusal
        counts, trail = result.value, result.trail
        story = Story(int(counts["passes"]), around={0: (counts["start"], None)})
        context = Context(inputs=trail.inputs, used_random=trail.used_random)
        outcome = _follow(pair, python_name, arguments, story, counts["reels"], context)
        shapes = (
            (len(x),) if isinstance(x, list | tuple) else getattr(x, "shape", ())
            for x in trail.inputs.values()
        )
        sizes = [shape[0] for shape in shapes if shape]
        comparison = _verdict(story, outcome, patterns.Parting(story, python_name, sizes))
    comparison.title = f"{pair.name}, trace of {r_name}"
    comparison.not_compared = [*comparison.not_compared, "the functions' results"] * comparison.ok
    comparison.footer = "\n".join([*_around(story), pair.talk.footer(trail)])
    comparison.plot = _plot(story, comparison)
    return pair.settle(pair.checking(result, f"trace of {r_name}"), comparison, None, outcome)


def _names(variable: Any) -> tuple[str, str]:
    names = (variable, variable) if isinstance(variable, str) else variable
    valid = isinstance(names, tuple | list) and len(names) == 2
    if not valid or not all(isinstance(name, str) and re.fullmatch(r"(?!\d)[\w.$]+", name) for name in names):
        raise RuleError(f"trace takes a variable's name, or R's and Python's as a pair, not {variable!r}.")
    return names[0], names[1].replace(".", "_") if isinstance(variable, str) else names[1]


def _follow(
    pair: Pair, name: str, arguments: Arguments, story: Story, reel_count: int, context: Context
) -> PortOutcome:
    rules = pair.rules
    if rules.known:
        raise RuleError("trace looks for the first difference, so it takes no known=.")
    by_field = rules.fields() or rules.rename or rules.up_to
    follower = Follower(
        story, reels(pair.talk, reel_count), lambda a, b: judge(a, b, rules, context), not by_field
    )
    failures: list[Exception] = []

    def on_pass(value: Any, frame: Any) -> None:
        try:
            follower.on_pass(value, frame)
            advance()
        except Exception as error:  # parity's, which the port must not catch or be blamed for
            failures.append(error)
            raise Enough from None

    watcher, own, outcome = Watcher(name, follower.on_start, on_pass), arguments.for_port(), PortOutcome()
    with progress("Tracing", story.r_passes) as advance, contextlib.suppress(Enough), watcher.watching():
        outcome = PortOutcome.of(pair.port, own)
    if failures:
        raise failures[0]
    follower.finish()
    if not watcher.found and not outcome.error:
        cause = "its source cannot be read: define it in a file" if watcher.lacks_source else "check the name"
        raise ParityError(
            f"No for or while loop was found that assigns {name} in the Python function: {cause}."
        )
    return outcome


def _verdict(story: Story, outcome: PortOutcome, parting: patterns.Parting) -> Comparison:
    in_python = f"{'over ' * story.cut_off}{story.python_passes - story.cut_off:,}"
    counts = f"R makes {story.r_passes:,} passes and Python {in_python}"
    problems = [f"Python {outcome}"] if outcome.error else []
    problems += [counts] if story.r_passes != story.python_passes else []
    differences = [Difference("", problem=problem) for problem in problems]
    if (failure := story.failure) is not None:
        return dataclasses.replace(
            failure,
            iteration=story.first,
            headline=f"first differs at iteration {story.first:,}",
            compared=story.compared,
            differences=[*failure.differences, *differences],
            hints=patterns.causes(parting) or [*_jump(story), *failure.hints[:1]],
        )
    agreed = story.worst or Comparison("differs")
    if not differences and story.worst and not story.compared:
        return Comparison("differs", headline="the variable is empty on every pass, so nothing was compared")
    if not differences and story.worst:
        return dataclasses.replace(
            agreed, compared=story.compared, headline=f"{story.r_passes:,} iterations agree"
        )
    if not differences:
        return dataclasses.replace(agreed, headline="neither loop made a pass, so nothing was compared")
    iteration = min(story.r_passes, story.python_passes) + 1
    return dataclasses.replace(
        agreed,
        verdict="differs",
        iteration=iteration,
        headline=f"first differs at iteration {iteration:,}",
        compared=story.compared,
        differences=differences,
        hints=[] if outcome.error else [patterns.stopping(story)],
    )


def _jump(story: Story) -> list[str]:
    if story.gap_before < 1e-12 and 1e-9 < story.gap_at < np.inf:
        return [
            f"a wrong step, not rounding: the gap jumps from {story.gap_before:.0e} to {story.gap_at:.0e}."
        ]
    return []


def _around(story: Story) -> list[str]:
    """The element that differs most at the first bad pass, just before and after it."""
    arrays = {
        number: (numbers(in_r), numbers(in_python)) for number, (in_r, in_python) in story.around.items()
    }
    rows = {
        number: (a, b)
        for number, (a, b) in arrays.items()
        if a is not None and b is not None and a.shape == b.shape
    }
    if not story.first or story.first not in rows:
        return []
    a, b = rows[story.first]
    with np.errstate(all="ignore"):
        worst = np.unravel_index(
            np.where(a == b, 0, np.nan_to_num(np.abs(b / a - 1), nan=np.inf)).argmax(), a.shape
        )
    lines = [
        f"Element [{', '.join(str(index + 1) for index in worst)}] by iteration:",
        f"  {'':>9}  {'R':<24}  Python",
    ]
    for number, (in_r, in_python) in sorted(rows.items()):
        if abs(number - story.first) <= 2 and in_r.shape == a.shape:
            mark = "  <- first to differ" if number == story.first else ""
            lines.append(
                f"  {number or 'start':>9}  {in_r[worst].item()!r:<24}  {in_python[worst].item()!r}{mark}"
            )
    return lines


def _plot(story: Story, comparison: Comparison) -> Plot | None:
    points = [(float(number), max(gap, _SMALLEST_GAP)) for number, gap in story.curve if np.isfinite(gap)]
    if not points:
        return None
    x, y = map(list, zip(*points, strict=True))
    curves = [Curve("largest relative gap", x, y, "line" if len(x) > 1 else "points")]
    if comparison.needed is not None:
        curves.append(Curve("tolerance", [x[0], x[-1]], [10**-comparison.needed] * 2, "dashed"))
    return Plot("The gap by iteration", "iteration", "relative gap", curves, log_y=True)
