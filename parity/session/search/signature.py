"""Handing a search's arguments to a port whose parameters have other names than R's."""

import inspect
from collections.abc import Callable
from typing import Any

from parity.session.pair import Arguments


def by_signature(port: Callable[..., Any], arguments: Arguments) -> Arguments:
    """Strategies go by R's names. Those that the port lacks fill its first parameters, in order."""
    try:
        parameters = list(inspect.signature(port).parameters.values())
    except (TypeError, ValueError):  # a builtin
        parameters = [inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY)]
    by_keyword = {one.name for one in parameters if one.kind is not one.POSITIONAL_ONLY}
    args, kwargs = list(arguments.args), dict(arguments.kwargs)
    for parameter, name in zip(parameters[len(args) :], arguments.kwargs, strict=False):
        required = parameter.default is parameter.empty and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        if name != parameter.name and (name in by_keyword or parameter.name in kwargs or not required):
            break
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            args.append(kwargs.pop(name))
    return arguments if by_keyword.issuperset(arguments.kwargs) else Arguments(tuple(args), kwargs)
