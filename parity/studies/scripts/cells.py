"""What the text in a written table's column stands for."""

import contextlib
from typing import Any

import pandas as pd

NUMBER = r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|[Ii]nf)"
_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+00:00)?)?"  # R runs in UTC
_MISSING = ["", "NA", "NaN", "nan", "<NA>"]
_LOGICALS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
_SHORTEST = r"-?(?:(?:0|[1-9]\d{0,14})(?:[.,]\d*[1-9])?(?:e[-+]\d\d+)?|[Ii]nf)"  # as a number is written


def holds_codes(ours: "pd.Series[str]", theirs: "pd.Series[str]") -> bool:
    """Whether a column that R quotes has spellings that numbers would lose, such as 1.10.

    Otherwise it may be a factor's numbers, which pandas may write as 4.0.
    """
    given = pd.concat([ours, theirs.str.replace(r"[.,]0$", "", regex=True)])
    return is_numeric(ours) and not given[~given.isin(_MISSING)].str.strip().str.fullmatch(_SHORTEST).all()


def is_numeric(cells: "pd.Series[str]") -> bool:
    given = cells[~cells.isin(_MISSING)].str.strip()
    return bool(given.str.fullmatch(NUMBER).all() and not given.str.fullmatch(r"0\d+").any())  # 007 is a code


def typed(cells: "pd.Series[str]", separator: str, is_code: bool) -> "pd.Series[Any]":
    present = cells.mask(cells.isin(_MISSING))
    if is_code:
        return present.str.strip()
    if is_numeric(cells) and not (separator == "," and cells.str.contains(",").any()):
        numbers = present.str.strip().str.replace(",", ".")
        whole = numbers.dropna().str.fullmatch(r"-?\d{1,18}").all() and numbers.notna().any()
        return numbers.astype("Int64") if whole else numbers.astype(object).astype(float)
    if present.dropna().isin(list(_LOGICALS)).all():
        return present.map(_LOGICALS).astype("boolean")
    if present.dropna().str.fullmatch(_TIME).all():
        with contextlib.suppress(ValueError):  # text may look like a date, and be none
            return pd.to_datetime(present, format="ISO8601", utc=True)
    return present


def as_labels(values: "pd.Series[Any]") -> "pd.Index[str]":
    """One spelling for `TRUE` and `True`, and for `4` and `4.0`."""
    spelt = (f"{value:.15g}" if isinstance(value, float) else str(value) for value in values.astype(object))
    return pd.Index(list(spelt), dtype="str").where(values.notna().to_numpy(), "NA")
