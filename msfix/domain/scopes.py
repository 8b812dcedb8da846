"""Mutable objects, and those that hold the project's code: scopes, functions, classes and modules."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any, NamedTuple

from msfix.shapes.compact import compact
from msfix.shapes.dims import Abstract, Unknown, Value
from msfix.source.file import SourceFile


class Binding(NamedTuple):
    """One assignment, recorded in a detailed run. `expression` is None unless it is a plain `target = expression`."""

    time: int
    value: Value
    frame: Scope
    expression: ast.expr | None
    parameter: bool = False


MUTABLE: set[type] = set()
"""The subclasses of `Obj`."""


class Obj(Abstract):
    """A mutable object. `born` orders it against branches; a summary may depend on it since time `watched`."""

    born: int
    watched = 0
    touched = 0  # when it last changed
    shared = False  # a summary handed it out more than once, so it stands for several objects
    history: dict[str, list[Binding]] | None = None

    def __init_subclass__(cls) -> None:
        MUTABLE.add(compact(cls))

    def children(self) -> list[Value]:
        raise NotImplementedError

    def forget(self) -> None:
        """Drop what an unknown function could have changed."""

    def is_forgotten(self) -> bool:
        """Whether `forget` would change nothing."""
        return False

    def snapshot(self) -> dict[str, Any]:
        return {key: copy.copy(item) if type(item) in (dict, list) else item for key, item in vars(self).items()}


class Arguments:
    """One call under way. `direct` says that the arguments after the first `offset` are the ones `node` spells."""

    __slots__ = ("args", "direct", "frame", "kwargs", "loose", "node", "offset")
    frame: Scope
    node: Any
    args: Sequence[Value]
    kwargs: dict[str, Value]
    direct: bool
    offset: int
    loose: bool  # some arguments are unknown in number or name


class Scope(Obj):
    """The variables of a module, class body, call or comprehension."""

    source: SourceFile
    parent: Scope | None
    vars: dict[str, Value]
    function: Function | None
    call: Arguments | None
    receiver: Value  # `self`, in a method
    is_class_body = False
    is_comprehension = False
    open = False  # it may have variables that are not in `vars`

    def forget(self) -> None:
        self.vars, self.open = _without_data(self.vars), True

    def children(self) -> list[Value]:
        return [*self.vars.values(), self.parent]

    @property
    def as_seen_from_within(self) -> Scope:
        """Functions, classes and comprehensions do not see the variables of a class body around them."""
        return self.parent.as_seen_from_within if self.is_class_body and self.parent is not None else self

    @property
    def globals(self) -> Scope:
        scope = self
        while scope.parent is not None:
            scope = scope.parent
        return scope


class Class(Obj):
    """A class of the project. `mro` holds Class, External and Unknown entries."""

    fields: dict[str, Value] | None = None  # of a dataclass: name -> default or MISSING
    bases: tuple[Value, ...] = ()  # as its statement names them; empty if it names none, or they were replaced
    has_metaclass = False
    properties: frozenset[str] = frozenset()  # which hide an instance's own attributes
    is_unusual = False  # code that is not modelled may call its methods
    intercepts = False  # it has hooks that decide what its instances' attributes or items are

    def __init__(self, born: int, node: ast.ClassDef, frame: Scope, attrs: dict[str, Value]) -> None:
        self.born = born
        self.node = node
        self.name = node.name
        self.frame = frame
        self.attrs = attrs
        self.mro: tuple[Value, ...] = (self,)

    def children(self) -> list[Value]:
        return list(self.attrs.values())

    def forget(self) -> None:
        self.attrs = _without_data(self.attrs)


class Function(Obj):
    owner: Class | None = None
    binding = "instance"  # or "static", "class", "property", "cached"
    runs_as = ""  # "graph" under `jit`, and "python" under `constexpr`
    setter: Value = None
    deleter: Value = None

    def __init__(self, born: int, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, frame: Scope) -> None:
        self.born = born
        self.node = node
        self.name: str = getattr(node, "name", "<lambda>")
        self.frame = frame
        self.defaults: dict[str, Value] = {}
        self.attrs: dict[str, Value] = {}

    def children(self) -> list[Value]:
        enclosed = [] if self.frame.parent is None else [self.frame]
        return [*self.defaults.values(), *self.attrs.values(), *enclosed]

    def forget(self) -> None:
        self.defaults = {name: Unknown() for name in self.defaults}


class Module(Abstract):
    """A module or namespace package of the project. Its globals are `frame.vars`."""

    __slots__ = ("frame", "name", "path")

    def __init__(self, name: str, path: str, frame: Scope) -> None:
        self.name = name
        self.path = path
        self.frame = frame


class External(Abstract):
    """A module, class or function outside the project, by canonical name. There is one object for each name."""

    __slots__ = ("framework", "members", "name", "run")

    def __init__(self, name: str, framework: bool, run: Callable[[Any], Value]) -> None:
        self.name = name
        self.framework = framework
        self.members: dict[str, tuple[str, Value]] = {}
        self.run = run  # the model of a call

    def __repr__(self) -> str:
        return self.name


def _without_data(names: dict[str, Value]) -> dict[str, Value]:
    """Code that changes a namespace by computed names sets options. It is not taken to replace definitions."""
    kept = (Function, Class, Module, External)
    return {name: value if type(value) in kept or name.endswith("__") else Unknown() for name, value in names.items()}


class LiveVariables(MutableMapping[Any, Value]):
    """The entries of `globals()`. A scope's own dict is replaced at each branch, so it cannot be shared."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __getitem__(self, name: Any) -> Value:
        return self._scope.vars[name]

    def __setitem__(self, name: Any, value: Value) -> None:
        self._scope.vars[name] = value

    def __delitem__(self, name: Any) -> None:
        del self._scope.vars[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scope.vars)

    def __len__(self) -> int:
        return len(self._scope.vars)


def callers(scope: Scope | None) -> Iterator[Scope]:
    """The scope, and those whose calls led to it."""
    while scope is not None:
        yield scope
        scope = scope.parent if scope.is_comprehension else scope.call.frame if scope.call else None
