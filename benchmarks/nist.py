"""Correct digits on NIST's Statistical Reference Datasets for linear least squares.

    python benchmarks/nist.py FOLDER

FOLDER holds NAME.csv for each set, and certified.json: {NAME: {"formula": ..., "coefficients": [...]}}, with
the certified values as text. It prints a Markdown table, and exits 1 if `lm` misses its target.
"""

import argparse
import json
import math
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

import parity
from parity.solvers import lm
from parity.studies.datafile import Reading, read_table

CERTIFIED_DIGITS = 15.0
TOL = 1e-10  # at the default of 1e-7, R and the port both drop Filip's last column
TARGET, FILIP_TARGET = 12, 7  # Filip's powers lose digits as soon as they are rounded to doubles


def correct_digits(estimates: np.ndarray, certified: list[str]) -> float:
    """Of the worst coefficient."""
    if np.isnan(estimates).any():
        return 0.0
    pairs = zip(estimates.tolist(), certified, strict=True)
    error = max(abs(Fraction(estimate) / Fraction(truth) - 1) for estimate, truth in pairs)
    return max(0.0, min(CERTIFIED_DIGITS, -math.log10(error or 1e-300)))


def estimates(r: parity.R, formula: str, data: pd.DataFrame) -> dict[str, np.ndarray]:
    fit = lm(formula, data, tol=TOL)
    X, y = fit.model_matrix().to_numpy(), data["y"].to_numpy(float)
    in_r = r("coef(lm(as.formula(formula), data, tol = tol))", formula=formula, data=data, tol=TOL)
    with warnings.catch_warnings(action="ignore"):
        in_statsmodels = OLS(y, X).fit().params
    return {
        "parity": fit.coefficients.to_numpy(),
        "R": in_r.value.to_numpy(),
        "statsmodels": in_statsmodels,
        "numpy": np.linalg.lstsq(X, y)[0],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (listing := folder / "certified.json").is_file():
        parser.error(f"there is no {listing}")
    digits = {}
    with parity.R(mode="live") as r:
        for name, facts in json.loads(listing.read_text(encoding="utf-8")).items():
            data = read_table(str(folder / f"{name}.csv"), ["y"], Reading(), every_column=True)
            found = estimates(r, facts["formula"], data)
            digits[name] = {side: correct_digits(found[side], facts["coefficients"]) for side in found}
    print(f"| Set | {' | '.join(found)} |\n|---|{'--:|' * len(found)}")
    for name, row in digits.items():
        print(f"| {name} | {' | '.join(f'{count:.1f}' for count in row.values())} |")
    return any(row["parity"] < (FILIP_TARGET if name == "Filip" else TARGET) for name, row in digits.items())


if __name__ == "__main__":
    sys.exit(main())
