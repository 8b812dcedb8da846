"""When a fault counts as a proof."""

from __future__ import annotations

import ast

from msfix.interpreter.events import Event, lineage
from msfix.interpreter.machine import Frame
from msfix.interpreter.values import Function
from msfix.shapes.faults import SHAPELESS, Fault


def record_fault(event: Event, fault: Fault) -> None:
    machine = event.frame.machine
    event.fault = fault.with_traceback(None)
    event.proven = _is_proof(event, fault)
    machine.faults += 1
    machine.root.faults.append(event)
    machine.record(event)


def _is_proof(event: Event, fault: Fault) -> bool:
    machine = event.frame.machine
    if machine.shielded or event.node is None or machine.root.kind == "variant" or _calls_placeholder(event):
        return False
    if fault.kind == "arity" and machine.root.alone and isinstance(event.node, ast.Call) and _has_stars(event.node):
        return False  # real callers fill `*args` and `**kwargs`
    if fault.kind not in SHAPELESS and any(0 in x.tail for step in (event, *lineage(event)[:200]) for x in step.inputs):
        return False  # whatever made an empty tensor has most likely raised already
    if not machine.conditional:
        return True
    # The condition may be what rules these values out, so the fault must not depend on them.
    if fault.kind not in SHAPELESS:
        return False
    if fault.kind in ("removed-api", "missing-attribute"):
        return True
    node = event.node
    if not isinstance(node, ast.Call) or not event.direct or _has_stars(node):
        return False
    if fault.kind == "conv-padding" and machine.dead:
        sites = [event.argument(name).site for name in ("pad_mode", "padding")]
        return all(site is None or isinstance(site.node, ast.Constant) for site in sites)
    if fault.kind == "size-call" or event.api.startswith("Tensor."):
        return not machine.guessing and machine.root.alone and machine.depth <= 1
    return _callee_is_fixed(event.frame, node.func)


def _has_stars(node: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.args) or any(item.arg is None for item in node.keywords)


def _callee_is_fixed(frame: Frame, callee: ast.expr) -> bool:
    """Whether the callee is the same whatever the caller's arguments and options are."""
    while isinstance(callee, ast.Attribute | ast.Call):
        callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
    if not isinstance(callee, ast.Name):
        return False
    machine = frame.machine
    scope = frame
    while scope.parent is not None and callee.id not in scope.vars:
        scope = scope.parent
    if machine.guessing:
        return False
    if scope.parent is None:
        return not (machine.dead and callee.id in _assigned_globals(scope))
    subject = machine.root.subject
    return subject is not None and scope.vars[callee.id] is subject and not machine.dead


def _assigned_globals(module: Frame) -> set[str]:
    """Globals that anything but a top-level import, def or class binds: options may pick their values."""
    fixed = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    nodes = [node for top in module.source.tree.body if not isinstance(top, fixed) for node in ast.walk(top)]
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def _calls_placeholder(event: Event) -> bool:
    """A method that only says that subclasses must define it tells nothing of their parameters."""
    callee = event.callee
    if type(callee) is not Function or isinstance(callee.node, ast.Lambda) or not event.root.alone:
        return False
    last = callee.node.body[-1]
    return isinstance(last, ast.Raise | ast.Pass) or (
        isinstance(last, ast.Expr) and isinstance(last.value, ast.Constant)
    )
