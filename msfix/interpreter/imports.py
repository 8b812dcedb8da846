"""Import statements, and running the project's modules."""

from __future__ import annotations

import ast
import os
from pathlib import Path

from msfix.interpreter import assignment, attributes, containers, pooled_imports
from msfix.interpreter.dispatch import execute, runs
from msfix.interpreter.machine import BudgetSpent, Frame, Machine, Raised
from msfix.interpreter.values import MISSING, External, Module
from msfix.shapes.dims import Unknown, Value, unknown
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
    if machine.ask(pooled_imports.module_at, path) or pooled_imports.take(machine, path, name):
        return machine.modules[path]
    start = machine.clock
    source = None if package_folder(path) == path else machine.workspace.source(path)
    machine.modules[path] = module = new_module(machine, path, name, source)
    saved = machine.guard, machine.undo_before, machine.shallow, machine.dead, machine.steps, machine.depth
    doubt = machine.doubt()
    machine.guard = machine.undo_before = machine.depth = 0
    machine.shallow = machine.dead = False
    machine.steps = IMPORT_STEPS
    try:
        pooled_imports.run_for_pool(module, start, run_module if source else lambda _empty: None)
    finally:
        machine.restore(doubt)
        machine.guard, machine.undo_before, machine.shallow, machine.dead, machine.steps, machine.depth = saved
    return module


def run_module(module: Module) -> None:
    frame = module.frame
    try:
        frame.machine.library.prepare(frame)
        execute(frame, frame.source.tree.body)
    except (InvalidFile, Raised):
        pass
    except BudgetSpent:
        frame.machine.root.spent = True
        frame.machine.forget(list(frame.vars.values()))


def _load_chain(machine: Machine, folder: str, dotted: str, prefix: str, inside: str = "") -> list[Module]:
    """The packages on the way to a dotted name, and the module itself. Empty if it does not exist.

    The packages around the module named `inside` are left out. They ran before it, so it need not depend on them.
    """
    chain = []
    for name, path in machine.workspace.chain(folder, dotted):
        if name == dotted or not (inside.startswith(name + ".") and path in machine.modules):
            chain.append(load_module(machine, path, f"{prefix}.{name}" if prefix and name else prefix or name))
    return chain


def import_chain(frame: Frame, dotted: str, level: int = 0, *, needs_packages: bool = True) -> list[Value]:
    """What each prefix of an imported name stands for."""
    machine = frame.machine
    importer = str(frame.source.path)
    if level:
        folder, package = os.path.dirname(importer), str(frame.globals.vars.get("__name__"))
        if package_folder(importer) is None:
            package = package.rpartition(".")[0]
        for _ in range(level - 1):
            folder, package = os.path.dirname(folder), package.rpartition(".")[0]
        return _load_chain(machine, folder, dotted, package) or [unknown(f"module {dotted} was not found")]
    first, *rest = dotted.split(".")
    external = machine.library.module(first)
    if external is not None and (external.framework or not machine.ask(_is_shadowed, f"{first}.py", importer)):
        chain: list[Value] = [external]
        for name in rest:
            chain.append(attributes.load_attribute(frame, None, chain[-1], name))
        return chain
    base = machine.ask(_import_base, dotted, importer)
    if base is None:
        return [unknown(f"`{dotted}` is neither in the project nor modelled")]
    inside = "" if needs_packages else str(frame.globals.vars.get("__name__"))
    return list(_load_chain(machine, base, dotted, "", inside))


def _import_base(machine: Machine, dotted: str, importer: str) -> str | None:
    search = tuple({folder: None for folder in machine.search_path.children() if type(folder) is str})
    return machine.workspace.base_on_path(dotted, importer, machine.folder, search)


def _is_shadowed(machine: Machine, name: str, importer: str) -> bool:
    return name in machine.workspace.listing(machine.folder) and not importer.endswith(os.sep + name)


def module_attribute(frame: Frame, module: Module, name: str) -> Value:
    found = module.frame.vars.get(name, MISSING)
    folder = package_folder(module.path) if found is MISSING else None
    if folder is not None and (chain := _load_chain(frame.machine, folder, name, module.name)):
        return chain[-1]
    if name == "__dict__":
        return frame.machine.new_dict(dict(module.frame.vars))
    return Unknown() if found is MISSING else found


@runs(ast.Import)
def _import(frame: Frame, node: ast.Import) -> None:
    for alias in node.names:
        chain = import_chain(frame, alias.name)
        assignment.bind(frame, alias.asname or alias.name.partition(".")[0], chain[-1 if alias.asname else 0])


@runs(ast.ImportFrom)
def _import_from(frame: Frame, node: ast.ImportFrom) -> None:
    module = import_chain(frame, node.module or "", node.level, needs_packages=False)[-1]
    for alias in node.names:
        if alias.name == "*":
            _import_all(frame, module)
        else:
            value = attributes.load_attribute(frame, alias, module, alias.name)
            assignment.bind(frame, alias.asname or alias.name, value)


def _import_all(frame: Frame, module: Value) -> None:
    if type(module) is Module:
        public = containers.items_of(frame, module.frame.vars.get("__all__"))
        names = [name for name in module.frame.vars if not name.startswith("_")] if public is None else public
    elif type(module) is External:
        names = frame.machine.library.exported(module)
    else:
        # It may rebind anything. Imported modules are spared, since it would bind those to the same thing.
        kept = (Module, External)
        names = [name for name, value in frame.vars.items() if type(value) not in kept and not name.startswith("_")]
    for name in names:
        if type(name) is str:
            assignment.bind(frame, name, attributes.load_attribute(frame, None, module, name))
