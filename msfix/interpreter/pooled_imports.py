"""Taking a module from the pool, when running it here would give the same."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from msfix.interpreter.machine import Asked, Machine
from msfix.interpreter.pool import CODE, SETTINGS, may_use, unpooled_parts
from msfix.interpreter.values import DictValue, Instance, Module
from msfix.shapes.dims import Value


class PooledImport(NamedTuple):
    module: Module
    level: int
    needs: list[PooledImport]
    asked: list[Asked]
    # What running it told the machine and the root:
    defined: dict[Any, Any]
    entered: set[Any]
    configs: list[str]
    choices: dict[str, tuple[Value, ...]]


def module_at(machine: Machine, path: str) -> Module | None:
    """As a question, it marks an import of one of the project's modules."""
    return machine.modules.get(path)


def _key(machine: Machine, path: str, name: str) -> tuple[Any, ...] | None:
    is_nested = machine.guessing or machine.settling or machine.cell_depth or machine.written is not None
    return None if is_nested else (path, name, machine.conditional, machine.shielded)


def take(machine: Machine, path: str, name: str) -> bool:
    """Add the module, and those that it imports, to the machine's. False if it has to run."""
    for pooled in machine.pool.imports.get(_key(machine, path, name), ()):
        missing: dict[str, PooledImport] = {}
        if may_use(machine, pooled.level) and _fits(machine, pooled, missing):
            for each in missing.values():
                machine.modules[each.module.path] = each.module
                each.module.frame.machine = machine
                _announce(machine, each)
            machine.root.took_from_pool = True
            return True
    return False


def _fits(machine: Machine, pooled: PooledImport, missing: dict[str, PooledImport]) -> bool:
    path = pooled.module.path
    present = missing[path].module if path in missing else machine.modules.get(path)
    if present is not None:
        return present is pooled.module
    is_alike = all(question(machine, *args) == answer for question, args, answer in pooled.asked)
    if not is_alike or not all(_fits(machine, needed, missing) for needed in pooled.needs):
        return False
    missing[path] = pooled
    return True


def _announce(machine: Machine, pooled: PooledImport) -> None:
    machine.defined.update(pooled.defined)
    machine.entered |= pooled.entered
    machine.root.configs += pooled.configs
    machine.root.choices.update(pooled.choices)


def run_for_pool(module: Module, start: int, run: Callable[[Module], None]) -> None:
    """Run a module that was made just after `start`, and pool it if it may be."""
    machine = module.frame.machine
    root, faults, oldest = machine.root, machine.faults, machine.oldest_write
    key = _key(machine, module.path, module.name)
    outer = machine.asked, machine.defined, machine.entered, root.configs, root.choices
    machine.asked, machine.defined, machine.entered, root.configs, root.choices = [], {}, set(), [], {}
    machine.oldest_write = start + 1
    try:
        run(module)
    finally:
        own = PooledImport(
            module, CODE, [], machine.asked, machine.defined, machine.entered, root.configs, root.choices
        )
        machine.asked, machine.defined, machine.entered, root.configs, root.choices = outer
        _announce(machine, own)
        is_pure = machine.oldest_write > start
        machine.oldest_write = min(oldest, machine.oldest_write)
    is_clean = is_pure and faults == machine.faults and not root.spent
    if key is not None and is_clean and may_use(machine, CODE) and _add(machine, own):
        machine.pool.imports.setdefault(key, []).append(module.pooled)


def _add(machine: Machine, own: PooledImport) -> bool:
    module = own.module
    imported = {machine.modules[args[0]] for question, args, _ in own.asked if question is module_at} - {module}
    needs = [other.pooled for other in sorted(imported, key=lambda other: other.frame.born)]
    if None in needs:
        return False
    objects = unpooled_parts((module.frame, *own.defined.values()))
    if objects is None:
        return False
    has_settings = any(_is_settings(machine, obj) for obj in objects)
    level = max([SETTINGS if has_settings else CODE, *(needed.level for needed in needs)])
    if not may_use(machine, level):
        return False
    for obj in objects:
        obj.pooled, obj.is_global, obj.watched = max(obj.pooled, level), True, obj.watched or machine.clock
    asked = [each for each in own.asked if each[0] is not module_at]
    module.pooled = own._replace(level=level, needs=needs, asked=asked)
    return True


def _is_settings(machine: Machine, obj: Value) -> bool:
    return not machine.library.is_layer(obj) if type(obj) is Instance else type(obj) is DictValue and obj.dotted
