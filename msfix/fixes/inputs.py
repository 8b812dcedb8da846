"""Editing where a tensor comes from: the call that feeds it to the network, or the placeholder that makes it up."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence

from msfix.domain.events import Event, lineage, producer
from msfix.edits.splices import CannotEdit, Edit, replace
from msfix.shapes.dims import Dim, Traced, Value, is_int
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


def entry_site(event: Event) -> Site:
    """The outermost argument through which this event's input comes, with no layer having changed its shape."""
    arriving = [event.inputs[0]]
    for step in lineage(event):
        if step.role not in ("pointwise", "convert", "broadcast") or not step.inputs:
            break
        arriving.append(step.inputs[0])
    found = event.argument(0).site
    calls = [(event.frame, event.node)]
    while (call := calls[-1][0].call) is not None:
        calls.append((call.frame, call.node))
        if call.direct and isinstance(call.node, ast.Call):
            passed = zip(call.node.args, call.args[call.offset :], strict=False)
            spelled = (node for node, value in passed if any(value is x and not x.numpy for x in arriving))
            if (node := next(spelled, None)) is not None and not isinstance(node, ast.Starred):
                found = Site(call.frame.source, node)
    if found is None or any(
        step.made is not None and step.role in ("conv", "dense", "pool") for step in lineage(event)
    ):
        raise CannotEdit
    return found


def resize_placeholder(value: Value, shape: Sequence[Dim]) -> list[Edit]:
    """Give made-up data with a literal shape another one of the same rank. Empty if the value is no such thing."""
    try:
        return _resized(value, shape)
    except CannotEdit:
        return []


def _resized(value: Value, shape: Sequence[Dim]) -> list[Edit]:
    made = producer(value)
    if type(value) is not Tensor or value.shape is None or len(value.shape) != len(shape) or made is None:
        raise CannotEdit
    filler = producer(made.args[0]) if made.role == "reshape" else made
    if filler is None or filler.role != "placeholder" or made.root.kind != "script" or made.frame.receiver is not None:
        raise CannotEdit
    edits = []
    for old, new in zip(value.shape, shape, strict=True):
        if not is_int(new):
            raise CannotEdit
        if old != new:
            edits += replace(_literal(old, made), str(int(new)))
    if filler is not made:
        count = filler.argument(0).site
        if count is None or len(filler.args) != 1:
            raise CannotEdit
        sizes = [int(size) for size in shape if is_int(size)]
        edits += replace(
            count, " * ".join(map(str, sizes)) if isinstance(count.node, ast.BinOp) else str(math.prod(sizes))
        )
    if len({edit.start for edit in edits}) < len(edits):
        raise CannotEdit
    return edits


def _literal(size: Dim, event: Event) -> Site:
    node = size.origin[1] if type(size) is Traced and size.origin[0] == "literal" else None
    if not any(part is node for part in ast.walk(event.node)):
        raise CannotEdit
    return Site(event.frame.source, node)


def target_sites(reshape: Event) -> list[Site]:
    """The sizes that a reshape call spells out."""
    nodes = [site.node for index in range(1, len(reshape.args)) if (site := reshape.argument(index).site)]
    if len(nodes) == 1 and isinstance(nodes[0], ast.Tuple | ast.List):
        nodes = nodes[0].elts
    return [Site(reshape.frame.source, node) for node in nodes]


def reshape_target(reshape: Event) -> tuple[Value, ...] | None:
    sizes = tuple(reshape.args[1:]) or tuple(reshape.kwargs.values())
    return sizes[0] if len(sizes) == 1 and type(sizes[0]) is tuple else sizes if len(sizes) > 1 else None
