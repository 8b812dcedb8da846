"""Running roots. A script has a world of its own; the project's other modules share one."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msfix.interpreter.language  # noqa: F401
from msfix.analysis.project import Project
from msfix.analysis.proofs import judge
from msfix.analysis.root_actions import build_by_factory, build_class, feed_hint, sweep_function, sweep_module
from msfix.analysis.site_counts import has_unknown_site
from msfix.domain.coverage import Coverage
from msfix.domain.events import Root
from msfix.domain.scopes import Module
from msfix.errors import MsfixError, described
from msfix.index.definitions import definitions
from msfix.interpreter.dispatch import Code
from msfix.interpreter.machine import UNSUMMARISED_FACTOR, Frame, Machine
from msfix.interpreter.modules import frame_of, load_module, new_module, run_module
from msfix.interpreter.signals import BudgetSpent, Raised, SharedWrite
from msfix.library.outside import Outside
from msfix.results import Failure
from msfix.source.workspace import Workspace

STEPS = {"script": 60_000, "variant": 60_000, "hint": 60_000, "factory": 40_000, "class": 15_000, "function": 4_000}
REUSES_CALLS = True
"""The short cuts. They change no result, which the tests show by turning them off."""


class Seed(NamedTuple):
    """A root, named so that it can be run again on an edited file."""

    kind: str
    path: str
    name: str = ""
    argv: tuple[str, ...] = ()
    swap: tuple[tuple[str, str], ...] = ()
    trains: bool = False
    """Of a factory: its network is put in training mode."""
    ignores_defaults: bool = False
    """Of a factory that a script picks among several or hands on, and so may pass anything."""


class Worlds:
    def __init__(
        self, project: Project, workspace: Workspace, *, detailed: bool = False, vets_sizes: bool = False
    ) -> None:
        self.project = project
        self.workspace = workspace
        self.detailed = detailed
        self._vets_sizes = vets_sizes
        self.roots: dict[Seed, Root] = {}
        self.on_module: Callable[[], object] = lambda: None  # for a progress bar
        self.postponed: list[Seed] = []  # factories that the allowance did not reach
        self.has_met_neighbours = False
        self.failures: list[Failure] = []
        self.coverage = Coverage()
        self._scripts: dict[str, Module] = {}
        self._shared: Machine | None = None
        self._program: dict[Any, Code] = {}
        self.machines: list[Machine] = []  # of every version

    def after(self, workspace: Workspace, *, detailed: bool, vets_sizes: bool) -> Worlds:
        """Empty worlds for another version of the files."""
        other = Worlds(self.project, workspace, detailed=detailed, vets_sizes=vets_sizes)
        other._program, other.machines = self._program, self.machines
        return other

    def run(self, seed: Seed) -> Root:
        if seed not in self.roots:
            self.roots[seed] = self._attempt(seed, summarise=REUSES_CALLS and not self.detailed)
        return self.roots[seed]

    def _attempt(self, seed: Seed, *, summarise: bool) -> Root:
        """Run a root, and again with no short cut if it changes a reused block, or a loop that was cut may matter."""
        root = Root("script" if seed.kind == "module" else seed.kind, seed.path, seed.name)
        root.trains = seed.trains
        try:
            getattr(self, f"_run_{seed.kind}")(seed, root, summarise)
        except SharedWrite:
            if summarise:
                return self._attempt(seed, summarise=False)
            root.spent = True
        except MsfixError:
            raise
        except Exception as error:
            self.failures.append(Failure(Path(seed.path), described(error)))
        if root.hurried_at and has_unknown_site(root.events[root.hurried_at :]):
            return self._attempt(seed, summarise=False)
        judge(root)
        return root

    def module(self, path: str) -> Module | None:
        """The file's module, as its script or the shared world left it."""
        self.run(Seed("script" if path in self.project.scripts else "module", path))
        return self._scripts.get(path) or (self._shared.process.modules.get(path) if self._shared else None)

    def _machine(self, root: Root, folder: str) -> Machine:
        machine = Machine(self.workspace, Outside(), root, detailed=self.detailed)
        machine.process.folder, machine.program, machine.coverage = folder, self._program, self.coverage
        machine.unrolls_idle_loops = self._vets_sizes and not self.detailed
        self.machines.append(machine)
        return machine

    def _budget(self, root: Root) -> int:
        return STEPS[root.kind] * (UNSUMMARISED_FACTOR if self.detailed else 1)

    def _begin(self, machine: Machine, root: Root, summarise: bool, action: Callable[[], object]) -> None:
        machine.start(root, self._budget(root))
        machine.summarise = summarise
        machine.shallow = root.kind == "function" or (root.kind == "script" and root.path in self.project.data_scripts)
        machine.heap.undo_before = machine.heap.tick() if root.alone else 0
        try:
            action()
        except Raised:
            pass
        except (BudgetSpent, RecursionError):
            root.spent = root.kind != "function"
        finally:
            root.steps = self._budget(root) - machine.steps
            machine.heap.roll_back()

    def _run_script(self, seed: Seed, root: Root, summarise: bool) -> None:
        machine = self._machine(root, os.path.dirname(seed.path))
        machine.process.argv, machine.process.config_swap = seed.argv, dict(seed.swap)
        machine.process.search_path.items = [machine.process.folder]
        module = new_module(machine, seed.path, "__main__", self.workspace.source(seed.path))
        if seed.kind == "script":
            self._scripts[seed.path] = module
        self._begin(machine, root, summarise, lambda: run_module(module))
        root.entered.update(machine.process.modules, (seed.path,))

    _run_variant = _run_script

    def _run_module(self, seed: Seed, root: Root, summarise: bool) -> None:
        if self._shared is None:
            self._shared = self._machine(root, self._scripts_folder() or self.project.top)
        root.is_import = True
        machine, before = self._shared, set(self._shared.process.modules)
        self._begin(
            machine,
            root,
            False,
            lambda: load_module(machine, seed.path, self._module_name(seed.path)),
        )
        root.entered.update(machine.process.modules.keys() - before)

    def _scripts_folder(self) -> str:
        return os.path.dirname(min(self.project.scripts, key=len, default=""))

    def _module_name(self, path: str) -> str:
        folder, name = os.path.split(path.removesuffix(".py").removesuffix(os.sep + "__init__"))
        while self.workspace.is_package(folder) and self.workspace.contains(folder) and os.path.basename(folder):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}"
        return name

    def _run_hint(self, seed: Seed, root: Root, summarise: bool) -> None:
        hint = next(hint for hint in self.project.hints if hint.spec == seed.name)
        machine = self._machine(root, self._scripts_folder() or os.getcwd())

        def action() -> None:
            feed_hint(load_module(machine, hint.path, self._module_name(hint.path)), hint)

        self._begin(machine, root, summarise, action)
        root.entered.update(machine.process.modules)

    def _run_alone(self, seed: Seed, root: Root, summarise: bool) -> None:
        module = self.module(seed.path)
        if module is not None and not seed.name:
            self._begin(frame_of(module).machine, root, summarise, lambda: sweep_module(module))
            return
        outer = seed.name.rpartition(".")[0]
        if module is not None and type(definitions(module.frame.source).get(outer)) is ast.FunctionDef:
            self.run(Seed("function", seed.path, outer))  # which defines this one
        node = module and definitions(module.frame.source).get(seed.name)
        subject = module and frame_of(module).machine.process.defined.get(node)
        if module is not None and subject is not None and not self._is_version_bound(module, seed.name):
            actions: dict[str, Callable[[Frame, Any], None]] = {
                "factory": partial(build_by_factory, ignores_defaults=seed.ignores_defaults),
                "class": build_class,
                "function": sweep_function,
            }
            self._begin(
                frame_of(module).machine, root, summarise, lambda: actions[seed.kind](frame_of(module), subject)
            )

    def _is_version_bound(self, module: Module, name: str) -> bool:
        named = definitions(module.frame.source)
        return any(named.get(each) in self.coverage.version_bound for each in (name, name.partition(".")[0]))

    _run_factory = _run_class = _run_function = _run_alone
