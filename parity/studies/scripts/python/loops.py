"""How the script's variables count the passes of its loops."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from parity.studies.scripts.python.syntax import own_nodes, script_nodes

Loop = ast.For | ast.While


@dataclass
class Counter:
    """A variable that a loop is the last to assign, in either language."""

    origins: list[int]  # its value less one of these is the number of passes; none if that is not known
    is_subscript: bool
    loops: int  # how many count with this name
    is_target: bool = False  # of a `for`; otherwise the loop adds a constant to it
    is_spent: bool = False  # its `for` has no `break`, so its last value says nothing
    is_bound: bool = False  # the condition of its `while` names it
    is_number: bool = False  # the loop computes with it, so a port need not count from 0


def counters(tree: ast.Module) -> dict[str, Counter]:
    nodes = script_nodes(tree)
    loops = [node for node in nodes if isinstance(node, Loop)]
    innermost = {node: loop for loop in loops for node in own_nodes(loop)}
    found: dict[str, Counter] = {}
    starts: dict[str, int | None] = {}
    served: dict[str, set[Loop]] = {}
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    for node in nodes:
        if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Store):
            continue
        name, statement, loop = node.id, parents.get(node), innermost.get(node)
        is_target = isinstance(loop, ast.For) and node in ast.walk(loop.target)
        step = _step(name, statement)
        if loop is None or not (is_target or step):
            found.pop(name, None)
            starts[name] = _typed_count(statement.value) if isinstance(statement, ast.Assign) else None
            continue
        served.setdefault(name, set()).add(loop)
        counter = found[name] = Counter([], _is_subscript(name, loop), len(served[name]), is_target)
        counter.is_number = any(_computes_with(name, each) for each in loop.body)
        start = starts.pop(name, None)
        if is_target and isinstance(loop, ast.For):
            first = _first(loop.iter, loop.target, node)
            counter.origins = [] if first is None else [first - 1]
            counter.is_spent = not any(map(_breaks, loop.body))
            continue
        counter.is_bound = isinstance(loop, ast.While) and any(_is(name, n) for n in ast.walk(loop.test))
        if step == 1 and start is not None and isinstance(statement, ast.stmt) and statement in loop.body:
            leaves_early = any(map(_breaks, loop.body[: loop.body.index(statement)]))
            counter.origins = [start, start - 1] if leaves_early else [start]
    return found


def _is(name: str, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _step(name: str, statement: ast.AST | None) -> float:
    """The constant that the statement adds to the variable, or 0."""
    match statement:
        case ast.AugAssign(
            left, ast.Add() | ast.Sub() as sign, ast.Constant(int() | float() as step)
        ) | ast.Assign(
            _, ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int() | float() as step))
        ) if _is(name, left):
            return step if isinstance(sign, ast.Add) else -step
    return 0


def _typed_count(node: ast.AST) -> int | None:
    is_count = isinstance(node, ast.Constant) and node.value in range(10)
    return int(ast.literal_eval(ast.unparse(node))) if is_count else None


def _first(sequence: ast.expr, target: ast.expr, variable: ast.Name) -> int | None:
    match sequence, target:
        case ast.Call(ast.Name("tqdm") | ast.Attribute(_, "tqdm"), [inner, *_]), _:
            return _first(inner, target, variable)
        case ast.Call(ast.Name("enumerate"), [_, *rest], named), ast.Tuple([first, _]) if first is variable:
            given = [*rest, *(each.value for each in named)]
        case ast.Call(ast.Name("range") | ast.Attribute(_, "arange"), [*given, _], []), _ if len(given) < 2:
            pass
        case ast.Call(ast.Name("count") | ast.Attribute(_, "count"), given, []), _ if len(given) < 2:
            pass
        case _:
            return None
    return _typed_count(given[0]) if given else 0


def _breaks(node: ast.AST) -> bool:
    """Not counting the `break` of a loop inside."""
    inner = () if isinstance(node, Loop) else ast.iter_child_nodes(node)
    return isinstance(node, ast.Break) or any(map(_breaks, inner))


def _is_subscript(name: str, loop: Loop) -> bool:
    return any(_is(name, index) for index in _subscripts(loop))


def _subscripts(loop: Loop) -> Iterator[ast.expr]:
    for node in ast.walk(loop):
        if isinstance(node, ast.Subscript):
            yield from node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _computes_with(name: str, node: ast.AST) -> bool:
    """Other than to subscript, to count from 1, or to show progress."""
    match node:
        case ast.Subscript() | ast.JoinedStr() | ast.Call(ast.Name("print")) | ast.BinOp(_, ast.Mod()):
            return False
        case ast.BinOp(ast.Name(), ast.Add(), ast.Constant(1)):
            return False
        case ast.Name(_, ast.Load()):
            return _is(name, node)
    return any(_computes_with(name, child) for child in ast.iter_child_nodes(node))
