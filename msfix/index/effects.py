"""Which code an edit may delete. It is an allow-list: what is not known to be free of effects stays."""

from __future__ import annotations

import ast

from msfix.index.attributes import uses_on
from msfix.index.bindings import api_of, receiver_class
from msfix.index.project import Index
from msfix.index.syntax import EFFECTS, ancestors, descendants
from msfix.source.site import Site

_PURE = frozenset({
    *(f"builtins.{name}" for name in ("abs", "divmod", "float", "int", "len", "max", "min", "pow", "round", "sum")),
    "np.ceil", "np.floor", "np.prod", "np.sqrt", "ops.numel", "ops.shape", "ops.size",
    "ops.Reshape", "ops.Shape", "ops.Shape()", "ops.Size", "ops.Size()",
})  # fmt: skip
_SHAPE_METHODS = frozenset({"dim", "numel", "size"})


def is_free_of_effects(site: Site, index: Index) -> bool:
    """Literals, plain names, arithmetic, and reads of a tensor's shape. No call or property of the project's."""
    for node in (site.node, *descendants(site.node)):
        part = Site(site.source, node)
        if isinstance(node, EFFECTS) or (type(node) is ast.Call and not _is_pure(Site(site.source, node.func), index)):
            return False
        if type(node) is ast.Attribute and _may_run_code(part, index):
            return False
    return True


def _is_pure(callee: Site, index: Index) -> bool:
    api = api_of(callee)
    if api or type(callee.node) is not ast.Attribute:
        return api in _PURE or api.startswith("math.")
    cls = receiver_class(Site(callee.source, callee.node.value))
    if cls is None:
        return callee.node.attr in _SHAPE_METHODS
    stores = [use.site for use in uses_on(index, callee.node.attr, cls) if use.stores]
    values = [Site(site.source, getattr(ancestors(site)[0], "value", None)) for site in stores]
    return bool(values) and all(api_of(value) in _PURE for value in values)


def _may_run_code(attribute: Site, index: Index) -> bool:
    """Whether a class of the project that it may be read from has a method or property of that name."""
    source, node = attribute
    owner = Site(source, node.value)
    if api_of(owner):
        return False
    is_called = getattr(ancestors(attribute)[0], "func", None) is node
    methods = [site for site in index.spelling(node.attr) if type(site.node) is ast.FunctionDef]
    methods = [site for site in methods if (is_called or site.node.decorator_list) and _is_in_class(site)]
    if methods and (cls := receiver_class(owner)) is not None:
        return any(use.site in methods for use in uses_on(index, node.attr, cls))
    return bool(methods)


def _is_in_class(definition: Site) -> bool:
    return type(ancestors(definition)[0]) is ast.ClassDef
