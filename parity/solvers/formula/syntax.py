"""Parse a formula with R's grammar, and spell each part of it as R does. Nothing here evaluates anything."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from parity.solvers.errors import FormulaError
from parity.solvers.formula.variables import LARGEST_INTEGER
from parity.solvers.printing import format_number

MAX_LENGTH = 50_000

# From the loosest operator to the tightest, as in R's ?Syntax.
_GRAMMAR = r"""
    start: either "~" either
    !?either: both | either "|" both -> binary
    !?both: negation | both "&" negation -> binary
    !?negation: relation | "!" negation -> unary
    !?relation: sum | sum COMPARISON sum -> binary
    !?sum: product | sum ("+" | "-") product -> binary
    !?product: special | product ("*" | "/") special -> binary
    !?special: colon | special SPECIAL colon -> binary
    !?colon: signed | colon ":" signed -> binary
    !?signed: power | ("+" | "-") signed -> unary
    !?power: atom | atom ("^" | "**") signed -> binary
    ?atom: NAME -> name | NUMBER -> number | STRING -> string | "(" either ")" -> group
        | NAME "(" (argument ("," argument)*)? ")" -> call
    argument: [NAME "="] either

    COMPARISON: /[<>=!]=|>|<(?!-)/
    SPECIAL: /%(in|\/)?%/
    NAME: /([^\W\d_]|\.(?!\d))[\w.]*|`[^`\\\x00-\x1f]+`/
    NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?L?/
    STRING: /"([^"\\\x00-\x1f]|\\["'\\])*"|'([^'\\\x00-\x1f]|\\["'\\])*'/
    %ignore /[ \t\r\n]+/
"""
_UNSPACED = ("^", "/", ":", "%%", "%/%")
_PLAIN_START = re.compile(r"[^\W\d_]|\.(?!\d)")
_ESCAPES = str.maketrans({"\\": r"\\", "`": r"\`", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    r"|NA(_(integer|real|character|complex)_)?|\.\.(\.|\d+)"
)


@dataclass(frozen=True, eq=False)
class Node:
    """One expression. `text` is R's own spelling of it, which names its coefficients."""

    kind: Literal["name", "constant", "operator", "call"]
    text: str
    head: str = ""  # the name, the operator (a bracket is "(") or the function
    arguments: tuple["Node", ...] = ()
    keywords: tuple[str, ...] = ()  # of a call's arguments; "" where there is none
    value: float | bool | str = 0.0

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.arguments))


def name_node(name: str) -> Node:
    is_plain = (
        _PLAIN_START.match(name) and all(map(_is_name_character, name)) and not _RESERVED.fullmatch(name)
    )
    return Node("name", name if is_plain else f"`{name.translate(_ESCAPES)}`", name)


def _is_name_character(character: str) -> bool:
    """Letters with their vowel signs, and digits, but not the 2 of a square metre."""
    category = unicodedata.category(character)
    if category in ("Mc", "Mn"):
        return not unicodedata.combining(character)
    return character.isalpha() or character in "._" or category in ("Nd", "Nl")


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def start(self, response: Node, predictors: Node) -> Node:
        return self.binary(response, "~", predictors)

    def binary(self, left: Node, token: str, right: Node) -> Node:
        operator = "^" if token == "**" else str(token)
        gap = "" if operator in _UNSPACED else " "
        return Node("operator", gap.join((left.text, operator, right.text)), operator, (left, right))

    def unary(self, token: str, operand: Node) -> Node:
        return Node("operator", token + operand.text, str(token), (operand,))

    def group(self, inner: Node) -> Node:
        return Node("operator", f"({inner.text})", "(", (inner,))

    def name(self, token: str) -> Node:
        if token in ("TRUE", "FALSE"):
            return Node("constant", str(token), value=token == "TRUE")
        node = name_node(token.strip("`"))
        if token not in (node.text, f"`{node.head}`"):
            raise FormulaError(f"R does not read {token} as a name. For a column so named, write `{token}`.")
        return node

    def number(self, token: str) -> Node:
        value = float(token.rstrip("L"))
        if math.isinf(value):
            raise FormulaError(f"The number {token} is too large.")
        if token.endswith("L") and value.is_integer() and value <= LARGEST_INTEGER:
            return Node("constant", str(int(value)), value=int(value))
        return Node("constant", format_number(value, 15), value=value)

    def string(self, token: str) -> Node:
        value = re.sub(r"\\(.)", r"\1", token[1:-1])
        return Node("constant", '"' + re.sub(r'(["\\])', r"\\\1", value) + '"', value=value)

    def argument(self, keyword: str | None, value: Node) -> tuple[str, Node]:
        return str(keyword or ""), value

    def call(self, function: str, *arguments: tuple[str, Node]) -> Node:
        listed = ", ".join(
            f"{keyword} = {node.text}" if keyword else node.text for keyword, node in arguments
        )
        keywords, nodes = zip(*arguments, strict=True) if arguments else ((), ())
        return Node("call", f"{function}({listed})", str(function), nodes, keywords)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


@lru_cache(maxsize=256)
def parse(formula: str) -> Node:
    """The tree of `response ~ predictors`."""
    if len(formula) > MAX_LENGTH:
        raise FormulaError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters.")
    if "~" not in formula or formula.lstrip().startswith("~"):
        raise FormulaError(f"The formula {formula!r} needs a response, a ~ and predictors, as in 'y ~ x'.")
    try:
        tree = _parser().parse(formula)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise FormulaError(f"The formula {formula!r} ends too soon.") from None
        at = error.pos_in_stream or 0
        raise FormulaError(
            f"The formula {formula!r} cannot be read from character {at + 1}: {formula[at : at + 20]!r}."
        ) from None
    assert isinstance(tree, Node)
    return tree
