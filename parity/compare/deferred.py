"""pandas, imported on first use: it takes longer to load than thousands of small checks take to run."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

__all__ = ["is_pandas", "pd"]


class _Pandas:
    def __getattr__(self, name: str) -> Any:
        found = getattr(importlib.import_module("pandas"), name)
        setattr(self, name, found)
        return found


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()


def is_pandas(value: object, cls: str) -> bool:
    """Whether it is of this class of pandas', as nothing can be until pandas is imported."""
    return "pandas" in sys.modules and isinstance(value, getattr(pd, cls))
