"""Taking a call's arguments from one signature to another, as a row of the table says."""

from __future__ import annotations

import ast
import re

from msfix.catalogue import lookup
from msfix.catalogue.counterparts import OLD_MINDSPORE, Parameter
from msfix.catalogue.release import Signature
from msfix.catalogue.versions import TARGET
from msfix.edits.calls import Range, Slot, receiver_range, rewritten
from msfix.edits.layout import quoted
from msfix.edits.splices import CannotEdit, surround
from msfix.edits.statements import remove_statement
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite, literal_of
from msfix.index.bindings import canonical
from msfix.index.effects import is_free_of_effects
from msfix.index.flows import origins, parent_of
from msfix.index.syntax import ancestors, as_operand, has_no_effect
from msfix.source.site import Site

_SEQUENCES = (ast.Tuple, ast.List)


def target_signatures(rewrite: Rewrite) -> tuple[Signature, ...]:
    new = rewrite.new
    if new.startswith("="):
        return ()
    return lookup.signatures_of(f"Tensor{new}" if new[0] == "." else canonical(f"mindspore.{new}"), TARGET.get(), False)


def bind(rewrite: Rewrite) -> None:
    """A keyword of the target's own is allowed too, as in code that is half translated."""
    parameters, call = rewrite.row.parameters, rewrite.arguments
    gathers = bool(parameters) and parameters[0].gathers
    if call.is_spread and (not gathers or any(item.arg is None for item in call.site.node.keywords)):
        raise CannotEdit("its arguments are given with * or **")
    signatures = target_signatures(rewrite)
    for at, slot in enumerate(call.slots):
        if slot.written is None and not gathers and at >= len(parameters):
            raise NotThisDialect
        named = (each for each in parameters if slot.written in (each.old, each.new))
        parameter = next(named, None) if slot.written else parameters[0 if gathers else at]
        if parameter is not None:
            rewrite.given.setdefault(parameter.old, slot)
        elif not any(slot.written in each.names for each in signatures):
            raise CannotEdit(f"`{slot.written}` has no counterpart")


def convert(rewrite: Rewrite) -> None:
    for parameter in rewrite.row.parameters:
        slot = rewrite.given.get(parameter.old)
        if slot is None:
            continue
        if parameter.is_dropped:
            _drop(rewrite, parameter, slot)
        elif parameter.gathers:
            _gather(rewrite)
        elif slot.written in (None, parameter.old):
            _convert_value(rewrite, parameter, slot)
    _place(rewrite)


def pin(rewrite: Rewrite) -> None:
    """Write out the old defaults."""
    for parameter in rewrite.row.parameters if rewrite.restores else ():
        if parameter.default and not parameter.is_dropped and parameter.old not in rewrite.given:
            other = rewrite.given.get(parameter.default.strip("{}"))
            if parameter.default[0] == "{" and (other is None or not has_no_effect(other.value.node)):
                raise CannotEdit(f"`{parameter.old}` has another default")
            rewrite.add(parameter.new, other.text if other else parameter.default)


def _drop(rewrite: Rewrite, parameter: Parameter, slot: Slot) -> None:
    if parameter.old == "requires_grad" and literal_of(slot.value.node) is True and rewrite.call is not None:
        rewrite.changes.edits += surround(rewrite.call, f"{rewrite.changes.spell(rewrite.call, 'Parameter')}(", ")")
        rewrite.changes.steps.append("make it a Parameter")
        rewrite.changes.doubts.append("a Cell that stores a Parameter also trains and saves it")
        parameter = parameter._replace(default="True")
    is_default = not parameter.default or literal_of(slot.value.node) == ast.literal_eval(parameter.default)
    if not is_default or not is_free_of_effects(slot.value, rewrite.trace.index):
        raise CannotEdit(f"`{parameter.old}={slot.text}` has no counterpart")
    slot.is_dropped = True
    rewrite.changes.steps.append(f"drop {parameter.old}")


def _gather(rewrite: Rewrite) -> None:
    sizes = [slot for slot in rewrite.arguments.slots if slot.written is None]
    is_one_number = len(sizes) == 1 and type(literal_of(sizes[0].value.node)) is int and rewrite.new[0] == "."
    if any(getattr(each.value.node, "attr", "").startswith(("float", "int", "bool")) for each in sizes[1:]):
        raise NotThisDialect  # a shape and a dtype
    if sizes[1:] and any(map(_is_sequence, sizes)):
        raise NotThisDialect
    if len(sizes) > 1 or is_one_number or any(type(slot.value.node) is ast.Starred for slot in sizes):
        sizes[0].before, sizes[-1].after = "(", ")" if sizes[1:] else ",)"
        rewrite.changes.steps.append("give the sizes as a tuple")


def _is_sequence(slot: Slot) -> bool:
    return isinstance(slot.value.node, _SEQUENCES) or getattr(slot.value.node, "attr", "") == "shape"


def _convert_value(rewrite: Rewrite, parameter: Parameter, slot: Slot) -> None:
    kind, node, value = parameter.conversion, slot.value.node, literal_of(slot.value.node)
    is_complement = type(node) is ast.BinOp and type(node.op) is ast.Sub and literal_of(node.left) == 1
    if kind == "tuple" and not _is_sequence(slot) and not _holds_sequence(rewrite, slot):
        slot.before, slot.after = "(", ",)"
    elif kind == "float" and type(value) is int:
        slot.content = f"{value}.0"
    elif kind == "int" and type(value) is bool:
        slot.content = str(int(value))
    elif kind == "int" and value is ...:
        slot.before, slot.after = "int(", ")"
    elif kind == "complement" and rewrite.restores and not is_complement:
        if value is None:
            raise CannotEdit(f"`{parameter.old}=None` has no counterpart")
        is_atom = value is not ... or as_operand(slot.value) == slot.value.text
        slot.before, slot.after = ("1 - ", "") if is_atom else ("1 - (", ")")
    elif "," in parameter.new:
        if not isinstance(node, _SEQUENCES) and not has_no_effect(node):
            raise CannotEdit(f"`{parameter.old}` is not a plain pair")
        items = [Site(slot.value.source, each).text for each in getattr(node, "elts", ())]
        first, second = items if len(items) == 2 else (f"{as_operand(slot.value)}[{at}]" for at in (0, 1))
        slot.content = f"{first}, {parameter.new.partition(',')[2]}={second}"
    else:
        return
    rewrite.changes.steps.append(f"convert {parameter.old}")


def _holds_sequence(rewrite: Rewrite, slot: Slot) -> bool:
    found = origins(slot.value, rewrite.trace.index)
    return any(
        each and (isinstance(each.node, _SEQUENCES) or "shape" in each.text)
        for each in found
        if each and _is_whole(each)
    )


def _is_whole(site: Site) -> bool:
    """Not one item of a shape, nor arithmetic on such."""
    node = site.node
    return not isinstance(node, ast.BinOp) and (type(node) is not ast.Subscript or type(node.slice) is ast.Slice)


def _place(rewrite: Rewrite) -> None:
    """An argument is named where its position means something else, and loses a name that differs between releases."""
    signatures = target_signatures(rewrite)
    by_slot = {rewrite.given[each.old]: each for each in rewrite.row.parameters if each.old in rewrite.given}
    order = [each.old for each in rewrite.row.parameters if not each.is_dropped]
    follows_keyword = False
    for at, slot in enumerate(slot for slot in rewrite.arguments.slots if not slot.is_dropped):
        parameter = by_slot.get(slot)
        if parameter is not None and not parameter.gathers and slot.keyword in (None, parameter.old):
            name = parameter.new.partition(",")[0]
            has_name = not signatures or any(name in each.names for each in signatures)
            is_in_place = order.index(parameter.old) == at and not follows_keyword and name == parameter.new
            fits = not (has_name and signatures) or any(each.positional[at : at + 1] == (name,) for each in signatures)
            may_be_bare = is_in_place and fits and parameter.conversion not in ("named", "int")
            is_renamed = not has_name or (name != parameter.old and rewrite.row.origin == OLD_MINDSPORE)
            if may_be_bare and (slot.written is None or is_renamed):
                slot.keyword = None
            elif has_name or any(each.takes_kwargs for each in signatures):
                slot.keyword = name
            else:
                raise CannotEdit(f"`{parameter.old}` has no counterpart")
            if slot.keyword != slot.written:
                step = f"{slot.written} -> {slot.keyword}" if slot.written else f"name {slot.keyword}"
                rewrite.changes.steps.append(step if slot.keyword else f"pass {slot.written} by position")
        follows_keyword = follows_keyword or slot.keyword is not None


def fill_template(rewrite: Rewrite, template: str) -> None:
    """Write over the whole call. `<path>` is an API, `{name}` an argument, and `{self}` the receiver."""
    call = rewrite.call
    if call is None:
        raise CannotEdit
    parameters = {each.old: each for each in rewrite.row.parameters}
    for name, slot in rewrite.given.items():
        if f"{{{name}}}" not in template:
            _drop(rewrite, parameters[name], slot)
    filled = rewrite.given.get("tensor") if "set_data" in template else None
    if filled and type(filled.value.node) is ast.Subscript and ":" in filled.text:  # a part of a parameter
        if type(parent_of(call).node) is not ast.Expr:
            raise CannotEdit
        template = template.replace(".set_data(", " = ", 1)[:-1]
    parts = re.split(r'(<[\w.]+>|\{\w+\}|"\w*")', template)
    pieces: list[str | Range] = []
    for at, part in enumerate(parts):
        name = part[1:-1]
        if not at % 2:
            pieces.append(part)
        elif part[0] != "{":
            pieces.append(rewrite.changes.spell(call, name) if part[0] == "<" else quoted(call.source, name))
        elif name == "self" or name in rewrite.given:
            value = Site(call.source, call.node.func.value) if name == "self" else rewrite.given[name].value
            if template.count(part) > 1 and not has_no_effect(value.node):
                raise CannotEdit(f"`{value.text}` would be worked out twice")
            is_item = parts[at + 1][:1] in ",)]" and parts[at - 1].rstrip()[-1:] in ",(=[" and len(parts) > 3
            is_bare = name == "self" or is_item or as_operand(value) == value.text or type(value.node) is ast.Constant
            span = receiver_range(call) if name == "self" else rewrite.given[name].value_span
            if "set_data" in template and getattr(value.node, "attr", "") == "data":
                span = call.source.span(value.node.value)  # a Parameter's `data` is a plain tensor
            pieces += [span] if is_bare or _stands_alone(call, template == part) else ["(", span, ")"]
        elif parameters[name].default:
            pieces.append(parameters[name].default)
        else:
            raise NotThisDialect
    if " == " in template and not _stands_alone(call, True):
        pieces = ["(", *pieces, ")"]
    is_idle = template == "{self}" and _is_idle(call)
    removal = remove_statement(_idle_statement(call)) if is_idle else []
    if is_idle and not removal and type(parent_of(call).node) is ast.Expr:
        pieces = ["pass"]
    rewrite.changes.edits += removal or rewritten(call, pieces)
    rewrite.changes.steps.append(
        "drop the call" if template == "{self}" else f"use {re.sub('[<>{}]', '', template.replace('{self}', 'x'))}"
    )
    rewrite.is_replaced = True


def _stands_alone(call: Site, is_whole: bool) -> bool:
    parent = ancestors(call)[0]
    is_test = getattr(parent, "test", None) is call.node
    return is_whole and (
        is_test or isinstance(parent, ast.stmt | ast.keyword) or call.node in getattr(parent, "args", ())
    )


def _idle_statement(call: Site) -> Site:
    parent = parent_of(call)
    return parent_of(parent) if type(parent.node) is ast.Tuple else parent


def _is_idle(call: Site) -> bool:
    """Whether the statement would be only `x`, or `x = x`, once all its calls of this method are gone."""
    source, statement = _idle_statement(call)
    if type(statement) not in (ast.Expr, ast.Assign):
        return False
    values = getattr(statement.value, "elts", [statement.value])
    callees = [getattr(value, "func", None) for value in values]
    same = [each.value for each in callees if type(each) is ast.Attribute and each.attr == call.node.func.attr]
    if len(same) < len(values) or len({ast.dump(each) for value in values for each in value.args}) > 1:
        return False
    targets = [each for target in getattr(statement, "targets", ()) for each in getattr(target, "elts", [target])]
    texts = [[source.segment(each) for each in nodes] for nodes in (same, targets)]
    return all(map(has_no_effect, same)) and (not targets or texts[0] == texts[1])
