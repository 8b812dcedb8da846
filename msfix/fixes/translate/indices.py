"""What indexes a tensor in PyTorch, and not in MindSpore."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.splices import replace, surround
from msfix.fixes.translate.numbers import may_be_tensor, other_values
from msfix.fixes.translate.receivers import is_in_construct, is_tensor
from msfix.fixes.translate.rewrite import Changes, Translation, literal_of
from msfix.index.bindings import api_of
from msfix.index.flows import origins, variable_of
from msfix.index.project import Index
from msfix.source.file import SourceFile
from msfix.source.site import Site

_NO_ARRAY = re.compile(r"\.(tolist|item|shape|size|ndim|where|nonzero|ix_|s_|newaxis|\w+_indices)\b")


def foreign_indices(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    for node in ast.walk(source.tree):
        if type(node) is ast.Subscript:
            whole, items = Site(source, node), getattr(node.slice, "elts", [node.slice])
            yield from _converted(whole, items, trace.index) or _strided(whole, items, trace.index)


def _converted(whole: Site, items: list[Any], index: Index) -> list[Translation]:
    """A range, as in `scores[range(n), labels]`, and NumPy's integers and arrays."""
    source, indexed, changes = whole.source, Site(whole.source, whole.node.value), Changes()
    for item in (Site(source, each) for each in items):
        if api_of(item) == "builtins.range()" and items[1:] and not api_of(indexed).startswith("np."):
            changes.edits += surround(item, "list(", ")")
        elif type(item.node) is ast.Slice:
            bounds = [Site(source, each) for each in (item.node.lower, item.node.upper) if each]
            drawn = [each for each in bounds if is_numpys(each, index, set()) and may_be_tensor(indexed, index, set())]
            changes.edits += [edit for each in drawn for edit in surround(each, "int(", ")")]
        elif is_numpys(item, index, set()) and is_tensor(indexed, index, set()):
            changes.edits += surround(item, f"{changes.spell(item, 'Tensor')}(", ")")
    if not changes.edits:
        return []
    message = "a MindSpore tensor takes no range, NumPy integer or array as an index"
    return [Translation(whole, "Tensor.__getitem__", message, "warning", changes.proposal("convert it"))]


def is_numpys(value: Site, index: Index, seen: set[Any]) -> bool:
    source, node = value
    if node in seen or type(node) is ast.Constant:
        return False
    seen.add(node)
    if api := api_of(value):
        return api.startswith("np.") and not _NO_ARRAY.search(api)
    if type(node) is ast.BinOp or type(node) is ast.Subscript:
        parts = [Site(source, getattr(node, name)) for name in ("left", "right", "value") if hasattr(node, name)]
    elif type(node) is ast.Call and type(node.func) is ast.Attribute:
        parts = [Site(source, node.func.value)] * (not _NO_ARRAY.search(f".{node.func.attr}"))
    else:
        variable = variable_of(value, index)
        parts = [each for store in (variable.stores if variable else ()) for each in other_values(store, index)]
        parts += filter(None, origins(value, index))
    return any(is_numpys(each, index, seen) for each in parts)


def _strided(whole: Site, items: list[Any], index: Index) -> list[Translation]:
    """On a CPU, MindSpore 2.10 crashes on the gradient of a slice with a step, unless only the last axis has one."""
    source, node = whole
    if not all(type(each) is ast.Slice and not each.upper and (each.step or not each.lower) for each in items):
        return []
    steps = {at: literal_of(each.step) for at, each in enumerate(items) if each.step}
    starts = {at: literal_of(items[at].lower) if items[at].lower else 0 for at in steps}
    is_plain = all(type(each) is int and each >= 0 for each in (*steps.values(), *starts.values()))
    is_read = type(node.ctx) is ast.Load and type(node.value) is ast.Name and is_in_construct(whole)
    if not (items[2:] and min(steps, default=len(items)) < len(items) - 1 and is_plain and is_read):
        return []
    changes, name = Changes(), node.value.id
    ranges = {
        at: f"{changes.spell(whole, 'ops.arange')}({starts[at]}, {name}.shape[{at}], {steps[at]})" for at in steps
    }
    changes.edits += replace(whole, name + "".join(f".index_select({at}, {each})" for at, each in ranges.items()))
    changes.doubts.append("only a CPU needs this, and it copies where the slice gave a view")
    message = "on a CPU, MindSpore crashes on the gradient of this slice"
    return [Translation(whole, "Tensor.__getitem__", message, "warning", changes.proposal("use index_select"))]
