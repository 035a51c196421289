"""A user's data file, as people save them, read into the table that a model needs."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from parity.bundled import FIXTURES
from parity.studies.datafile.delimited import read_delimited
from parity.studies.datafile.request import DataFileError, Reading, Request
from parity.studies.datafile.stores import OWN_CONTRASTS, read_parquet, read_r_file, read_workbook

__all__ = ["OWN_CONTRASTS", "DataFileError", "Reading", "read_table"]

_R_SUFFIXES = (".rds", ".rdata", ".rda")
_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: str,
    columns: Sequence[str],
    reading: Reading,
    *,
    optional: Sequence[str] = (),
    every_column: bool = False,
) -> pd.DataFrame:
    """The named columns of a file and any of the `optional` ones, or else `every_column`, in its order.

    `source` is a path, "-" for standard input, or the name of a bundled fixture.
    """
    request = Request(list(dict.fromkeys(columns)), optional, every_column, reading)
    try:
        table = _read(source, request)
        if not len(table):
            raise DataFileError("there are no rows of data")
    except DataFileError as error:
        raise DataFileError(f"{'standard input' if source == '-' else source}: {error}") from None
    return table.reset_index(drop=True)


def _read(source: str, request: Request) -> pd.DataFrame:
    if source.lower().endswith(_R_SUFFIXES):
        return read_r_file(_locate(source), request)
    content = _content(source)
    if content.startswith(_PARQUET) and content.endswith(_PARQUET):
        return read_parquet(content, request)
    if content.startswith(_WORKBOOKS):
        return read_workbook(content, request)
    return read_delimited(content, request)


def _content(source: str) -> bytes:
    try:
        content = sys.stdin.buffer.read() if source == "-" else _locate(source).read_bytes()
        for signature, decompress in _DECOMPRESSORS.items():
            if content.startswith(signature):
                return decompress(content)
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise DataFileError(f"cannot be read ({getattr(error, 'strerror', None) or error})") from None
    return content


def _locate(source: str) -> Path:
    path = Path(source)
    if path.exists() and not path.is_dir():
        return path
    bundled = {fixture.stem: fixture for fixture in sorted(FIXTURES.glob("*.csv"))}
    if source.lower() in bundled:
        return bundled[source.lower()]
    cause = "this is a folder, not a file" if path.is_dir() else "no such file"
    raise DataFileError(f"{cause} (the bundled data sets are {', '.join(bundled)})")
