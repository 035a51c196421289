"""Whether the whole numbers beside a written table's rows are labels, such as groups, or only row numbers."""

import numpy as np
import pandas as pd


def counts_from(first: int, labels: "pd.Series[str]") -> bool:
    return labels.tolist() == list(map(str, range(first, len(labels) + first)))


def are_same(ours: "pd.Series[str]", theirs: "pd.Series[str]") -> bool:
    """In any order, and with 4.0 for 4."""
    return set(ours.str.removesuffix(".0")) == set(theirs.str.removesuffix(".0"))


def are_row_numbers(ours: "pd.Series[str] | None", theirs: "pd.Series[str] | None") -> bool:
    """R's start at 1 and pandas' at 0. A filter leaves gaps in them, unless the rows are numbered afresh."""
    if not all(labels.str.fullmatch(r"\d{1,15}").all() for labels in (ours, theirs) if labels is not None):
        return False
    if ours is None or theirs is None:
        return True
    if (ours == "0").any() or are_same(ours, theirs):
        return False
    return counts_from(1, ours) or counts_from(0, theirs) or _are_one_apart(ours, theirs)


def may_be_labels(ours: "pd.Series[str] | None", theirs: "pd.Series[str] | None") -> bool:
    """Of what was taken for row numbers: nothing shows that they are the same rows' numbers."""
    if ours is None or theirs is None:
        return ours is not None and not counts_from(1, ours)
    return not _are_one_apart(ours, theirs)


def _are_one_apart(ours: "pd.Series[str]", theirs: "pd.Series[str]") -> bool:
    return np.array_equal(ours.astype(int), theirs.astype(int) + 1)
