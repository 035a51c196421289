"""Compute one variable of a formula from the data, with R's arithmetic and nothing but FUNCTIONS."""

import inspect
import math
import operator
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from parity.solvers.errors import FormulaError, ModelError, warn
from parity.solvers.formula.functions import FUNCTIONS, Memory, combine, numeric
from parity.solvers.formula.syntax import Node
from parity.solvers.formula.variables import (
    LARGEST_INTEGER,
    Factor,
    Numbers,
    Variable,
    as_factor,
    constant,
    is_integer,
    read_column,
)
from parity.solvers.linalg import Floats

CONSTANTS: dict[str, bool | float] = {"T": True, "F": False, "pi": math.pi}  # unless a column has the name

_ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "%%": operator.mod,
    "%/%": operator.floordiv,
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LISTS = ("levels", "labels")  # the arguments that take c(...)
_signature = cache(inspect.signature)


def evaluate(node: Node, data: pd.DataFrame, memory: Memory) -> Variable:
    """One value for each row of `data`. As in R, only the outermost call keeps its `memory`."""
    if node.kind == "name" and node.head in data.columns:
        return read_column(data, node.head)
    try:
        with np.errstate(all="ignore"):
            variable = _value(node, data, memory)
    except RecursionError:
        raise FormulaError("The formula is nested too deeply.") from None
    if not (variable.codes if isinstance(variable, Factor) else variable.values).ndim:
        raise FormulaError(f"'{node.text}' is a constant, not a column of the data.")
    return variable


def check_calls(tree: Node) -> None:
    """Refuse, before any data is read, a call that `evaluate` would not make."""
    lists: set[Node] = set()
    for node in tree.walk():
        if node.kind == "call" and node not in lists:
            lists.update(item for name, item in _bind(node).items() if _is_list(name, item))


def _is_list(name: str, node: Node) -> bool:
    return name in _LISTS and node.kind == "call" and node.head == "c" and not any(node.keywords)


def _bind(call: Node) -> dict[str, Node]:
    """Match arguments as R does: by name first, and the rest by position."""
    if call.head not in FUNCTIONS:
        raise FormulaError(f"{call.head}() is not supported in a formula. These are: {', '.join(FUNCTIONS)}.")
    formals = {n: p for n, p in _signature(FUNCTIONS[call.head]).parameters.items() if n != "memory"}
    pairs = list(zip(call.keywords, call.arguments, strict=True))
    bound = {keyword: node for keyword, node in pairs if keyword}
    unnamed = [node for keyword, node in pairs if not keyword]
    free = [
        name for name, formal in formals.items() if name not in bound and formal.kind != formal.KEYWORD_ONLY
    ]
    bound.update(zip(free, unnamed, strict=False))
    lacking = [
        name for name, formal in formals.items() if name not in bound and formal.default is formal.empty
    ]
    if unknown := [name for name in bound if name not in formals]:
        problem = f"the argument {unknown[0]} is not supported"
    elif len(bound) < len(pairs):
        problem = "there are too many arguments without a name, or two with one name"
    elif lacking:
        problem = f"the argument {lacking[0]} is missing"
    else:
        return bound
    raise FormulaError(f"In '{call.text}', {problem}. {call.head}() takes {', '.join(formals)}.")


def _value(node: Node, data: pd.DataFrame, memory: Memory) -> Variable:
    if node.kind == "constant":
        return constant(node.value)
    if node.kind == "name":
        is_constant = node.head in CONSTANTS and node.head not in data.columns
        return constant(CONSTANTS[node.head]) if is_constant else read_column(data, node.head)
    if node.kind == "operator":
        operands = [_value(operand, data, {}) for operand in node.arguments]
        return _apply(node, operands, lambda: _operate(node.head, *operands))
    function = FUNCTIONS[node.head]
    arguments = {name: _argument(name, item, data) for name, item in _bind(node).items()}
    remembered = {"memory": memory} if "memory" in _signature(function).parameters else {}
    return _apply(node, list(arguments.values()), lambda: function(**arguments, **remembered))


def _argument(name: str, node: Node, data: pd.DataFrame) -> Variable:
    if not _is_list(name, node):
        return _value(node, data, {})
    items = [_value(item, data, {}) for item in node.arguments]
    return _apply(node, [], lambda: combine(*items))


def _apply(node: Node, inputs: list[Variable], compute: Callable[[], Variable]) -> Variable:
    """Name the expression in an error, and warn where it turns numbers into NaN."""
    try:
        result = compute()
    except ModelError as error:
        raise ModelError(f"In '{node.text}', {str(error).rstrip('.')}.".replace("?.", "?")) from None
    if isinstance(result, Numbers) and (made := np.isnan(result.values)).any():
        for given in inputs:
            made = made & ~(np.isnan(given.values) if isinstance(given, Numbers) else given.codes < 0)
        if made.any():
            warn(f"'{node.text}' is NaN in {made.sum()} of the rows, which count as missing, as in R.")
    return result


def _integers(values: Floats) -> Numbers:
    beyond = np.abs(values) > LARGEST_INTEGER
    if (beyond & np.isfinite(values)).any():
        warn("Integer arithmetic overflows past 2^31, as in R. Make one side a double, as in 1 * x * z.")
    return Numbers(np.where(beyond, np.nan, values), integer=True)


def _operate(symbol: str, left: Variable, right: Variable | None = None) -> Variable:
    if symbol == "(":
        return left
    if right is None:
        if symbol == "!":
            return Numbers(1 - np.abs(np.sign(numeric(left))), "logicals")
        return Numbers(-numeric(left) if symbol == "-" else numeric(left), integer=is_integer(left))
    if symbol in ("==", "!=") and (isinstance(left, Factor) or isinstance(right, Factor)):
        first, second = as_factor(left), as_factor(right)
        shared = dict.fromkeys(first.levels + second.levels)
        codes = (side.with_levels(shared).codes for side in (first, second))
        a, b = (np.where(side < 0, np.nan, side) for side in codes)
    else:
        a, b = numeric(left), numeric(right)
    if a.ndim == b.ndim == 2 and a.shape != b.shape:
        raise ModelError("the polynomials differ in degree")
    if symbol in _ARITHMETIC:
        values = np.asarray(_ARITHMETIC[symbol](a, b))
        return (
            _integers(values)
            if symbol not in "/^" and is_integer(left) and is_integer(right)
            else Numbers(values)
        )
    unknown = np.isnan(a) | np.isnan(b)
    if symbol in _COMPARISONS:
        return Numbers(np.where(unknown, np.nan, _COMPARISONS[symbol](a, b)), "logicals")
    if symbol in ("&", "|"):
        deciding = float(symbol == "|")  # one such operand settles the answer, even beside an NA
        decided = (np.abs(np.sign(a)) == deciding) | (np.abs(np.sign(b)) == deciding)
        return Numbers(np.where(decided, deciding, np.where(unknown, np.nan, 1 - deciding)), "logicals")
    raise ModelError(f"the operator {symbol} is supported only between terms")
