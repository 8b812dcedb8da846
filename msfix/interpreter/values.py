"""The abstract values that are not plain constants, tensors or unknowns.

Constants (None, bool, int, float, str, bytes, range), tuples and slices are the host's own.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msfix.shapes.compact import compact
from msfix.shapes.dims import Traced, Unknown, Value
from msfix.shapes.tensor import Tensor

if TYPE_CHECKING:
    from msfix.interpreter.calls import Call
    from msfix.interpreter.events import Event
    from msfix.interpreter.machine import Frame

MAX_ITEMS = 20_000
"""Longer sequences and strings become unknown."""

CONSTANTS = frozenset({type(None), bool, int, Traced, float, str, bytes, range, type(...)})


class _Marker:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


MISSING: Any = _Marker("MISSING")
"""No such variable, attribute or key."""
SPREAD: Any = _Marker("SPREAD")
"""The last of a call's arguments, when an unknown number of them follow."""
ANY_KEYWORD = "**"
"""Among a call's keywords, when unknown ones may be present."""


@compact
class Choice(Unknown):
    """One of a few values, after an undecided condition."""

    options: tuple[Value, ...]


class Binding(NamedTuple):
    """One assignment, recorded in a detailed run. `expression` is None unless it is a plain `target = expression`."""

    time: int
    value: Value
    frame: Frame
    expression: ast.expr | None
    parameter: bool = False


MUTABLE: set[type] = set()
"""The subclasses of `Obj`."""


class Obj:
    """A mutable object. `born` orders it against branches; a summary may depend on it since time `watched`."""

    born: int
    watched = 0
    touched = 0  # when it last changed
    shared = False  # a summary handed it out more than once, so it stands for several objects
    pooled = 0  # its level, if the project's other worlds may use it
    is_global = False  # a pooled module holds it
    history: dict[str, list[Binding]] | None = None

    def __init_subclass__(cls) -> None:
        MUTABLE.add(compact(cls))

    def children(self) -> list[Value]:
        raise NotImplementedError

    def forget(self) -> None:
        """Drop what an unknown function could have changed."""

    def snapshot(self) -> dict[str, Any]:
        return {key: copy.copy(item) if type(item) in (dict, list) else item for key, item in vars(self).items()}


class ListValue(Obj):
    """`items` is None when the length is unknown; `element` then stands for any of them."""

    kind = "list"
    element: Value = MISSING
    # When it stands for an iterator or a view:
    reads: list[Obj] | None = None
    names: frozenset[str] = frozenset()  # the variables that it reads when it is advanced
    refresh: Callable[[], ListValue] | None = None  # computes it again from what it reads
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


class DictValue(Obj):
    """`open` means that it may have other keys too. `dotted` makes keys readable as attributes (EasyDict)."""

    open = False
    dotted = False
    owner: Instance | None = None  # set when this is `vars(owner)`, whose entries it shares

    def __init__(self, born: int, items: dict[Value, Value]) -> None:
        self.born = born
        self.items = items

    def children(self) -> list[Value]:
        return list(self.items.values())

    def forget(self) -> None:
        self.items, self.open = {}, True
        if self.owner is not None:
            self.owner.forget()


class External:
    """A module, class or function outside the project, by canonical name. There is one object for each name."""

    __slots__ = ("framework", "members", "name", "run")

    def __init__(self, name: str, framework: bool) -> None:
        self.name = name
        self.framework = framework
        self.members: dict[str, Value] = {}
        self.run: Callable[[Call], Value] = self._first_run

    def _first_run(self, call: Call) -> Value:
        self.run = call.machine.library.model_of(self)
        return self.run(call)

    def __repr__(self) -> str:
        return self.name


class Class(Obj):
    """A class of the project. `mro` holds Class, External and Unknown entries."""

    fields: dict[str, Value] | None = None  # of a dataclass: name -> default or MISSING
    has_metaclass = False
    annotated: list[str]

    def __init__(self, born: int, node: ast.ClassDef, frame: Frame, attrs: dict[str, Value]) -> None:
        self.born = born
        self.node = node
        self.name = node.name
        self.frame = frame
        self.attrs = attrs
        self.mro: tuple[Value, ...] = (self,)

    def children(self) -> list[Value]:
        return list(self.attrs.values())


class Instance(Obj):
    """`model` is the library's own state for an instance of, or derived from, an external class."""

    creator: Call | None = None  # the call of the project's class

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


class Function(Obj):
    owner: Class | None = None
    binding = "instance"  # or "static", "class", "property", "cached"
    setter: Function | None = None

    def __init__(self, born: int, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, frame: Frame) -> None:
        self.born = born
        self.node = node
        self.name: str = getattr(node, "name", "<lambda>")
        self.frame = frame
        self.defaults: dict[str, Value] = {}
        self.attrs: dict[str, Value] = {}

    def children(self) -> list[Value]:
        enclosed = [] if self.frame.parent is None else [self.frame]
        return [*self.defaults.values(), *self.attrs.values(), *enclosed]


class Module:
    """A module or namespace package of the project. Its globals are `frame.vars`."""

    __slots__ = ("frame", "name", "path", "pooled")

    def __init__(self, name: str, path: str, frame: Frame) -> None:
        self.name = name
        self.path = path
        self.frame = frame
        self.pooled: Any = None  # its entry in the pool


class Bound:
    """A callable with its first arguments filled in: a bound method, or a `functools.partial`."""

    __slots__ = ("args", "callee", "kwargs")

    def __init__(self, callee: Value, args: tuple[Value, ...], kwargs: dict[str, Value] | None = None) -> None:
        self.callee = callee
        self.args = args
        self.kwargs = kwargs


class Super:
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Instance | Class) -> None:
        self.after = after
        self.receiver = receiver


INERT = CONSTANTS | {Tensor, External, Module}
"""The types of values that hold no mutable object."""
_DATA = frozenset({Instance, ListValue, DictValue})


def is_constant(value: Value) -> bool:
    kind = type(value)
    return kind in CONSTANTS or (kind is tuple and all(map(is_constant, value)))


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
    kind = type(value)
    if kind in INERT:
        return ()
    if kind in MUTABLE:
        return (value,)
    if kind is tuple:
        return [found for item in value if type(item) not in INERT for found in objects_in(item)]
    if kind is Bound:
        return objects_in((value.callee, *value.args, *(value.kwargs or {}).values()))
    return value.reach if isinstance(value, Unknown) else ()


def reachable(values: list[Value]) -> list[Any]:
    """Every instance, list and dict that can be reached from the values through such objects."""
    found: dict[Obj, None] = {}
    pending = values[::-1]
    while pending:
        value = pending.pop()
        if type(value) not in INERT:
            for obj in objects_in(value):
                if obj not in found and type(obj) in _DATA:
                    found[obj] = None
                    pending += obj.children()[::-1]
    return list(found)
