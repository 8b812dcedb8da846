"""Choosing the roots: real callers first, then whatever they leave uncovered."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from msfix.analysis.root_actions import is_test_case, unused_methods
from msfix.analysis.worlds import Seed, Worlds
from msfix.domain.coverage import Coverage
from msfix.domain.scopes import Class, External, Module
from msfix.index.definitions import definitions
from msfix.index.syntax import names_in
from msfix.interpreter.modules import frame_of
from msfix.library.framework.cells import is_cell
from msfix.source.file import InvalidFile

SIBLING_STEPS = 40_000
"""With half a step for each line: what a project may spend on factories before it leaves out a file's later ones."""


def survey(worlds: Worlds) -> None:
    project = worlds.project
    for path in project.scripts:
        worlds.run(Seed("script", path))
    for hint in project.hints:
        worlds.run(Seed("hint", hint.path, hint.spec))
    modules = _modules(worlds, project.analysed)
    _networks(worlds, modules)
    for module in modules:
        _uncovered(worlds, module)


def survey_for_fix(worlds: Worlds, paths: Collection[str]) -> None:
    """The roots that only a fix in these files must respect: users outside the named paths, and siblings."""
    if paths and not worlds.has_met_neighbours:
        worlds.has_met_neighbours = True
        _networks(worlds, _modules(worlds, worlds.project.neighbours))
    code = {
        node for path in paths if (source := worlds.workspace.source(path)) for node in definitions(source).values()
    }
    users = {root.path for root in worlds.roots.values() if not code.isdisjoint(root.entered)}
    for seed in worlds.postponed:
        if seed.path in users or seed.path in paths:
            worlds.run(seed)


def _modules(worlds: Worlds, paths: Iterable[str]) -> list[Module]:
    found = []
    for path in paths:
        module = worlds.module(path)
        try:
            if module is not None and module.frame.source.tree.body:
                found.append(module)
        except InvalidFile:
            continue
    return found


def _networks(worlds: Worlds, modules: Sequence[Module]) -> None:
    """Each file's first factory always runs. The others take turns while the allowance lasts.

    Those that only unknown code calls come last, one for each file.
    """
    allowance = SIBLING_STEPS + sum(module.frame.source.text.count("\n") for module in modules) // 2
    queues = [(module.path, _factories(module)) for module in modules]
    for turn in range(max((len(factories) for _, factories in queues), default=0)):
        for path, factories in queues:
            if not turn:
                worlds.on_module()
            if turn < len(factories) and _needs_a_run(factories[turn][1], worlds.coverage):
                name, factory = factories[turn]
                seed = Seed("factory", path, name, ignores_defaults=factory in worlds.coverage.guessed)
                if turn and allowance <= 0:
                    worlds.postponed.append(seed)
                else:
                    allowance -= worlds.run(seed).steps
    # A fault under a condition proves nothing, but the class on its own may meet it under none.
    faults = (event for root in worlds.roots.values() for event in root.faults if event.conditional)
    in_doubt = {event.frame.function.node for event in faults if event.frame.function is not None}
    for module in modules:
        defined = frame_of(module).machine.process.defined
        for name, node in definitions(module.frame.source).items():
            cls = defined.get(node) if type(node) is ast.ClassDef else None
            if type(cls) is Class and (is_test_case(cls) or (is_cell(cls) and not _is_covered(worlds, cls, in_doubt))):
                worlds.run(Seed("class", module.path, name))
    escaped, finished = worlds.coverage.escaped, worlds.coverage.finished
    for path, factories in queues:
        handed_on = [name for name, node in factories if node in escaped and node not in finished]
        if handed_on and allowance > 0:
            allowance -= worlds.run(Seed("factory", path, handed_on[0], ignores_defaults=True)).steps


def _factories(module: Module) -> list[tuple[str, ast.FunctionDef]]:
    """Functions that name a Cell class, `nn`, or another such function. The outermost come first."""
    source = module.frame.source
    builders = {name for name, value in module.frame.vars.items() if _builds_layers(value)}
    functions = {
        name: node for name, node in definitions(source).items() if type(node) is ast.FunctionDef and "." not in name
    }
    if not builders or not functions:
        return []
    words = {name: names_in(node) for name, node in functions.items()}
    for _ in range(3):
        builders |= {name for name, used in words.items() if not builders.isdisjoint(used)}
    found = [(name, node) for name, node in functions.items() if name in builders]
    helpers = {word for name, _ in found for word in words[name] if word != name}
    return sorted(found, key=lambda item: (item[0] in helpers, len(item[1].args.args) > len(item[1].args.defaults)))


def _builds_layers(value: object) -> bool:
    if type(value) is External:
        return value.framework and value.name.partition(".")[0] == "nn"
    return type(value) is Class and is_cell(value)


def _uncovered(worlds: Worlds, module: Module) -> None:
    """The shallow pass, for the checks that need no values."""
    if not worlds.coverage.took_every_arm(module.frame.source.tree):
        worlds.run(Seed("function", module.path))
    for name, node in definitions(module.frame.source).items():
        if type(node) is ast.FunctionDef and not worlds.coverage.ran_whole(node):
            worlds.run(Seed("function", module.path, name))


def _is_covered(worlds: Worlds, cls: Class, in_doubt: set[Any]) -> bool:
    """Whether callers have run all that the class does with its inputs, so that it would show nothing new alone."""
    methods = {node.name: node for node in cls.node.body if type(node) is ast.FunctionDef}
    initialiser = methods.pop("__init__", None)
    if not methods.keys() & {"construct", "__call__"} and initialiser is None:
        return False
    if unused_methods(cls, worlds.coverage.finished) or not in_doubt.isdisjoint(cls.node.body):
        return False
    used = [node for name, node in methods.items() if name == "construct" or node in worlds.coverage.finished]
    return (initialiser is None or initialiser in worlds.coverage.finished) and all(
        worlds.coverage.ran_whole(node) for node in used
    )


def _needs_a_run(factory: ast.FunctionDef, coverage: Coverage) -> bool:
    """A caller that is not in view may well pass other values than the defaults."""
    is_handed_on = factory in coverage.escaped and factory.args.defaults
    return factory in coverage.guessed or not (factory in coverage.finished or is_handed_on)
