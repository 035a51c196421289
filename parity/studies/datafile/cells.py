"""Columns of text become numbers, logicals or levels, and whatever is in doubt is reported."""

import unicodedata
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parity.studies.datafile.marks import NUMBER, OTHER_MARK, SAMPLE_ROWS, SPACES, decimal_mark
from parity.studies.datafile.request import DataFileError, Reading
from parity.studies.datafile.text import Lines, matches

_DECORATED_NUMBER = r"^[-+(]?(\p{Sc}\p{Zs}?-?\d[\d.,]*\)?|\d[\d.,\p{Zs}]*[-)%\p{Sc}])$"  # $5, 5%, (5), 5-
_TRUE, _FALSE = ["TRUE", "True", "true", "T"], ["FALSE", "False", "false", "F"]
_DITTO = ['"', "''", "\u201d", "\u201c", "\u3003", '-"-', "ditto", "Ditto"]


def read_cells(
    columns: Mapping[str, pa.ChunkedArray],
    unwanted: list[pa.ChunkedArray],
    lines: Lines,
    separator: str | None,
    reading: Reading,
) -> pd.DataFrame:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow works outside the interpreter's lock
        cells = dict(zip(columns, pool.map(partial(_tidy, reading=reading), columns.values()), strict=True))
        typed = {name: column for name, column in cells.items() if name not in reading.levels}
        mark = reading.decimal or decimal_mark(typed, unwanted, lines, separator)

        def convert(name: str) -> Any:
            return _values(name, cells[name], mark, lines) if name in typed else _levels(cells[name])

        return pd.DataFrame(dict(zip(cells, pool.map(convert, cells), strict=True)), copy=False)


def _tidy(column: pa.ChunkedArray, reading: Reading) -> pa.ChunkedArray:
    """Trimmed cells, with the missing ones null."""
    column = pc.utf8_trim_whitespace(column)
    if pc.any(pc.starts_with(column, '"')).as_py():  # a space before the quote kept it from being one
        column = pc.replace_substring_regex(column, r'^"(.*)"$', r"\1")
    missing = pc.equal(column, "")
    for word in ("NA", *reading.missing):
        missing = pc.or_(missing, pc.equal(column, word.strip()))
    return pc.if_else(missing, None, column) if pc.any(missing).as_py() else column


def _values(name: str, column: pa.ChunkedArray, mark: str, lines: Lines) -> Any:
    if (numbers := _plain_numbers(column, mark)) is not None:
        return numbers
    distinct = pc.unique(column).drop_null()
    if pc.all(pc.is_in(distinct, pa.array(_TRUE + _FALSE))).as_py():
        truth = np.asarray(pc.is_in(column, pa.array(_TRUE)))
        return pd.arrays.BooleanArray(truth, np.asarray(column.is_null())) if column.null_count else truth
    if matches(distinct, NUMBER[mark]).all():
        digits = pc.replace_substring_regex(column, f"[{OTHER_MARK[mark]}{SPACES}]", "")
        return _plain_numbers(pc.replace_substring(digits, "\u2212", "-"), mark)
    if len(dittos := distinct.filter(pc.is_in(distinct, pa.array(_DITTO)))):
        raise DataFileError(
            f"line {lines[pc.index(column, dittos[0]).as_py()]} has the ditto mark {dittos[0].as_py()!r} in "
            f"column {name!r}: write the value out, or keep the mark as a level with --levels"
        )
    _refuse_strays(name, column, distinct, mark, lines)
    return _levels(column)


def _plain_numbers(column: pa.ChunkedArray, mark: str) -> NDArray[np.float64] | None:
    """The nearest double to each cell, or None unless all of them are numbers with no grouping."""
    if mark == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        column[:SAMPLE_ROWS].cast(pa.float64())  # a cast that fails is slow, so fail on a few
        return np.array(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _refuse_strays(name: str, column: pa.ChunkedArray, distinct: pa.Array, mark: str, lines: Lines) -> None:
    """Text is levels only if most of its cells are words, and at least half of its distinct values."""
    numeric = distinct.filter(matches(distinct, "|".join([*NUMBER.values(), _DECORATED_NUMBER])))
    numeric_cells = pc.sum(pc.is_in(column, numeric)).as_py()
    if 2 * numeric_cells < len(column) - column.null_count and 2 * len(numeric) <= len(distinct):
        return
    row = int(np.argmax(np.asarray(column.is_valid()) & ~matches(column, NUMBER[mark])))
    cell = column[row].as_py()
    remedy = "--decimal" if matches(column[row : row + 1], NUMBER[OTHER_MARK[mark]])[0] else "--missing"
    raise DataFileError(
        f"column {name!r} holds numbers, but row {row + 1} (line {lines[row]}) has {cell[:60]!r}. "
        f"Mend the cell, or give {remedy}, or read the column as text with --levels"
    )


def _levels(column: pa.ChunkedArray) -> Any:
    """Text, with an accent spelt one way."""
    encoded = column.combine_chunks().dictionary_encode()
    levels = [unicodedata.normalize("NFC", level) for level in encoded.dictionary.to_pylist()]
    return pd.array(pa.array(levels, pa.string()).take(encoded.indices), dtype="str")
