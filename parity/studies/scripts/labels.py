"""Names as the two languages spell them."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

_SAME = {"const": "(Intercept)"}  # statsmodels' name, and R's
_NO_HEADING = re.compile(r"^Unnamed: \d+$")  # what read_csv calls the column that read.csv calls X


def r_spelling(name: str) -> str:
    """One form for `n.high`, `n_high` and `n high`; for `lambda` and `lambda_`; for `2020` and `X2020`."""
    name = _NO_HEADING.sub("X", _SAME.get(name, name))
    return re.sub(r"^X(?=\d)", "", re.sub(r"[\W_]", ".", name.removesuffix("_")))


def variable_spelling(name: str) -> str:
    """As `r_spelling`, and `nHigh` is `n_high` too."""
    return r_spelling(re.sub(r"(?<=[a-z\d])[A-Z]+", lambda hump: f".{hump[0].lower()}", name))


def file_spelling(path: str) -> str:
    """One form for `r/fit.csv`, `fit_R.csv` and `python_fit.csv`."""
    words = re.split(r"[-_. ]", os.path.basename(path))
    return ".".join(word for word in words if word.lower() not in ("r", "py", "python"))


def partners(
    ours: Iterable[Any], theirs: Iterable[Any], spelling: Callable[[str], str] = r_spelling
) -> dict[str, str]:
    """R's name for each of Python's that is spelt otherwise, where only one of each could be meant."""
    r_names, python_names = ({name for name in names if isinstance(name, str)} for names in (ours, theirs))
    spellings: dict[str, tuple[list[str], list[str]]] = {}
    for side, names in enumerate((r_names - python_names, python_names - r_names)):
        for name in names:
            spellings.setdefault(spelling(name), ([], []))[side].append(name)
    return {python[0]: r[0] for r, python in spellings.values() if len(r) == len(python) == 1}


def respelt(reference: Any, value: Any) -> Any:
    """Python's value with its fields and columns under R's names. Row labels are data, and stay."""
    names = partners(_fields(reference), _fields(value))
    if isinstance(value, dict):
        inner = reference if isinstance(reference, dict) else {}
        named = {names.get(name, name): item for name, item in value.items()}
        return {name: respelt(inner.get(name), item) for name, item in named.items()}
    if isinstance(value, pd.DataFrame) and names:
        return value.rename(columns=names)
    return value.rename(index=names) if isinstance(value, pd.Series) and names else value


def _fields(value: Any) -> Iterable[Any]:
    if isinstance(value, pd.Series):
        return value.index if pd.api.types.is_string_dtype(value.index.dtype) else ()
    return value if isinstance(value, dict | pd.DataFrame) else ()
