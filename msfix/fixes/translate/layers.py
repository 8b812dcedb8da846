"""PyTorch's layers and functions whose arguments depend on one another."""

from __future__ import annotations

import ast
import re

from msfix.analysis.trace import Trace
from msfix.edits.calls import CallEdit, rewritten
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.edits.statements import remove_statement
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite, literal_of
from msfix.fixes.translate.stand_ins import NESTING_DICT, PADDED_EMBEDDING, use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.index.syntax import as_operand, statement_of
from msfix.source.site import Site


def layer_norm(rewrite: Rewrite) -> None:
    shape = rewrite.given.get("normalized_shape")
    found = origins(shape.value, rewrite.trace.index) if shape and rewrite.restores else ()
    if (count := max((len(getattr(each and each.node, "elts", ())) for each in found), default=0)) > 1:
        if rewrite.has_keyword("begin_norm_axis") or rewrite.call is None:
            return
        # MindSpore counts only the last axis from the end.
        calls = (call for made in rewrite.trace.events_at(rewrite.call.node) for call in rewrite.trace.calls_of(made))
        ranks = {len(x.shape) for call in calls for x in call.inputs if x.shape is not None}
        if len(ranks) > 1:
            raise CannotEdit("it is given inputs of several ranks")
        if not ranks:
            rewrite.changes.doubts.append("its input is taken to have one axis before those that it normalises")
        for name in ("begin_norm_axis", "begin_params_axis"):
            rewrite.add(name, str(max(ranks, default=count + 1) - count))


def gelu(rewrite: Rewrite) -> None:
    if isinstance(value := rewrite.literal("approximate"), str):
        rewrite.given["approximate"].content = str(value == "tanh")
        rewrite.changes.steps.append("convert approximate")


def extremum(rewrite: Rewrite) -> None:
    """`max` is three functions in PyTorch: of all the elements, along an axis, and of two tensors."""
    name, axis = rewrite.row.old.rpartition(".")[2], rewrite.given.get("dim")
    if axis is None and not rewrite.row.is_method:
        if rewrite.call is None or len(rewrite.arguments.slots) > 1 or _is_unpacked(rewrite.call):
            raise NotThisDialect
        rewrite.new = f"={{input}}.{name}()"
    elif axis is not None and not axis.written and not _is_number(axis.value, rewrite.trace.index):
        if rewrite.call is not None and not _is_unpacked(rewrite.call):
            first = "self" if rewrite.row.is_method else "input"
            rewrite.new = f"=<ops.{name}imum>({{{first}}}, {{dim}})"
    elif axis is not None:
        pair(rewrite)


def _is_unpacked(call: Site) -> bool:
    parent = parent_of(call).node
    return type(parent) is ast.Subscript or any(hasattr(each, "elts") for each in getattr(parent, "targets", ()))


def _is_number(site: Site, index: Index) -> bool:
    return any(each and type(literal_of(each.node)) is int for each in origins(site, index))


def pair(rewrite: Rewrite) -> None:
    """MindSpore's pairs of values and indices have no field names."""
    for use in uses_of_value(rewrite.call, rewrite.trace.index) if rewrite.call else ():
        field = parent_of(use)
        if (name := getattr(field.node, "attr", "")) in ("values", "indices"):
            span = field.source.start(field.node), field.source.span(use.node)[1]
            if field.source.start(use.node) != span[0]:
                raise CannotEdit
            rewrite.changes.edits += rewritten(field, [span, f"[{int(name == 'indices')}]"])
            rewrite.changes.steps.append(f"take {name} by position")


def to_device(rewrite: Rewrite) -> None:
    """The context, not the tensor, decides where MindSpore runs. A dtype stays."""
    device = rewrite.given.get("device")
    if device is None or not all(map(_is_device, origins(device.value, rewrite.trace.index))):
        raise NotThisDialect
    if rewrite.literal("device") in ("CPU", "GPU", "Ascend"):
        raise NotThisDialect
    rewrite.new = "={self}.astype({dtype})" if "dtype" in rewrite.given else "={self}"


def _is_device(site: Site | None) -> bool:
    node = site and site.node
    if site is None or type(node) is ast.Constant:
        return site is not None and isinstance(site.node.value, str)
    return getattr(node, "attr", "") == "device" or api_of(site) == "ms.device()"


def size(rewrite: Rewrite) -> None:
    rewrite.new = "={self}.shape[{dim}]" if rewrite.given else "={self}.shape"


def _calls_of_layer(made: Site, trace: Trace) -> list[Site]:
    """Those of its variable, and those that the analysis saw in functions that it is passed to."""
    seen = (call for event in trace.events_at(made.node) for call in trace.calls_of(event))
    passed = (
        call.site for call in seen if call.direct and type(call.node) is ast.Call and not trace.has_other_callee(call)
    )
    return list(dict.fromkeys([*filter(None, map(call_of, uses_of_value(made, trace.index))), *passed]))


def in_place(rewrite: Rewrite) -> None:
    """Dropping `inplace` is the same only where the result is used."""
    if rewrite.literal("inplace", False) is not False and rewrite.call is not None:
        is_function = rewrite.row.old.startswith("ops.")
        calls = [rewrite.call] if is_function else _calls_of_layer(rewrite.call, rewrite.trace)
        if any(type(parent_of(call).node) is ast.Expr for call in calls):
            raise CannotEdit("its result is not used, so the input is meant to change")


def attention(rewrite: Rewrite) -> None:
    """MindSpore's layer takes its inputs only by position, and gives no pair if the weights are not wanted."""
    for call in _calls_of_layer(rewrite.call, rewrite.trace) if rewrite.call and rewrite.restores else ():
        given = CallEdit(call)
        for slot, name in zip(given.slots, ("query", "key", "value"), strict=False):
            if slot.written not in (None, name):
                break
            slot.keyword = None
        is_unpacked = any(hasattr(each, "elts") for each in getattr(parent_of(call).node, "targets", ()))
        for slot in given.slots:
            if slot.written == "need_weights" and slot.text == "False" and is_unpacked:
                slot.content = "True"
                rewrite.changes.doubts.append("the attention weights are now given, in place of None")
        rewrite.changes.edits += (edits := given.edits())
        rewrite.changes.steps += ["adapt its calls"] * bool(edits)


def embedding(rewrite: Rewrite) -> None:
    """MindSpore zeroes the padding row at the start, but also trains it."""
    if rewrite.literal("padding_idx") is not None and rewrite.restores:
        use_stand_in(rewrite, PADDED_EMBEDDING)


def nesting(rewrite: Rewrite) -> None:
    """A CellDict refuses containers. A function of the project's may give one, and so may a later store."""
    if rewrite.call is None:
        return
    source, node = rewrite.call
    made = [Site(source, each.func) for each in ast.walk(node) if type(each) is ast.Call and each is not node]
    if not made or any(re.search(r"Sequential|List$|(Module|Cell)Dict$|^$", api_of(each)) for each in made):
        use_stand_in(rewrite, NESTING_DICT)


def _followed_by(operand: Site, method: str) -> list[Edit]:
    is_bare = as_operand(operand) == operand.text
    return surround(operand, "", method) if is_bare else surround(operand, "(", f"){method}")


def class_loss(rewrite: Rewrite) -> None:
    """PyTorch wants its class indices as int64, and MindSpore as int32."""
    if rewrite.call is None or not rewrite.restores:
        return
    is_function = rewrite.row.old.startswith("ops.")
    for call in [rewrite.call] if is_function else _calls_of_layer(rewrite.call, rewrite.trace):
        target = Site(call.source, call.node.args[1]) if len(call.node.args) > 1 else None
        if target is None or target.text.endswith(".int()"):
            continue
        seen = (each.args[1] for each in rewrite.trace.events_at(call.node) if len(each.args) > 1)
        if not any(getattr(each, "dtype_name", None) not in (None, "", "int64") for each in seen):
            rewrite.changes.edits += _followed_by(target, ".int()")
            rewrite.changes.steps.append("give the labels as int32")


def listed(rewrite: Rewrite) -> None:
    """A CellList takes no generator."""
    given = rewrite.call.node.args if rewrite.call else []
    if len(given) == 1 and type(given[0]) is ast.GeneratorExp:
        source = rewrite.callee.source
        start, end = source.span(given[0])
        is_shared = rewrite.call is not None and end == source.span(rewrite.call.node)[1]
        brackets = ("([", "])") if is_shared else ("[", "]")
        rewrite.changes.edits += [Edit(source, start, start + 1, brackets[0]), Edit(source, end - 1, end, brackets[1])]


def where(rewrite: Rewrite) -> None:
    if rewrite.given.keys() == {"condition"}:
        rewrite.new = "=tuple(<ops.nonzero>({condition}).T)"


def as_tuple(rewrite: Rewrite) -> None:
    """`nonzero` has no CPU kernel with this option."""
    if rewrite.literal("as_tuple") is not True:
        raise NotThisDialect


def of_all(rewrite: Rewrite) -> None:
    """The row is about the form with no axis."""
    if "dim" in rewrite.given:
        raise NotThisDialect


def idle_setting(rewrite: Rewrite) -> None:
    """A statement that only tunes PyTorch's own back end goes."""
    statement = statement_of(rewrite.callee)
    targets = [getattr(each, "value", None) for each in getattr(statement.node, "targets", ())]
    is_call = rewrite.call is not None and parent_of(rewrite.call) == statement and type(statement.node) is ast.Expr
    if not is_call and targets != [rewrite.callee.node]:
        raise CannotEdit
    rewrite.changes.edits += remove_statement(statement) or replace(statement, "pass")
    rewrite.changes.steps.append("drop the setting")
    rewrite.is_replaced = True


def device_type(rewrite: Rewrite) -> None:
    """The device becomes its name, which has no `type`."""
    has_number = rewrite.call is not None and ":" in rewrite.call.text
    for use in uses_of_value(rewrite.call, rewrite.trace.index) if rewrite.call else ():
        if getattr((field := parent_of(use)).node, "attr", "") == "type" and use != rewrite.call:
            rewrite.changes.edits += replace(field, use.text + '.partition(":")[0]' * has_number)


def vector_norm(rewrite: Rewrite) -> None:
    """With no axis, PyTorch's is the norm of all the elements, and MindSpore's that of a matrix."""
    is_of_all = "p" in rewrite.given and "dim" not in rewrite.given and not isinstance(rewrite.literal("p"), str | None)
    first = rewrite.given.get("input")
    operand = first.value if first else Site(rewrite.callee.source, getattr(rewrite.callee.node, "value", None))
    if is_of_all and rewrite.restores and not operand.text.endswith(".reshape(-1)"):
        rewrite.changes.edits += _followed_by(operand, ".reshape(-1)")
        rewrite.changes.steps.append("take the norm of all the elements")
