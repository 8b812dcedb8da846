"""Reading and writing attributes."""

from __future__ import annotations

import ast
from typing import Any

from msfix.domain.scopes import Class, Function, Module, Obj, Scope
from msfix.domain.values import (
    ANY_KEYWORD,
    MISSING,
    Bound,
    Choice,
    DictValue,
    Instance,
    Super,
    may_be_missing,
    objects_in,
    part_of,
    user_method,
)
from msfix.index.syntax import dotted
from msfix.interpreter.escape import note_shown, run_escaped
from msfix.interpreter.inheritance import bind_member, from_classes, special_method
from msfix.interpreter.joins import join, join_all, present
from msfix.interpreter.machine import Call, Frame, invoke
from msfix.interpreter.modules import module_attribute
from msfix.interpreter.recording import note_caveat
from msfix.interpreter.signatures import signature
from msfix.interpreter.stores import (
    objects_behind,
    store_field,
    store_key,
    store_outer,
    store_somewhere,
    variables_dict,
)
from msfix.shapes.dims import Unknown, Value, unknown

_DEFAULTS = ("__defaults__", "__kwdefaults__")
_INNARDS = frozenset({*_DEFAULTS, "__bases__", "__class__", "__dict__"})


def find_attribute(frame: Frame, node: Any, owner: Value, name: str) -> Value:
    """The attribute, MISSING, or a choice that may be MISSING."""
    if type(owner) is Instance:
        return _of_instance(frame, node, owner, name)
    if type(owner) is Module:
        return module_attribute(frame, owner, name)
    if type(owner) is Super:
        mro = owner.receiver.mro
        found = from_classes(frame, node, owner.receiver, mro[mro.index(owner.after) + 1 :], name)
        return frame.machine.library.member(frame, node, owner, name) if found is MISSING else found
    if type(owner) is Class:
        if name == "__bases__":
            return owner.bases or part_of(*owner.mro[1:])
        if name in ("__dict__", "__mro__"):
            return part_of(owner, *owner.children())
        if name == "__subclasses__":
            return part_of(
                *(each for each in frame.machine.process.defined.values() if owner in getattr(each, "mro", ()))
            )
        found = owner.name if name == "__name__" else from_classes(frame, node, owner, owner.mro, name)
        if found is MISSING and name == "register":  # of `abc`
            store_field(frame, owner, "__subclasshook__", Unknown())
        return found
    if type(owner) is Function:
        return _of_function(frame, owner, name)
    if type(owner) is Bound and owner.kwargs is not None and name == "keywords":  # which the program may then change
        owner.kwargs = {**dict.fromkeys(owner.kwargs, Unknown()), ANY_KEYWORD: part_of(*owner.kwargs.values())}
        frame.machine.heap.summaries.clear()
    if type(owner) is Choice:
        options = [option for option in owner.options if option is not None and option is not MISSING]
        with frame.machine.perhaps():  # a property of each is run
            each = [find_attribute(frame, None, option, name) for option in options]
        if len(each) == 1 and not owner.by_install and type(each[0]) is not Bound:
            return each[0]
        # Joined with an unknown, a method stays one of several, so that calling it is conditional.
        return join_all(frame, [*each, owner.derive()] if owner.by_install or len(each) == 1 else each)
    if type(owner) is DictValue and owner.dotted and name in owner.items:
        return owner.items[name]
    return frame.machine.library.member(frame, node, owner, name)


def _of_instance(frame: Frame, node: Any, owner: Instance, name: str) -> Value:
    own = owner.attrs.get(name, MISSING)
    if own is not MISSING and not may_be_missing(own):
        return own
    if name == "__class__":
        return owner.cls
    if name == "__dict__":
        note_shown(frame.machine, [owner])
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


def _of_function(frame: Frame, owner: Function, name: str) -> Value:
    if name in _DEFAULTS:
        frame.machine.forget(list(owner.defaults.values()))
        frame.machine.heap.forget(owner)
    if name == "__dict__":
        frame.machine.heap.touch(owner)
        owner.attrs = {key: part_of(value) for key, value in owner.attrs.items()}
    if name == "__globals__":
        return variables_dict(owner.frame.globals)
    if name in owner.attrs:
        return owner.attrs[name]
    if name == "__module__":
        return owner.frame.globals.vars.get("__name__", Unknown())
    return owner.name if name == "__name__" else part_of(owner)


def load_attribute(frame: Frame, node: Any, owner: Value, name: str) -> Value:
    found = (
        _of_instance(frame, node, owner, name) if type(owner) is Instance else find_attribute(frame, node, owner, name)
    )
    if found is MISSING:
        if type(owner) is Instance and node is not None:
            frame.machine.library.absent(frame, node, owner, name)
            if name.startswith("__"):  # a special method of an outside base, which may change the object
                return part_of(owner)
        return unknown(f"no attribute `{name}` was found")
    return present(frame, found) if type(found) is Choice else found


def store_attribute(
    frame: Frame, owner: Value, name: str, value: Value, expression: Any = None, *, calls_hook: bool = True
) -> None:
    """`owner.name = value`, or `del owner.name` if the value is MISSING."""
    machine = frame.machine
    if name in _INNARDS and isinstance(owner, Instance | Class | Function | Module):
        _replace_innards(frame, owner.frame if isinstance(owner, Module) else owner, name, value)
    elif type(owner) is Instance:
        if type(owner.cls) is Class:
            hook, descriptor = _set_by(owner.cls, name)
            if hook is not None and value is not MISSING and calls_hook:
                invoke(frame, None, bind_member(frame, None, hook, owner), name, value)
                return
            if type(descriptor) is Function and descriptor.binding == "property":
                given = () if value is MISSING else (value,)
                invoke(frame, None, (descriptor.setter if given else descriptor.deleter) or Unknown(), owner, *given)
                return
            if type(descriptor) is Instance and (setter := user_method(descriptor, "__set__")):
                run_escaped(Call(frame, None, (), {}, False), [setter, descriptor, owner, value])
            elif isinstance(descriptor, Unknown) and value is not MISSING:
                value = part_of(value)  # it may be a library's descriptor
        store_field(frame, owner, name, value, expression)
    elif type(owner) is DictValue:
        store_key(frame, owner, name, value)
    elif type(owner) is Module:
        store_outer(frame, owner.frame, name, value)
    elif type(owner) is Class or type(owner) is Function:
        store_field(frame, owner, name, value, expression)
    elif isinstance(owner, Unknown):
        if (
            not owner.reach
            and owner.name is None
            and (name in machine.coverage.fields or name in machine.coverage.methods)
        ):
            note_caveat(frame, expression)
        if name == "data" and not _keeps_shape(expression, ""):  # of a parameter, which may get another shape
            machine.forget(
                [
                    obj
                    for obj in objects_behind(frame, owner, True)
                    if type(obj) is Instance and machine.library.is_layer(obj)
                ]
            )
        if name == "__class__":
            for obj in objects_behind(frame, owner, False):
                _replace_innards(frame, obj, name, value)
        elif not _keeps_shape(expression, name):
            store_somewhere(frame, owner, name, value)
    else:
        machine.library.assigned(frame, owner, name, value)


def _set_by(cls: Class, name: str) -> tuple[Value, Value]:
    """The `user_method`s `__setattr__` and `name`, in one pass."""
    hook = descriptor = None
    for base in cls.mro:
        if type(base) is not Class:
            break
        if hook is None and "__setattr__" in base.attrs:
            hook = base.attrs["__setattr__"]
        if descriptor is None and name in base.attrs:
            descriptor = base.attrs[name]
    return hook, descriptor


def _keeps_shape(expression: Any, name: str) -> bool:
    """`cell.weight = initializer(..., cell.weight.shape)`, as in a loop that initialises every layer."""
    calls = [node for node in ast.walk(expression) if type(node) is ast.Call] if type(expression) is ast.Call else []
    given = (node for call in calls for node in (*call.args, *(keyword.value for keyword in call.keywords)))
    return any((dotted(node) or "").endswith((f"{name}.shape", f"{name}.data.shape")) for node in given)


def _replace_innards(frame: Frame, owner: Obj, name: str, value: Value) -> None:
    heap = frame.machine.heap
    note_caveat(frame)
    heap.touch(owner)
    heap.forget(owner)
    if type(owner) is Function and name in _DEFAULTS:  # any parameter may now have one
        owner.defaults = {each: part_of(value) for each in signature(owner.node).names}
    elif type(owner) is Class:
        owner.mro, owner.bases = (owner, Unknown(), *owner.mro[1:]), ()
    elif name == "__dict__" or isinstance(owner, Scope):  # from now on it shares its entries, or has hooks
        for obj in (owner, *objects_in(value), *objects_in(getattr(value, "model", None))):
            heap.abandon(obj)
    elif type(owner) is Instance and name == "__class__":
        known = next((cls for cls in (owner.cls, value) if type(cls) is Class), None)
        if known is not None:
            owner.cls = Class(heap.tick(), known.node, known.frame, {})
            owner.cls.mro = (owner.cls, Unknown())
