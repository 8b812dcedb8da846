"""Reading and writing attributes."""

from __future__ import annotations

from typing import Any

from msfix.interpreter import calls, containers, imports
from msfix.interpreter.joins import join, join_all, may_be_missing, present
from msfix.interpreter.machine import Frame
from msfix.interpreter.values import (
    MISSING,
    Bound,
    Choice,
    Class,
    DictValue,
    External,
    Function,
    Instance,
    Module,
    Super,
    reachable,
)
from msfix.shapes.dims import Unknown, Value, unknown

_PARAMETERS = frozenset({"weight", "bias", "gamma", "beta", "embedding_table", "moving_mean", "moving_variance"})


def user_method(instance: Instance, name: str) -> Value:
    """What the project's own classes define under that name before an outside base could, or None."""
    cls = instance.cls
    for base in cls.mro if type(cls) is Class else ():
        if type(base) is not Class:
            return None
        if name in base.attrs:
            return base.attrs[name]
    return None


def _bind(frame: Frame, node: Any, found: Value, receiver: Instance | Class) -> Value:
    if type(found) is Function:
        cls = receiver.cls if type(receiver) is Instance else receiver
        if found.binding == "class":
            return Bound(found, (cls,))
        if found.binding == "static" or cls is receiver:
            return found
        if found.binding == "cached":
            value = calls.invoke(frame, node, found, receiver)
            store_field(frame, receiver, found.name, value)
            return value
        return calls.invoke(frame, node, found, receiver) if found.binding == "property" else Bound(found, (receiver,))
    if type(found) is External and ".__" in found.name and type(receiver) is Instance:
        return Bound(found, (receiver,))  # `__getattr__ = dict.__getitem__`
    if type(found) is Instance and user_method(found, "__get__"):
        return containers.part_of(receiver)
    if isinstance(found, Unknown) and (found.reach or type(found) is Choice):
        return containers.part_of(receiver, found)  # perhaps a decorated method, which can change its instance
    return found


def from_classes(frame: Frame, node: Any, receiver: Instance | Class, mro: tuple[Value, ...], name: str) -> Value:
    for base in mro:
        kind = type(base)
        if kind is Class:
            if name in base.attrs:
                found = base.attrs[name]
                if type(found) is Function and found.binding == "instance" and type(receiver) is Instance:
                    return Bound(found, (receiver,))
                return _bind(frame, node, present(frame, found), receiver)
        elif kind is External and type(receiver) is Instance:
            found = frame.machine.library.inherited(frame, receiver, base, name)
            if found is not MISSING:
                return found
        else:
            return containers.part_of(receiver, base)
    return MISSING


def special_method(frame: Frame, instance: Instance, name: str) -> Value:
    return from_classes(frame, None, instance, instance.mro, name)


def find_attribute(frame: Frame, node: Any, owner: Value, name: str) -> Value:
    """The attribute, MISSING, or a choice that may be MISSING."""
    kind = type(owner)
    if kind is Instance:
        return _of_instance(frame, node, owner, name)
    if kind is Module:
        return imports.module_attribute(frame, owner, name)
    if kind is Super:
        mro = owner.receiver.mro
        found = from_classes(frame, node, owner.receiver, mro[mro.index(owner.after) + 1 :], name)
        return frame.machine.library.member(frame, node, owner, name) if found is MISSING else found
    if kind is Class:
        return owner.name if name == "__name__" else from_classes(frame, node, owner, owner.mro, name)
    if kind is Function:
        return _of_function(owner, name)
    if kind is Choice:
        options = [option for option in owner.options if option is not None and option is not MISSING]
        found = [find_attribute(frame, None, option, name) for option in options]
        if len(found) == 1 and not owner.probe and type(found[0]) is not Bound:
            return found[0]
        # Joined with an unknown, a method stays one of several, so that calling it is conditional.
        return join_all(frame, [*found, owner.derive()] if owner.probe or len(found) == 1 else found)
    if kind is DictValue and owner.dotted and name in owner.items:
        return owner.items[name]
    return frame.machine.library.member(frame, node, owner, name)


def _of_instance(frame: Frame, node: Any, owner: Instance, name: str) -> Value:
    own = owner.attrs.get(name, MISSING)
    if own is not MISSING and not may_be_missing(own):
        return own
    if name == "__class__":
        return owner.cls
    if name == "__dict__":
        return attribute_dict(owner)
    found = from_classes(frame, node, owner, owner.mro, name)
    if own is not MISSING:
        return own if found is MISSING else join(frame, present(frame, own), found)
    if owner.open and type(found) is not Bound:
        return containers.part_of(owner)
    if found is MISSING and (fallback := special_method(frame, owner, "__getattr__")) is not MISSING:
        return calls.invoke(frame, node, fallback, name)
    return found


def attribute_dict(owner: Instance) -> DictValue:
    """`vars(owner)`: a dict that shares its entries with the instance."""
    view = DictValue(owner.born, owner.attrs)
    view.open, view.owner = owner.open, owner
    return view


def _of_function(owner: Function, name: str) -> Value:
    if name in owner.attrs:
        return owner.attrs[name]
    if name == "__module__":
        return owner.frame.globals.vars.get("__name__", Unknown())
    return owner.name if name == "__name__" else Unknown()


def load_attribute(frame: Frame, node: Any, owner: Value, name: str) -> Value:
    found = (_of_instance if type(owner) is Instance else find_attribute)(frame, node, owner, name)
    if found is MISSING:
        if type(owner) is Instance and node is not None:
            frame.machine.library.absent(frame, node, owner, name)
        return unknown(f"no attribute `{name}` was found")
    return present(frame, found) if type(found) is Choice else found


def store_attribute(frame: Frame, owner: Value, name: str, value: Value, expression: Any = None) -> None:
    """`owner.name = value`, or `del owner.name` if the value is MISSING."""
    machine = frame.machine
    kind = type(owner)
    if kind is Instance:
        if type(owner.cls) is Class and value is not MISSING:
            hook, descriptor = _set_by(owner.cls, name)
            if hook is not None:
                calls.invoke(frame, None, _bind(frame, None, hook, owner), name, value)
                return
            if type(descriptor) is Function and descriptor.binding == "property":
                calls.invoke(frame, None, descriptor.setter or Unknown(), owner, value)
                return
        store_field(frame, owner, name, value, expression)
    elif kind is DictValue:
        containers.store_key(frame, owner, name, value)
    elif kind is Module:
        store_outer(frame, owner.frame, name, value)
    elif kind is Class or kind is Function:
        store_field(frame, owner, name, value, expression)
    elif isinstance(owner, Unknown):
        _store_somewhere(frame, owner, name, value)
    else:
        machine.library.assigned(frame, owner, name, value)


def _set_by(cls: Class, name: str) -> tuple[Value, Value]:
    """The `user_method`s `__setattr__` and `name`, in one pass."""
    descriptor = None
    for base in cls.mro:
        if type(base) is not Class:
            break
        if "__setattr__" in base.attrs:
            return base.attrs["__setattr__"], None
        if descriptor is None and name in base.attrs:
            descriptor = base.attrs[name]
    return None, descriptor


def store_field(frame: Frame, owner: Instance | Class | Function, name: str, value: Value, node: Any = None) -> None:
    machine = frame.machine
    if not machine.touch(owner, value):
        old = owner.attrs.get(name, Unknown() if type(owner) is Instance and owner.open else MISSING)
        value, node = join(frame, old, value), None
    if value is MISSING:
        owner.attrs.pop(name, None)
    else:
        owner.attrs[name] = value
    if machine.detailed:
        machine.remember(owner, name, value, frame, node)
    if type(owner) is Instance and owner.model is not None:
        machine.library.assigned(frame, owner, name, value)


def store_outer(frame: Frame, owner: Frame, name: str, value: Value) -> None:
    """Write a global or nonlocal variable."""
    machine = frame.machine
    if not machine.touch(owner, value) and name in owner.vars:
        value = join(frame, owner.vars[name], value)
    owner.vars[name] = Unknown() if value is MISSING else value
    if machine.detailed:
        machine.remember(owner, name, value, frame)


def _store_somewhere(frame: Frame, owner: Unknown, name: str, value: Value) -> None:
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
    doubt = machine.doubt()
    machine.guard = machine.tick()
    for target in targets:
        if type(target) is Instance:
            store_field(frame, target, name, value)
        elif type(target) is DictValue:
            containers.store_key(frame, target, name, value)
    machine.restore(doubt)


def _keys(obj: Value) -> Any:
    return obj.attrs if type(obj) is Instance else obj.items if type(obj) is DictValue else ()
