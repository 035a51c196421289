"""Two written tables as frames, without the differences that come from `write.csv` and `to_csv` alone."""

import contextlib
import csv
import gzip
import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from parity.studies.scripts.labels import r_spelling
from parity.studies.scripts.side import ScriptError

WRITTEN_RTOL = 1e-14  # R writes 15 significant digits

_NUMBER = r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|[Ii]nf)"
_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+00:00)?)?"  # R runs in UTC
_PRINTED = re.compile(rb"^ *\[1,?\] ", re.MULTILINE)  # by R's print
_MISSING = ["", "NA", "NaN", "nan", "<NA>"]
_LOGICALS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}


@dataclass
class _Sheet:
    cells: pd.DataFrame  # text, with the columns numbered
    header: list[str] | None = None
    is_ragged: bool = False
    separator: str = ","

    def take_header(self) -> None:
        self.header, self.cells = self.cells.iloc[0].tolist(), self.cells.iloc[1:].reset_index(drop=True)

    @property
    def row_names(self) -> "pd.Series[str] | None":
        return self.cells[0] if self.header and len(self.header) > 1 and not self.header[0] else None


def is_prose(name: str, content: bytes) -> bool:
    """Whether a file with a suffix that does not tell, such as .txt, is a log and not a table."""
    if name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        return False
    if _PRINTED.search(content):
        return True
    sheet = _split(name, content)
    has_numbers = any(
        _is_numeric(column[1:] if len(column) > 1 else column) for _, column in sheet.cells.items()
    )
    return sheet.is_ragged or not (has_numbers or content.startswith(b'"'))


def read_tables(names: tuple[str, str], contents: tuple[bytes, bytes]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """R's table and Python's."""
    ours, theirs = map(_split, names, contents)
    for sheet in (ours, theirs):
        first = sheet.cells.iloc[0] if len(sheet.cells) else None
        if first is not None and (not first[0] or not first.str.fullmatch(_NUMBER).any()):
            sheet.take_header()
    if ours.header and not theirs.header and len(theirs.cells) == len(ours.cells) + 1:
        top = theirs.cells.iloc[0].tolist()  # numbers may be names too, and pandas' default ones are
        if _is_automatic(top) or set(top) <= set(ours.header):
            theirs.take_header()
    _name_row_names(ours, theirs)
    _name_row_names(theirs, ours)
    numbered = _are_row_numbers(ours.row_names, theirs.row_names)
    return _frame(ours, numbered), _frame(theirs, numbered)


def _split(name: str, content: bytes) -> _Sheet:
    if name.lower().endswith(".gz"):  # R's write.csv goes by the connection, and not by the name
        name, content = name[:-3], gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    text = content.decode("utf-8-sig", errors="backslashreplace").removeprefix(
        "# "
    )  # as numpy marks a header
    first_line = re.sub(r'"[^"]*"', "", text.partition("\n")[0])
    usual = {".csv": ",", ".tsv": "\t"}.get(name[-4:].lower(), " ")
    separator = next(
        (mark for mark in (usual.strip(" "), "\t", ";", ",") if mark and mark in first_line), usual
    )
    if separator == "," and first_line.count(";") and ";" in text.rstrip().rpartition("\n")[2]:
        separator = ";"  # the commas are decimal
    try:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator == " "
        )
        rows = [row for row in reader if row]
    except csv.Error as error:
        raise ScriptError(f"it cannot be read as a table ({error})") from None
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # write.table has no heading for row names
        rows[0].insert(0, "")
    return _Sheet(pd.DataFrame(rows, dtype="str").fillna(""), None, len(set(map(len, rows))) > 1, separator)


def _name_row_names(sheet: _Sheet, other: _Sheet) -> None:
    """Row names on one side may be a named first column on the other."""
    names, ours, theirs = sheet.row_names, sheet.header, other.header
    if names is None or not ours or not theirs or len(ours) != len(theirs):
        return
    is_extra = theirs[0] and r_spelling(theirs[0]) not in map(r_spelling, ours[1:])
    if is_extra and (not _is_counting(names) or names.equals(other.cells[0])):
        ours[0] = theirs[0]


def _is_counting(labels: "pd.Series[str]") -> bool:
    return any(labels.tolist() == list(map(str, range(first, len(labels) + first))) for first in (0, 1))


def _are_row_numbers(ours: "pd.Series[str] | None", theirs: "pd.Series[str] | None") -> bool:
    """Whole numbers are labels only where both sides have them, and they are not what a filter leaves."""
    given = [labels for labels in (ours, theirs) if labels is not None]
    if not all(labels.str.fullmatch(r"\d{1,15}").all() for labels in given):
        return False
    if ours is None or theirs is None or any(map(_is_counting, given)):
        return True
    return np.array_equal(ours.astype(int), theirs.astype(int) + 1)


def _frame(sheet: _Sheet, numbered: bool) -> pd.DataFrame:
    frame = pd.DataFrame({at: _typed(column, sheet.separator) for at, column in sheet.cells.items()})
    header = sheet.header
    if header and sheet.row_names is not None:
        frame, header = frame.iloc[:, 1:], header[1:]
        if not numbered:
            frame.index = pd.Index(sheet.row_names.tolist())
    frame.columns = (
        pd.Index(header) if header and not _is_automatic(header) else pd.RangeIndex(frame.shape[1])
    )
    return frame


def _is_automatic(header: list[str]) -> bool:
    """R's names for a vector's or a matrix's columns, or pandas'."""
    counts = range(len(header))
    return header in (["x"], [f"V{at + 1}" for at in counts], [str(at) for at in counts])


def _is_numeric(cells: "pd.Series[str]") -> bool:
    given = cells[~cells.isin(_MISSING)].str.strip()
    return bool(
        given.str.fullmatch(_NUMBER).all() and not given.str.fullmatch(r"0\d+").any()
    )  # 007 is a code


def _typed(cells: "pd.Series[str]", separator: str) -> "pd.Series[Any]":
    present = cells.mask(cells.isin(_MISSING))
    if _is_numeric(cells) and not (separator == "," and cells.str.contains(",").any()):
        numbers = present.str.strip().str.replace(",", ".")
        whole = numbers.dropna().str.fullmatch(r"-?\d{1,18}").all() and numbers.notna().any()
        return numbers.astype("Int64") if whole else numbers.astype(object).astype(float)
    if present.dropna().isin(list(_LOGICALS)).all():
        return present.map(_LOGICALS).astype("boolean")
    if present.dropna().str.fullmatch(_TIME).all():
        with contextlib.suppress(ValueError):  # text may look like a date, and be none
            return pd.to_datetime(present, format="ISO8601", utc=True)
    return present
