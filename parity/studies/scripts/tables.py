"""Two written tables as frames, without the differences that come from `write.csv` and `to_csv` alone."""

import csv
import gzip
import io
import re
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from parity.studies.scripts.cells import NUMBER, as_labels, holds_codes, is_numeric, typed
from parity.studies.scripts.labels import r_spelling
from parity.studies.scripts.rows import are_row_numbers, are_same, counts_from, may_be_labels
from parity.studies.scripts.side import ScriptError

WRITTEN_RTOL = 1e-14  # R writes 15 significant digits

_PRINTED = re.compile(rb"^ *\[1,?\] ", re.MULTILINE)  # by R's print
_QUOTED = re.compile(r'"([^"]*"(?:"[^"]*")*)')
_MARK = "\ue000"  # carries a cell's quotes through the csv module


@dataclass
class _Sheet:
    cells: pd.DataFrame  # text, with the columns numbered
    quoted: set[int]  # the columns with a cell in quotes below the first row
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
        is_numeric(column[1:] if len(column) > 1 else column) for _, column in sheet.cells.items()
    )
    return sheet.is_ragged or not (has_numbers or content.startswith(b'"'))


def read_tables(
    names: tuple[str, str], contents: tuple[bytes, bytes]
) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """R's table, Python's, and whether what was dropped as row numbers may have been labels."""
    ours, theirs = map(_split, names, contents)
    for sheet in (ours, theirs):
        first = sheet.cells.iloc[0] if len(sheet.cells) else None
        if first is not None and (not first[0] or not first.str.fullmatch(NUMBER).any()):
            sheet.take_header()
    has_a_row_more = len(theirs.cells) == len(ours.cells) + 1
    if ours.header and not theirs.header and has_a_row_more and _is_header(theirs.cells.iloc[0], ours.header):
        theirs.take_header()
    named = _unname_labels(ours, theirs, first_row=1) or _unname_labels(theirs, ours, first_row=0)
    numbered = not named and are_row_numbers(ours.row_names, theirs.row_names)
    codes = _codes(ours, theirs)
    frames = _frame(ours, numbered, codes[0]), _frame(theirs, numbered, codes[1])
    return *frames, numbered and may_be_labels(ours.row_names, theirs.row_names)


def _is_header(top: "pd.Series[str]", ours: list[str]) -> bool:
    """Numbers may be names too: those that R has, or pandas' default ones after the names of an index."""
    numbers = top[top.str.fullmatch(NUMBER)].tolist()
    return _is_automatic(numbers) or set(map(r_spelling, numbers)) <= set(map(r_spelling, ours))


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
    text = _QUOTED.sub(rf'"{_MARK}\1', text)
    try:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator == " "
        )
        rows = [row for row in reader if row]
    except csv.Error as error:
        raise ScriptError(f"it cannot be read as a table ({error})") from None
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # write.table has no heading for row names
        rows[0].insert(0, "")
    marked = dict(enumerate(zip_longest(*rows, fillvalue="")))
    quoted = {at for at, column in marked.items() if _MARK in "".join(column[1:])}
    columns = {at: [cell.replace(_MARK, "") for cell in column] for at, column in marked.items()}
    cells = pd.DataFrame(columns, dtype="str")
    return _Sheet(cells, quoted, None, len(set(map(len, rows))) > 1, separator)


def _unname_labels(sheet: _Sheet, other: _Sheet, first_row: int) -> bool:
    """Row names on one side may be a named first column on the other, which then becomes its row names."""
    names, ours, theirs = sheet.row_names, sheet.header, other.header
    if names is None or not ours or not theirs or len(ours) != len(theirs):
        return False
    if not theirs[0] or r_spelling(theirs[0]) in map(r_spelling, ours[1:]):
        return False
    if counts_from(first_row, names) and not are_same(names, other.cells[0]):
        return False
    theirs[0] = ""
    return True


def _codes(ours: _Sheet, theirs: _Sheet) -> tuple[set[int], set[int]]:
    """Each side's columns that are text, though they look like numbers."""
    extra = theirs.cells.shape[1] - ours.cells.shape[1]  # one side may lack row names
    places = {r_spelling(name): at for at, name in enumerate(theirs.header or ())}
    partners = {
        at: places.get(r_spelling(ours.header[at]), at + extra) if ours.header else at + extra
        for at in ours.quoted
    }
    codes = {
        at: other
        for at, other in partners.items()
        if other in theirs.cells and holds_codes(ours.cells[at], theirs.cells[other])
    }
    return set(codes), set(codes.values())


def _frame(sheet: _Sheet, numbered: bool, codes: set[int]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {at: typed(column, sheet.separator, at in codes) for at, column in sheet.cells.items()}
    )
    header = sheet.header
    if header and sheet.row_names is not None:
        if not numbered:
            frame.index = as_labels(frame[0])
        frame, header = frame.iloc[:, 1:], header[1:]
    frame.columns = (
        pd.Index(header) if header and not _is_automatic(header) else pd.RangeIndex(frame.shape[1])
    )
    return frame


def _is_automatic(header: list[str]) -> bool:
    """R's names for a vector's or a matrix's columns, or pandas'."""
    counts = range(len(header))
    return header in (["x"], [f"V{at + 1}" for at in counts], [str(at) for at in counts])
