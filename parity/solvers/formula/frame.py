"""The model frame: every variable of a formula, on the rows where none is missing."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from parity.solvers.errors import ModelError
from parity.solvers.formula.variables import Factor, Numbers, Variable


@dataclass(frozen=True)
class Frame:
    variables: list[Variable]
    index: pd.Index  # of all the data
    rows: NDArray[np.intp] | None  # the positions of the complete rows; None where all are

    def __len__(self) -> int:
        return len(self.index if self.rows is None else self.rows)

    @property
    def kept_index(self) -> pd.Index:
        return self.index if self.rows is None else self.index[self.rows]

    def row_names(self) -> list[str]:
        """As R has them: row numbers count from 1."""
        numbered = self.index.dtype.kind in "iu" and self.index.name is None
        return [str(label + 1 if numbered else label) for label in self.kept_index]


def complete_rows(named: list[tuple[str, Variable]], index: pd.Index, finite: frozenset[int]) -> Frame:
    """Drop rows with a missing value, and refuse an infinite one in the variables at positions `finite`."""
    variables = [variable for _, variable in named]
    with np.errstate(all="ignore"):
        suspect = [i for i, variable in enumerate(variables) if not _is_plainly_finite(variable)]
    if not suspect:
        return Frame(variables, index, None)
    missing = np.zeros(len(index), bool)
    for variable in (variables[i] for i in suspect):
        missing |= (
            variable.codes < 0 if isinstance(variable, Factor) else _any_by_row(np.isnan(variable.values))
        )
    for name, variable in (named[i] for i in suspect if i in finite):
        if (
            isinstance(variable, Numbers)
            and (infinite := _any_by_row(np.isinf(variable.values)) & ~missing).any()
        ):
            raise ModelError(f"'{name}' is infinite in row {infinite.argmax() + 1} (counting from 1).")
    rows = np.flatnonzero(~missing)
    return Frame([_take(variable, rows) for variable in variables], index, rows)


def _is_plainly_finite(variable: Variable) -> bool:
    if isinstance(variable, Factor):
        return bool(variable.codes.min(initial=0) >= 0)
    return math.isfinite(variable.values.sum())  # one pass, and no array of flags


def _any_by_row(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return flags if flags.ndim == 1 else np.asarray(flags.any(axis=0))


def _take(variable: Variable, rows: NDArray[np.intp]) -> Variable:
    if isinstance(variable, Factor):
        return replace(variable, codes=variable.codes[rows])
    return replace(variable, values=variable.values.take(rows, axis=-1))
