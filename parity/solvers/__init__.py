"""Python ports of R's solvers. Each is loaded when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parity.solvers.descent import gradient_descent
    from parity.solvers.linear import lm
    from parity.solvers.streams import RandomStream

__all__ = ["RandomStream", "gradient_descent", "lm"]

_MODULES = {"RandomStream": "streams", "gradient_descent": "descent", "lm": "linear"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]
