"""The linear algebra that the solvers share.

Large products go through scipy's BLAS alone. numpy brings its own, whose idle threads would slow it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.float64]

_BLOCK_ROWS = 2048  # a block stays in cache
_NARROW = 32  # columns, below which narrower panels are quicker, and wake no threads


def triangular_factor(X: Floats, y: Floats) -> Floats:
    """The (p + 1) x (p + 1) upper-triangular R of [X y] = QR, by Householder reflections on blocks of rows.

    R'R = [X y]'[X y], so R stands in for the data in any least-squares sum. Its diagonal may be negative.
    """
    return factor_columns([*X.T, y])


def factor_columns(columns: Sequence[Floats], row_scale: Floats | None = None) -> Floats:
    """The triangular factor of the matrix that has these columns, with each row multiplied by its scale."""
    factor = np.zeros((len(columns), len(columns)), order="F")
    for rows, block in row_blocks(columns, _BLOCK_ROWS):
        if row_scale is not None:
            block *= row_scale[rows]
        factor = absorb_rows(factor, block.T)
    return factor


def row_blocks(columns: Sequence[Floats], size: int) -> Iterator[tuple[slice, Floats]]:
    """Each run of `size` rows, and a copy of it in which `block[j]` is part of column j."""
    for start in range(0, len(columns[0]), size):
        rows = slice(start, start + size)
        yield (
            rows,
            np.concatenate([column[rows] for column in columns], dtype=float).reshape(len(columns), -1),
        )


def absorb_rows(factor: Floats, rows: Floats) -> Floats:
    """The triangular factor of `factor` stacked on `rows`. Both may be overwritten."""
    panel = min(4 if len(factor) < _NARROW else 8, len(factor))
    return np.asarray(lapack.dtpqrt(0, panel, factor, rows, overwrite_a=1, overwrite_b=1)[0])
