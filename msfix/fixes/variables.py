"""What the whole project's text says of a variable or attribute, beyond the runs that were seen."""

from __future__ import annotations

import ast
from collections.abc import Collection

from msfix.analysis.trace import Trace
from msfix.index.syntax import FUNCTIONS, ancestors, dotted, enclosing, is_bound_before, reads, scope_of, writes
from msfix.source.site import Site


def _home(site: Site, trace: Trace) -> Site | None:
    """The class, function or module that holds every use of a name or `self` attribute, if one does."""
    name = dotted(site.node) or "."
    if "." not in name:
        scope = scope_of(site)
        if isinstance(scope.node, FUNCTIONS) and any(
            getattr(node, "arg", None) == name for node in ast.walk(scope.node.args)
        ):
            return None
        if isinstance(scope.node, FUNCTIONS) and writes(scope, name):
            return scope
        module = Site(site.source, site.source.tree)
        return module if trace.count(rf"\b{name}\b") == len(reads(module, name) + writes(module, name)) else None
    owner, _, attribute = name.partition(".")
    cls = enclosing(site, ast.ClassDef)
    if (
        owner != "self"
        or "." in attribute
        or cls is None
        or trace.has_subclass(cls.name)
        or "setattr" in site.source.segment(cls)
    ):
        return None
    return None if trace.is_set_from_outside(attribute) else Site(site.source, cls)


def is_always_none(site: Site, trace: Trace) -> bool:
    """`None` itself, or a variable or attribute that is never given anything else."""
    if isinstance(site.node, ast.Constant):
        return site.node.value is None
    home = _home(site, trace)
    statements = (
        [ancestors(Site(site.source, node))[0] for node in writes(home, dotted(site.node) or "")] if home else []
    )
    return bool(statements) and all(
        isinstance(node, ast.Assign | ast.AnnAssign)
        and isinstance(node.value, ast.Constant)
        and node.value.value is None
        for node in statements
    )


def has_only_these_readers(site: Site, nodes: Collection[ast.AST], trace: Trace) -> bool:
    home, name = _home(site, trace), dotted(site.node) or ""
    if home is None or ("." in name and trace.count(rf"\.{name[5:]}(?<!\b{name})\b")):
        return False
    return all(node in nodes for node in reads(home, name))


def is_visible_at(value: Site, place: Site, trace: Trace) -> bool:
    """Whether a name or `self` attribute, which is assigned once, already has that value at another place."""
    home, name = _home(value, trace), dotted(value.node) or ""
    if home is None or value.source is not place.source or home.node not in ancestors(place):
        return False
    stores = writes(home, name)
    if len(stores) != 1:
        return False
    if scope_of(Site(value.source, stores[0])).node is scope_of(place).node:
        return is_bound_before(place, name)
    return isinstance(home.node, ast.Module) and stores[0].lineno < place.node.lineno
