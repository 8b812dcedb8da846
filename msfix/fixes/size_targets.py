"""Where a layer's size can be edited: at its constructor, or further back where that value was supplied."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msfix.analysis.trace import Trace
from msfix.domain.events import Event, Root
from msfix.domain.scopes import Binding, Obj, Scope
from msfix.domain.values import Instance
from msfix.fixes.variables import variable_at
from msfix.index.syntax import dotted, enclosing, reads, scope_of, writes
from msfix.interpreter.dispatch import evaluate
from msfix.interpreter.machine import Frame
from msfix.interpreter.signals import BudgetSpent, Raised, SharedWrite
from msfix.interpreter.signatures import signature
from msfix.shapes.dims import Traced, Unknown, Value
from msfix.source.file import SourceFile
from msfix.source.site import Site

SIZED_ROLES = ("dense", "conv", "norm", "embedding", "recurrent")


class Target(NamedTuple):
    """An expression, as one instance evaluated it."""

    site: Site
    frame: Scope
    time: int

    def scope(self) -> Frame:
        """The frame as it was at that moment."""
        frame = self.frame
        assert isinstance(frame, Frame)
        past = Frame(frame.machine, frame.source, frame.parent, _state(frame, self.time))
        receiver = frame.receiver
        if type(receiver) is Instance:
            past.receiver = copy.copy(receiver)
            past.receiver.attrs = _state(receiver, self.time)
            past.vars.update({name: past.receiver for name, value in past.vars.items() if value is receiver})
        past.function = frame.function
        return past


def binding_at(owner: Obj, name: str, time: int) -> Binding | None:
    return next((binding for binding in reversed((owner.history or {}).get(name, ())) if binding.time <= time), None)


def _state(owner: Obj, time: int) -> dict[str, Value]:
    bindings = {name: binding_at(owner, name, time) for name in owner.history or ()}
    return {name: binding.value for name, binding in bindings.items() if binding is not None}


def value_in(scope: Frame, source: SourceFile, node: ast.AST | None = None) -> Value:
    """What a node of a file gives in a scope. With no node, the file is a `parsed` candidate."""
    machine = scope.machine
    machine.start(Root("function", "", ""), 2000)
    machine.shallow, scope.source = False, source
    try:
        return evaluate(scope, node or source.tree.body[0].value)  # type: ignore[attr-defined]
    except (BudgetSpent, Raised, SharedWrite):
        return Unknown()


def parsed(text: str) -> SourceFile:
    return SourceFile(Path("candidate"), f"({text})".encode())


def targets_of(made: Event, site: Site, trace: Trace) -> list[Target]:
    """The constructor's argument, then each expression that exists only to supply the one before."""
    chain = [Target(site, made.frame, made.time)]
    while len(chain) < 8 and (supplier := _supplier(chain[-1], made, trace)) is not None:
        chain.append(supplier)
    return chain


def _supplier(target: Target, made: Event, trace: Trace) -> Target | None:
    site, frame, time = target
    name = dotted(site.node)
    if name is None:
        return None
    if "." in name:
        return _attribute_supplier(target, trace)
    owner: Scope | None = frame
    while owner is not None and name not in (owner.history or ()):
        owner = owner.parent
    binding = binding_at(owner, name, time) if owner else None
    if owner is None or binding is None:
        return None
    scope = Site(owner.source, owner.function.node if owner.function else owner.source.tree)
    if len(writes(scope, name)) != (not binding.parameter):
        return None
    if len(reads(scope, name)) != 1 and not (binding.parameter and _is_input_size(owner, binding.value, made, trace)):
        return None
    if binding.parameter:
        return _argument(owner, name)
    is_shared = owner.parent is None and trace.index.outside_readers(owner.source, name)
    if binding.expression is None or is_shared:
        return None
    return Target(Site(owner.source, binding.expression), owner, binding.time - 1)


def _is_input_size(frame: Scope, value: Value, made: Event, trace: Trace) -> bool:
    """Whether a parameter that is read several times stands for the width that arrives, so is wrong in every use.

    It does if no other size comes from it, or if what else the block does with its input fails as well, or if it
    makes a convolution depthwise.
    """
    calls = [call for call in trace.calls_of(made) if call.made is made and call.fault is not None]
    if made.argument("group").value is value or any(fails_elsewhere_too(call, trace) for call in calls):
        return True
    layers = [event for event in trace.layers_made_in(frame) if event.role in SIZED_ROLES]
    sizes = [size for layer in layers for size in (*layer.args, *layer.kwargs.values()) if _comes_from(size, value)]
    return type(value) is Traced and len(sizes) == 1 and made in layers


def _comes_from(size: Value, value: Value, depth: int = 0) -> bool:
    parts = size if type(size) is tuple else size.origin[1:] if type(size) is Traced else ()
    return size is value or (depth < 8 and any(_comes_from(part, value, depth + 1) for part in parts))


def fails_elsewhere_too(call: Event, trace: Trace) -> bool:
    """Whether the tensor that a layer refuses is also refused by a shortcut or another branch."""
    return any(other is not call and other.node is not call.node for other in trace.refusing(call.inputs[0]))


def _attribute_supplier(target: Target, trace: Trace) -> Target | None:
    site, frame, time = target
    cell, variable = frame.receiver, variable_at(site, trace)
    if type(cell) is not Instance or variable is None or (len(variable.reads), len(variable.stores)) != (1, 1):
        return None
    binding = binding_at(cell, site.node.attr, time)
    if binding is None or binding.expression is None:
        return None
    return Target(Site(binding.frame.source, binding.expression), binding.frame, binding.time - 1)


def _argument(frame: Scope, name: str) -> Target | None:
    """The expression that the caller passed for a parameter, or the default that it left."""
    call, function = frame.call, frame.function
    if call is None or function is None or call.loose:
        return None
    spec = signature(function.node)
    index = spec.positional.index(name) if name in spec.positional else len(call.args)
    if index >= len(call.args) and name not in call.kwargs:
        default = spec.defaults.get(name)
        return Target(Site(frame.source, default), function.frame, function.born) if default else None
    if not call.direct or not isinstance(call.node, ast.Call):
        return None
    node = next(_spelled(call.node, index - call.offset if index < len(call.args) else None, name), None)
    return Target(Site(call.frame.source, node), call.frame, frame.born - 1) if node else None


def _spelled(call: ast.Call, position: int | None, name: str) -> Iterator[ast.expr]:
    if position is None:
        yield from (keyword.value for keyword in call.keywords if keyword.arg == name)
    elif 0 <= position < len(call.args) and not any(
        isinstance(node, ast.Starred) for node in call.args[: position + 1]
    ):
        yield call.args[position]


def is_in_function_of(node: ast.AST, site: Site) -> bool:
    """Whether a node is in the same class as the site, or else the same function or module."""
    around = enclosing(site, ast.ClassDef) or scope_of(site).node
    return around in (
        enclosing(Site(site.source, node), ast.ClassDef),
        enclosing(Site(site.source, node), type(around)),
    )
