"""A search's examples with R's answers to them: asked of R, or kept in a recording."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from parity.bridge.requests import Answer, Call
from parity.errors import RecordingError, RError
from parity.session.live import TRIAL
from parity.session.pair import Arguments, Pair
from parity.session.recordings.nearness import is_near
from parity.session.recordings.recorder import Recorder
from parity.session.recordings.replay import Replay
from parity.session.result import Result
from parity.session.search import noise
from parity.session.search.source import rebuild, source
from parity.session.trail import Trail
from parity.values.robject import NULL, RObject
from parity.values.to_r import to_r

__tracebackhide__ = True


@dataclass
class Example:
    drawn: dict[str, Any]  # the arguments that came from strategies, by `Arguments.named`'s names
    arguments: Arguments
    result: Result
    refusal: RError | None
    allowances: list[float] | None = None  # the gaps that rounding explains, once they have been measured


def ask(pair: Pair, template: Arguments, drawn: dict[str, Any]) -> Example:
    arguments = template.replacing(drawn)
    result, refusal = pair.in_r(TRIAL, arguments)
    result.held = NULL if refusal else pair.talk.fetch(result)
    return Example(drawn, arguments, result, refusal)


def allowances(pair: Pair, example: Example) -> list[float]:
    if example.allowances is None:
        inputs, random = pair.encoded(example.arguments), np.random.RandomState(0)
        answers = []
        for _ in range(0 if example.refusal or example.result.trail.used_random else noise.NUDGES):
            moved = {name: noise.nudged(value, random) for name, value in inputs.items()}
            result, error = pair.talk.attempt(Call(TRIAL, pair.function.code, moved), {})
            answers += [] if error else [pair.talk.fetch(result)]
        example.allowances = noise.allowances(example.result.held or NULL, answers)
    return example.allowances


class _Kept(msgspec.Struct, omit_defaults=True):
    drawn: dict[str, str]
    keywords: list[str] = []
    warnings: list[str] = []
    error: str | None = None
    allowances: list[float] = []


def record(pair: Pair, recorder: Recorder, start: Result, examples: list[Example], whole: bool) -> None:
    kept = []
    for example in examples:
        sources = {name: _faithful_source(value) for name, value in example.drawn.items()}
        result, error = example.result, example.refusal.message if example.refusal else None
        kept.append(_Kept(sources, result.keywords, result.warnings, error, allowances(pair, example)))
    values = RObject("list", [example.result.held for example in examples])
    recorder.attach(start.id, msgspec.to_builtins(kept), values, whole)


def _faithful_source(value: Any) -> str:
    text = source(value)
    try:
        if is_near(to_r(rebuild(text)), to_r(value), slack=False):
            return text
    except (ValueError, TypeError):
        pass
    raise RecordingError(
        f"A search cannot record the example {text[:200]}. Draw numbers, text, dates, lists, dicts, arrays, "
        "Categoricals, Series or data frames."
    )


def replay(pair: Pair, recording: Replay, start: Result, template: Arguments) -> list[Example]:
    examples = []
    with recording.reading():
        kept = msgspec.convert(recording.examples(start.id), list[_Kept])
        for one, value in zip(kept, recording.fetch(start.id).data, strict=True):
            drawn = {name: rebuild(text) for name, text in one.drawn.items()}
            arguments = template.replacing(drawn)
            answer = Answer(warnings=one.warnings, keywords=one.keywords)
            trail = pair.function.trail.then(Trail.of("", answer, arguments.named()))
            result = Result(pair.talk, "", pair.function.title, pair.function.code, answer, trail)
            result.held = value
            refusal = None if one.error is None else RError(one.error, one.error)
            examples.append(Example(drawn, arguments, result, refusal, one.allowances))
    return examples
