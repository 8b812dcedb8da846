"""The abstract values that are not plain constants, tensors or unknowns.

Constants (None, bool, int, float, str, bytes, range), tuples and slices are the host's own.
"""

from __future__ import annotations

from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from msfix.domain.events import Event
from msfix.domain.scopes import MUTABLE, Arguments, Class, External, Function, Module, Obj, Scope
from msfix.shapes.compact import compact
from msfix.shapes.dims import Abstract, Traced, Unknown, Value, is_blank
from msfix.shapes.tensor import Tensor

MAX_ITEMS = 20_000
"""Longer sequences and strings become unknown."""

CONSTANTS = frozenset({type(None), bool, int, Traced, float, str, bytes, range, type(...)})


@compact
class NothingReturned(Unknown):
    """The None that comes from a `construct` with no `return`."""

    call: Event


class _Marker(Abstract):
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


MISSING: Value = _Marker("MISSING")
"""No such variable, attribute or key."""
SPREAD: Value = _Marker("SPREAD")
"""The last of a call's arguments, when an unknown number of them follow."""
ANY_KEYWORD = "**"
"""Among a call's keywords, when unknown ones may be present."""


@compact
class Choice(Unknown):
    """One of a few values, after an undecided condition."""

    options: tuple[Value, ...]


class PlainManager(Unknown):
    """A context manager that is known to let every exception through."""


class ListValue(Obj):
    """`items` is None when the length is unknown; `element` then stands for any of them."""

    kind = "list"
    element: Value = MISSING
    # When it stands for an iterator or a view:
    reads: list[Obj] | None = None
    names: frozenset[str] = frozenset()  # the variables that it reads when it is advanced
    refresh: Callable[[], Value] | None = None  # computes it again from what it reads
    computed_at = 0
    once = False
    consumed = False

    def __init__(self, born: int, items: list[Value] | None) -> None:
        self.born = born
        self.watched, self.shared = 0, False  # read often, and a class's default is slow to find
        self.items = items

    def children(self) -> list[Value]:
        return [self.element] if self.items is None else self.items

    def forget(self) -> None:
        self.items, self.element = None, MISSING

    def is_forgotten(self) -> bool:
        return self.items is None and self.element is MISSING


class DictValue(Obj):
    """`open` means that it may have other keys too. `dotted` makes keys readable as attributes (EasyDict)."""

    open = False
    dotted = False
    ordered = False
    copies = False  # it stores copies of the lists and dicts that it is given, as an EasyDict does
    others: Value = None  # what it holds under keys that are not known
    owner: Instance | Scope | None = None  # set when this is `vars(owner)` or `globals()`, whose entries it shares

    def __init__(self, born: int, items: MutableMapping[Any, Value]) -> None:
        self.born = born
        self.items: MutableMapping[Value, Value] = items

    def children(self) -> list[Value]:
        return list(self.items.values()) if self.others is None else [*self.items.values(), self.others]

    def forget(self) -> None:
        self.items, self.open, self.others = {}, True, None
        if self.owner is not None:
            self.owner.forget()

    def is_forgotten(self) -> bool:
        return self.open and not self.items and self.others is None and self.owner is None


class Instance(Obj):
    """`model` is the library's own state for an instance of, or derived from, an external class."""

    creator: Arguments | None = None  # the call of the project's class
    is_held = False  # it was given to a layer as a member, even to one that is gone
    is_initialised = False  # the constructor of its external base has run

    def __init__(self, born: int, cls: Class | External) -> None:
        self.born = born
        self.watched, self.shared = 0, False  # read often, and a class's default is slow to find
        self.cls = cls
        self.attrs: dict[str, Value] = {}
        self.open = False  # it may have attributes that are not in `attrs`
        self.model: Any = None
        self.made: Event | None = None  # the call of the external constructor

    @property
    def mro(self) -> tuple[Value, ...]:
        return self.cls.mro if type(self.cls) is Class else (self.cls,)

    def children(self) -> list[Value]:
        return [*self.attrs.values(), self.model]

    def forget(self) -> None:
        self.attrs = {name: Unknown() for name in self.attrs}
        self.open, self.model = True, None

    def is_forgotten(self) -> bool:
        return self.open and self.model is None and all(map(is_blank, self.attrs.values()))


class Bound(Abstract):
    """A callable with its first arguments filled in: a bound method, or a `functools.partial`."""

    __slots__ = ("args", "callee", "kwargs")

    def __init__(self, callee: Value, args: tuple[Value, ...], kwargs: dict[str, Value] | None = None) -> None:
        self.callee = callee
        self.args = args
        self.kwargs = kwargs


class Super(Abstract):
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Instance | Class) -> None:
        self.after = after
        self.receiver = receiver


INERT = CONSTANTS | {Tensor, External, Module}
"""The types of values that hold no mutable object."""
_DATA = frozenset({Instance, ListValue, DictValue})


def is_constant(value: Value) -> bool:
    return type(value) in CONSTANTS or (type(value) is tuple and all(map(is_constant, value)))


def is_too_large(value: tuple[Value, ...]) -> bool:
    """Nesting one tuple in another twice doubles what any walk of it costs."""
    pending, left = [value], MAX_ITEMS
    while pending and left >= 0:
        items = pending.pop()
        left -= len(items) + 4
        pending += [item for item in items if type(item) is tuple]
    return bool(pending) or left < -4


def objects_in(value: Value) -> Sequence[Obj]:
    """The mutable objects that a value holds directly."""
    if type(value) in INERT:
        return ()
    if type(value) in MUTABLE:
        return (value,)  # type: ignore[return-value]
    if type(value) is tuple:
        return [found for item in value if type(item) not in INERT for found in objects_in(item)]
    if type(value) is Bound:
        return objects_in((value.callee, *value.args, *(value.kwargs or {}).values()))
    return value.reach if isinstance(value, Unknown) else ()


def reachable(values: Sequence[Value], spared: Callable[[Instance], bool] | None = None) -> list[Any]:
    """Every instance, list and dict that can be reached from the values, or from the modules that they may be."""
    found: dict[Obj, None] = {}
    pending: list[Any] = [obj for value in reversed(values) for obj in objects_in(value)]
    pending[:0] = [value for scope in pending if isinstance(scope, Scope) for value in scope.vars.values()]
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind in _DATA:
            if item not in found and not (spared is not None and kind is Instance and spared(item)):
                found[item] = None
                pending += item.children()[::-1]
        elif kind not in INERT and kind not in MUTABLE:
            pending += objects_in(item)
    return list(found)


def part_of(*values: Value) -> Unknown:
    """An unknown that may be, or be inside, any of the values."""
    result = Unknown()
    reach: list[Obj] = []
    for value in values:
        if type(value) in INERT:
            if type(value) is Module:
                reach.append(value.frame)
            continue
        reach += value.reach if type(value) is Unknown else objects_in(value)
        for item in value if type(value) is tuple else value.children() if type(value) is ListValue else (value,):
            if type(item) not in INERT and isinstance(item, Unknown):
                if result.why is None:
                    result.why = item.why
                if item.by_install:
                    result.by_install = True
    if reach:
        result.reach = tuple(dict.fromkeys(reach) if len(reach) > 1 else reach)
    return result


def may_be_missing(value: Value) -> bool:
    return type(value) is Choice and MISSING in value.options


_KEYS = CONSTANTS | {Class, External, Function}


def is_key(value: Value) -> bool:
    return type(value) in _KEYS or is_constant(value)


def is_exact(mapping: DictValue) -> bool:
    values = mapping.items.values()
    return not mapping.open and not (Choice in map(type, values) and any(map(may_be_missing, values)))


def user_method(instance: Instance, name: str) -> Value:
    """What the project's own classes define under that name before an outside base could, or None."""
    cls = instance.cls
    for base in cls.mro if type(cls) is Class else ():
        if type(base) is not Class:
            return None
        if name in base.attrs:
            return base.attrs[name]
    return None


def is_stand_in(value: Value) -> bool:
    """Whether a list or dict stands for another type, such as an iterator, a view or an `OrderedDict`."""
    if type(value) is ListValue:
        return value.reads is not None or value.kind == "deque"
    return type(value) is DictValue and (value.dotted or value.ordered)
