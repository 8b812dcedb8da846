"""Importing by copy. Each script of a project imports the same config module, which is slow to run.

A module that imports none of the project's and leaves only plain data depends on nothing but its `_circumstances`.
So it runs once, and later worlds get their own copy of what it made.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from msfix.interpreter.machine import Machine
from msfix.interpreter.reached import Reached
from msfix.interpreter.values import CONSTANTS, MISSING, MUTABLE, Choice, External, Module
from msfix.shapes.dims import Unknown, Value
from msfix.source.file import SourceFile

WORTH_COPYING = 200
"""Steps. A cheaper module is as quickly run again."""
_AS_THEY_ARE = CONSTANTS | {External, type(MISSING)}
_ONLY_READ = ("creator", "call")


class _NotPlain(Exception):
    pass


class _Loaded(NamedTuple):
    names: dict[str, Value]
    module: Module
    defined: dict[Any, Any]
    reached: Reached
    entered: set[Any]
    configs: list[str]
    choices: dict[str, tuple[Value, ...]]


class _Copier:
    def __init__(self, original: Module, copy: Module) -> None:
        self.time = copy.frame.machine.tick()
        self.copies: dict[int, Any] = {id(original.frame): copy.frame, id(original.frame.machine): copy.frame.machine}

    def copy(self, value: Any) -> Any:
        kind = type(value)
        if kind in _AS_THEY_ARE or isinstance(value, ast.AST | SourceFile):
            return value
        if kind is tuple:
            return tuple(map(self.copy, value))
        if id(value) not in self.copies:
            self._make(kind, value)
        return self.copies[id(value)]

    def _make(self, kind: type, value: Any) -> None:
        if kind is list:
            self.copies[id(value)] = items = list[Any]()
            items += map(self.copy, value)
        elif kind is dict:
            self.copies[id(value)] = entries = dict[Any, Any]()
            entries.update(zip(map(self.copy, value), map(self.copy, value.values()), strict=True))
        elif (kind in MUTABLE and getattr(value, "reads", None) is None) or kind is Unknown or kind is Choice:
            twin: Any = object.__new__(kind)
            self.copies[id(value)] = twin
            for name, part in vars(value).items():
                is_time = name in ("born", "watched", "touched")
                setattr(twin, name, part and self.time if is_time else part if name in _ONLY_READ else self.copy(part))
        else:
            raise _NotPlain


def _circumstances(module: Module) -> tuple[Any, ...] | None:
    """None if the module must run."""
    machine = module.frame.machine
    search = machine.search_path.items
    is_nested = machine.guessing or machine.settling or machine.cell_depth or machine.written is not None
    if machine.detailed or is_nested or machine.patched or search is None:
        return None
    options = machine.argv, tuple(machine.config_swap.items())
    folders = machine.folder, *(folder for folder in search if type(folder) is str)
    return module.frame.source, module.name, options, folders, machine.conditional, machine.shielded, machine.root.alone


def _effects(machine: Machine) -> tuple[Any, ...]:
    """What a copy would not repeat."""
    root = machine.root
    layers = machine.layers_made, machine.cell_calls, machine.mode, len(machine.patched), len(root.inspected)
    return *layers, machine.imports, machine.search_path.touched, len(root.events), root.spent


def run_or_copy(module: Module, run: Callable[[Module], None]) -> None:
    """Fill a new module's globals."""
    machine = module.frame.machine
    key = _circumstances(module)
    if key is None:
        run(module)
    elif key in machine.loaded:
        _restore(machine.loaded[key], module)
    elif (loaded := _record(module, run)) is not None:
        machine.loaded[key] = loaded


def _record(module: Module, run: Callable[[Module], None]) -> _Loaded | None:
    machine = module.frame.machine
    root, effects, steps = machine.root, _effects(machine), machine.steps
    outer = machine.defined, machine.reached, machine.entered, root.configs, root.choices
    machine.defined, machine.reached, machine.entered, root.configs, root.choices = {}, Reached(), set(), [], {}
    try:
        run(module)
    finally:
        own = machine.defined, machine.reached, machine.entered, root.configs, root.choices
        machine.defined, machine.reached, machine.entered, root.configs, root.choices = outer
        loaded = _Loaded(module.frame.vars, module, *own)
        _announce(machine, loaded)
    if steps - machine.steps < WORTH_COPYING or root.spent or effects != _effects(machine):
        return None
    try:
        return _copied(loaded, module)  # since the importer may change the original
    except (_NotPlain, RecursionError):
        return None


def _copied(loaded: _Loaded, module: Module) -> _Loaded:
    names, defined = _Copier(loaded.module, module).copy((loaded.names, loaded.defined))
    return loaded._replace(names=names, defined=defined)


def _restore(loaded: _Loaded, module: Module) -> None:
    copy = _copied(loaded, module)
    module.frame.vars = copy.names
    _announce(module.frame.machine, copy)


def _announce(machine: Machine, loaded: _Loaded) -> None:
    machine.defined.update(loaded.defined)
    machine.reached.add(loaded.reached)
    machine.entered |= loaded.entered
    machine.root.configs += loaded.configs
    machine.root.choices.update(loaded.choices)
