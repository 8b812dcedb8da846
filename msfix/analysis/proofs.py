"""The one place that decides whether a fault is a proof."""

from __future__ import annotations

import ast

from msfix.domain.events import Event, Root, lineage
from msfix.domain.faults import WrongArity
from msfix.domain.scopes import Function
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.faults import Basis, Fault
from msfix.shapes.tensor import Tensor


def judge(root: Root) -> None:
    """Decide by what the root itself saw, once it has ended."""
    for event in root.faults:
        event.proven = event.fault is not None and _is_proof(event, event.fault)


def accept_logged(event: Event, fault: Fault) -> None:
    """A log shows that the call failed in a real run."""
    fault.logged = True
    event.fault, event.proven = fault, True
    event.root.faults.append(event)


def _is_proof(event: Event, fault: Fault) -> bool:
    root, basis = event.root, fault.depends_on
    if event.tolerated or event.node is None or root.kind == "variant" or _calls_placeholder(event):
        return False
    if type(fault) is WrongArity and root.alone and isinstance(event.node, ast.Call) and _has_stars(event.node):
        return False  # real callers fill `*args` and `**kwargs`
    if Basis.SHAPE in basis and any(0 in x.tail for step in (event, *lineage(event)[:200]) for x in step.inputs):
        return False  # whatever made an empty tensor has most likely raised already
    if Basis.RECEIVER in basis and not _is_mindspores(event.args[0]):
        return False
    return not event.conditional or _holds_under_any_condition(event, fault)


def _holds_under_any_condition(event: Event, fault: Fault) -> bool:
    """An undecided condition may be what rules these values out, so the fault must not depend on them."""
    basis, node, around = fault.depends_on, event.node, event.circumstances
    if Basis.SHAPE in basis:
        return False
    if not basis & (Basis.CALLEE | Basis.RECEIVER | Basis.VALUE):
        return True
    if not isinstance(node, ast.Call) or not event.direct or _has_stars(node):
        return False
    if Basis.VALUE in basis and around.untaken:
        sites = [event.argument(name).site for name in fault.arguments]
        return all(site is None or isinstance(site.node, ast.Constant) for site in sites)
    if Basis.RECEIVER in basis or event.api.startswith("Tensor."):
        return not around.guessed and event.root.alone and around.depth <= 1
    return around.callee_is_fixed and not around.guessed


def _is_mindspores(value: Value) -> bool:
    """Whether it is a MindSpore tensor, which later code may show by handing it to a layer."""
    return not value.foreign if type(value) is Tensor else isinstance(value, Unknown) and value.used_as_tensor


def _has_stars(node: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.args) or any(item.arg is None for item in node.keywords)


def _calls_placeholder(event: Event) -> bool:
    """A method that only says that subclasses must define it tells nothing of their parameters."""
    callee = event.callee
    if type(callee) is not Function or isinstance(callee.node, ast.Lambda) or not event.root.alone:
        return False
    last = callee.node.body[-1]
    return isinstance(last, ast.Raise | ast.Pass) or (
        isinstance(last, ast.Expr) and isinstance(last.value, ast.Constant)
    )
