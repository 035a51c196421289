"""The numpy, pandas and scipy containers that hold the parts of an R value."""

from __future__ import annotations

from typing import Any

import numpy as np

from parity.errors import ConversionError
from parity.values.deferred import pa, pd
from parity.values.robject import NA_INTEGER, RObject, Text
from parity.values.types import DIMNAMES, R_CLASS, R_TSP


def quieten(doubles: Any) -> None:
    """R's NA is a signalling NaN, of which numpy would warn at every step. It stays NA."""
    doubles.view(np.uint64)[np.isnan(doubles)] |= np.uint64(1 << 51)


def is_plain_numbers(value: RObject) -> bool:
    return not {"Date", "POSIXct", "difftime", "integer64"}.intersection(value.classes)


def assembled(columns: list[Any], names: pd.Index[Any], index: pd.Index[Any]) -> pd.DataFrame:
    rows = pd.RangeIndex(len(index))
    as_given = {
        position: pd.Series(column, rows, dtype=object) if column.dtype == "object" else column
        for position, column in enumerate(columns)
    }
    frame = pd.DataFrame(as_given, rows, copy=False)
    frame.index, frame.columns = index, names
    return frame


def marked(labelled: Any, value: RObject) -> Any:
    if tsp := value.attribute("tsp"):
        labelled.attrs.update({R_CLASS: "ts", R_TSP: tsp})
    elif "table" in value.classes:
        labelled.attrs[R_CLASS] = "table"
    elif len(value.attribute("dim") or []) == 1:
        labelled.attrs[R_CLASS] = "array"
    return labelled


def dimnames(value: RObject) -> tuple[list[Any], list[str | None]]:
    """Each axis' labels and its name; both empty where no axis has labels."""
    found = value.attributes.get("dimnames")
    if found is None or all(axis.type == "null" for axis in found.data):
        return [], []
    axes = [None if axis.type == "null" else axis.data.tolist() for axis in found.data]
    return axes, [name or None for name in found.attribute("names") or [""] * len(axes)]


def label_index(labels: list[str | None], name: str | None = None) -> pd.Index[Any]:
    return pd.Index(labels, dtype="str", name=name)


def row_index(row_names: RObject | None) -> Any:
    if row_names is None or not len(row_names.data):
        return pd.RangeIndex(0)
    if row_names.type == "character":
        return pd.Index(text_column(row_names.data))
    if row_names.data[0] == NA_INTEGER:  # R's short form of 1:n
        return pd.RangeIndex(abs(int(row_names.data[1])))
    return pd.Index(row_names.data.astype(np.int64) - 1)


def text_column(text: Text) -> Any:
    distinct = pa.array(text.distinct, pa.large_string())
    return pd.array(distinct.take(pa.array(text.codes, mask=text.codes < 0)), dtype="str")


def categorical(factor: RObject) -> pd.Categorical:
    levels = factor.attribute("levels") or []
    if None in levels or len(set(levels)) < len(levels):
        raise ConversionError("pandas has no factor with NA or a repeat among its levels: use as.character()")
    dtype = pd.CategoricalDtype(label_index(levels), ordered="ordered" in factor.classes)
    return pd.Categorical.from_codes(np.maximum(factor.data, 0) - 1, dtype=dtype)


def masked(values: Any, missing: Any) -> Any:
    return np.ma.MaskedArray(values, missing) if missing.any() else values


def nullable(flat: Any) -> Any:
    if not isinstance(flat, np.ma.MaskedArray):
        return flat
    return (pd.arrays.BooleanArray if flat.dtype == bool else pd.arrays.IntegerArray)(
        flat.data, np.ma.getmaskarray(flat)
    )


def scalar(vector: Any) -> Any:
    item = vector[0]
    if isinstance(item, np.timedelta64):
        return pd.Timedelta(item)
    item = item.item() if isinstance(item, np.generic) else item
    return (pd.NaT if vector.dtype.kind == "M" else pd.NA) if item is None else item


def sparse_array(slots: dict[str, RObject]) -> Any:
    from scipy import sparse

    entries = slots["x"].data
    if slots["x"].type == "logical":
        if (entries == NA_INTEGER).any():
            raise ConversionError("scipy has no logical sparse matrix with NA: multiply it by 1")
        entries = entries != 0
    matrix = sparse.csc_array((entries, slots["i"].data, slots["p"].data), shape=tuple(slots["Dim"].data))
    matrix.check_format()  # scipy trusts its indices, and these may be from a recording
    if "Dimnames" in slots:
        vars(matrix)[DIMNAMES] = [
            axis.data.tolist() if len(axis.data) else None for axis in slots["Dimnames"].data
        ]
    return matrix
