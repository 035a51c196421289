"""The same rows, names or levels, met in the wrong way."""

import json
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from parity.compare.align import without_labels
from parity.compare.cells import tighten
from parity.compare.codes import joint_codes, row_codes
from parity.compare.equivalences import could_be_groups
from parity.compare.hints.evidence import Setting, rule_for
from parity.compare.nodes import Positions
from parity.compare.order import best_order
from parity.compare.patsy import to_r_names
from parity.compare.tally import Clue, Tally
from parity.compare.walk import walk

_MOST_ROWS = 200_000
_MOST_COLUMNS = 50
_MOST_NAMES = 2_000
_MOST_TRIALS = 200


def key_in_index(clue: Clue, setting: Setting) -> str | None:
    index = clue.value.axes[0].labels
    if not isinstance(index, pd.Index) or len(clue.reference.axes) != 2 or clue.scope.rules.key:
        return None
    if not set(index.names) <= set(clue.reference.axes[1].names()) - set(clue.value.axes[-1].names()):
        return None
    key = _python(list(index.names))
    return f"{setting.py}'s index holds what {setting.r} has as columns: join the rows with key={key}."


def stacked_levels(clue: Clue, setting: Setting) -> str | None:
    index = clue.value.axes[0].labels
    if (
        len(clue.value.axes) == 1
        and isinstance(index, pd.MultiIndex)
        and index.levshape == clue.reference.shape
    ):
        return f"{setting.py} has a row for each cell of {setting.r}'s table: pass its .unstack()."
    return None


def rows_in_another_order(clue: Clue, setting: Setting) -> str | None:
    reference, value = clue.reference, clue.value
    rows, columns = reference.shape
    if not (1 < rows <= _MOST_ROWS and 0 < columns <= _MOST_COLUMNS) or reference.axes[0].keys:
        return None
    key = _key(clue)
    trial = Tally((setting.r, setting.py))
    order = best_order(reference, value, clue.scope)
    if (order != np.arange(rows)).any():
        walk(without_labels(reference, 0), without_labels(value.take(0, order), 0), clue.scope, trial)
    if trial.witnessed and not trial.differing:
        mend = (
            f"join them with key={_python(key)}"
            if key
            else f"declare {rule_for(clue, 'up_to', _python('order'))}"
        )
        return f"The same rows in another order: {mend}."
    if key and rows > 4:
        return f"The rows are in another order: join them with key={_python(key)}, to see what else differs."
    return None


def _key(clue: Clue) -> list[str]:
    """The first columns that tell the rows apart, if both sides have the same such rows in another order."""
    rows = clue.reference.shape[0]
    key: dict[str, Positions] = {}
    distinct = 1
    for at, name in enumerate(clue.reference.axes[1].names()):
        ours, theirs = tighten(clue.reference.pick(1, at)), tighten(clue.value.pick(1, at))
        if not (could_be_groups(ours) or ours.kind == "time"):
            continue
        column = joint_codes(ours, theirs)
        first, second = np.split(row_codes([*key.values(), column]), 2)
        if first.max() + 1 > distinct and np.array_equal(np.sort(first), np.sort(second)):
            key[name], distinct = column, int(first.max()) + 1
            if distinct == rows:
                return list(key) if (first != second).any() else []
    return []


def patsy_names(clue: Clue, setting: Setting) -> str | None:
    ours, theirs = (names[:_MOST_NAMES] for names in clue.names)
    pairs = [(old, new) for old, new in zip(theirs, to_r_names(theirs, ours), strict=True) if old != new]
    if all(_letters(old) == _letters(new) and old != "Intercept" and "[" not in old for old, new in pairs):
        return None
    old, new = map(_python, pairs[-1])
    return f'{setting.py} has patsy\'s names for the terms ({old} for {new}): pass rename="patsy".'


def other_names(clue: Clue, setting: Setting) -> str | None:
    """Each of Python's unpaired entries agrees with one of R's."""
    ours, theirs = clue.names
    if not 0 < len(ours) * len(theirs) <= _MOST_TRIALS or math.prod(clue.reference.shape) > _MOST_ROWS:
        return None

    def agrees(our_name: str, their_name: str) -> bool:
        trial = Tally((setting.r, setting.py))
        parts = (
            without_labels(
                side.take(clue.axis, np.array([side.axes[clue.axis].names().index(name)])), clue.axis
            )
            for side, name in ((clue.reference, our_name), (clue.value, their_name))
        )
        walk(next(parts), next(parts), replace(clue.scope, known=None), trial)
        return trial.compared > 0 and not trial.failures

    rename: dict[str, str] = {}
    for name in theirs:
        partner = next((one for one in ours if one not in rename.values() and agrees(one, name)), None)
        if partner is None or partner == name:
            return None
        rename[name] = partner
    return f"The same values under other names. If they are the same things, pass rename={_python(rename)}."


def other_spelling(clue: Clue, setting: Setting) -> str | None:
    ours = {_letters(name): name for name in clue.names[0]}
    rename = {
        name: ours[_letters(name)] for name in clue.names[1] if _letters(name) and _letters(name) in ours
    }
    if not rename or any(old == new for old, new in rename.items()):
        return None
    shown = _python(dict(list(rename.items())[:8]))
    more = " and so on, or a function" if len(rename) > 8 else ""
    return f"The same names, spelt another way: pass rename={shown}{more}."


def swapped_axes(clue: Clue, setting: Setting) -> str | None:
    ours, theirs = clue.reference.axes, clue.value.axes
    if len(ours) != 2 or not any(
        ours[at].names() and set(ours[at].names()) == set(theirs[1 - at].names()) != set(theirs[at].names())
        for at in (0, 1)
    ):
        return None
    return f"{setting.py}'s rows are {setting.r}'s columns: it is transposed, so pass its .T."


def level_order(clue: Clue, setting: Setting) -> str | None:
    ours, theirs = map(list, clue.names)
    if set(ours) > set(theirs):
        return f"{setting.py} lacks some of {setting.r}'s levels. R keeps unused ones until droplevels()."
    if theirs == sorted(ours) and list(map(_letters, ours)) == sorted(map(_letters, ours)):
        return "R sorts levels as a dictionary does, and Python puts capitals first: pass categories=."
    return None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _python(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
