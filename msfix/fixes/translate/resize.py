"""Both ResizeBilinears become ResizeBilinearV2, which takes the size in its call and the corners in its constructor."""

from __future__ import annotations

import ast
from collections.abc import Callable

from msfix.edits.calls import CallEdit, Slot
from msfix.edits.imports import spell
from msfix.edits.splices import CannotEdit, replace
from msfix.edits.statements import insert_before
from msfix.fixes.translate.rewrite import Changes, Rewrite, literal_of
from msfix.fixes.translate.stand_ins import BILINEAR_RESIZE, FIXED_RESIZE, use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import assigned_to, call_of, value_stored, variable_of
from msfix.index.syntax import ancestors, as_operand, free_name, has_no_effect, scope_of, statement_of
from msfix.source.site import Site

_NEW = "ops.ResizeBilinearV2"


def resize_operator(rewrite: Rewrite) -> None:
    _in_place_or_with(FIXED_RESIZE, _move_size, rewrite)


def resize_cell(rewrite: Rewrite) -> None:
    _in_place_or_with(BILINEAR_RESIZE, _move_corners, rewrite)


def _in_place_or_with(stand_in: str, move: Callable[[list[Site], list[Site], Changes], None], rewrite: Rewrite) -> None:
    trial = Changes()
    try:
        move(*_makers_and_calls(rewrite), trial)
    except CannotEdit:
        use_stand_in(rewrite, stand_in)
        return
    rewrite.changes.edits += trial.edits
    rewrite.changes.imports += trial.imports
    rewrite.changes.claims += trial.claims
    rewrite.changes.steps.append(f"use {_NEW}")
    rewrite.is_replaced = True


def _makers_and_calls(rewrite: Rewrite) -> tuple[list[Site], list[Site]]:
    """Every construction that one variable is given, and every call of it."""
    made = rewrite.call
    if made is None:
        raise CannotEdit
    if (direct := call_of(made)) is not None:
        return [made], [direct]
    target = assigned_to(made)
    variable = target and variable_of(target, rewrite.trace.index)
    if variable is None or rewrite.trace.unread:
        raise CannotEdit
    makers = [value for value in map(value_stored, variable.stores) if value and api_of(value) == api_of(made)]
    calls = [call for call in map(call_of, variable.reads) if call is not None]
    is_local = all(site.source is made.source for site in (*makers, *calls))
    if len(makers) < len(variable.stores) or len(calls) < len(variable.reads) or not is_local:
        raise CannotEdit
    if any(type(getattr(call.node.func, "value", call.node.func)) is not ast.Name for call in calls):
        raise CannotEdit  # `other.layer.resize(x)` may be of another class
    return makers, calls


def _bound(call: Site, names: str) -> tuple[CallEdit, dict[str, Slot]]:
    edit, order = CallEdit(call), names.split()
    given = {slot.written or "".join(order[at : at + 1]): slot for at, slot in enumerate(edit.slots)}
    if edit.is_spread or not given.keys() <= {*order}:
        raise CannotEdit
    return edit, given


def _rename(maker: Site, changes: Changes) -> str:
    callee = Site(maker.source, maker.node.func)
    is_in_ops = type(callee.node) is ast.Attribute and api_of(callee) == "ops.ResizeBilinear"
    text = f"{callee.text}V2" if is_in_ops else _spelled(maker, changes)
    changes.edits += replace(callee, text)
    return text


def _spelled(at: Site, changes: Changes) -> str:
    text, imports = spell(at, f"mindspore.{_NEW}", "mindspore.ops.operations.ResizeBilinearV2")
    changes.imports += imports
    return text


def _move_size(makers: list[Site], calls: list[Site], changes: Changes) -> None:
    bound = [_bound(maker, "size align_corners half_pixel_centers") for maker in makers]
    if any("size" not in given for _, given in bound):
        raise CannotEdit
    sizes = [given["size"] for _, given in bound]
    target = assigned_to(makers[0])
    is_constant = len({size.text for size in sizes}) == 1 and literal_of(sizes[0].value.node) is not ...
    suffix = ""
    if target is not None and not is_constant and not _is_called_next(makers, calls, sizes[0]):
        # What the size is made from may have changed, or be out of sight, by the time of the call.
        word = getattr(target.node, "attr", None) or target.node.id
        suffix = free_name(target.source.text, f"{word}_size").removeprefix(word)
    for maker, (edit, given) in zip(makers, bound, strict=True):
        given["size"].is_dropped = True
        _rename(maker, changes)
        changes.edits += edit.edits()
        if suffix and (store := assigned_to(maker)):
            changes.edits += insert_before(statement_of(maker), f"{store.text}{suffix} = {given['size'].text}")
    for call in calls:
        edit, given = _bound(call, "x")
        if not given or given["x"].written:
            raise CannotEdit
        edit.added.append(Site(call.source, call.node.func).text + suffix if suffix else sizes[0].text)
        changes.edits += edit.edits()


def _is_called_next(makers: list[Site], calls: list[Site], size: Slot) -> bool:
    """Only in the simple statement right after it is made, so that the size is still the same."""
    if len(makers) != 1 or len(calls) != 1 or not has_no_effect(size.value.node) or "\n" in size.text:
        return False
    made, used = statement_of(makers[0]), statement_of(calls[0])
    block = next(body for _, body in ast.iter_fields(ancestors(made)[0]) if type(body) is list and made.node in body)
    is_plain = not hasattr(used.node, "body") and scope_of(calls[0]) == scope_of(made)
    has_own_scope = any(hasattr(node, "generators") for node in ancestors(calls[0]))
    is_local = type(made.node.targets[0]) is ast.Name and made.node.targets[0].id not in size.text
    return is_local and is_plain and not has_own_scope and used.node in block[block.index(made.node) + 1 :][:1]


def _move_corners(makers: list[Site], calls: list[Site], changes: Changes) -> None:
    halves = {slot.text for maker in makers for slot in _bound(maker, "half_pixel_centers")[1].values()}
    if not halves <= {"False"} and (halves != {"True"} or len(makers) > 1):
        raise CannotEdit
    half = ["half_pixel_centers=True"] * ("True" in halves)
    bound = [_bound(call, "x size scale_factor align_corners") for call in calls]
    corners = [given["align_corners"].text if "align_corners" in given else "False" for _, given in bound]
    is_direct = [calls[0].node.func] == [maker.node for maker in makers] if calls else False
    shared = next((text for text in corners if is_direct or text in ("True", "False")), "False")

    def settings(text: str) -> str:
        return ", ".join([f"align_corners={text}"] * (text != "False") + half)

    for maker in makers:
        changes.edits += replace(maker, f"{_spelled(maker, changes)}({settings(shared)})")
    for call, (edit, given), own in zip(calls, bound, corners, strict=True):
        if own != shared:
            changes.edits += replace(Site(call.source, call.node.func), f"{_spelled(call, changes)}({settings(own)})")
        _give_size(edit, given)
        changes.edits += edit.edits()


def _give_size(edit: CallEdit, given: dict[str, Slot]) -> None:
    present = [name for name, slot in given.items() if name != "align_corners" and slot.text != "None"]
    if present not in (["x", "size"], ["x", "scale_factor"]):
        raise CannotEdit
    x, other = given["x"], given[present[1]]
    for slot in edit.slots:
        slot.is_dropped, slot.keyword = slot not in (x, other), None
    if present[1] == "scale_factor":
        if not has_no_effect(x.value.node) or not has_no_effect(other.value.node):
            raise CannotEdit
        factor = other.text if type(other.value.node) is ast.Constant else as_operand(other.value)
        other.content = "({0}.shape[2] * {1}, {0}.shape[3] * {1})".format(as_operand(x.value), factor)


def interpolate(rewrite: Rewrite) -> None:
    """1.x's own `interpolate`, which aligned the corners unless told otherwise."""
    mode = rewrite.literal("coordinate_transformation_mode", "align_corners")
    settings = {"align_corners": "align_corners=True", "half_pixel": "half_pixel_centers=True", "asymmetric": ""}
    sizes, scales = (rewrite.given.get(name) for name in ("sizes", "scales"))
    if rewrite.literal("mode") != "bilinear" or mode not in settings or (sizes is None) == (scales is None):
        raise CannotEdit("only the bilinear mode has a counterpart with the same numbers")
    size = "{sizes}"
    if scales is not None:
        factors = [Site(scales.value.source, node) for node in getattr(scales.value.node, "elts", ())]
        if len(factors) != 4:
            raise CannotEdit("`scales` is not spelled out")
        texts = (each.text if type(each.node) is ast.Constant else as_operand(each) for each in factors[2:])
        size = "(int({{x}}.shape[2] * {}), int({{x}}.shape[3] * {}))".format(*texts)
    rewrite.new = f"=<{_NEW}>({settings[mode]})({{x}}, {size})"
