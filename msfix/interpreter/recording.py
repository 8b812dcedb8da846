"""Recording a fault with its circumstances. Whether it is a proof is decided later, from those."""

from __future__ import annotations

import ast
from typing import Any

from msfix.domain.events import Caveat, Circumstances, Event
from msfix.domain.scopes import Scope
from msfix.domain.values import Instance
from msfix.interpreter.machine import Call, Frame, Machine
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.faults import Fault
from msfix.source.site import Site


def record_fault(event: Event, fault: Fault) -> None:
    frame = event.frame
    assert isinstance(frame, Frame)
    machine, conditions = frame.machine, frame.machine.conditions
    event.fault = fault.with_traceback(None)
    is_fixed = conditions.conditional and type(event.node) is ast.Call and _callee_is_fixed(frame, event.node.func)
    event.circumstances = Circumstances(conditions.untaken, conditions.guesses > 0, machine.stack.depth, is_fixed)
    machine.stack.faults += 1
    machine.root.faults.append(event)
    machine.record(event)


def fail(call: Call, api: str, fault: Fault, callee: Value = None) -> Unknown:
    """Record that this call raises."""
    event = call.event(api)
    event.callee = callee
    record_fault(event, fault)
    return unknown("an earlier call fails")


def _callee_is_fixed(frame: Frame, callee: ast.expr) -> bool:
    """Whether the callee is the same whatever the caller's arguments and options are."""
    while isinstance(callee, ast.Attribute | ast.Call):
        callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
    if not isinstance(callee, ast.Name):
        return False
    machine = frame.machine
    scope: Scope = frame
    while scope.parent is not None and callee.id not in scope.vars:
        scope = scope.parent
    if scope.parent is None:
        return not (machine.conditions.untaken and callee.id in _assigned_globals(scope))
    subject = machine.root.subject if machine.root.kind != "factory" else None  # which picks its children
    return subject is not None and scope.vars[callee.id] is subject and not machine.conditions.untaken


def _assigned_globals(module: Scope) -> set[str]:
    """Globals that anything but a top-level import, def or class binds: options may pick their values."""
    fixed = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    nodes = [node for top in module.source.tree.body if not isinstance(top, fixed) for node in ast.walk(top)]
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def note_caveat(frame: Frame, node: Any = None, *, alters_python: bool = False) -> None:
    """From here on a wrong size is no proof. Without a node, the place is the function that is running."""
    machine = frame.machine
    caveat = Caveat(Site(frame.source, node or (frame.function.node if frame.function else None)), alters_python)
    machine.root.caveats.setdefault(alters_python, caveat)
    if not machine.heap.undo_before:
        machine.process.caveats.setdefault(alters_python, caveat)


def note_recast(machine: Machine, cell: Value = None, *precisions: str | None) -> None:
    """Some network's floats may have another size from now on: one of these, if `cell` is told to cast to it."""
    machine.root.precisions.update((cell if type(cell) is Instance else None, each) for each in precisions)
    machine.root.recasts = True
    machine.root.recasts_unknown_cells |= type(cell) is not Instance
    if not machine.process.recasts:
        machine.process.recasts = True
        machine.heap.summaries.clear()
