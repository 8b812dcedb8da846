"""What changes a tensor in place in PyTorch. On MindSpore's CPU it raises or, worse, leaves the tensor as it was."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.catalogue import counterparts, lookup
from msfix.catalogue.versions import TARGET
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, surround
from msfix.fixes.translate.receivers import is_parameter
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite, Translation
from msfix.index.flows import call_of, parent_of
from msfix.index.syntax import ancestors, has_no_effect
from msfix.source.file import SourceFile
from msfix.source.site import Site


def _is_in_place(callee: Any) -> bool:
    return type(callee) is ast.Attribute and any(
        row.adapter == "stored" for row in counterparts.for_api(f"Tensor.{callee.attr}")
    )


def stored(rewrite: Rewrite) -> None:
    """The row gives the new value, and this stores it. A chain is stored once, around its last call."""
    call, changes, root = rewrite.call, rewrite.changes, rewrite.callee.node.value
    if call is None or not rewrite.restores or (_is_in_place(parent_of(call).node) and call_of(parent_of(call))):
        raise NotThisDialect
    while type(root) is ast.Call and _is_in_place(root.func):
        root = root.func.value  # type: ignore[attr-defined]
    is_data = getattr(root, "attr", "") == "data"
    target, is_statement = Site(call.source, root.value if is_data else root), type(parent_of(call).node) is ast.Expr
    if any(_stores_into(Site(call.source, node), target) for node in ancestors(call)):
        return
    if not has_no_effect(root) or type(root) is ast.BinOp:
        if is_statement:
            raise CannotEdit("the tensor that it changes has no name")
    elif type(target.node) is ast.Subscript or "squeeze" in rewrite.row.old:
        if not is_statement or type(target.node) is not ast.Subscript:
            changes.doubts.append(f"whatever else holds `{target.text}` no longer sees the change")
        changes.edits += surround(call, f"{target.text} = " * is_statement, "")
    elif is_data or is_parameter(target, rewrite.trace.index):
        # `set_data` would cut a parameter off from an optimizer that has already run.
        changes.edits += surround(call, f"{changes.spell(call, 'ops.assign')}({target.text}, ", ")")
    elif lookup.lacks_method("Tensor", "copy_", TARGET.get()):
        raise CannotEdit("this release cannot change a plain tensor in place")
    else:
        changes.edits += surround(call, f"{target.text}.copy_(", ")")
    changes.steps.append("store the result")


def _stores_into(site: Site, target: Site) -> bool:
    """Whether it is what an earlier pass wrote around the chain."""
    if type(site.node) is ast.Assign:
        return type(target.node) is ast.Subscript and site.text.startswith(f"{target.text} = ")
    callee = getattr(site.node, "func", None)
    if getattr(callee, "attr", "") == "assign":
        return target.text in map(site.source.segment, site.node.args[:1])
    return callee is not None and site.source.segment(callee) == f"{target.text}.copy_"


def updates_by_hand(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    for node in ast.walk(source.tree):
        if type(node) is ast.AugAssign and type(node.target) is ast.Name:
            target = Site(source, node.target)
            if is_parameter(target, trace.index):
                message = f"this gives the name `{target.text}` a new tensor, and leaves the parameter as it was"
                proposal = Proposal("update its data", surround(target, "", ".data"))
                yield Translation(target, "Parameter.data", message, "warning", proposal)
