"""The linear algebra that the solvers share."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.float64]

_BLOCK_ROWS = 1024  # a block stays in cache, and is too small for BLAS to spend time waking its threads
_PANEL_COLUMNS = 8


def triangular_factor(X: Floats, y: Floats) -> Floats:
    """The (p + 1) x (p + 1) upper-triangular R of [X y] = QR, by Householder reflections on blocks of rows.

    R'R = [X y]'[X y], so R stands in for the data in any least-squares sum. Its diagonal may be negative.
    """
    rows, width = len(X), X.shape[1] + 1
    factor = np.zeros((width, width), order="F")
    for start in range(0, rows, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, rows)
        block = np.empty((stop - start, width), order="F")
        block[:, :-1] = X[start:stop]
        block[:, -1] = y[start:stop]
        factor = lapack.dtpqrt(0, min(_PANEL_COLUMNS, width), factor, block, overwrite_a=1, overwrite_b=1)[0]
    return factor
