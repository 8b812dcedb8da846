"""When Python looks for garbage. Left to itself, it would take longer over that than the analysis does."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from msfix.interpreter.machine import Machine
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import Workspace

MANY_EVENTS = 30_000
"""They and their frames take about 150 MiB."""
_FINISHED: ContextVar[tuple[Machine, ...]] = ContextVar("finished", default=())
_PARSED: ContextVar[Sequence[SourceFile]] = ContextVar("parsed", default=())


@contextmanager
def collecting_between_projects() -> Iterator[None]:
    """Nearly everything lives until its project is done, so looking for garbage sooner only costs time."""
    collects = gc.isenabled()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        _FINISHED.set(())
        _PARSED.set(())
        gc.unfreeze()
        if collects:
            gc.enable()


def start_project(workspace: Workspace, paths: Iterable[str]) -> None:
    """Free the previous project, and parse this one's files out of the collector's sight.

    Syntax trees are half of all objects, and have no cycles, so counting references frees them. What exists at this
    point must never become part of a cycle: it would be kept until the whole run ends.
    """
    for machine in _FINISHED.get():
        _dismantle(machine)
    _FINISHED.set(())
    for source in _PARSED.get():
        source.tables.clear()  # they refer back to it
    _PARSED.set(list(filter(None, map(workspace.source, paths))))
    gc.collect()
    for source in _PARSED.get():
        with suppress(InvalidFile):
            source.tree  # noqa: B018 - parses it
    gc.freeze()


def free_old_versions(machines: list[Machine]) -> None:
    """Each re-check leaves its worlds behind. Some are still in use, so only the collector can tell which to free."""
    if sum(len(machine.all_events) for machine in machines) > MANY_EVENTS:
        machines.clear()
        gc.collect(0)  # what outlived the last time is not looked at again


def leave_behind(machines: list[Machine]) -> None:
    """They are freed when the next project starts. After the last, the command exits sooner without that."""
    _FINISHED.set(tuple(machines))


def _dismantle(machine: Machine) -> None:
    """Cut the cycles of a world that is done with. Counting references frees it twice as fast as the collector."""
    for module in machine.process.modules.values():
        module.frame.vars = {}
    for defined in machine.process.defined.values():
        vars(defined).clear()
    events = machine.all_events
    for name in Machine.__slots__:
        delattr(machine, name)
    while events:
        event = events.pop()
        event.result = event.root = None  # type: ignore[assignment]
        frame: Any = event.frame
        while frame is not None and frame.vars is not None:
            call = frame.call
            frame.vars = frame.returns = frame.receiver = frame.call = None
            if frame.history or frame.graph:
                frame.history = frame.graph = None
            frame = call and call.frame
