"""Writing a field, a key or an outer variable, with no hook of the project's in between."""

from __future__ import annotations

from typing import Any

from msfix.domain.scopes import Class, Function, LiveVariables, Module, Obj, Scope, callers
from msfix.domain.values import (
    INERT,
    MISSING,
    Choice,
    DictValue,
    Instance,
    ListValue,
    is_key,
    may_be_missing,
    objects_in,
    part_of,
    reachable,
    user_method,
)
from msfix.interpreter.joins import MAX_REACH, join, outline
from msfix.interpreter.machine import Frame
from msfix.interpreter.recording import note_caveat
from msfix.shapes.dims import Unknown, Value


def store_field(frame: Frame, owner: Instance | Class | Function, name: str, value: Value, node: Any = None) -> None:
    machine = frame.machine
    machine.coverage.fields.add(name)
    if type(value) not in INERT:
        machine.coverage.holders.add(name)
        _note_held(frame, owner, value)
    if not machine.heap.touch(owner, value):
        old = owner.attrs.get(name, Unknown() if type(owner) is Instance and owner.open else MISSING)
        value, node = weakly(frame, old, value), None
    if value is MISSING:
        owner.attrs.pop(name, None)
    else:
        owner.attrs[name] = value
    if machine.detailed:
        machine.heap.remember(owner, name, value, frame, node)
    if type(owner) is Instance and (owner.model is not None or type(owner.cls) is not Class):
        machine.library.assigned(frame, owner, name, value)


def _note_held(frame: Frame, owner: Value, value: Value) -> None:
    if type(value) is Instance and type(owner) is Instance and (value.born < owner.born or frame.receiver is not owner):
        value.is_held = value.is_held or frame.machine.library.is_layer(owner)


def store_outer(frame: Frame, owner: Scope, name: str, value: Value) -> None:
    """Write a global or nonlocal variable."""
    machine = frame.machine
    if not machine.heap.touch(owner, value) and name in owner.vars:
        value = weakly(frame, owner.vars[name], value)
    owner.vars[name] = Unknown() if value is MISSING else value
    if machine.detailed:
        machine.heap.remember(owner, name, value, frame)


def store_key(frame: Frame, owner: DictValue, key: Value, value: Value) -> None:
    if owner.dotted:
        frame.machine.coverage.fields.add(key)
        value = dotted_copy(frame, value) if owner.copies else value
    if type(owner.owner) is Instance and type(key) is str and key in getattr(owner.owner.cls, "properties", ()):
        note_caveat(frame)
    surely = frame.machine.heap.touch(owner.owner or owner, value)
    if not is_key(key):
        frame.machine.spend(len(owner.items) // 4)
        owner.items.update({known: join(frame, old, value) for known, old in owner.items.items()})
        owner.open = (owner.owner or owner).open = True
        if objects_in((key, value)):
            owner.others = part_of(owner.others, key, value)
    elif not surely:
        owner.items[key] = weakly(frame, owner.items.get(key, Unknown() if owner.open else MISSING), value)
    else:
        if may_be_missing(owner.items.get(key)) and key != list(owner.items)[-1]:
            owner.open = True  # its place in the order is not known
        owner.items[key] = value
    if is_key(key) and owner.items[key] is MISSING:
        del owner.items[key]
    if type(owner.owner) is Instance and owner.owner.model is not None:  # through `vars(layer)`
        if type(key) is str:
            frame.machine.library.assigned(frame, owner.owner, key, value)
        else:
            frame.machine.heap.forget(owner.owner)


def dotted_copy(frame: Frame, value: Value) -> Value:
    """The value as an EasyDict stores it: a list is copied, and a dict becomes an EasyDict."""
    heap = frame.machine.heap
    if type(value) is ListValue and value.kind == "list" and value.reads is None:
        items = value.items and [
            _as_easy_dict(frame, item) if type(item) is DictValue else item for item in value.items
        ]
        return part_of(value) if items is None else heap.new_list(list(items))
    return _as_easy_dict(frame, value) if type(value) is DictValue and not value.dotted else value


def _as_easy_dict(frame: Frame, mapping: DictValue) -> DictValue:
    frame.machine.spend(1)
    result = frame.machine.heap.new_dict({key: dotted_copy(frame, item) for key, item in mapping.items.items()})
    result.open, result.others, result.dotted, result.copies = mapping.open, mapping.others, True, True
    frame.machine.coverage.fields.update(result.items)
    return result


def objects_behind(frame: Frame, owner: Unknown, is_projects_name: bool) -> list[Any]:
    """What an unknown may be. If nothing tells, a name that the project's objects have may be any of theirs."""
    machine = frame.machine
    if type(owner) is Choice and not any(isinstance(option, Unknown) for option in owner.options):
        return list(owner.reach)
    if owner.reach:
        found = [*owner.reach, *reachable([owner])]
        tables = (each for each in owner.reach if isinstance(each, ListValue | DictValue))
        found += [item.frame for table in tables for item in table.children() if type(item) is Module]
    elif is_projects_name and owner.name is None and not machine.root.alone:
        scopes: list[Scope] = [module.frame for module in machine.process.modules.values()]
        scopes += [scope for caller in callers(frame) for scope in (caller, caller.globals)]
        classes = [value for scope in dict.fromkeys(scopes) for value in scope.vars.values() if type(value) is Class]
        found = [*classes, *reachable([*dict.fromkeys(scopes)])]
    else:
        return []
    machine.spend(len(found) // 8)
    return list(dict.fromkeys(found))


def store_somewhere(frame: Frame, owner: Unknown, name: str, value: Value, *, is_item: bool = False) -> None:
    """A write through an unknown: any object that it may be, or be inside, may have changed."""
    machine = frame.machine
    targets = objects_behind(frame, owner, not is_item and name in machine.coverage.fields)
    is_for_real = not (is_item or machine.root.alone or machine.conditions.escaped)
    if is_for_real and owner.reach and type(owner) is not Choice and name in machine.coverage.methods:
        # A walk of what it may be inside stops at a class, since every instance has one.
        targets += [each for each in machine.process.defined.values() if type(each) is Class and name in each.attrs]
    with machine.heap.broadly():
        for target in targets:
            if type(target) is DictValue:
                if name in target.items or target in owner.reach:
                    store_key(frame, target, name, value)
            elif isinstance(target, Scope):
                if name in target.vars:
                    store_outer(frame, target, name, value)
            elif type(target) is not ListValue and _may_get(frame, target, owner, name, value):
                note_altered(frame, target)
                if type(target) is Instance and (
                    user_method(target, "__setattr__") or getattr(user_method(target, name), "setter", None)
                ):
                    machine.forget([target])  # its own code decides what the write does
                else:
                    store_field(frame, target, name, value)
    if held := objects_in(value):
        owner.reach = tuple(dict.fromkeys((*owner.reach, *held)))[-MAX_REACH:]


def _may_get(frame: Frame, target: Any, owner: Unknown, name: str, value: Value) -> bool:
    if name in getattr(target, "attrs", ()) or (target in owner.reach and hasattr(target, "attrs")):
        return True
    if type(target) is not Instance or not owner.reach:
        return False
    return type(target.cls) is Class or frame.machine.library.is_altered_by(target, name, value)


def variables_dict(scope: Scope) -> DictValue:
    """`globals()`: a dict that shares its entries with the scope."""
    view = DictValue(scope.born, LiveVariables(scope))
    view.open, view.owner = True, scope
    return view


def note_written(frame: Frame, x: Value) -> None:
    """What may be a tensor is changed in place."""
    frame.machine.root.written.append((frame.machine.heap.clock, x))


def note_altered(frame: Frame, obj: Obj) -> None:
    if type(obj) is Instance and type(obj.cls) is Class:
        frame.machine.root.altered.add(obj.cls.node)


def weakly(frame: Frame, old: Value, new: Value) -> Value:
    """The value after a write that may not happen."""
    joined = join(frame, old, new)
    if not isinstance(old, Unknown) and (isinstance(joined, Unknown) or outline(joined) != outline(old)):
        frame.machine.heap.losses += 1
    return joined


def store_under_unknown_name(frame: Frame, owner: Value, value: Value) -> None:
    """Any attribute may be replaced, except that a constructor is taken only to add to its layers."""
    machine = frame.machine
    is_building = frame.function is not None and frame.function.name == "__init__" and frame.receiver is owner
    if is_building and type(owner) is Instance and type(value) is Instance and machine.library.is_layer(value):
        machine.heap.touch(owner, value)
        owner.open = value.is_held = True
        return
    targets = objects_behind(frame, owner, False) if isinstance(owner, Unknown) else objects_in(owner)
    machine.forget([owner])
    for obj in targets:
        note_altered(frame, obj)
        machine.heap.forget(obj)
