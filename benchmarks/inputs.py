"""Seeded inputs."""

import numpy as np
import pandas as pd


def mixed_frame(rows: int) -> pd.DataFrame:
    """Ten columns: doubles, integers, logicals, factors and text, with NA among them."""
    random = np.random.default_rng(rows)
    absent = random.random(rows) < 0.05
    words = np.array([f"word {number}" for number in range(5000)], object)
    return pd.DataFrame(
        {
            **{f"x{number}": random.normal(size=rows) for number in range(3)},
            "gappy": np.where(absent, np.nan, random.random(rows)),
            "count": random.integers(0, 1000, rows, dtype=np.int32),
            "gappy_count": pd.arrays.IntegerArray(random.integers(0, 9, rows, dtype=np.int32), absent),
            "flag": random.random(rows) < 0.5,
            "group": pd.Categorical.from_codes(random.integers(0, 20, rows), [*"abcdefghijklmnopqrst"]),
            "word": random.choice(words, rows),
            "gappy_word": np.where(absent, None, random.choice(words[:50], rows)),
        }
    )


def regression(rows: int, coefficients: int) -> pd.DataFrame:
    """`y` and its predictors, one fewer than the coefficients."""
    random = np.random.default_rng(rows)
    predictors = random.normal(size=(rows, coefficients - 1))
    frame = pd.DataFrame({f"x{number}": column.copy() for number, column in enumerate(predictors.T)})
    return frame.assign(y=3 + predictors @ random.uniform(1, 2, coefficients - 1) + random.normal(size=rows))
