"""Text that was split otherwise than its author meant: rows inside a quote, and cells beyond the header."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parity.studies.datafile.request import DataFileError, Reading
from parity.studies.datafile.text import LIKE_A_NUMBER, Lines, filled_rows, matches, may_have

_LINE_BREAK = r"\r\n|\r|\n"
_SAMPLED_ROWS = 1000


def line_breaks(columns: list[pa.ChunkedArray]) -> dict[int, NDArray[np.int32]]:
    """How many each cell holds, by the place of each column that has any."""
    return {
        place: pc.count_substring_regex(column, _LINE_BREAK).to_numpy()
        for place, column in enumerate(columns)
        if may_have(column, b"\r\n")
    }


def refuse_swallowed_rows(
    name: str, place: int, columns: list[pa.ChunkedArray], lines: Lines, separator: str, reading: Reading
) -> None:
    """Two ditto marks, or two stray quotes, make one cell of the rows between them."""
    column, width = columns[place], len(columns)
    wide = pc.count_substring(column, separator).to_numpy() >= width - 1
    rows = np.flatnonzero(wide & matches(column, _LINE_BREAK))
    numeric = [matches(other.take(rows), LIKE_A_NUMBER) for other in columns]
    blanks = {"", "NA", '"', *reading.missing}
    for count, text in enumerate(column.take(rows).to_pylist()):
        whole = separator.join(["0"] * place + [f'"{text}"'] + ["0"] * (width - 1 - place))
        split = [line.split(separator.strip(" ") or None) for line in re.split(_LINE_BREAK, whole)]
        like_rows = sum(
            len(cells) == width
            and all(
                cell.strip() in blanks or re.fullmatch(r"\W*\d[-+\d.,eE]*\s*", cell)
                for cell, flags in zip(cells, numeric, strict=True)
                if flags[count]
            )
            for cells in split
        )
        is_ditto = re.match(rf"[ \t]*[\r\n{re.escape(separator)}]", text)
        if like_rows > 1 and (is_ditto or name not in reading.levels):
            line = lines[rows[count]]
            raise DataFileError(
                f"a quote on line {line} makes one cell of the rows down to line {line + len(split) - 1}. "
                "Write out a ditto mark, or remove a stray quote"
                + (f"; if it is one cell, give --levels {name!r}" if name and not is_ditto else "")
            )


def refuse_split_numbers(
    columns: list[pa.ChunkedArray], extra: pa.ChunkedArray, lines: Lines, decimal: str | None
) -> None:
    """Between commas, a column with no name may come of a comma in each row's number."""
    longer = filled_rows([extra])
    if 2 * longer.sum() <= len(longer):
        return
    rows = np.flatnonzero(longer)[:_SAMPLED_ROWS]
    joined = pc.binary_join_element_wise(*(column.take(rows) for column in columns), ",")
    has_points = decimal == "." or matches(joined, r"\d\.\d").any()
    number = r"[1-9]\d{0,2},\d{3}(\.\d+)?" if has_points else r"\d+,\d+"
    if matches(joined, rf"(^|,) *-?{number} *(,|$)").all():
        raise DataFileError(
            f"line {lines[rows[0]]} has more cells than the header has names, so a comma in "
            f"{joined[0].as_py()[:60]!r} may be part of a number. Put such numbers in quotes, or name "
            "every column" + ("" if has_points else ", or give --decimal . if no comma is a decimal one")
        )


def refuse_false_row_names(columns: list[pa.ChunkedArray], line: int, quoted: bool) -> None:
    """Rows one cell longer than the header start with row names, if they are such as `write.table` writes."""
    if len(pc.unique(columns[0])) < len(columns[0]):
        cause = "the first cells repeat"
    elif quoted:
        return
    elif _are_measurements(columns[0][:_SAMPLED_ROWS]):
        cause = "the first cells are measurements"
    elif 2 * filled_rows(columns[-1:]).sum() < len(columns[-1]):
        cause = "most of the last cells are empty"
    else:
        return
    raise DataFileError(
        f"line {line} has one more cell than the header, and {cause}, so the first are not row names. "
        "Name every column, or give --separator"
    )


def _are_measurements(column: pa.ChunkedArray) -> bool:
    """Row names are whole, or R's 3.1 for a repeat of row 3, or the even steps of a time series."""
    if not matches(column, r"^ *-?\d+([.,]\d+)?([eE][-+]?\d+)? *$").all():
        return False
    numbers = np.array([float(cell.replace(",", ".")) for cell in column.to_pylist()])
    with np.errstate(invalid="ignore"):
        steps = np.diff(numbers)
        is_series = len(steps) > 2 and np.allclose(steps, steps[0], rtol=1e-6, atol=0)
    return not (is_series or np.isin(np.trunc(numbers), numbers).all())
