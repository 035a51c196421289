"""CSV, TSV and their kin, split into cells of text."""

import csv
import io
import re
from itertools import islice

import chardet
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from parity.studies.datafile.grid import Grid, read_grid
from parity.studies.datafile.request import HEADER_SEARCH_ROWS, DataFileError, Request

# Given more choice, chardet takes a small Western file for a Czech or a Russian one.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]  # given the space too, the sniffer splits titles and padded cells on it
_HEAD_BYTES = 1 << 20
_SNIFFED_CHARACTERS = 20_000
_UNQUOTE = "remove it, or write out a ditto mark"


def read_delimited(content: bytes, request: Request) -> pd.DataFrame:
    reading = request.reading
    content = _without_footer(_as_utf8(content, reading.encoding), reading.skip_footer or 0)
    head = io.StringIO(content[:_HEAD_BYTES].decode(errors="ignore"), newline="")
    lines = list(islice(head, reading.skip + HEADER_SEARCH_ROWS))
    separator = "\t" if reading.separator == "tab" else reading.separator or _sniff(lines[reading.skip :])

    try:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
    except csv.Error as error:
        raise DataFileError(f"it is not a table ({error})") from None
    header_row = request.header_row(rows)
    header = rows[header_row]
    request.select(header)  # an unknown column is a likelier cause than any that splitting would report

    first = next((row for row in range(header_row + 1, len(rows)) if "".join(rows[row]).strip()), header_row)
    width = len(rows[first]) if len(rows[first]) == len(header) + 1 > 2 else len(header)
    quoted = lines[header_row].startswith('"') and lines[first].startswith('"')
    body = memoryview(content)[len("".join(lines[: header_row + 1]).encode()) :]
    first_line = header_row + 2
    cells = _split(body, separator, width, first_line)
    last_cell = cells[-1][-1].as_py()
    if re.search("[\r\n]", last_cell) and not content.rstrip().endswith(b'"'):
        raise DataFileError(f"a quote on line {first_line + len(cells[-1]) - 1} is never closed: {_UNQUOTE}")
    return read_grid(Grid(header, cells, first_line, separator, quoted), request)


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding is None and content.isascii() and b"\0" not in content:
        return content  # a large file is nearly always plain ASCII, and is spared three passes
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise DataFileError("it is not CSV, TSV, Excel or Parquet; if it is text, give --encoding")
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise DataFileError(f"it cannot be decoded ({error}): give the right --encoding") from None


def _without_footer(content: bytes, count: int) -> bytes:
    """Lines are counted from the last that has a cell."""
    return b"".join(content.rstrip(b" \t\r\n,;|").splitlines(keepends=True)[:-count]) if count else content


def _sniff(lines: list[str]) -> str:
    sample = "".join(lines)[:_SNIFFED_CHARACTERS].replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or " "  # as `write.table` has it


def _split(body: memoryview, separator: str, width: int, first_line: int) -> list[pa.ChunkedArray]:
    """The columns of the lines below the header. A blank line stays as a row, so that rows count lines."""
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    def parse(text: memoryview | bytes, threads: bool) -> list[pa.ChunkedArray]:
        names = [str(place) for place in range(width)]
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(text or b"\n")),
            arrow_csv.ReadOptions(column_names=names, use_threads=threads),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        return list(table.columns)

    try:
        return parse(body, threads=True)
    except pa.ArrowInvalid:
        ragged.clear()
    try:  # Arrow knows the number of a row only when it reads on one thread.
        return parse(_tidy_spacing(body, separator), threads=False)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise DataFileError(f"it is not a table; is a quote left open? ({error})") from None
    row = ragged[0]
    remedy = "Mend the line, or give --separator or --skip-footer"
    if re.search("[\r\n]", row.text):
        remedy = f"A quote runs on past the line's end: {_UNQUOTE}"
    elif separator == "," and row.actual_columns > width:
        remedy = f"A number with a comma needs quotes. {remedy}"
    raise DataFileError(
        f"line {first_line + row.number - 1} has {row.actual_columns} cell(s), not {width}: "
        f"{row.text[:60]!r}. {remedy}"
    )


def _tidy_spacing(body: memoryview, separator: str) -> bytes:
    """Empty the lines that have no cell, and drop the spaces that pad a column or hide an opening quote."""
    mark = re.escape(separator.encode())
    text = re.sub(rb"(?m)^(?:[ \t\x1a]|%b)+(?=\r?$)" % mark, b"", body)
    if separator == " ":
        return re.sub(rb'(?m)("[^"]*")|^ +| +(?=[ \r]|$)', rb"\1", text)
    return re.sub(rb'(%b) +(?=")' % mark, rb"\1", text)
