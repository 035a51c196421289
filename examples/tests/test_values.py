"""Times and sparse matrices cross to R and back as they are."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import spsolve


def test_noons_across_a_clock_change(r):
    noons = pd.date_range("2024-03-09 12:00", periods=3, freq="D", tz="America/New_York")
    r("seq(start, by = 'DSTday', length.out = 3)", start=noons[0]).check(noons)  # "day" would add 24 hours


def test_sparse_solve(r):
    a, b = sparse.diags_array([-1.0, 4.0, -2.0], offsets=[-1, 0, 1], shape=(200, 200)).tocsc(), np.ones(200)
    r("Matrix::solve(a, b)", a=a, b=b).check(spsolve(a, b))
