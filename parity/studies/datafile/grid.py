"""From a sheet of text cells to a table: blank rows, row names, unnamed columns and totals."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parity.studies.datafile.cells import read_cells
from parity.studies.datafile.request import DataFileError, Request

_SUMMARY_LABEL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


@dataclass
class Grid:
    header: list[str]
    columns: list[pa.ChunkedArray]  # of text; there may be one more than the header has names
    first_line: int
    separator: str | None  # None for a workbook


def read_grid(grid: Grid, request: Request) -> pd.DataFrame:
    filled = _filled_rows(grid.columns)
    if not filled.any():
        return pd.DataFrame()
    columns = grid.columns if filled.all() else [column.filter(filled) for column in grid.columns]
    lines = grid.first_line + np.flatnonzero(filled)
    header = _align_header(grid.header, columns, lines[0])
    _refuse_totals(columns, lines[-1], request)
    if request.every_column:
        _refuse_unnamed(header, columns)
    wanted = {name: columns[place] for place, name in request.select(header).items()}
    return read_cells(wanted, lines, grid.separator, request.reading)


def _filled_rows(columns: list[pa.ChunkedArray]) -> NDArray[np.bool_]:
    filled = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if filled.all():
            break
    return filled


def _align_header(header: list[str], columns: list[pa.ChunkedArray], line: int) -> list[str]:
    """Rows one cell longer than the header end in a separator, or start with `write.table`'s row names."""
    if len(columns) == len(header) or not _filled_rows(columns[-1:]).any():
        return header
    if len(pc.unique(columns[0])) < len(columns[0]):
        raise DataFileError(
            f"line {line} has one more cell than the header, and the first cells repeat, so they are not "
            "row names. Name every column, or give --separator"
        )
    return ["", *header]


def _refuse_totals(columns: list[pa.ChunkedArray], line: int, request: Request) -> None:
    cells = [column[-1].as_py() for column in columns]
    place = next(place for place, cell in enumerate(cells) if cell.strip())
    label = cells[place]
    if (
        request.reading.skip_footer is None
        and _SUMMARY_LABEL.fullmatch(label.strip())
        and pc.index(columns[place], label).as_py() == len(columns[place]) - 1
    ):
        raise DataFileError(
            f"line {line} is labelled {label.strip()!r}: leave it out with --skip-footer 1, "
            "or keep it as data with --skip-footer 0"
        )


def _refuse_unnamed(header: list[str], columns: list[pa.ChunkedArray]) -> None:
    """Unnamed columns on the left are row names. One further on would be lost from `.` without a word."""
    first_named = next((place for place, name in enumerate(header) if name.strip()), len(header))
    for place in range(first_named, len(header)):
        if not header[place].strip() and _filled_rows([columns[place]]).any():
            raise DataFileError(f"column {place + 1} has values but no name: name it, or do without '.'")
