"""Reading and writing attributes."""

from __future__ import annotations

from typing import Any

from msfix.domain.scopes import Class, Function, Module
from msfix.domain.values import (
    MISSING,
    Bound,
    Choice,
    DictValue,
    Instance,
    Super,
    may_be_missing,
    part_of,
)
from msfix.interpreter.inheritance import bind_member, from_classes, special_method
from msfix.interpreter.joins import join, join_all, present
from msfix.interpreter.machine import Frame, invoke
from msfix.interpreter.modules import module_attribute
from msfix.interpreter.stores import store_field, store_key, store_outer, store_somewhere
from msfix.shapes.dims import Unknown, Value, unknown


def find_attribute(frame: Frame, node: Any, owner: Value, name: str) -> Value:
    """The attribute, MISSING, or a choice that may be MISSING."""
    kind = type(owner)
    if kind is Instance:
        return _of_instance(frame, node, owner, name)
    if kind is Module:
        return module_attribute(frame, owner, name)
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
        if len(found) == 1 and not owner.by_install and type(found[0]) is not Bound:
            return found[0]
        # Joined with an unknown, a method stays one of several, so that calling it is conditional.
        return join_all(frame, [*found, owner.derive()] if owner.by_install or len(found) == 1 else found)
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
        return part_of(owner)
    if found is MISSING and (fallback := special_method(frame, owner, "__getattr__")) is not MISSING:
        return invoke(frame, node, fallback, name)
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
                invoke(frame, None, bind_member(frame, None, hook, owner), name, value)
                return
            if type(descriptor) is Function and descriptor.binding == "property":
                invoke(frame, None, descriptor.setter or Unknown(), owner, value)
                return
        store_field(frame, owner, name, value, expression)
    elif kind is DictValue:
        store_key(frame, owner, name, value)
    elif kind is Module:
        store_outer(frame, owner.frame, name, value)
    elif kind is Class or kind is Function:
        store_field(frame, owner, name, value, expression)
    elif isinstance(owner, Unknown):
        store_somewhere(frame, owner, name, value)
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
