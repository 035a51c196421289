"""What the script's syntax tells: what it imports and assigns, and the function that does its work."""

import ast
from collections.abc import Iterator

KEEP = "__parity_keep__"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)


def keeping_main(tree: ast.Module) -> ast.Module:
    """Has the main function hand its variables to the global KEEP as it ends."""
    for function in _main_functions(tree):
        keep = ast.parse(f"{KEEP}(__builtins__['locals']())").body
        first = 0 if ast.get_docstring(function) is None else 1
        body = ast.Try(function.body[first:] or [ast.Pass()], [], [], keep)
        function.body[first:] = [ast.copy_location(body, function)]
    return ast.fix_missing_locations(tree)


def script_nodes(tree: ast.Module) -> list[ast.AST]:
    """Those of the scopes whose variables are compared, in order."""
    return [node for scope in (tree, *_main_functions(tree)) for node in own_nodes(scope)]


def assigned(tree: ast.Module) -> set[str]:
    """The names that are given something by `=`, other than a lambda."""
    statements = (node for node in script_nodes(tree) if isinstance(node, ast.Assign | ast.AnnAssign))
    nodes = (
        node for each in statements if not isinstance(each.value, ast.Lambda) for node in own_nodes(each)
    )
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def imported(tree: ast.Module) -> set[str]:
    nodes = list(ast.walk(tree))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def starred(tree: ast.Module) -> list[str]:
    """The modules of each `from module import *`."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return [node.module for node in imports if node.module and node.names[0].name == "*"]


def _main_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    """`main`, and any function whose call is all that stands under `if __name__ == "__main__"`."""
    names = {"main"}
    for guard in tree.body:
        if isinstance(guard, ast.If) and "__name__" in ast.unparse(guard.test):
            match guard.body:
                case [
                    ast.Expr(ast.Call(ast.Name(name), []))
                    | ast.Expr(ast.Call(_, [ast.Call(ast.Name(name), [])]))
                ]:
                    names.add(name)
    return [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name in names]


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, _SCOPES):
            yield node
            yield from own_nodes(node)
