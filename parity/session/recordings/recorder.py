"""A live session that also writes down what R was asked and what it answered."""

import dataclasses
from pathlib import Path
from typing import Any

from parity.bridge.requests import Answer, Call
from parity.errors import ConversionError, RCrash, RTimeout
from parity.session.live import TRIAL, Live
from parity.session.recordings.encoding import Codec
from parity.session.recordings.files import Places
from parity.session.recordings.store import Recording, remove_unused_values
from parity.settings import Settings
from parity.values.robject import RObject

__tracebackhide__ = True

_NOT_RECORDED = ("seconds", "files", "packages")  # the first varies; the others are kept in another form


class Recorder(Live):
    def __init__(self, settings: Settings, recording: Recording, tidies: bool):
        super().__init__(settings)
        self._recording = recording
        self._tidies = tidies  # pytest tidies once, when no other process is writing
        self._codec = Codec(recording.path.parent)
        self._places = Places(recording.root)
        self._entries: dict[str, dict[str, Any]] = {}

    def call(self, call: Call, result: str) -> Answer:
        if call.op == TRIAL:
            answer = super().call(call, result)
            next(reversed(self._entries.values()))["files"] |= self._places.digests(answer.files)
            return answer
        if not self._entries:
            self._places.meet(Path.cwd())
        files: dict[str, str] = {}
        inputs = {
            name: self._codec.encode(self._places.portable(value, files))
            for name, value in call.inputs.items()
        }
        entry = {"op": call.op, "code": call.code, "inputs": inputs, "files": files}
        try:
            answer = super().call(call, result)
        except (RCrash, RTimeout) as error:
            self._entries[result] = entry | {"ended": [type(error).__name__, str(error)]}
            raise
        files |= {
            name: digest for name, digest in self._places.digests(answer.files).items() if name not in files
        }
        facts = {name: fact for name, fact in vars(answer).items() if name not in _NOT_RECORDED}
        self._entries[result] = entry | {
            "answer": {name: fact for name, fact in facts.items() if fact != getattr(Answer(), name)}
        }
        return answer

    def fetch(self, result: str) -> RObject:
        if result not in self._entries:
            return super().fetch(result)
        try:
            value = super().fetch(result)
        except ConversionError as error:
            self._entries[result]["refusal"] = str(error)
            raise
        self._entries[result]["value"] = self._codec.encode(value)
        return value

    def attach(self, result: str, examples: list[dict[str, Any]], values: RObject) -> None:
        """Keep a search's examples and R's values for them with the call that began it."""
        self._entries[result] |= {"examples": examples, "value": self._codec.encode(values)}

    def close(self) -> None:
        super().close()
        if self._entries:
            calls = [
                {key: part for key, part in entry.items() if part != {}} for entry in self._entries.values()
            ]
            self._recording.save({"r": dataclasses.asdict(self.info), "calls": calls}, self._codec.blobs)
            if self._tidies:
                remove_unused_values(self._recording.path.parent)
