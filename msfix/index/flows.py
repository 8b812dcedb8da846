"""Where the value of an expression goes, and where that of a name comes from, as far as the syntax shows."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from msfix.index.attributes import stores_computed_names, uses_of, uses_on
from msfix.index.bindings import bound_in, home_of, occurrences, receiver_class
from msfix.index.project import Index
from msfix.index.syntax import ancestors, block_of, dotted
from msfix.source.site import Site

MAX_ORIGINS = 100
"""In a large library, a parameter may come from thousands of calls."""


class Variable(NamedTuple):
    """A name or an attribute of `self`."""

    stores: list[Site]
    reads: list[Site]


def parent_of(site: Site) -> Site:
    return Site(site.source, ancestors(site)[0])


def call_of(callee: Site) -> Site | None:
    parent = parent_of(callee)
    return parent if getattr(parent.node, "func", None) is callee.node else None


def variable_of(site: Site, index: Index) -> Variable | None:
    source, node = site
    if type(node) is ast.Name and (home := home_of(site, node.id)) and type(home.node) is not ast.ClassDef:
        stores = [Site(source, binder.node) for binder in bound_in(home)[node.id]]
        return Variable(stores, index.references(home, node.id))
    cls = receiver_class(Site(source, node.value)) if type(node) is ast.Attribute else None
    if cls is None or index.subclasses(cls) is None or stores_computed_names(cls):
        return None
    uses = uses_on(index, node.attr, cls)
    return Variable([use.site for use in uses if use.stores], [use.site for use in uses if not use.stores])


def assigned_to(value: Site) -> Site | None:
    """The one target of the plain assignment whose whole value this is."""
    statement = ancestors(value)[0]
    is_plain = type(statement) is ast.Assign and statement.value is value.node and len(statement.targets) == 1
    return Site(value.source, statement.targets[0]) if is_plain else None


def value_stored(store: Site) -> Site | None:
    statement, *around = ancestors(store)
    outer: Any = next(iter(around), None)
    if type(statement) is ast.Tuple and type(outer) is ast.Assign and type(outer.value) is ast.Tuple:  # `a, b = x, y`
        pairs = dict(zip(statement.elts, outer.value.elts, strict=False))
        is_spread = any(type(each) is ast.Starred for each in (*statement.elts, *outer.value.elts))
        return None if is_spread or store.node not in pairs else Site(store.source, pairs[store.node])
    is_plain = type(statement) is ast.Assign and statement.targets == [store.node]
    return Site(store.source, statement.value) if is_plain else None


def uses_of_value(value: Site, index: Index) -> list[Site]:
    """The reads of the variable that it is assigned to, or else the expression itself."""
    target = assigned_to(value)
    variable = target and variable_of(target, index)
    return variable.reads if variable else [value]


def uses_until_rebound(value: Site) -> list[Site]:
    """`uses_of_value` for a local name, as far as the next assignment to it in the same block."""
    target = assigned_to(value)
    home = target and type(target.node) is ast.Name and home_of(target, target.node.id)
    if not target or not home or type(home.node) is not ast.FunctionDef:
        return [value]
    name, (statement, parent) = target.node.id, ancestors(value)[:2]
    block = block_of(Site(value.source, statement))
    later = block[block.index(statement) + 1 :]
    ends = [at for at, each in enumerate(later) if name in map(dotted, getattr(each, "targets", ()))]
    reads = [node for node in occurrences(home, name) if type(node.ctx) is ast.Load]
    if ends or parent is home.node:
        reached = {node for each in later[: ends[0] + 1 if ends else None] for node in ast.walk(each)}
        reads = [node for node in reads if node in reached]
    return [Site(value.source, node) for node in reads]


def origins(site: Site, index: Index) -> list[Site | None]:
    """The expressions that a value may come from, through variables and parameters. None for any other source."""
    return list(each_origin(site, index))


def each_origin(site: Site, index: Index) -> Iterator[Site | None]:
    """`origins`, found only as far as they are asked for."""
    found = _origins(site, index)
    yield next(found, None)
    yield from found


def _origins(site: Site, index: Index) -> Iterator[Site | None]:
    pending: list[Site | None] = [site]
    seen: set[Site] = set()
    for each in pending:
        if len(pending) > MAX_ORIGINS:
            yield None
            return
        if each is None:
            yield None
        elif each not in seen:
            seen.add(each)
            if type(each.node) is ast.IfExp:
                pending += [Site(each.source, arm) for arm in (each.node.body, each.node.orelse)]
            elif (variable := variable_of(each, index)) is None or not variable.stores:
                yield each
            else:
                for store in variable.stores[:MAX_ORIGINS]:
                    pending += _arguments_for(store, index) if type(store.node) is ast.arg else [value_stored(store)]


def _arguments_for(parameter: Site, index: Index) -> list[Site | None]:
    arguments, function, owner = ancestors(parameter)[:3]
    if type(function) is not ast.FunctionDef or parameter.node not in arguments.args:
        return [None]
    is_method = type(owner) is ast.ClassDef
    if is_method and function.name != "__init__":
        mentions = [use.site for use in uses_of(index, function.name) if not use.stores]
    else:
        mentions = index.mentions(Site(parameter.source, owner if is_method else function))
    if len(mentions) > MAX_ORIGINS:
        return [None]
    defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
    default = Site(parameter.source, defaults[parameter.node]) if parameter.node in defaults else None
    position = arguments.args.index(parameter.node) - is_method
    found: list[Site | None] = []
    for source, call in filter(None, map(call_of, mentions)):
        named = [item.value for item in call.keywords if item.arg == parameter.node.arg]
        given = named or call.args[position : position + 1]
        found.append(Site(source, given[0]) if given else default)
    return found or [default]
