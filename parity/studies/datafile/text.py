"""Searches in columns of text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Lines = NDArray[np.intp]  # each row's line in the file
Flags = NDArray[np.bool_]

LIKE_A_NUMBER = r"^\s*[-+\x{2212}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*$"


def matches(column: pa.ChunkedArray, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(column, pattern).fill_null(False))


def filled_rows(columns: list[pa.ChunkedArray]) -> Flags:
    filled = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if filled.all():
            break
    return filled


def may_have(column: pa.ChunkedArray, characters: bytes) -> bool:
    """A scan of the stored bytes, which rules a column out far sooner than a search of its cells."""
    stored = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(code in text for text in stored for code in characters)
