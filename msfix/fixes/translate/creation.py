"""The functions that make a tensor, from data or from sizes."""

from __future__ import annotations

import ast
import re

from msfix.analysis.trace import Trace
from msfix.edits.calls import rewritten
from msfix.edits.splices import replace
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite, literal_of
from msfix.fixes.translate.stand_ins import TYPED_TENSOR, use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.source.site import Site

_KINDS = {"float32": "Float", "int64": "Long", "bool_": "Bool"}


def tensor_of(rewrite: Rewrite) -> None:
    """`FloatTensor` and its kin take data or sizes, and also name a dtype."""
    dtype = "".join(re.findall(r"<(\w+)>\)$", rewrite.row.new)) or "float32"
    call, callee, changes = rewrite.call, rewrite.callee, rewrite.changes
    if call is not None and call.node.keywords and rewrite.row.old == "Tensor":
        raise NotThisDialect
    if call is None and rewrite.row.new.startswith("="):
        _passed_on(rewrite, dtype)
    elif call is not None and rewrite.restores and call.node.args and _has_sizes(call, rewrite.trace):
        slots = rewrite.arguments.slots
        is_one = len(slots) == 1 and type(slots[0].value.node) is not ast.Starred
        ending = f"{',' * (len(slots) == 1 and not is_one)}{')' * (not is_one)}, {changes.spell(callee, dtype)})"
        sizes = slots[0].span[0], slots[-1].span[1]
        changes.edits += rewritten(call, [f"{changes.spell(callee, 'ops.zeros')}({'(' * (not is_one)}", sizes, ending])
        changes.steps.append("use ops.zeros")
        changes.doubts += ["in PyTorch a lone integer is a size, and in MindSpore a value"] * is_one
        rewrite.is_replaced = True


def _has_sizes(call: Site, trace: Trace) -> bool:
    if call.node.keywords or any(
        api_of(Site(call.source, each)).startswith(("ms.", "dtype.")) for each in call.node.args
    ):
        return False
    seen = [event.args[-1] for event in trace.events_at(call.node) if event.args]
    last = Site(call.source, call.node.args[-1])
    is_many = len(call.node.args) > 2 or type(last.node) is ast.Starred
    return is_many or (bool(seen) and all(type(x) is int for x in seen)) or is_size(last, trace.index)


def is_size(site: Site, index: Index, depth: int = 4) -> bool:
    def is_one(made: Site) -> bool:
        sides = (Site(made.source, getattr(made.node, side)) for side in ("left", "right"))
        if type(made.node) is ast.BinOp and type(made.node.op) is not ast.Div:
            return depth > 0 and all(is_size(each, index, depth - 1) for each in sides)
        return type(literal_of(made.node)) is int or bool(re.fullmatch(r"len\(\w+\)|[\w.]+\.shape\[-?\d\]", made.text))

    return all(each and is_one(each) for each in origins(site, index))


def _passed_on(rewrite: Rewrite, dtype: str) -> None:
    """As in `x.type(FloatTensor)`, or `Tensor = cuda.FloatTensor if cuda else FloatTensor`."""
    value, changes = rewrite.callee, rewrite.changes
    uses = uses_of_value(parent_of(value) if type(parent_of(value).node) is ast.IfExp else value, rewrite.trace.index)
    casts = [each for each in uses if getattr(getattr(parent_of(each).node, "func", None), "attr", "") == "type"]
    if len(casts) == len(uses):
        casts = [value]
    elif dtype in _KINDS and all(each in casts or call_of(each) for each in uses):
        use_stand_in(rewrite, TYPED_TENSOR.format(name=_KINDS[dtype].lower(), kind=_KINDS[dtype], dtype=dtype))
    else:
        return
    changes.edits += [edit for each in casts for edit in replace(each, changes.spell(each, dtype))]
    changes.steps += [f"use {dtype}"] * bool(casts)
    rewrite.is_replaced = True


def loose_sizes(rewrite: Rewrite) -> None:
    """These take their sizes one by one, as PyTorch's do."""
    for slot in rewrite.arguments.slots:
        slot.before = slot.after = ""


def filled(rewrite: Rewrite) -> None:
    """MindSpore's `full` makes integers, whatever it is filled with."""
    slot = rewrite.given.get("fill_value")
    found = [
        literal_of(each.node) if each else ... for each in (origins(slot.value, rewrite.trace.index) if slot else ())
    ]
    value = found[0] if len(set(map(type, found))) == 1 else ...
    if rewrite.restores and rewrite.call is not None and "dtype" not in rewrite.given and type(value) is not int:
        rewrite.add("dtype", rewrite.changes.spell(rewrite.call, "bool_" if type(value) is bool else "float32"))
        rewrite.changes.doubts += ["the value is taken to be a float"] * (value is ...)


def single_precision(rewrite: Rewrite) -> None:
    """PyTorch's `Tensor` makes float32 of NumPy's float64. Integers may be meant to stay, as they do in MindSpore."""
    events = rewrite.trace.events_at(rewrite.call.node) if rewrite.call else []
    data = rewrite.given.get("data")
    is_drawn = data and re.fullmatch(r"np\.random\..*(rand|randn|random|normal|uniform)\(\)", api_of(data.value))
    is_double = {getattr(each.result, "dtype_name", "") for each in events} == {"float64"}
    if rewrite.call is None or not rewrite.restores or not (is_double or is_drawn):
        raise NotThisDialect
    if len(rewrite.arguments.slots) == 1:
        rewrite.add("dtype", rewrite.changes.spell(rewrite.call, "float32"))


def from_zero(rewrite: Rewrite) -> None:
    """PyTorch's `randint` may leave out its lower bound."""
    slots = rewrite.arguments.slots
    if len([each for each in slots if each.written in (None, "low", "high", "size")]) == 2 and not slots[0].written:
        slots[0].before = "0, "
        rewrite.changes.steps.append("start at 0")
