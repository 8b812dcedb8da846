"""Import statements."""

from __future__ import annotations

import ast
import os
import sys

from msfix.domain.scopes import External, Module
from msfix.domain.values import DictValue
from msfix.interpreter import assignment, attributes, containers
from msfix.interpreter.dispatch import runs
from msfix.interpreter.joins import join
from msfix.interpreter.machine import Frame, Machine
from msfix.interpreter.modules import load_chain
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.source.workspace import package_folder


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
        return [*load_chain(machine, folder, dotted, package)] or [unknown(f"module {dotted} was not found")]
    first, *rest = dotted.split(".")
    table = machine.process.tables.get("sys.modules")
    if type(table) is DictValue and table.touched and dotted in table.items:
        return [table.items[dotted] if not rest else Unknown(), table.items[dotted]]
    external = machine.library.module(first)
    if external is not None and (external.framework or not _is_shadowed(machine, f"{first}.py", importer)):
        chain: list[Value] = [external]
        for name in rest:
            chain.append(attributes.load_attribute(frame, None, chain[-1], name))
        return chain
    base = _import_base(machine, dotted, importer)
    if base is None:
        machine.process.unknown_imports += first not in sys.stdlib_module_names
        return [unknown(f"`{dotted}` is neither in the project nor modelled")]
    inside = "" if needs_packages else str(frame.globals.vars.get("__name__"))
    return list(load_chain(machine, base, dotted, "", inside))


def _import_base(machine: Machine, dotted: str, importer: str) -> str | None:
    if machine.process.is_path_unclear or "sys.path" in machine.process.patched:
        ending = os.sep + dotted.replace(".", os.sep) + ".py"
        if sum(path.endswith(ending) for path in machine.workspace.files_below(machine.process.folder)) > 1:
            return None
    search = tuple({folder: None for folder in machine.process.search_path.children() if type(folder) is str})
    return machine.workspace.base_on_path(dotted, importer, machine.process.folder, search)


def _is_shadowed(machine: Machine, name: str, importer: str) -> bool:
    return name in machine.workspace.listing(machine.process.folder) and not importer.endswith(os.sep + name)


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
    if type(module) is Module and module.frame.open:
        frame.machine.heap.forget(frame)
    if type(module) is Module:
        public = containers.items_of(frame, module.frame.vars.get("__all__"))
        names = [name for name in module.frame.vars if not name.startswith("_")] if public is None else public
        if public is None and "__all__" in module.frame.vars:
            for name in sorted(frame.vars.keys() & names):  # each may be rebound, or not
                assignment.bind(frame, name, join(frame, frame.vars[name], module.frame.vars[name]))
            names = [name for name in names if name not in frame.vars]
    elif type(module) is External:
        names = frame.machine.library.exported(module)
    else:
        # It may rebind anything. Imported modules are spared, since it would bind those to the same thing.
        kept = (Module, External)
        names = [name for name, value in frame.vars.items() if type(value) not in kept and not name.startswith("_")]
    for each in names:
        if type(each) is str:
            assignment.bind(frame, each, attributes.load_attribute(frame, None, module, each))
