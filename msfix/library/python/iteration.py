"""Built-ins that consume or make iterables. An iterator is modelled as a list of what it will yield."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from msfix.domain.values import MAX_ITEMS, MISSING, DictValue, Instance, ListValue, is_constant, part_of
from msfix.interpreter import containers, operators
from msfix.interpreter.escape import calling_back, opaque, run_escaped
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.laziness import is_stale, live, mapped
from msfix.interpreter.machine import Call
from msfix.library.python.numbers import vague
from msfix.library.registry import special
from msfix.library.tensors import ShapeOf, rank_of
from msfix.shapes.dims import Unknown, Value, are_ints, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor


def _items(call: Call, value: Value) -> Sequence[Value] | None:
    items = containers.items_of(call.frame, value)
    call.machine.spend(len(items or ()) // 16)
    return items


def _like(call: Call, value: Value) -> ListValue:
    return containers.list_of(call.frame, containers.any_element(call.frame, value))


@special("builtins.len ops.tuple_len")
def _len(call: Call) -> Value:
    value = containers.unwrapped(call.get(0), "__len__")
    if type(value) is Tensor:
        try:
            return value.axis(0)
        except Undecided:
            return Unknown()
    if type(value) is ShapeOf:
        return rank_of(value.of)
    if type(value) is Instance and (method := special_method(call.frame, value, "__len__")) is not MISSING:
        return call.invoke(method)
    items = (
        containers.items_of(call.frame, value, any_order=True)
        if type(value) in (tuple, str, range, ListValue, DictValue)
        else None
    )
    return vague(call) if items is None else len(items)


@special("builtins.range ops.make_range")
def _range(call: Call) -> Value:
    if 0 < len(call.args) <= 3 and are_ints(call.args) and call.get(2) != 0:
        return range(*call.args)
    count = vague(call)
    count.is_count = True
    return count if count.by_install else containers.list_of(call.frame, count)


@special("builtins.slice")
def _slice(call: Call) -> Value:
    return slice(*call.args) if 0 < len(call.args) <= 3 and not call.loose else Unknown()


def _iterator(name: str) -> Callable[[Callable[[Call], Value]], Callable[[Call], Value]]:
    """Model a function that gives an iterator over its arguments."""

    def register(compute: Callable[[Call], Value]) -> Callable[[Call], Value]:
        @special(name)
        def iterate(call: Call) -> Value:
            return live(call.frame, lambda: compute(call), [containers.unwrapped(x, "__iter__") for x in call.args])

        return compute

    return register


@_iterator("builtins.iter")
@special("builtins.list")
def _list(call: Call) -> Value:
    if len(call.args) > 1 or call.kwargs:
        return calling_back(call)
    value = call.get(0, default=())
    items = _items(call, value)
    return _like(call, value) if items is None else call.machine.heap.new_list(list(items))


@special("builtins.tuple")
def _tuple(call: Call) -> Value:
    value = call.get(0, default=())
    items = _items(call, value)
    return (
        containers.tuple_of(call.frame, items)
        if items is not None
        else value
        if type(value) is ShapeOf
        else opaque(call)
    )


@special("builtins.set builtins.frozenset")
def _set(call: Call) -> Value:
    items = containers.items_of(call.frame, call.get(0, default=()), any_order=True)
    result = call.machine.heap.new_list(list(dict.fromkeys(items)) if items and is_constant(tuple(items)) else None)
    result.kind, result.element = "set", part_of(*call.args)
    return result


@special("builtins.next")
def _next(call: Call) -> Value:
    source = call.get(0)
    if (
        type(source) is ListValue
        and source.items
        and not (source.consumed or is_stale(source))
        and call.machine.heap.touch(source)
    ):
        return source.items.pop(0)
    if len(call.args) > 1 or (type(source) is ListValue and (source.consumed or is_stale(source))):
        call.machine.forget([source] if type(source) is ListValue else [])
        return opaque(call)
    element = containers.any_element(call.frame, source)
    if type(source) is ListValue:
        containers.blur(call.frame, source)
    return element


@_iterator("builtins.enumerate")
def _enumerate(call: Call) -> Value:
    source, start = call.get(0, "iterable"), call.get(1, "start", 0)
    items = _items(call, source)
    if items is None or not is_int(start):
        return containers.list_of(call.frame, (Unknown(), containers.any_element(call.frame, source)))
    return call.machine.heap.new_list(list(enumerate(items, start)))


@_iterator("builtins.zip")
def _zip(call: Call) -> Value:
    if call.loose:
        return opaque(call)
    columns = [_items(call, value) for value in call.args]
    known = [column for column in columns if column is not None]
    if len(known) == len(columns):
        return call.machine.heap.new_list(list(zip(*known, strict=False)))
    return containers.list_of(call.frame, tuple(containers.any_element(call.frame, value) for value in call.args))


@_iterator("builtins.reversed")
def _reversed(call: Call) -> Value:
    items = _items(call, call.get(0))
    return _like(call, call.get(0)) if items is None else call.machine.heap.new_list(list(reversed(items)))


@special("builtins.sorted")
def _sorted(call: Call) -> Value:
    run_escaped(call, [call.kwargs.get("key")])
    items, reverse = containers.items_of(call.frame, call.get(0), any_order=True), call.get(9, "reverse", False)
    if items is not None and "key" not in call.kwargs and type(reverse) is bool and is_constant(tuple(items)):
        constants: Sequence[Any] = items  # the host decides whether they can be compared
        try:
            return call.machine.heap.new_list(sorted(constants, reverse=reverse))
        except TypeError:
            pass
    return _like(call, call.get(0))


@special("builtins.filter")
def _filter(call: Call) -> Value:
    run_escaped(call, list(call.args))
    return _like(call, call.get(1))


@special("builtins.map")
def _map(call: Call) -> Value:
    rows = _zip(Call(call.frame, call.node, call.args[1:], {}, False))
    if type(rows) is not ListValue:
        run_escaped(call, list(call.args))
        return opaque(call)
    if rows.items is None:
        with call.machine.repeatedly():
            result = call.invoke(call.get(0), *rows.element) if type(rows.element) is tuple else Unknown()
            return containers.list_of(call.frame, result)
    call.machine.spend(len(rows.items))
    with call.machine.heap.deferred():
        results = call.machine.heap.new_list(
            [call.invoke(call.get(0), *row) for row in rows.items if type(row) is tuple]
        )
    return mapped(call.frame, results, call.get(0), call.args[1:])


def _quantifier(name: str, stops_at: bool) -> None:
    @special(name)
    def quantify(call: Call) -> Value:
        items = containers.items_of(call.frame, call.get(0))
        outcomes = [None] if items is None else [operators.truth(call.frame, item) for item in items]
        return stops_at if stops_at in outcomes else vague(call) if None in outcomes else not stops_at


_quantifier("builtins.any", True)
_quantifier("builtins.all", False)


@special("functools.reduce")
def _reduce(call: Call) -> Value:
    items = _items(call, call.get(1))
    values = [*call.args[2:3], *(items or ())]
    if items is None or not values:
        run_escaped(call, list(call.args))
        return opaque(call)
    total = values[0]
    for value in values[1:]:
        total = call.invoke(call.get(0), total, value)
    return total


@special("itertools.repeat")
def _repeat(call: Call) -> Value:
    value, count = call.get(0), call.get(1, "times")
    if is_int(count) and count <= MAX_ITEMS:
        return call.machine.heap.new_list([value] * count)
    return containers.list_of(call.frame, value)


@_iterator("itertools.chain")
def _chain(call: Call) -> Value:
    if call.loose:
        return opaque(call)
    result = call.machine.heap.new_list([])
    for value in call.args:
        containers.extend(call.frame, result, value)
    return result


@special("itertools.product")
def _product(call: Call) -> Value:
    columns = [column for value in call.args if (column := _items(call, value)) is not None]
    if call.kwargs or len(columns) != len(call.args):
        return opaque(call)
    rows: list[Value] = list(itertools.islice(itertools.product(*columns), 1000))
    return call.machine.heap.new_list(rows) if len(rows) < 1000 else opaque(call)


@special("collections.deque")
def _deque(call: Call) -> Value:
    result = _list(call)
    if type(result) is ListValue:
        result.kind = "deque"
    return result
