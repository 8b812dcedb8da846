"""Whether a method is called on the kind of object that a row is about."""

from __future__ import annotations

import ast
import re
from typing import Any

from msfix.analysis.trace import Trace
from msfix.catalogue.counterparts import PYTORCH, Counterpart
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of, meanings, receiver_class
from msfix.index.flows import origins, value_stored
from msfix.index.project import Index
from msfix.index.syntax import ancestors, dotted, enclosing, names_in
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

_OF_NUMPY_TOO = frozenset(
    {"max", "min", "repeat", "sort", "squeeze", "std", "var", "flatten", "cumsum", "median", "unique"}
)
_ONLY_PYTORCHS = frozenset({"dim", "keepdim", "unbiased", "correction"})
_FIELD = re.compile(r"(weight|bias)(_[ih]h\w*)?$|gamma$|beta$|embedding_table$")
_LISTING = re.compile(r"\.(?:named_|get_)?(?:parameters|parameters_and_names|trainable_params)\b")
_CASTS = ("float", "double", "long")
_TO_NUMPY = ("asnumpy", "numpy", "tolist", "item")


def is_receiver(call: Site, row: Counterpart, trace: Trace) -> bool:
    kind, _, name = row.old.partition(".")
    source, callee = call.source, call.node.func
    receiver = Site(source, callee.value)
    if kind == "Iterator":
        made = (each and getattr(each.node, "func", None) for each in origins(receiver, trace.index))
        return all(getattr(each, "attr", "") in ("create_dict_iterator", "create_tuple_iterator") for each in made)
    if faults := [event.api for event in trace.events_at(callee) if event.fault is not None]:
        return row.old in faults
    events = trace.events_at(call.node)
    tensors = [event.args[0] for event in events if event.api == f"Tensor.{name}" and event.args]
    if any(event.api not in (f"Tensor.{name}", f"nn.Cell.{name}") for event in events):
        return False
    if tensors and all(type(x) is Tensor and not x.foreign and not x.numpy for x in tensors):
        return kind == "Tensor"
    is_module = all(path and "()" not in path and path[0] != ":" for path in meanings(receiver))
    if is_module or any(use.stores for use in uses_of(trace.index, name)):
        return False
    if name in _OF_NUMPY_TOO and not any(each.arg in _ONLY_PYTORCHS for each in call.node.keywords):
        return is_tensor(receiver, trace.index, set())
    # The user has said that the code is PyTorch's, and no class of the project has such a method.
    api = api_of(receiver).removeprefix("builtins.next()")
    return row.origin == PYTORCH and not api.startswith(("np.", "builtins.", "ms.Model"))


def is_tensor(site: Site, index: Index, seen: set[Any]) -> bool:
    """It comes from MindSpore's own operators, or from the inputs and layers of a Cell."""
    source, node = site
    if node in seen:
        return True
    seen.add(node)
    if api := api_of(site):
        return api.startswith(("ops.", "mint.", "mnp.", "ms.", "nn.")) and not any(f".{x}(" in api for x in _TO_NUMPY)
    if type(node) is ast.BinOp:
        return any(is_tensor(Site(source, side), index, seen) for side in (node.left, node.right))
    if type(node) is ast.Compare and type(node.ops[0]) not in (ast.Is, ast.IsNot, ast.In, ast.NotIn):
        return any(is_tensor(Site(source, side), index, seen) for side in (node.left, *node.comparators))
    if type(node) is ast.UnaryOp and type(node.op) is not ast.Not:
        return is_tensor(Site(source, node.operand), index, seen)
    if type(node) is ast.Subscript or (type(node) is ast.Attribute and node.attr in ("T", "data")):
        return is_tensor(Site(source, node.value), index, seen)
    if type(node) is ast.Call:
        callee: Any = node.func
        is_method = type(callee) is ast.Attribute and not receiver_class(Site(source, callee.value))
        if is_method:
            is_kept = callee.attr not in _TO_NUMPY
            return callee.attr in _CASTS or (is_kept and is_tensor(Site(source, callee.value), index, seen))
        return is_in_construct(site) or all(
            each and is_layer(each, index) for each in origins(Site(source, callee), index)
        )
    found = origins(site, index)
    is_input = type(node) is ast.Name and is_in_construct(site)
    return found != [site] and all(is_input if each is None else is_tensor(each, index, seen) for each in found)


def is_parameter(site: Site, index: Index) -> bool:
    """A layer's weight, what was made as a Parameter, or the variable of a loop over a network's parameters."""
    if type(site.node) is ast.Attribute and _FIELD.match(site.node.attr):
        return True
    uses = uses_of(index, site.node.attr) if type(site.node) is ast.Attribute else []
    made = (*origins(site, index), *(value_stored(use.site) for use in uses if use.stores))
    if any(each and api_of(each) in ("ms.Parameter()", "nn.Parameter()") for each in made):
        return True
    for node in ancestors(site) if type(site.node) is ast.Name else ():
        for loop in getattr(node, "generators", [node]):
            if hasattr(loop, "iter") and site.node.id in names_in(loop.target):
                return _is_drawn_from_parameters(site, loop.target, loop.iter, index)
    return False


def is_made_as_parameter(site: Site, index: Index) -> bool:
    """On some path."""
    return any(each and api_of(each) == "ms.Parameter()" for each in origins(site, index))


def _is_drawn_from_parameters(name: Site, target: Any, items: Any, index: Index) -> bool:
    if getattr(getattr(items, "func", None), "id", "") == "zip" and hasattr(target, "elts"):
        pairs = zip(target.elts, items.args, strict=False)
        return any(dotted(each) == name.text and _is_drawn_from_parameters(name, each, x, index) for each, x in pairs)
    if dotted(getattr(target, "elts", [target])[-1]) != name.text:
        return False
    lists = origins(Site(name.source, items), index)
    return all(each and _lists_parameters(each, index) for each in lists)


def _lists_parameters(site: Site, index: Index) -> bool:
    if items := getattr(site.node, "elts", None):
        return all(is_parameter(Site(site.source, each), index) for each in items)
    return _LISTING.search(site.text) is not None


def is_layer(made: Site, index: Index) -> bool:
    return type(made.node) is ast.Call and class_of(Site(made.source, made.node.func), index).startswith("nn.")


def class_of(callee: Site, index: Index) -> str:
    """The outside class that it names, or that the project's class of that name derives from."""
    if api := api_of(callee):
        return api
    classes = index.classes_named(getattr(callee.node, "id", None) or getattr(callee.node, "attr", ""))
    return next(filter(None, (api_of(Site(cls.source, base)) for cls in classes for base in cls.node.bases)), "")


def is_in_construct(site: Site) -> bool:
    """And it does not leave MindSpore there."""
    function = enclosing(site, ast.FunctionDef)
    if function is None or function.name not in ("construct", "forward"):
        return False
    parts = [Site(site.source, node) for node in ast.walk(function) if type(node) is ast.Attribute]
    return not any(each.node.attr in ("asnumpy", "numpy") or api_of(each).startswith("np.") for each in parts)
