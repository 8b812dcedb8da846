"""Running roots. A script has a world of its own; the project's other modules share one."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msfix.interpreter.language  # noqa: F401
from msfix.engine.definitions import definitions
from msfix.engine.projects import Project
from msfix.engine.root_actions import build_by_factory, build_class, feed_hint, sweep_function, sweep_module
from msfix.errors import MsfixError, described
from msfix.interpreter.dispatch import Code
from msfix.interpreter.events import Root
from msfix.interpreter.imports import load_module, new_module, run_module
from msfix.interpreter.machine import UNSUMMARISED_FACTOR, BudgetSpent, Frame, Machine, Raised, SharedWrite
from msfix.interpreter.pool import CODE, Pool
from msfix.interpreter.reached import Reached
from msfix.interpreter.values import (
    Module,
)
from msfix.library.outside import Outside
from msfix.library.tensors import settle_size_calls
from msfix.results import Failure
from msfix.shapes.faults import SHAPELESS
from msfix.source.workspace import Workspace

STEPS = {"script": 60_000, "variant": 60_000, "hint": 60_000, "factory": 40_000, "class": 15_000, "function": 4_000}
_SIZED = frozenset({"dense", "conv", "pool", "norm", "recurrent", "matmul", "loss"})


class Seed(NamedTuple):
    """A root, named so that it can be run again on an edited file."""

    kind: str
    path: str
    name: str = ""
    argv: tuple[str, ...] = ()
    swap: tuple[tuple[str, str], ...] = ()


class _ShortCuts(NamedTuple):
    pool: bool
    summaries: bool
    haste: bool
    """Cutting a decoder's loop short."""


_SURVEY = _ShortCuts(pool=True, summaries=True, haste=True)
_DETAILED = _ShortCuts(pool=False, summaries=False, haste=True)


class Worlds:
    def __init__(self, project: Project, workspace: Workspace, short_cuts: _ShortCuts = _SURVEY) -> None:
        self.project = project
        self.workspace = workspace
        self._short_cuts = short_cuts
        self.detailed = short_cuts is _DETAILED
        self.roots: dict[Seed, Root] = {}
        self.on_module: Callable[[], object] = lambda: None  # for a progress bar
        self.postponed: list[Seed] = []  # factories that the allowance did not reach
        self.has_met_neighbours = False
        self.failures: list[Failure] = []
        self.reached = Reached()
        self._scripts: dict[str, Module] = {}
        self._shared: Machine | None = None
        self._program: dict[Any, Code] = {}
        self.machines: list[Machine] = []  # of every version
        self._pool = Pool()
        self._hurries = True
        self._confirmed: set[tuple[Any, str]] = set()

    def after(self, workspace: Workspace, *, detailed: bool, apart: bool) -> Worlds:
        """Empty worlds for another version of the files. Scripts that are `apart` share nothing."""
        cuts = _DETAILED if detailed else _ShortCuts(pool=not apart, summaries=True, haste=False)
        other = Worlds(self.project, workspace, cuts)
        other._program, other.machines = self._program, self.machines
        return other

    def run(self, seed: Seed) -> Root:
        if seed not in self.roots:
            self.roots[seed] = self._attempt(seed, self._short_cuts)
        return self.roots[seed]

    def _attempt(self, seed: Seed, cuts: _ShortCuts) -> Root:
        """Run a root, and again without any short cut that turns out to matter."""
        root = Root("script" if seed.kind == "module" else seed.kind, seed.path, seed.name)
        try:
            getattr(self, f"_run_{seed.kind}")(seed, root, cuts)
        except SharedWrite:
            self._pool.clear()  # no other root may rely on events that only this one recorded
            if cuts.summaries:
                return self._attempt(seed, cuts._replace(pool=False, summaries=False))
            root.spent = True
        except MsfixError:
            raise
        except Exception as error:
            self.failures.append(Failure(Path(seed.path), described(error)))
        settle_size_calls(root.provisional)
        if _has_layers_after_haste(root):
            self._hurries = False  # the project's other roots would find the same
            return self._attempt(seed, cuts._replace(pool=False, haste=False))
        # Faults of shape are confirmed by a detailed run, and the others here, each once.
        if seed.kind == "script" and self._short_cuts.pool:
            faults = {
                (event.node, event.fault.message) for event in root.faults if event.fault and event.failed in SHAPELESS
            }
            if root.took_from_pool and not faults <= self._confirmed:
                return self._attempt(seed, cuts._replace(pool=False))
            self._confirmed |= faults
        return root

    def module(self, path: str) -> Module | None:
        """The file's module, as its script or the shared world left it."""
        self.run(Seed("script" if path in self.project.scripts else "module", path))
        return self._scripts.get(path) or (self._shared.modules.get(path) if self._shared else None)

    def machine_of(self, module: Module) -> Machine:
        """The world that `module` gave it from."""
        is_script = self._shared is None or self._scripts.get(module.path) is module
        return module.frame.machine if is_script else self._shared  # type: ignore[return-value]

    def _machine(self, root: Root, folder: str, cuts: _ShortCuts) -> Machine:
        machine = Machine(self.workspace, Outside(), root, detailed=self.detailed)
        machine.folder, machine.program = folder, self._program
        machine.patient = not (self._short_cuts.pool or self._short_cuts.haste)  # it vets a fix that depends on sizes
        machine.reached, machine.pool = self.reached, self._pool
        if not cuts.pool or root.kind == "variant":  # whose events are never reported
            machine.intact = CODE
        self._pool.enter(machine)
        self.machines.append(machine)
        return machine

    def _budget(self, root: Root) -> int:
        return STEPS[root.kind] * (UNSUMMARISED_FACTOR if self.detailed else 1)

    def _begin(self, machine: Machine, root: Root, cuts: _ShortCuts, action: Callable[[], object]) -> None:
        self._pool.enter(machine)
        machine.root, machine.summarise, machine.steps = root, cuts.summaries, self._budget(root)
        machine.hasty = cuts.haste and self._hurries
        if cuts.summaries and self._short_cuts.haste and not cuts.haste:
            machine.summaries.clear()  # their events may be those of the hasty attempt
        machine.entered, machine.active, machine.modes = root.entered, {}, {}
        machine.mode, machine.mode_time = None if root.kind in ("class", "function") else False, 0
        machine.last_mode_time, machine.asked = 0, []
        machine.depth = machine.cell_depth = machine.guessing = 0
        is_data_script = root.kind == "script" and root.path in self.project.data_scripts
        machine.shallow, machine.dead = root.kind == "function" or is_data_script, False
        machine.undo_before = machine.tick() if root.alone else 0
        machine.restore((0, False, False))
        try:
            action()
        except Raised:
            pass
        except (BudgetSpent, RecursionError):
            root.spent = root.kind != "function"
        finally:
            root.steps = self._budget(root) - machine.steps
            machine.roll_back()

    def _run_script(self, seed: Seed, root: Root, cuts: _ShortCuts) -> None:
        machine = self._machine(root, os.path.dirname(seed.path), cuts)
        machine.argv, machine.config_swap = seed.argv, dict(seed.swap)
        machine.search_path.items = [machine.folder]
        module = new_module(machine, seed.path, "__main__", self.workspace.source(seed.path))
        if seed.kind == "script":
            self._scripts[seed.path] = module
        self._begin(machine, root, cuts, lambda: run_module(module))
        root.entered.update(machine.modules, (seed.path,))

    _run_variant = _run_script

    def _run_module(self, seed: Seed, root: Root, cuts: _ShortCuts) -> None:
        if self._shared is None:
            self._shared = self._machine(root, self._scripts_folder() or self.project.top, cuts)
        machine, before = self._shared, set(self._shared.modules)
        self._begin(
            machine,
            root,
            cuts._replace(summaries=False, haste=False),
            lambda: load_module(machine, seed.path, self._module_name(seed.path)),
        )
        root.entered.update(machine.modules.keys() - before)

    def _scripts_folder(self) -> str:
        return os.path.dirname(min(self.project.scripts, key=len, default=""))

    def _module_name(self, path: str) -> str:
        folder, name = os.path.split(path.removesuffix(".py").removesuffix(os.sep + "__init__"))
        while self.workspace.is_package(folder) and self.workspace.contains(folder) and os.path.basename(folder):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}"
        return name

    def _run_hint(self, seed: Seed, root: Root, cuts: _ShortCuts) -> None:
        hint = next(hint for hint in self.project.hints if hint.spec == seed.name)
        machine = self._machine(root, self._scripts_folder() or os.getcwd(), cuts)

        def action() -> None:
            feed_hint(load_module(machine, hint.path, self._module_name(hint.path)), hint)

        self._begin(machine, root, cuts, action)
        root.entered.update(machine.modules)

    def _run_alone(self, seed: Seed, root: Root, cuts: _ShortCuts) -> None:
        module = self.module(seed.path)
        if module is not None and not seed.name:
            self._begin(self.machine_of(module), root, cuts, lambda: sweep_module(module))
            return
        outer = seed.name.rpartition(".")[0]
        if module is not None and type(definitions(module.frame.source).get(outer)) is ast.FunctionDef:
            self.run(Seed("function", seed.path, outer))  # which defines this one
        node = module and definitions(module.frame.source).get(seed.name)
        subject = module and self.machine_of(module).defined.get(node)
        if module is not None and subject is not None and not self._is_version_bound(module, seed.name):
            actions: dict[str, Callable[[Frame, Any], None]] = {
                "factory": build_by_factory,
                "class": build_class,
                "function": sweep_function,
            }
            self._begin(self.machine_of(module), root, cuts, lambda: actions[seed.kind](module.frame, subject))

    def _is_version_bound(self, module: Module, name: str) -> bool:
        named = definitions(module.frame.source)
        return any(named.get(each) in self.reached.version_bound for each in (name, name.partition(".")[0]))

    _run_factory = _run_class = _run_function = _run_alone


def _has_layers_after_haste(root: Root) -> bool:
    """Whether a layer was first called after a loop was cut short, which may have lost its input's size."""
    if root.hurried_at is None:
        return False
    calls = [
        (event.made or event).node if event.role in _SIZED and not event.constructs else None for event in root.events
    ]
    return not {None, *calls[: root.hurried_at]}.issuperset(calls[root.hurried_at :])
