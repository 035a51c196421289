"""Rows are paired by position, so pandas labels that pair them otherwise are refused."""

import pandas as pd


def is_numbering(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def in_step(first: pd.Index, second: pd.Index) -> bool:
    """Whether the labels are equal, or one side's are a plain numbering that cannot name the other's rows."""
    if first.equals(second):
        return True
    return len(first) == len(second) and any(
        is_numbering(one) and not other.to_flat_index().isin(one).all()
        for one, other in ((first, second), (second, first))
    )


def out_of_step(name: str, other: str) -> str:
    return (
        f"The index of {name} differs from that of {other}. To pair them by label, use .reindex(); "
        "by position, .to_numpy()."
    )
