"""Writing a field, a key or an outer variable, with no hook of the project's in between."""

from __future__ import annotations

from typing import Any

from msfix.domain.scopes import Class, Function, Scope
from msfix.domain.values import MISSING, Choice, DictValue, Instance, ListValue, is_key, reachable
from msfix.interpreter.joins import join
from msfix.interpreter.machine import Frame
from msfix.shapes.dims import Unknown, Value

_PARAMETERS = frozenset({"weight", "bias", "gamma", "beta", "embedding_table", "moving_mean", "moving_variance"})


def store_field(frame: Frame, owner: Instance | Class | Function, name: str, value: Value, node: Any = None) -> None:
    machine = frame.machine
    if not machine.heap.touch(owner, value):
        old = owner.attrs.get(name, Unknown() if type(owner) is Instance and owner.open else MISSING)
        value, node = join(frame, old, value), None
    if value is MISSING:
        owner.attrs.pop(name, None)
    else:
        owner.attrs[name] = value
    if machine.detailed:
        machine.heap.remember(owner, name, value, frame, node)
    if type(owner) is Instance and owner.model is not None:
        machine.library.assigned(frame, owner, name, value)


def store_outer(frame: Frame, owner: Scope, name: str, value: Value) -> None:
    """Write a global or nonlocal variable."""
    machine = frame.machine
    if not machine.heap.touch(owner, value) and name in owner.vars:
        value = join(frame, owner.vars[name], value)
    owner.vars[name] = Unknown() if value is MISSING else value
    if machine.detailed:
        machine.heap.remember(owner, name, value, frame)


def store_key(frame: Frame, owner: DictValue, key: Value, value: Value) -> None:
    if owner.dotted and type(value) is DictValue and not value.dotted:
        value = dotted_copy(frame, value)
    surely = frame.machine.heap.touch(owner.owner or owner, value)
    if not is_key(key):
        frame.machine.spend(len(owner.items) // 4)
        owner.items.update({known: join(frame, old, value) for known, old in owner.items.items()})
        owner.open = (owner.owner or owner).open = True
    elif not surely:
        owner.items[key] = join(frame, owner.items.get(key, Unknown() if owner.open else MISSING), value)
    else:
        owner.items[key] = value
    if is_key(key) and owner.items[key] is MISSING:
        del owner.items[key]


def dotted_copy(frame: Frame, value: Value) -> Value:
    """The value as an EasyDict stores it: dicts inside become EasyDicts too."""
    machine = frame.machine
    machine.spend(1)
    if type(value) is ListValue and value.items is not None:
        return machine.heap.new_list(
            [dotted_copy(frame, item) if type(item) is DictValue else item for item in value.items]
        )
    if type(value) is not DictValue:
        return value
    result = machine.heap.new_dict({key: dotted_copy(frame, item) for key, item in value.items.items()})
    result.open, result.dotted = value.open, True
    return result


def store_somewhere(frame: Frame, owner: Unknown, name: str, value: Value) -> None:
    """A write through an unknown: any object that it may be, or be inside, may have changed."""
    if not owner.reach:
        return
    machine = frame.machine
    if type(owner) is Choice and not any(isinstance(option, Unknown) for option in owner.options):
        targets = list(owner.reach)
    elif name in _PARAMETERS:
        return  # a loop that initialises every layer's parameters keeps their shapes
    else:
        everything = reachable([owner])
        machine.spend(len(everything) // 4)
        targets = [obj for obj in everything if obj in owner.reach or name in _keys(obj)]
    outside = machine.branch()
    machine.heap.branch_start = machine.heap.tick()
    for target in targets:
        if type(target) is Instance:
            store_field(frame, target, name, value)
        elif type(target) is DictValue:
            store_key(frame, target, name, value)
    machine.restore(outside)


def _keys(obj: Value) -> Any:
    return obj.attrs if type(obj) is Instance else obj.items if type(obj) is DictValue else ()
