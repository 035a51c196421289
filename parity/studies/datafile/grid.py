"""From a sheet of text cells to a table: blank rows, row names, unnamed columns and totals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from parity.studies.datafile import splitting
from parity.studies.datafile.cells import read_cells
from parity.studies.datafile.request import DataFileError, Reading, Request
from parity.studies.datafile.text import Lines, filled_rows
from parity.studies.datafile.totals import Totals


@dataclass
class Grid:
    header: list[str]
    columns: list[pa.ChunkedArray]  # of text; there may be one more than the header has names
    first_line: int
    separator: str | None  # None for a workbook
    quoted: bool = False  # the header and the first row start with a quote, as `write.table` has them


def read_grid(grid: Grid, request: Request) -> pd.DataFrame:
    reading, filled = request.reading, filled_rows(grid.columns)
    if not filled.any():
        return pd.DataFrame()
    lines, ends = _lines(grid, reading)
    last_line = ends[-1] + reading.skip_footer if reading.skip_footer else ends[filled][-1]
    columns = grid.columns if filled.all() else [column.filter(filled) for column in grid.columns]
    lines = lines[filled]
    header = _align_header(grid, columns, lines, reading)
    totals = None if reading.skip_footer == 0 else Totals(columns, lines, last_line, reading.skip_footer)
    if totals:
        totals.refuse_closing_labels()
    if request.every_column:
        _refuse_unnamed(header, columns)
    names = request.select(header)
    wanted = {name: columns[place] for place, name in names.items()}
    unwanted = [
        columns[place]
        for place, name in enumerate(header)
        if place not in names and name.strip() not in reading.levels
    ]
    table = read_cells(wanted, unwanted, lines, grid.separator, reading)
    if totals:
        totals.refuse_sums(table)
    return table


def _lines(grid: Grid, reading: Reading) -> tuple[Lines, Lines]:
    """Each row's first and last line. In text, a quoted cell may span several."""
    lines = grid.first_line + np.arange(len(grid.columns[0]))
    if grid.separator is None or not (breaks := splitting.line_breaks(grid.columns)):
        return lines, lines
    spans = np.sum(list(breaks.values()), axis=0)
    ends = lines + np.cumsum(spans)
    names = [""] * (len(grid.columns) - len(grid.header)) + [name.strip() for name in grid.header]
    for place in breaks:
        splitting.refuse_swallowed_rows(
            names[place], place, grid.columns, ends - spans, grid.separator, reading
        )
    return ends - spans, ends


def _align_header(grid: Grid, columns: list[pa.ChunkedArray], lines: Lines, reading: Reading) -> list[str]:
    """Rows one cell longer than the header end in a separator, or start with `write.table`'s row names."""
    named = max(place for place, name in enumerate(grid.header, 1) if name.strip())
    if named < len(columns) and grid.separator == "," and not grid.quoted:
        splitting.refuse_split_numbers(columns, columns[named], lines, reading.decimal)
    if len(columns) == len(grid.header) or not filled_rows(columns[-1:]).any():
        return grid.header
    splitting.refuse_false_row_names(columns, lines[0], grid.quoted)
    return ["", *grid.header]


def _refuse_unnamed(header: list[str], columns: list[pa.ChunkedArray]) -> None:
    """Unnamed columns on the left are row names. One further on would be lost from `.` without a word."""
    first_named = next((place for place, name in enumerate(header) if name.strip()), len(header))
    for place in range(first_named, len(header)):
        if not header[place].strip() and filled_rows([columns[place]]).any():
            raise DataFileError(f"column {place + 1} has values but no name: name it, or do without '.'")
