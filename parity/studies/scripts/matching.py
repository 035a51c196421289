"""Which of R's variables and files go with which of Python's."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from parity.compare.rules import Rules, nearest
from parity.compare.spelling import listed
from parity.errors import RuleError
from parity.studies.scripts.labels import partners
from parity.studies.scripts.side import Item, Side
from parity.studies.scripts.tables import is_prose

__tracebackhide__ = True


@dataclass
class Request:
    """What the user asked for. Either side's spelling of a name will do, except in `map`."""

    map: dict[str, str]
    only: list[str]
    ignore: list[str]
    tolerances: dict[str, Any]
    rules: dict[str, Mapping[str, Any]]  # by variable

    @classmethod
    def parse(cls, map: Any, only: Any, ignore: Any, rtol: Any, atol: Any, rules: Any) -> "Request":
        """Raises RuleError before either script has run."""
        entries = (
            list(map.items())
            if isinstance(map, Mapping)
            else [text.split("=") for text in _names("map", map)]
        )
        for entry in entries:
            if len(entry) != 2 or not all(isinstance(name, str) and name.strip() for name in entry):
                raise RuleError(
                    f"map takes R_NAME=PYTHON_NAME, not {'='.join(str(name) for name in entry)!r}."
                )
        mapped = {ours.strip(): theirs.strip() for ours, theirs in entries}
        if len(mapped) < len(entries):
            raise RuleError("map gives one of R's names twice.")
        if only is not None and not _names("only", only):
            raise RuleError("only names nothing, so nothing would be compared.")
        if rules is not None and not (
            isinstance(rules, Mapping) and all(isinstance(each, Mapping) for each in rules.values())
        ):
            raise RuleError('rules takes a dict by variable, such as {"loadings": {"up_to": "sign"}}.')
        tolerances = {name: value for name, value in (("rtol", rtol), ("atol", atol)) if value is not None}
        for given in (tolerances, *(rules or {}).values()):
            Rules.parse(given)
        by_variable = {name: dict(given) for name, given in (rules or {}).items()}
        for rule in [rule for rule, value in tolerances.items() if isinstance(value, Mapping)]:
            for name, value in tolerances.pop(rule).items():
                by_variable.setdefault(name, {}).setdefault(rule, value)
        return cls(mapped, _names("only", only), _names("ignore", ignore), tolerances, dict(by_variable))


def _names(option: str, given: Any) -> list[str]:
    texts = (
        []
        if given is None
        else list(given)
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )
    if not all(isinstance(text, str) for text in texts):
        raise RuleError(f"{option} takes names, not {given!r}.")
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


@dataclass
class Match:
    r: Item
    python: Item

    @property
    def names(self) -> set[str]:
        return {self.r.name, self.python.name}

    @property
    def title(self) -> str:
        return self.r.name if len(self.names) == 1 else f"{self.r.name} (Python's {self.python.name})"


@dataclass
class Matching:
    matches: list[Match] = field(default_factory=list)  # to be compared, in R's order
    aside: dict[str, str] = field(default_factory=dict)  # what both have and is not compared, and why
    only_r: list[Item] = field(default_factory=list)
    only_python: list[Item] = field(default_factory=list)


def match(r: Side, python: Side, request: Request) -> Matching:
    for ours, theirs in request.map.items():
        _require("map", ours, r)
        _require("map", theirs, python)
        if r.items[ours].is_file != python.items[theirs].is_file:
            raise RuleError(f"map cannot pair a variable with a file, as {ours}={theirs} does.")
    for option, names in (("only", request.only), ("ignore", request.ignore), ("a rule", request.rules)):
        for name in names:
            _require(option, name, r, python)

    paired, found = _paired(r, python, request.map), Matching()
    for name in (name for name in r.items if name in paired):
        pair = Match(r.items[name], python.items[paired[name]])
        asked = name in request.map or bool(pair.names & {*request.only, *request.rules})
        if pair.names & set(request.ignore):
            found.aside[name] = "ignored"
        elif request.only and not pair.names & set(request.only):
            found.aside[name] = "not asked for"
        elif not (reason := _reason_to_leave(pair, asked)):
            found.matches.append(pair)
        elif asked:
            raise RuleError(f"{pair.title} cannot be compared: it is {reason}.")
        elif not pair.r.kind == pair.python.kind == "a function":
            found.aside[name] = reason
    for name in request.only:
        if not any(name in pair.names for pair in found.matches):
            both = name in paired or name in paired.values()
            owner = "R" if name in r.items else "Python"
            cause = "is ignored too" if both else f"only {owner} has. Pair it with --map R_NAME=PYTHON_NAME"
            raise RuleError(f"only names {name!r}, which {cause}.")
    found.only_r, found.only_python = _left(r, paired), _left(python, paired.values())
    return found


def _require(option: str, name: str, *sides: Side) -> None:
    if not any(name in side.items for side in sides):
        names = dict.fromkeys(each for side in sides for each, item in side.items.items() if not item.kind)
        who = f"the {sides[0].language} script does not leave" if len(sides) == 1 else "neither script leaves"
        choices = f" The choices are {listed(names, most=20)}." if names else ""
        raise RuleError(f"{option} names {name!r}, which {who}.{nearest(name, names)}{choices}")


def _paired(r: Side, python: Side, mapped: dict[str, str]) -> dict[str, str]:
    """Python's name for each of R's that has a partner."""
    paired = dict(mapped)
    for is_file in (False, True):
        ours, theirs = (
            {name for name, item in side.items.items() if item.is_file == is_file and name not in taken}
            for side, taken in ((r, mapped), (python, mapped.values()))
        )
        paired |= {name: name for name in ours & theirs}
        others = _same_file_names(ours - theirs, theirs - ours) if is_file else partners(ours, theirs)
        paired |= {name: python_name for python_name, name in others.items()}
    return paired


def _same_file_names(ours: set[str], theirs: set[str]) -> dict[str, str]:
    """Files in different folders, such as r/fit.csv and python/fit.csv."""
    counts = Counter(map(os.path.basename, [*ours, *theirs]))
    by_name = {os.path.basename(path): path for path in ours}
    names = {path: os.path.basename(path) for path in theirs}
    return {path: by_name[name] for path, name in names.items() if name in by_name and counts[name] == 2}


def _reason_to_leave(pair: Match, asked: bool) -> str:
    reasons = {"R": pair.r.kind, "Python": pair.python.kind}
    if not asked:
        reasons = {"R": pair.r.kind or pair.r.doubt, "Python": pair.python.kind or pair.python.doubt}
        if pair.r.is_file and not pair.r.kind and is_prose(pair.r.name, pair.r.load()):
            return "not a table"
    if reasons["R"] == reasons["Python"]:
        return reasons["R"]
    return " and ".join(f"{reason} in {language}" for language, reason in reasons.items() if reason)


def _left(side: Side, paired: Iterable[str]) -> list[Item]:
    taken = set(paired)
    unpaired = (item for name, item in side.items.items() if name not in taken)
    return [item for item in unpaired if item.kind not in ("a function", "a module") and not item.doubt]
