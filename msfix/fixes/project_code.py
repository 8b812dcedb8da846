"""The project's own code behind an event."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.domain.scopes import Class, Function
from msfix.domain.values import Instance, reachable
from msfix.fixes.size_targets import SIZED_ROLES
from msfix.index.bindings import api_of
from msfix.index.syntax import ancestors, dotted, names_in
from msfix.interpreter.signatures import signature
from msfix.library.externals import find_api
from msfix.library.registry import Api
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


class Method(NamedTuple):
    definition: Site
    classes: tuple[str, ...]
    """The names of the instance's class and its bases."""
    parameters: tuple[str, ...]
    """Positional, without `self`."""

    def reads(self, name: str) -> bool:
        return not names_in(self.definition.node).isdisjoint((name, "locals"))


def method_called(event: Event) -> Method | None:
    """The `construct` that a call of the project's Cell runs, or that refused the call's arguments."""
    cell = event.args[0] if type(event.callee) is Function and event.args else event.callee
    if type(cell) is not Instance:
        return None
    found = next(
        (base.attrs["construct"] for base in cell.mro if type(base) is Class and "construct" in base.attrs), None
    )
    if type(found) is not Function or (type(event.callee) is Function and found is not event.callee):
        return None
    names = tuple(getattr(base, "name", None) or "" for base in cell.mro)
    return Method(Site(found.frame.source, found.node), names, tuple(signature(found.node).positional[1:]))


def is_loss(event: Event) -> bool:
    """One of MindSpore's losses, or a Cell of the project that has no layer with weights and computes one."""
    method = None if event.role == "loss" else method_called(event)
    if method is None or "nn.LossBase" in method.classes:
        return event.role == "loss" or method is not None
    cell = event.args[0] if type(event.callee) is Function else event.callee
    parts = [obj for obj in reachable([cell]) if type(obj) is Instance]
    made = {part.made.role for part in parts if part.made is not None}
    if len(method.parameters) < 2 or not made.isdisjoint(SIZED_ROLES):
        return False
    source, definition = method.definition
    calls = [node for node in ast.walk(definition) if type(node) is ast.Call]
    apis = [find_api(api_of(Site(source, call.func))) for call in calls]
    roles = {api.role for api in apis if api} | made
    is_total = any(_is_total(call, api) for call, api in zip(calls, apis, strict=True))
    return "loss" in roles or is_total or (type(event.result) is Tensor and event.result.shape == ())


def _is_total(call: ast.Call, api: Api | None) -> bool:
    """A mean or sum over every axis."""
    if api is not None:
        return api.role == "reduce" and len(call.args) == 1 and not call.keywords
    return getattr(call.func, "attr", "") in ("mean", "sum") and not call.args and not call.keywords


def instances_of(calls: Sequence[Event], trace: Trace) -> set[ast.AST] | None:
    """The calls in the source that made the called Cells. None if their class may have other instances."""
    cells = [call.callee for call in calls if type(call.callee) is Instance]
    creators = {cell.creator.node for cell in cells if cell.creator is not None}
    for cls in {cell.cls for cell in cells if type(cell.cls) is Class}:
        for site in trace.index.mentions(Site(cls.frame.source, cls.node)):
            parent = ancestors(site)[0]
            if parent not in creators and dotted(getattr(parent, "func", None)) != "super":
                return None
    return creators
