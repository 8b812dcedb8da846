"""Matching a call's arguments to the parameters of the project's own functions."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from msfix.domain.faults import UnknownKeyword, WrongArity
from msfix.domain.scopes import Function
from msfix.domain.values import ANY_KEYWORD, SPREAD
from msfix.index.syntax import descendants
from msfix.interpreter.machine import Machine
from msfix.shapes.dims import Unknown, Value


class Signature:
    __slots__ = ("defaults", "generator", "keywords", "kwarg", "names", "plain_count", "positional", "vararg")

    def __init__(self, arguments: ast.arguments) -> None:
        self.positional = [item.arg for item in (*arguments.posonlyargs, *arguments.args)]
        self.names = self.positional + [item.arg for item in arguments.kwonlyargs]
        self.keywords = frozenset(self.names[len(arguments.posonlyargs) :])
        self.vararg = arguments.vararg and arguments.vararg.arg
        self.kwarg = arguments.kwarg and arguments.kwarg.arg
        is_plain = not (self.vararg or self.kwarg or arguments.kwonlyargs)
        self.plain_count = len(self.positional) if is_plain else None  # so many arguments need nothing more
        defaults = [
            *[None] * (len(self.positional) - len(arguments.defaults)),
            *arguments.defaults,
            *arguments.kw_defaults,
        ]
        self.defaults = {name: node for name, node in zip(self.names, defaults, strict=True) if node is not None}
        self.generator: bool | None = None


def signature(node: Any) -> Signature:
    """Kept on the node, so it lives as long as the tree."""
    try:
        return node.signature  # type: ignore[no-any-return]
    except AttributeError:
        node.signature = found = Signature(node.args)
        return found


def parameter(name: str) -> Unknown:
    value = Unknown()
    value.name = name
    value.why = f"no caller supplies `{name}`"
    return value


def bind_arguments(
    machine: Machine, function: Function, args: Sequence[Value], kwargs: dict[str, Value], hidden: int
) -> dict[str, Value]:
    """The function's first variables. Raises a `Fault` if Python would; `hidden` arguments are not spelled out."""
    spec = signature(function.node)
    spread = bool(args) and args[-1] is SPREAD
    if spread:
        args = args[:-1]
    names = dict(zip(spec.positional, args, strict=False))
    if len(args) == spec.plain_count and not kwargs:
        return names
    if spec.vararg:
        names[spec.vararg] = Unknown() if spread else tuple(args[len(spec.positional) :])
    extra: dict[Any, Value] = {}
    for keyword, value in kwargs.items():
        if keyword in spec.keywords:
            if keyword in names:
                raise WrongArity(f"{_title(function)} is given `{keyword}` twice", given=len(args) - hidden)
            names[keyword] = value
        elif keyword != ANY_KEYWORD:
            extra[keyword] = value
    if spec.kwarg:
        names[spec.kwarg] = rest = machine.heap.new_dict(extra)
        rest.open = ANY_KEYWORD in kwargs
    elif extra:
        listed = " or ".join(f"`{keyword}`" for keyword in extra)
        message = f"{_title(function)} has no parameter {listed}"
        raise UnknownKeyword(message, keywords=tuple(extra), accepted=tuple(spec.names[hidden:]))
    if len(args) > len(spec.positional) and not spec.vararg:
        accepts, given = len(spec.positional) - hidden, len(args) - hidden
        bound = "at most " if any(name in spec.defaults for name in spec.positional) else ""
        message = f"{_title(function)} takes {bound}{_count(accepts)}, but is given {given}"
        if accepts < 0:
            message = f"{_title(function)} is called as a method, but has no `self` parameter"
        raise WrongArity(message, accepts=accepts, given=given)
    missing = []
    for name in spec.names:
        if name not in names:
            if spread or ANY_KEYWORD in kwargs:
                names[name] = parameter(name)
            elif name in function.defaults:
                names[name] = function.defaults[name]
            else:
                missing.append(name)
    if missing:
        listed = " and ".join(f"`{name}`" for name in missing)
        raise WrongArity(f"{_title(function)} is called without {listed}", given=len(args) - hidden, missing=missing)
    return names


def _title(function: Function) -> str:
    if function.owner is None:
        return f"{function.name}()"
    return f"{function.owner.name}()" if function.name == "__init__" else f"{function.owner.name}.{function.name}()"


def _count(number: int) -> str:
    return f"{number} argument{'' if number == 1 else 's'}"


def may_return_true(method: Value) -> bool:
    if type(method) is not Function or type(method.node) is not ast.FunctionDef:
        return True
    results = (node.value for node in descendants(method.node) if type(node) is ast.Return and node.value)
    return any(type(node) is not ast.Constant or node.value for node in results)
