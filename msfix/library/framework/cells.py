"""Cells of the project, the containers of Cells, and the methods that every Cell has."""

from __future__ import annotations

import ast
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.faults import MissingAttribute
from msfix.domain.scopes import Class, External
from msfix.domain.values import ANY_KEYWORD, MISSING, Bound, DictValue, Instance, ListValue, is_exact, part_of
from msfix.interpreter import containers
from msfix.interpreter.attributes import store_attribute
from msfix.interpreter.escape import (
    call_unknown,
    note_handed_over,
    note_shown,
    opaque,
    run_escaped,
    run_method_somewhere,
)
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.machine import Call, Frame, call_value, make_event
from msfix.interpreter.recording import note_recast, record_fault
from msfix.interpreter.stores import (
    objects_behind,
    store_field,
    store_somewhere,
    store_under_unknown_name,
)
from msfix.interpreter.summaries import summarised
from msfix.library.checks import misuse
from msfix.library.externals import external
from msfix.library.framework import layers
from msfix.library.framework.modes import in_mode, set_mode
from msfix.library.registry import special
from msfix.library.signatures import foreign_method
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.tensor import Tensor

_PRECISION_FLAGS = {"fp16": "float16", "fp32": "float32", "bf16": "bfloat16"}
_OWN_FLAGS = frozenset({*_PRECISION_FLAGS, "defer_inline", "has_effect", "loop_can_unroll", ANY_KEYWORD})
"""What MindSpore itself reads of `add_flags`."""
_NEVER_CALLED_INDIRECTLY = frozenset({"construct", "bprop", "extend_repr", "shard", "recompute", "trainable_params"})


def is_cell(value: Value) -> bool:
    """Whether the value is a Cell, or a class of Cells."""
    cls = value.cls if type(value) is Instance else value
    for base in cls.mro if type(cls) is Class else (cls,) if cls is not value else ():
        if type(base) is External and base.framework and lookup.kind(base.name) == "cell":
            return True
    return False


def call_instance(instance: Instance, call: Call) -> Value:
    cls = instance.cls
    machine = call.frame.machine
    if type(cls) is External:
        if not cls.framework:
            return call_unknown(instance, call)
        machine.layers.calls += 1
        machine.layers.operator_calls += cls.name.startswith("ops.")
        if instance in machine.layers.modes or instance in machine.process.precisions:
            return in_mode(instance, call, _run_layer)
        if type(instance.model) is ListValue and instance.watched:
            return summarised(instance, call, _run_layer)
        return layers.forward(instance, cls.name, call)
    if is_cell(instance):
        return _call_cell(instance, call)
    method = special_method(call.frame, instance, "__call__")
    return call_unknown(instance, call) if method is MISSING else call_value(method, call)


def _run_layer(layer: Instance, call: Call) -> Value:
    return layers.forward(layer, layer.cls.name, call)


def _call_cell(cell: Instance, call: Call) -> Value:
    machine = call.frame.machine
    if machine.conditions.escaped and not machine.conditions.tolerated:
        note_handed_over(machine, [cell])
        return opaque(call)  # a network is most of the work, and is not where options get set
    machine.layers.calls += 1
    return in_mode(cell, call, _run_summarised)


def _run_summarised(cell: Instance, call: Call) -> Value:
    return summarised(cell, call, _run_construct)


def _run_construct(cell: Instance, call: Call) -> Value:
    event = call.frame.machine.record(call.event(cell.cls.name))
    event.role, event.callee = "cell", cell
    construct = cell.attrs.get("construct") or special_method(call.frame, cell, "construct")
    if type(construct) is Bound and type(construct.callee) is External:
        construct = misuse.stand_in_for_construct(cell, call) or construct
    event.result = call_value(construct, call)
    if event.result is None:
        event.result = misuse.nothing_from(event, construct)
    event.end = len(event.root.events)
    return event.result


@special("layer.__call__")
def _inherited_call(call: Call) -> Value:
    cell = call.args[0]
    return _call_cell(cell, call.without_receiver().without_receiver()) if type(cell) is Instance else opaque(call)


def report_absent(frame: Frame, node: Any, cell: Instance, name: str) -> None:
    machine = frame.machine
    if type(node) is not ast.Attribute or not is_cell(cell) or (cell.creator is None and type(cell.cls) is Class):
        return
    if any(name.startswith("nn.") for name in machine.process.patched):
        return
    if fault := foreign_method("Cell", name):
        event = make_event(f"Cell.{name}", frame, node, (cell,), {})
        event.callee = cell
        record_fault(event, fault)
    elif machine.layers.depth and frame.receiver is cell and cell.creator is not None:
        event = make_event(cell.cls.name, frame, node, (), {})
        event.callee = cell
        message = f"{cell.cls.name} has no attribute `{name}`"
        meant = misuse.misspelt_initialiser(cell)
        record_fault(event, MissingAttribute(message, name=name, present=tuple(cell.attrs), initialiser=meant))


@special("nn.Cell.add_flags")
def _add_flags(call: Call) -> Value:
    cell = call.args[0]
    for name, value in _flags(call).items():
        store_attribute(call.frame, cell, name, value)
    if call.loose:
        call.machine.forget([cell])
    return cell


@special("nn.Cell.add_flags_recursive")
def _add_flags_recursive(call: Call) -> Value:
    _store_flags(call, part_of(call.args[0]))
    return _add_flags(call)


def _flags(call: Call) -> dict[str, Value]:
    if not _OWN_FLAGS.isdisjoint(call.kwargs):
        precisions = (_PRECISION_FLAGS[name] for name in call.kwargs if name in _PRECISION_FLAGS)
        note_recast(call.machine, call.get(0), *precisions)
    return {name: value for name, value in call.kwargs.items() if name not in _OWN_FLAGS}


def _store_flags(call: Call, cells: Unknown) -> None:
    for name, value in _flags(call).items():
        store_somewhere(call.frame, cells, name, value)


def call_on_any_cell(owner: Unknown, method: str, call: Call) -> bool:
    """A method of Cells or parameters that changes its receiver, which is unknown. False for any other method."""
    if method.startswith("add_flags") and not call.loose:
        _store_flags(call, owner)
    elif method == "set_train":
        for obj in owner.reach:
            set_mode(call, obj, Unknown())
    elif method == "assign_value" or (method == "set_data" and call.get(1, "slice_shape", False) is not False):
        tables = [obj for obj in owner.reach if type(obj) is DictValue and Tensor in map(type, obj.items.values())]
        holders = objects_behind(call.frame, owner, True)
        if getattr(call.get(0), "tail", ()):  # no learning rate, but a weight, which need not lead to its Cell
            holders += objects_behind(call.frame, Unknown(), True)
        call.machine.forget([*tables, *filter(is_cell, holders)])
    else:
        return False
    return True


@special("nn.Cell.cells nn.Cell.name_cells")
def _children(call: Call) -> Value:
    call.machine.root.inspected.add(layers.receiver(call).cls)
    return _descendants(call)


@special("nn.Cell.cells_and_names nn.Cell.get_sub_cell")
def _descendants(call: Call) -> Value:
    return part_of(call.args[0])


@special("nn.Cell.apply")
def _apply(call: Call) -> Value:
    note_shown(call.machine, call.args[:1])
    with call.machine.repeatedly():
        call.invoke(call.get(1, "fn"), part_of(call.args[0]))
    return call.args[0]


@special("nn.Cell.insert_child_to_cell nn.Cell.insert_param_to_cell nn.Cell.register_buffer")
@special("nn.Cell.register_parameter")
def _insert(call: Call) -> None:
    cell, *given = [*call.args, *call.kwargs.values()]
    if type(cell) is not Instance:
        return
    names, others = [x for x in given if type(x) is str], [x for x in given if type(x) not in (str, bool)]
    if len(names) == len(others) == 1:
        store_field(call.frame, cell, names[0], others[0])
    else:
        store_under_unknown_name(call.frame, cell, others[-1] if others else None)


@special("nn.Cell.register_forward_hook nn.Cell.register_forward_pre_hook")
def _hook(call: Call) -> Value:
    """A hook may replace the inputs or the output."""
    run_escaped(call, list(call.args))
    call.machine.forget([call.args[0]])
    store_field(call.frame, layers.receiver(call), "construct", Unknown())
    return Unknown()


@special("nn.SequentialCell.__init__ nn.CellList.__init__")
def _container(call: Call) -> None:
    container, given = layers.receiver(call), list(call.args[1:])
    frame, made = call.frame, container.made
    container.model = members = call.machine.heap.new_list([])
    content = containers.unwrapped(given[0], "__iter__") if len(given) == 1 else None
    if call.loose or (isinstance(content, Unknown)):
        members.items, members.element = None, part_of(*given)
    elif type(content) is DictValue:
        members.items = list(content.items.values()) if is_exact(content) else None
        container.attrs.update({name: cell for name, cell in content.items.items() if type(name) is str})
        container.open = members.items is None
    elif len(given) == 1 and (type(given[0]) in (ListValue, tuple) or (made and made.api == "nn.CellList")):
        containers.extend(frame, members, given[0])
    else:
        members.items = given
    for member in members.children():
        if type(member) is Instance:
            member.is_held = True


@special("nn.SequentialCell.__call__")
def _run_sequence(call: Call) -> Value:
    sequence, x = call.args[0], call.get(1, "input_data")
    members = sequence.model if type(sequence) is Instance else None
    if type(members) is not ListValue or members.items is None:
        element = members.element if type(members) is ListValue else MISSING
        if element is not MISSING and type(element) is not Unknown:
            call.invoke(element, Unknown())
        return unknown("the layers of a SequentialCell are not known")
    call.machine.spend(len(members.items))
    for position, cell in enumerate(members.items):
        # The first layer gets the very argument that the call spells.
        spelled = call.direct and not position and not call.kwargs
        x = call_value(cell, Call(call.frame, call.node, (x,), {}, spelled))
    return x


def _list_method(name: str) -> None:
    @special(f"nn.SequentialCell.{name} nn.CellList.{name}")
    def method(call: Call) -> Value:
        container = call.args[0]
        if type(container) is not Instance or type(container.model) is not ListValue:
            return part_of(container)
        result = call.invoke(external(f"builtins.list.{name}"), container.model, *call.args[1:], *call.kwargs.values())
        return container if name == "extend" else result


for _name in ("append", "extend", "insert"):
    _list_method(_name)


@special("nn.SequentialCell.__getitem__ nn.CellList.__getitem__")
def _part(call: Call) -> Value:
    container = call.args[0]
    if type(container) is not Instance or type(container.model) is not ListValue or type(container.cls) is not External:
        return part_of(container)
    found = containers.load_item(call.frame, call.node, container.model, call.get(1))
    if type(found) is not ListValue:
        return found
    return layers.construct(container.cls, Call(call.frame, call.node, (found,), {}, False))


@special("nn.CellDict.__init__")
def _cell_dict(call: Call) -> None:
    layers.receiver(call).model = call.invoke(external("builtins.dict"), *call.args[1:])


@special("ms.ParameterTuple ms.mutable")
def _same(call: Call) -> Value:
    value = call.get(0)
    return tuple(value.items) if type(value) is ListValue and value.items is not None else value


def run_overrides(call: Call, cell: Value) -> None:
    """MindSpore's methods call one another, on children too, and the project may have replaced any of them."""
    names = (call.machine.coverage.methods & lookup.cell_attributes()) - _NEVER_CALLED_INDIRECTLY
    for name in sorted(name for name in names if not name.endswith("__")):
        run_method_somewhere(call, part_of(cell), name)
