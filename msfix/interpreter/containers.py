"""Lists, tuples, dicts and strings: iterating, indexing and changing them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msfix.domain.scopes import Class, Function, Obj
from msfix.domain.values import (
    MAX_ITEMS,
    MISSING,
    Choice,
    DictValue,
    Instance,
    ListValue,
    is_exact,
    is_key,
    is_too_large,
    objects_in,
    part_of,
    user_method,
)
from msfix.index.syntax import names_written_to
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.joins import join_all, present
from msfix.interpreter.laziness import is_stale
from msfix.interpreter.machine import Frame, invoke
from msfix.interpreter.stores import note_written, store_key, store_somewhere, weakly
from msfix.shapes.dims import Unknown, Value, is_int
from msfix.shapes.tensor import Tensor


def unwrapped(value: Value, method: str) -> Value:
    """The list or dict inside a container instance, unless its class overrides the method."""
    if type(value) is Instance and type(value.model) in (ListValue, DictValue):
        return value if user_method(value, method) else value.model
    return value


def items_of(frame: Frame, value: Value, *, any_order: bool = False) -> Sequence[Value] | None:
    """The elements, if their number and order are known."""
    value = unwrapped(value, "__iter__")
    if type(value) is tuple or type(value) is str:
        return value
    if type(value) is ListValue:
        if value.reads is not None:
            if value.consumed or is_stale(value):
                value.element, value.items = part_of(*value.children(), *value.reads), None
            value.consumed = value.once
        is_unordered = value.kind == "set" and len(value.items or ()) > 1 and not any_order
        return None if value.items is None or is_unordered else tuple(value.items)
    if type(value) is range:
        return None if value[MAX_ITEMS:] else value
    if type(value) is DictValue:
        return tuple(value.items) if is_exact(value) else None
    if type(value) is Tensor and value.shape and is_int(value.shape[0]) and value.shape[0] <= 64:
        return [any_element(frame, value) for _ in range(value.shape[0])]
    if type(value) is Instance and _iterating_stores(value):
        any_element(frame, value)  # for its effects, which most callers would otherwise never see
    return None


def _iterating_stores(instance: Instance) -> bool:
    methods = (user_method(instance, name) for name in ("__iter__", "__next__"))
    return any(type(method) is Function and names_written_to(method.node) for method in methods)


def any_element(frame: Frame, value: Value) -> Value:
    value = unwrapped(value, "__iter__")
    if type(value) is ListValue:
        if value.items is not None:
            return join_all(frame, value.items)
        return part_of(value) if value.element is MISSING else fresh(value.element)
    if type(value) is tuple:
        return join_all(frame, value)
    if type(value) is Tensor:
        return frame.machine.library.operate(frame, None, "__getitem__", (value, 0))
    if type(value) is not Instance:
        return part_of(value)
    with frame.machine.repeatedly():
        method = special_method(frame, value, "__iter__")
        iterator = value if method is MISSING else invoke(frame, None, method)
        if type(iterator) is not Instance:
            return any_element(frame, iterator)
        for name, args in (("__next__", ()), ("__getitem__", (Tensor((), "int", numpy=True),))):
            method = special_method(frame, iterator, name)
            if method is not MISSING:
                return invoke(frame, None, method, *args)
    return part_of(value)


def fresh(value: Value) -> Value:
    """Another of the values that a summary element stands for: its unknown sizes need not be the same ones."""
    if type(value) is tuple:
        return tuple(map(fresh, value))
    if type(value) is Tensor and any(isinstance(dim, Unknown) for dim in value.tail):
        dims: Any = fresh(value.tail)  # sizes stay sizes
        result = Tensor(None if value.shape is None else dims, value.dtype, dims, value.numpy)
        result.source, result.foreign, result.dtype_name = value.source, value.foreign, value.dtype_name
        return result
    if type(value) is not Unknown:
        if isinstance(value, Obj):
            value.born = 0  # it stands for several objects, so no write to it is certain
        return value
    another = value.derive()
    another.is_count = value.is_count
    return another


def tuple_of(frame: Frame, items: Sequence[Value]) -> Value:
    result = tuple(items)
    if tuple in map(type, result) and is_too_large(result):
        frame.machine.spend(MAX_ITEMS // 16)
        frame.machine.forget(list({id(item): item for item in result}.values()))
        return Unknown()
    return result


def list_of(frame: Frame, element: Value) -> ListValue:
    """A list of unknown length."""
    result = frame.machine.heap.new_list(None)
    result.element = element
    return result


def blur(frame: Frame, target: ListValue, *added: Value) -> None:
    """The list's length and order are no longer known."""
    if target.items is None and target.element is MISSING:
        if objects_in(added):
            frame.machine.heap.touch(target, added)
            target.element = part_of(target, added)
        return
    frame.machine.heap.touch(target, added)
    frame.machine.heap.losses += target.items is not None
    frame.machine.spend(len(target.items or ()) // 4)
    values = [*target.children(), *added]
    target.element = join_all(frame, values) if len(values) <= 64 else part_of(tuple(values))
    target.items = None


def append(frame: Frame, target: ListValue, value: Value) -> None:
    if frame.machine.heap.touch(target, value) and target.items is not None and len(target.items) < MAX_ITEMS:
        target.items.append(value)
    else:
        blur(frame, target, value)


def extend(frame: Frame, target: ListValue, iterable: Value) -> None:
    items = items_of(frame, iterable)
    if items is None:
        blur(frame, target, any_element(frame, iterable))
    frame.machine.spend(len(items or ()) // 16)
    for item in items or ():
        append(frame, target, item)


def _is_plain_slice(index: Value) -> bool:
    if type(index) is not slice:
        return False
    return all(part is None or is_int(part) for part in (index.start, index.stop, index.step)) and index.step != 0


def load_item(frame: Frame, node: Any, owner: Value, index: Value) -> Value:
    if type(owner) is Tensor or type(owner) is Unknown:
        return frame.machine.library.operate(frame, node, "__getitem__", (owner, index))
    if type(owner) is Instance:
        frame.machine.root.inspected.add(owner.cls)
        owner = unwrapped(owner, "__getitem__") if type(index) is not slice else owner
    if type(owner) is DictValue:
        found = owner.items.get(index, MISSING) if is_key(index) else MISSING
        if found is not MISSING:
            return present(frame, found)
        if owner.open or is_key(index):
            return part_of(index) if is_key(index) and not owner.open else part_of(owner, index)
        return join_all(frame, [*(present(frame, item) for item in owner.items.values()), *_if_by_install(index)])
    sequence: Any = (
        owner.items if type(owner) is ListValue else owner if type(owner) in (tuple, str, range, bytes) else None
    )
    if sequence is not None and (isinstance(index, int) or _is_plain_slice(index)):
        try:
            found = sequence[index]
        except (IndexError, OverflowError):
            return Unknown()
        return frame.machine.heap.new_list(found) if type(found) is list else found
    if type(owner) is ListValue or type(owner) is tuple:
        element = fresh(any_element(frame, owner))
        return list_of(frame, element) if type(index) is slice else element
    if type(owner) is Choice:
        options = [item for item in owner.options if item is not None]
        return join_all(frame, [*(load_item(frame, node, item, index) for item in options), *_if_by_install(owner)])
    if type(owner) is Instance:
        method = special_method(frame, owner, "__getitem__")
        return part_of(owner) if method is MISSING else invoke(frame, node, method, index)
    if type(owner) is Class:
        return owner  # Generic[T]
    return frame.machine.library.operate(frame, node, "__getitem__", (owner, index))


def _if_by_install(value: Value) -> list[Unknown]:
    return [value.derive()] if isinstance(value, Unknown) and value.by_install else []


def store_item(frame: Frame, owner: Value, index: Value, value: Value) -> None:
    """`owner[index] = value`, or `del owner[index]` if the value is MISSING."""
    machine = frame.machine
    name = "__delitem__" if value is MISSING else "__setitem__"
    if type(owner) is Tensor or isinstance(owner, Unknown):
        note_written(frame, owner)
    elif type(owner) is Instance and owner.attrs and type(owner.model) is ListValue:
        machine.heap.touch(owner, value)
        replaced = owner.model.children()  # which the container may hold by name too
        owner.attrs.update({key: part_of(item, value) for key, item in owner.attrs.items() if item in replaced})
    owner = unwrapped(owner, name)
    if type(owner) is DictValue:
        store_key(frame, owner, index, value)
    elif type(owner) is ListValue:
        items = owner.items
        if items is not None and isinstance(index, int) and -len(items) <= index < len(items):
            if machine.heap.touch(owner, value):
                position = index % len(items)
                items[position : position + 1] = [] if value is MISSING else [value]
                return
            if value is not MISSING:
                items[index] = weakly(frame, items[index], value)
                return
        added = any_element(frame, value) if type(index) is slice else value
        blur(frame, owner, *([] if value is MISSING else [added]))
    elif type(owner) is Instance and (method := special_method(frame, owner, name)) is not MISSING:
        invoke(frame, None, method, index, *([] if value is MISSING else [value]))
    elif isinstance(owner, Unknown) and isinstance(index, str):
        store_somewhere(frame, owner, index, value, is_item=True)
    elif type(owner) is Instance or isinstance(owner, Unknown):
        machine.forget([owner])
        if isinstance(owner, Unknown):
            owner.reach = part_of(owner, value).reach
