"""What the whole project says of a variable or attribute, beyond the runs that were seen."""

from __future__ import annotations

import ast
from collections.abc import Collection
from typing import NamedTuple

from msfix.analysis.trace import Trace
from msfix.index.attributes import stores_computed_names, uses_on
from msfix.index.bindings import api_of, bound_in, home_of, module_of, occurrences, receiver_class
from msfix.index.effects import is_free_of_effects
from msfix.index.project import Index
from msfix.index.syntax import ancestors, dotted, is_bound_before, scope_of, spelling
from msfix.source.site import Site
from msfix.source.workspace import Workspace

_BY_NAME = ("eval", "exec", "globals", "locals", "vars")


class Usage(NamedTuple):
    """A name or an attribute of `self`, with all its uses."""

    home: Site
    reads: list[Site]
    stores: list[Site]


def variable_at(site: Site, trace: Trace) -> Usage | None:
    """None if code that cannot be listed may read or store it."""
    node, index = site.node, trace.index
    if type(node) is ast.Name:
        home = home_of(site, node.id)
        if home is None or _reaches_variables_by_name(home) or any(map(index.spelling, ("f_locals", "f_globals"))):
            return None
        stores = {binder.node: None for binder in bound_in(home)[node.id]}
        stores |= {each: None for each in occurrences(home, node.id) if type(each.ctx) is not ast.Load}
        reads = index.references(home, node.id)
        outside = [each for each in reads if type(getattr(each.node, "ctx", None)) in (ast.Store, ast.Del)]
        return Usage(home, reads, [*(Site(site.source, each) for each in stores), *outside])
    cls = receiver_class(Site(site.source, node.value)) if type(node) is ast.Attribute else None
    if cls is None or index.subclasses(cls) != [] or stores_computed_names(cls):
        return None
    uses = [use for use in uses_on(index, node.attr, cls) if not _is_tensors_member(use.site, trace)]
    return Usage(cls, [use.site for use in uses if not use.stores], [use.site for use in uses if use.stores])


def _reaches_variables_by_name(home: Site) -> bool:
    """Whether the scope uses `eval`, `locals` or the like."""
    sites = (Site(home.source, node) for word in _BY_NAME for node in spelling(home.source, word))
    calls = [
        site
        for site in sites
        if type(site.node) is ast.Name and api_of(site).startswith("builtins.") and home.node in ancestors(site)
    ]
    return any(site.node.id != "vars" or not getattr(ancestors(site)[0], "args", None) for site in calls)


def _is_tensors_member(site: Site, trace: Trace) -> bool:
    """`x.reshape(...)` is not a Cell's stored operator, if the analysis saw what `x` is."""
    call, name = ancestors(site)[0], getattr(site.node, "attr", "")
    apis = trace.apis_at(call) if getattr(call, "func", None) is site.node else set()
    return bool(apis) and apis <= {f"Tensor.{name}", f"ndarray.{name}"}


def is_always_none(site: Site, trace: Trace) -> bool:
    """`None` itself, or a variable or attribute that is never given anything else."""
    if isinstance(site.node, ast.Constant):
        return site.node.value is None
    variable = None if trace.unread else variable_at(site, trace)
    if variable is None or any(type(read.node) is ast.Constant for read in variable.reads):
        return False  # `setattr` may be given that string
    is_altered = any(variable.home.node in root.altered for root in trace.roots)
    if is_altered and any(stores_computed_names(module_of(source)) for source in trace.sources):
        return False
    statements = [ancestors(store)[0] for store in variable.stores]
    return bool(statements) and all(
        isinstance(node, ast.Assign | ast.AnnAssign)
        and isinstance(node.value, ast.Constant)
        and node.value.value is None
        for node in statements
    )


def has_only_these_readers(site: Site, nodes: Collection[ast.AST], trace: Trace) -> bool:
    variable = variable_at(site, trace)
    if variable is None or any(type(store.node) is ast.arg for store in variable.stores):
        return False
    return all(read.node in nodes for read in variable.reads)


def is_visible_at(value: Site, place: Site, trace: Trace) -> bool:
    """Whether a name or `self` attribute, which is assigned once, already has that value at another place."""
    variable = variable_at(value, trace)
    if variable is None or len(variable.stores) != 1 or variable.home.node not in ancestors(place):
        return False
    store = variable.stores[0]
    if scope_of(store) == scope_of(place):
        return is_bound_before(place, dotted(value.node) or "")
    return isinstance(variable.home.node, ast.Module) and store.node.lineno < place.node.lineno


def can_be_dropped(site: Site, trace: Trace | None = None) -> bool:
    """Whether an expression is known to have no effect. With no trace, only its own file's classes are known."""
    if trace is not None:
        return is_free_of_effects(site, trace.index)
    path = str(site.source.path)
    return is_free_of_effects(site, Index(Workspace("").with_sources({path: site.source}), [path]))
