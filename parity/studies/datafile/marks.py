"""Whether a file's numbers have decimal points or decimal commas."""

from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from parity.studies.datafile.request import DataFileError
from parity.studies.datafile.text import Lines, matches, may_have

SPACES = " \u00a0\u202f'\u2019"  # these group digits, as does the mark that is not the decimal one
OTHER_MARK = {".": ",", ",": "."}
_SIGN = "[-+\u2212]?"
NUMBER = {
    mark: rf"(?i)^{_SIGN}((([1-9]\d{{0,2}}([{other}{SPACES}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    r"(e[-+]?\d+)?|inf|infinity|nan)$"
    for mark, other in OTHER_MARK.items()
}
SAMPLE_ROWS = 1000


def decimal_mark(
    wanted: Mapping[str, pa.ChunkedArray],
    unwanted: Collection[pa.ChunkedArray],
    lines: Lines,
    separator: str | None,
) -> str:
    """The mark of the wanted columns.

    A column of nothing but the likes of 1.234 is judged by the whole file, so that no formula changes it.
    """
    usual = "," if separator == ";" else "."
    shown = {name: _shown_mark([column]) for name, column in wanted.items() if may_have(column, b".,")}
    if all(shown.values()):
        return _shown_mark([wanted[name] for name in shown]) or usual
    in_file = _shown_mark([*wanted.values(), *unwanted])
    mark = _shown_mark([wanted[name] for name in shown if shown[name]]) or in_file or usual
    doubtful = "" if mark == (in_file or usual) else mark
    if not (separator and mark == in_file == usual):  # thousands need both the separator's and a cell's word
        doubtful += OTHER_MARK[mark]
    for name in (name for name in shown if doubtful and not shown[name]):
        if (found := matches(wanted[name], rf"^{_SIGN}[1-9]\d{{0,2}}[{doubtful}]\d{{3}}$")).any():
            row = int(found.argmax())
            raise DataFileError(
                f"{wanted[name][row].as_py()!r} (line {lines[row]}, column {name!r}) could hold decimals or "
                "thousands: give the decimal mark, as --decimal . or --decimal ,"
            )
    return mark


def _shown_mark(columns: list[pa.ChunkedArray]) -> str | None:
    """The mark under which more cells are numbers. The top of the file nearly always settles it."""
    for rows in (SAMPLE_ROWS, None):
        cells = pa.chunked_array([chunk for column in columns for chunk in column[:rows].chunks], pa.string())
        marked = pc.utf8_trim_whitespace(cells.filter(matches(cells, "[.,]")))
        point, comma = (int(matches(marked, NUMBER[mark]).sum()) for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
    return None
