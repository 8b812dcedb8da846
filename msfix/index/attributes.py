"""Who reads and stores each attribute. A use on anything but a method's own receiver may reach any object."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from msfix.index.bindings import api_of, bound_in, canonical, home_of, meanings, module_of, occurrences, receiver_class
from msfix.index.project import Index, Use
from msfix.index.syntax import ancestors, descendants, dotted, memo, scope_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_STORING_FUNCTIONS = frozenset({"builtins.setattr", "builtins.delattr", "unittest.mock.patch.object"})
_STORING_METHODS = frozenset(
    {"__setattr__", "setattr", "insert_child_to_cell", "insert_param_to_cell", "register_buffer", "register_parameter"}
)
_KEYWORD_STORES = frozenset({"add_flags", "add_flags_recursive", "multiple"})
_LISTINGS = ("cells", "cells_and_names", "name_cells", "_cells")
_CALLBACK_NETWORKS = ("network", "train_network", "eval_network")


def uses_of(index: Index, attribute: str) -> list[Use]:
    """A string that spells the name counts as a read, since `getattr` may be given it."""
    if attribute in index.attribute_uses:
        return index.attribute_uses[attribute]
    found = index.attribute_uses[attribute] = []
    for site in index.spelling(attribute):
        node = site.node
        if type(node) is ast.Attribute:
            owner = Site(site.source, node.value)
            if not api_of(owner) or "()" in api_of(owner):
                found.append(Use(site, type(node.ctx) is not ast.Load, receiver_class(owner)))
        elif type(node) is ast.Constant:
            found.append(Use(site, _is_stored_by_name(site), None))
        elif type(node) is ast.keyword:
            found += [Use(site, True, None)] * _stores_keywords(ancestors(site)[0])
        elif (home := home_of(site, attribute)) is not None and type(home.node) is ast.ClassDef:
            found.append(Use(site, type(getattr(node, "ctx", None)) is not ast.Load, home))
    return found


def _is_stored_by_name(string: Site) -> bool:
    parent = ancestors(string)[0]
    if type(parent) is ast.Subscript:
        return type(parent.ctx) is not ast.Load and _is_attribute_dict(parent.value)
    return type(parent) is ast.Call and _stores_by_name(Site(string.source, parent))


def _stores_by_name(call: Site) -> bool:
    callee = call.node.func
    return getattr(callee, "attr", "") in _STORING_METHODS or api_of(Site(call.source, callee)) in _STORING_FUNCTIONS


def _stores_keywords(call: Any) -> bool:
    method = getattr(getattr(call, "func", None), "attr", "")
    return method in _KEYWORD_STORES or (method == "update" and _is_attribute_dict(call.func.value))


def _is_attribute_dict(node: ast.expr) -> bool:
    return getattr(node, "attr", "") == "__dict__" or (type(node) is ast.Call and dotted(node.func) == "vars")


def is_stored_from_outside(index: Index, attribute: str) -> bool:
    outside = (use.site.node for use in uses_of(index, attribute) if use.stores and use.through is None)
    return any(type(getattr(node, "ctx", None)) is not ast.Del for node in outside)


def stores_computed_names(code: Site) -> bool:
    """Whether the code may store an attribute that it does not spell out."""
    known = memo(code.source, "computed_stores")
    if code.node not in known:
        nodes = (node for node in descendants(code.node) if type(node) in (ast.Call, ast.Attribute))
        known[code.node] = any(_is_computed_store(Site(code.source, node)) for node in nodes)
    return bool(known[code.node])


def _is_computed_store(site: Site) -> bool:
    node = site.node
    if _is_attribute_dict(node) or (_stores_keywords(node) and any(not item.arg for item in node.keywords)):
        return True
    is_spelled = type(node) is not ast.Call or any(type(getattr(item, "value", None)) is str for item in node.args[:2])
    return not is_spelled and _stores_by_name(site)


def uses_on(index: Index, attribute: str, cls: Site) -> list[Use]:
    """The uses that may be of an instance of that class."""
    return [use for use in uses_of(index, attribute) if use.through is None or may_share(index, use.through, cls)]


def may_share(index: Index, first: Site, second: Site) -> bool:
    """Whether one object may be an instance of both."""
    if first == second:
        return True
    ours, theirs = index.subclasses(first), index.subclasses(second)
    return ours is None or theirs is None or not {first, *ours}.isdisjoint({second, *theirs})


def child_listings(index: Index) -> Iterator[Site]:
    """The code that goes through a Cell's children in a way that would meet a new `nn.Flatten`."""
    for word in _LISTINGS:
        uses = uses_of(index, word)
        is_own_field = any(use.stores for use in uses)
        for site, stores, _ in uses:
            is_called = getattr(ancestors(site)[0], "func", None) is site.node
            if not stores and (not _picks_layers_by_class(site) if is_called else not is_own_field):
                yield site
    for word in _CALLBACK_NETWORKS if index.spelling("original_args") else ():
        yield from (site for site, stores, cls in uses_of(index, word) if not (stores or cls) and _may_be_shown(site))


def _may_be_shown(network: Site) -> bool:
    """What a callback reads from its run's arguments, unless it only takes a member, or gives it to MindSpore."""
    around = ancestors(network)[type(network.node) is ast.Constant :]  # past the subscript or the `get`
    user = next(each for each in around if type(each) is not ast.keyword)
    api = api_of(Site(network.source, user.func)) if type(user) is ast.Call else ""
    return type(user) is not ast.Attribute and not api.startswith(("ms.", "nn.", "ops."))


def _picks_layers_by_class(listing: Site) -> bool:
    """The usual loop that initialises weights: all of it is under `isinstance` tests that a Flatten fails."""
    call, loop = ancestors(listing)[:2]
    return type(loop) is ast.For and loop.iter is call and _is_under_class_tests(listing.source, loop.body)


def _is_under_class_tests(source: SourceFile, block: list[ast.stmt]) -> bool:
    return all(
        type(node) is ast.If and _excludes_flatten(source, node.test) and _is_under_class_tests(source, node.orelse)
        for node in block
    )


def _excludes_flatten(source: SourceFile, test: ast.expr) -> bool:
    if type(test) is ast.BoolOp:
        operands = test.values if type(test.op) is ast.Or else test.values[:1]
        return all(_excludes_flatten(source, operand) for operand in operands)
    if type(test) is not ast.Call or len(test.args) != 2 or api_of(Site(source, test.func)) != "builtins.isinstance":
        return False
    classes = [meanings(Site(source, node)) for node in getattr(test.args[1], "elts", test.args[1:])]
    return all(name and canonical(name) not in ("nn.Cell", "nn.Flatten") for found in classes for name in found)


def is_global_stored_elsewhere(index: Index, source: SourceFile, name: str) -> bool:
    """By a function, by another module, or by a patch that names it."""
    return index.remembered((source, name), lambda: _is_global_stored_elsewhere(index, source, name))


def _is_global_stored_elsewhere(index: Index, source: SourceFile, name: str) -> bool:
    module = module_of(source)
    if name not in bound_in(module):
        return False
    if any(_is_changed(site) and scope_of(site) != module for site in index.references(module, name)):
        return True
    own = [Site(source, node) for node in occurrences(module, name) if type(node.ctx) is ast.Store]
    if any(scope_of(site) != module for site in own):
        return True
    outside = index.outside_readers(source, name)
    return any(type(getattr(site.node, "ctx", None)) is ast.Store or _is_patch_target(site) for site in outside)


def _is_patch_target(site: Site) -> bool:
    call = ancestors(site)[0]
    if type(site.node) is not ast.Constant or type(call) is not ast.Call:
        return False
    return _stores_by_name(Site(site.source, call)) or api_of(Site(site.source, call.func)) == "unittest.mock.patch"


def _is_changed(container: Site) -> bool:
    """`name[key] = ...`, or `name.update(...)`."""
    parent = ancestors(container)[0]
    return (type(parent) is ast.Subscript and type(parent.ctx) is ast.Store) or getattr(parent, "attr", "") == "update"
