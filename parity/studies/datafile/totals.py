"""Rows that sum up other rows, and so are not data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parity.studies.datafile.request import DataFileError
from parity.studies.datafile.text import LIKE_A_NUMBER, Flags, Lines, matches, may_have

_SUMS = r"(sub-?)?total(s|e|es)?|sums?|summe|(ins)?gesamt|totaal|overall"
_MEANS = r"means?|averages?|avg|mittelwert|moyenne"
_IN_EVERY_LABEL = b"lmtvLMTV"  # each of those words has one of these letters, and no number has
_PLAIN = rf"(grand |overall |column )?({_SUMS}|{_MEANS}|median|st(an)?d(ard)?\.? ?(dev(iation)?|err(or)?))"
_SHORT = (
    r"s\.?d|s\.?e|sem|cv|iqr|var(iance)?|min(imum)?|max(imum)?|range|count|n|all"  # or a state, or a name
)
_LABEL = r"(?i)^[^\pL\pN]*({})[^\pL\pN]*(\(.*\)[^\pL\pN]*)?$"
_WORD = r"(?i)\b({})\b"
_NEVER_A_LEVEL = r"sub[- ]?totals?|grand totals?"
_CLOSING_ROWS = 30
_JUDGED_LABELS = 200  # where a column has more, the first of them settle it
_ROUNDED_PARTS = 5e-3  # how far a printed total may be from the sum of its printed parts

Floats = NDArray[np.float64]


@dataclass
class Totals:
    columns: list[pa.ChunkedArray]  # all of the file's
    lines: Lines
    last_line: int  # from which --skip-footer counts
    skip_footer: int | None

    def refuse_closing_labels(self) -> None:
        """Among the last rows, down to any notes, a label that its column has nowhere else."""
        start = max(1, len(self.lines) - _CLOSING_ROWS)
        tails = [column[start:] for column in self.columns]
        cells = pa.chunked_array(
            [chunk for tail in tails for chunk in tail.chunks], pa.string()
        ).combine_chunks()
        plain, short, numbers, words = (
            matches(cells, pattern).reshape(len(tails), -1)
            for pattern in (_LABEL.format(_PLAIN), _LABEL.format(_SHORT), LIKE_A_NUMBER, r"^\s*\pL")
        )
        found: dict[int, tuple[int, str]] = {}
        for row in reversed(range(plain.shape[1])):
            labels = plain[:, row] | short[:, row]
            place = int((labels | words[:, row]).argmax())  # after a row's own name, it is a level
            if labels[place] and pc.sum(pc.equal(self.columns[place], tails[place][row])).as_py() == 1:
                found[row] = place, tails[place][row].as_py().strip()
            if row not in found and numbers[:, row].any():
                break
        if len(found) > 1 or any(
            plain[place, row] or not matches(self.columns[place][: start + row], r"\pL").any()
            for row, (place, _) in found.items()
        ):
            raise self._error(start + min(found), f"is labelled {found[min(found)][1]!r}", closing=True)

    def refuse_sums(self, table: pd.DataFrame) -> None:
        """Anywhere else a label may be a level, such as Average, so the figures must bear it out."""
        numbers = [table[name].to_numpy() for name in table.select_dtypes("float")]
        if not numbers:
            return
        last = len(self.lines) - 1
        while last and all(np.isnan(values[last]) for values in numbers):
            last -= 1
        with np.errstate(all="ignore"):
            for column in self.columns:
                if (row := _first_summary(column, numbers)) is not None:
                    label = column[row].as_py().strip()[:60]
                    raise self._error(row, f"is labelled {label!r} and sums up other rows", row == last)
            if len(numbers) > 1 and all(_closes_with_sum(values[: last + 1]) for values in numbers):
                raise self._error(last, "is the sum of the rows above it", closing=True)

    def _error(self, row: int, cause: str, closing: bool) -> DataFileError:
        line = self.lines[row]
        count = self.last_line - line + 1
        drop = f"leave it out with --skip-footer {count}" if closing else "delete such rows"
        keep = "delete the footer and give" if self.skip_footer else "give"
        return DataFileError(f"line {line} {cause}: {drop}. If it is data, {keep} --skip-footer 0")


def _first_summary(column: pa.ChunkedArray, numbers: list[Floats]) -> int | None:
    if not may_have(column, _IN_EVERY_LABEL):
        return None
    candidates = np.flatnonzero(matches(column, _WORD.format(f"{_SUMS}|{_MEANS}|all")))
    if not len(candidates):
        return None
    end = int(candidates[_JUDGED_LABELS]) if len(candidates) > _JUDGED_LABELS else len(column)
    numbers = [values[:end] for values in numbers]
    certain, sums, means, others = (
        matches(column[:end], pattern)
        for pattern in (
            _LABEL.format(_NEVER_A_LEVEL),
            _WORD.format(f"{_SUMS}|all"),
            _WORD.format(_MEANS),
            _LABEL.format(f"{_PLAIN}|{_SHORT}"),
        )
    )
    data = ~(sums | means | others)
    for labelled, test in ((sums, _are_sums), (sums, _are_means), (means, _are_means)):
        if labelled.any() and test(numbers, labelled, data):
            return int(labelled.argmax())
    return int(certain.argmax()) if certain.any() else None


def _groups(values: Floats, labelled: Flags, data: Flags) -> Floats:
    """The sum, the count and the nonzero count, each of the data above, below and all round each label."""
    counted = data & ~np.isnan(values)
    parts, group = np.where(counted, values, 0.0), np.cumsum(labelled)
    tallies = [np.bincount(group, each) for each in (parts, counted, parts != 0)]
    return np.array([[each[:-1], each[1:], np.full(len(each) - 1, each.sum())] for each in tallies])


def _are_sums(numbers: list[Floats], labelled: Flags, data: Flags) -> bool:
    """Most labelled rows add up in some column, and by more than the chance of one 1 + 2 = 3."""
    terms = 0
    for values in numbers:
        given, (sums, _, nonzero) = values[labelled], _groups(values, labelled, data)
        agree = np.isclose(sums, given, rtol=_ROUNDED_PARTS, atol=0) & (nonzero > 1)
        if 2 * agree.any(axis=0).sum() > np.count_nonzero(np.nan_to_num(given)):
            terms += (nonzero * agree).max(axis=0).sum()
    return terms > 2


def _are_means(numbers: list[Floats], labelled: Flags, data: Flags) -> bool:
    """An ordinary value is often near the mean, so every figure must be it, and several must tell."""
    telling = 0
    for values in numbers:
        given, (sums, counts, _) = values[labelled], _groups(values, labelled, data)
        means = np.where(counts > 1, sums / counts, np.nan)
        rounded = np.array([means.round(decimals) for decimals in range(1, 9)] + [means])
        if not (np.isclose(rounded, given, rtol=1e-9, atol=0).any(axis=(0, 1)) | np.isnan(given)).all():
            return False
        telling += int((given < np.fmax.reduce(values)).sum())  # a constant is its own mean
    return telling > 1


def _closes_with_sum(values: Floats) -> bool:
    above = np.nan_to_num(values[:-1])
    return bool(np.isclose(above.sum(), values[-1], rtol=1e-9, atol=0) and np.count_nonzero(above) > 2)
