"""Running the project's modules."""

from __future__ import annotations

import os
from pathlib import Path

from msfix.domain.scopes import Module
from msfix.domain.values import MISSING, part_of
from msfix.interpreter.dispatch import execute
from msfix.interpreter.machine import Frame, Machine
from msfix.interpreter.signals import BudgetSpent, Raised
from msfix.interpreter.stores import store_outer, variables_dict
from msfix.shapes.dims import Unknown, Value
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import package_folder

IMPORT_STEPS = 200_000
"""Each module has a budget of its own, so that a large package leaves the importer's untouched."""


def new_module(machine: Machine, path: str, name: str, source: SourceFile | None) -> Module:
    frame = Frame(machine, source or SourceFile(Path(path), b""), None, {"__name__": name, "__file__": path})
    frame.watched = frame.born
    return Module(name, path, frame)


def load_module(machine: Machine, path: str, name: str) -> Module:
    """The module at a path, run once in each world."""
    if path in machine.process.modules:
        return machine.process.modules[path]
    only = machine.workspace.only_modules
    is_read = package_folder(path) != path and (only is None or path in only)
    source = machine.workspace.source(path) if is_read else None
    machine.process.modules[path] = module = new_module(machine, path, name, source)
    saved = machine.heap.undo_before, machine.shallow, machine.conditions.untaken, machine.steps, machine.stack.depth
    outside = machine.branch()
    machine.heap.undo_before = machine.stack.depth = 0
    machine.shallow = machine.conditions.untaken = False
    machine.steps = IMPORT_STEPS
    try:
        if source is not None:
            run_module(module)
    finally:
        machine.restore(outside)
        machine.heap.undo_before, machine.shallow, machine.conditions.untaken, machine.steps, machine.stack.depth = (
            saved
        )
    return module


def run_module(module: Module) -> None:
    frame = frame_of(module)
    try:
        frame.machine.library.prepare(frame)
        execute(frame, frame.source.tree.body)
    except InvalidFile:
        frame.open = True
    except Raised:
        pass
    except BudgetSpent:
        frame.machine.root.spent = True
        frame.machine.forget(list(frame.vars.values()))


def load_chain(machine: Machine, folder: str, dotted: str, prefix: str, inside: str = "") -> list[Module]:
    """The packages on the way to a dotted name, and the module itself. Empty if it does not exist.

    The packages around the module named `inside` are left out. They ran before it, so it need not depend on them.
    """
    chain = []
    for name, path in machine.workspace.chain(folder, dotted):
        if name == dotted or not (inside.startswith(name + ".") and path in machine.process.modules):
            is_new = path not in machine.process.modules
            chain.append(load_module(machine, path, f"{prefix}.{name}" if prefix and name else prefix or name))
            if is_new:
                _bind_in_package(machine, chain[-1])
    return chain


def _bind_in_package(machine: Machine, module: Module) -> None:
    """The first import of a submodule replaces what its package had under that name. Any file may have made it."""
    folder, name = os.path.split(package_folder(module.path) or module.path.removesuffix(".py"))
    package = machine.process.modules.get(os.path.join(folder, "__init__.py"))
    if package is not None and name in package.frame.vars:
        store_outer(frame_of(package), package.frame, name, part_of(package.frame.vars[name], module))


def module_attribute(frame: Frame, module: Module, name: str) -> Value:
    found = module.frame.vars.get(name, MISSING)
    folder = package_folder(module.path) if found is MISSING else None
    if folder is not None and (chain := load_chain(frame.machine, folder, name, module.name)):
        return chain[-1]
    if name == "__dict__":
        return variables_dict(module.frame)
    return found if found is not MISSING else part_of(module) if "__getattr__" in module.frame.vars else Unknown()


def frame_of(module: Module) -> Frame:
    assert isinstance(module.frame, Frame)
    return module.frame
