"""What an optimizer is given in place of a list of parameters with distinct names."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.events import Event
from msfix.domain.faults import BadParameters
from msfix.domain.values import Instance, ListValue, user_method
from msfix.index.bindings import api_of, bound_in, home_of, occurrences
from msfix.index.syntax import statement_of
from msfix.interpreter.machine import Call
from msfix.library.checks.parameters import free_name, has_none, named_parameters, weight_of_part
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

_LISTINGS = (".trainable_params", ".get_parameters")
_RECENT_EVENTS = 200


@cache
def _is_optimizer(api: str) -> bool:
    signatures = lookup.signatures_of(api, None, False)
    return api.startswith("nn.") and bool(signatures) and all(each.names[:1] == ("params",) for each in signatures)


def refusal(event: Event, call: Call) -> Fault | None:
    if not _is_optimizer(event.api) or call.loose:
        return None
    given = call.get(0, "params")
    items = given if type(given) is tuple else given.items if type(given) is ListValue else None
    problem = _misfit(call, given)
    if problem is None and items and (inner := _misfit(call, items[0])) not in (None, "parameter"):
        return BadParameters(f"{event.api} needs Parameters, but its list holds a {inner}", problem="item")
    if problem is not None:
        return BadParameters(f"{event.api} needs a list of Parameters, but is given a {problem}", problem=problem)
    if items is not None and not items:
        return BadParameters(f"{event.api} is given no parameters", problem="empty")
    names = [free_name(call.frame, x) for x in dict.fromkeys(x for x in items or () if type(x) is Tensor)]
    if shared := next((name for name in names if name is not None and names.count(name) > 1), None):
        return BadParameters(f"{event.api} is given two parameters named `{shared}`", problem="names")
    site = event.argument(0 if call.args else "params").site
    listings = list(_listings(site, event.root.events[-_RECENT_EVENTS:])) if site and not event.root.alone else []
    return _unfit_cells(event, call, listings)


def _misfit(call: Call, value: Value) -> str | None:
    if type(value) is Tensor and not (value.numpy or value.foreign) and value.source is not None:
        is_made = value.source.api == "ms.Tensor" or value.source.role == "placeholder"
        return "parameter" if value.source.api == "ms.Parameter" else "tensor" if is_made else None
    if type(value) is Instance and call.machine.library.is_layer(value) and user_method(value, "__iter__") is None:
        return "cell"
    return "method" if getattr(value, "api", "").endswith(_LISTINGS) else None


def _listings(site: Site, recent: list[Event], depth: int = 0) -> Iterator[Event | None]:
    """The calls of `trainable_params` that an expression puts together, and None for any other part."""
    source, node = site
    parts: list[Any] = []
    if type(node) is ast.BinOp and type(node.op) is ast.Add:
        parts = [node.left, node.right]
    elif type(node) is ast.List:
        groups = (zip(item.keys, item.values, strict=True) for item in node.elts if type(item) is ast.Dict)
        parts = [value for group in groups for key, value in group if getattr(key, "value", None) == "params"]
        parts += [item.value for item in node.elts if type(item) is ast.Starred]
        yield from [None] * (len(parts) != len(node.elts))
    elif type(node) is ast.Call and len(node.args) == 1 and api_of(Site(source, node.func)) == "builtins.list":
        parts = node.args
    elif type(node) is ast.Name and (home := home_of(site, node.id)) and _is_first_read(site, home):
        parts = [each.statement.value for each in bound_in(home)[node.id] if type(each.statement) is ast.Assign]
    for part in parts if depth < 20 else ():
        yield from _listings(Site(source, part), recent, depth + 1)
    if not parts:
        yield next((each for each in reversed(recent) if each.node is node and each.api.endswith(_LISTINGS)), None)


def _is_first_read(read: Site, home: Site) -> bool:
    """Whether nothing can have changed the variable's list since its one assignment."""
    uses = sorted(occurrences(home, read.node.id), key=read.source.start)
    is_straight = {statement_of(Site(read.source, use)).node for use in uses[:2]} <= {*home.node.body}
    is_bound_once = len(bound_in(home)[read.node.id]) == 1
    return len(uses) == 2 or (is_straight and is_bound_once and uses[1:2] == [read.node])


def _unfit_cells(event: Event, call: Call, listings: list[Event | None]) -> Fault | None:
    calls = [
        each for each in listings if each is not None and each.callee is not None and not each.args and not each.kwargs
    ]
    if calls and len(calls) == len(listings) and all(has_none(each.callee) for each in calls):
        message = (
            f"{event.api} is given no parameters; layers count only if `__init__` stores them, or a CellList of them"
        )
        return BadParameters(message, problem="empty")
    for whole, part in permutations(calls, 2):
        if name := weight_of_part(whole.callee, part.callee):
            return BadParameters(f"{event.api} is given the parameter `{name}` twice", problem="names")
    seen: set[str] = set()
    for each in calls if len(calls) > 1 else ():
        names = {name for name in named_parameters(call.frame, each.callee) if name.endswith("weight")}
        if shared := names & seen:
            return BadParameters(
                f"{event.api} is given two parameters named `{min(shared)}`", problem="names", cells=calls
            )
        seen |= names
    return None
