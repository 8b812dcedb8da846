"""Finding a member in an object's classes, and binding it."""

from __future__ import annotations

from typing import Any

from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import MISSING, Bound, Choice, Instance, may_be_missing, part_of, user_method
from msfix.interpreter.escape import run_escaped
from msfix.interpreter.joins import join, present
from msfix.interpreter.machine import Call, Frame, invoke
from msfix.interpreter.stores import store_field
from msfix.shapes.dims import Unknown, Value


def bind_member(frame: Frame, node: Any, found: Value, receiver: Instance | Class) -> Value:
    if type(found) is Function:
        cls = receiver.cls if type(receiver) is Instance else receiver
        if found.binding == "class":
            return Bound(found, (cls,))
        if found.binding == "static" or cls is receiver:
            return found
        if found.binding == "cached" and not getattr(receiver, "open", False):
            value = invoke(frame, node, found, receiver)
            store_field(frame, receiver, found.name, value)
            return value
        if found.binding == "cached":
            return part_of(receiver)
        return invoke(frame, node, found, receiver) if found.binding == "property" else Bound(found, (receiver,))
    if type(found) is External and ".__" in found.name and type(receiver) is Instance:
        return Bound(found, (receiver,))  # `__getattr__ = dict.__getitem__`
    if type(found) is Instance and (getter := user_method(found, "__get__")):
        run_escaped(Call(frame, node, (), {}, False), [getter, found, receiver])
        return part_of(receiver, found)
    if isinstance(found, Unknown) and (found.reach or type(found) is Choice):
        return part_of(receiver, found)  # perhaps a decorated method, which can change its instance
    return found


def from_classes(frame: Frame, node: Any, receiver: Instance | Class, mro: tuple[Value, ...], name: str) -> Value:
    for base in mro:
        if type(base) is Class:
            if name in base.attrs:
                found = base.attrs[name]
                if type(found) is Function and found.binding == "instance" and type(receiver) is Instance:
                    return Bound(found, (receiver,))
                bound = bind_member(frame, node, present(frame, found), receiver)
                if not may_be_missing(found):
                    return bound
                return join(frame, bound, from_classes(frame, node, receiver, mro[mro.index(base) + 1 :], name))
        elif type(base) is External and type(receiver) is Instance:
            found = frame.machine.library.inherited(frame, receiver, base, name)
            if found is not MISSING:
                return found
        else:
            return part_of(receiver, base)
    return MISSING


def special_method(frame: Frame, instance: Instance, name: str) -> Value:
    return from_classes(frame, None, instance, instance.mro, name)
