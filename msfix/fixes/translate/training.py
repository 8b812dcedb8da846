"""What a training script takes for granted in PyTorch, such as unnamed parameters and numbers that take a format."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.calls import joined
from msfix.edits.layout import quoted
from msfix.edits.proposal import Proposal
from msfix.edits.splices import surround
from msfix.edits.statements import insert_after, insert_before
from msfix.fixes.translate.receivers import is_tensor
from msfix.fixes.translate.rewrite import Translation
from msfix.index.bindings import api_of
from msfix.index.flows import origins, parent_of
from msfix.index.missing_names import imports_torch
from msfix.index.syntax import ancestors, dotted, enclosing, spelling, statement_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_CLASH = "MindSpore's optimizers refuse two parameters of one name, which {} may have"


def parameter_names(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    if not imports_torch(source):
        yield from _of_several_networks(source)
        yield from _of_appended_layers(source, trace)


def _of_several_networks(source: SourceFile) -> Iterator[Translation]:
    by_optimizer: dict[Any, list[str]] = {}
    for node in spelling(source, "trainable_params") if "trainable_params" in source.text else ():
        calls = (each for each in ancestors(Site(source, node)) if type(each) is ast.Call)
        optimizer = next((each for each in calls if is_optimizer(Site(source, each.func))), None)
        if optimizer is not None and type(getattr(node, "value", None)) is ast.Name:
            by_optimizer.setdefault(optimizer, []).append(node.value.id)
    for optimizer, names in by_optimizer.items():
        site = Site(source, optimizer)
        if len(set(names)) > 1 and not any(f"{name}.update_parameters_name" in source.text for name in names):
            lines = (f"{name}.update_parameters_name({quoted(source, f'{name}.')})" for name in sorted(set(names)))
            edits = [edit for line in lines for edit in insert_before(statement_of(site), line)]
            yield _renaming(Site(source, optimizer.func), _CLASH.format("separate networks"), edits)


def _of_appended_layers(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A list that is filled after it was stored names its parameters by position alone."""
    by_function: dict[Any, dict[str | None, Site]] = {}
    for node in spelling(source, "append") if "CellList" in source.text else ():
        owner = Site(source, getattr(node, "value", None))
        function = enclosing(owner, ast.FunctionDef) if type(owner.node) is ast.Attribute else None
        if function and all(each and api_of(each) == "nn.CellList()" for each in origins(owner, trace.index)):
            by_function.setdefault(function, {}).setdefault(dotted(owner.node), owner)
    for function, lists in by_function.items():
        if len(lists) > 1 and function.name == "__init__" and "update_parameters_name" not in source.segment(function):
            edits = insert_after(
                Site(source, function.body[-1]), f"{function.args.args[0].arg}.update_parameters_name()"
            )
            yield _renaming(list(lists.values())[-1], _CLASH.format("these lists"), edits)


def _renaming(site: Site, message: str, edits: list[Any]) -> Translation:
    proposal = Proposal("name the parameters by their path", joined(edits), True, ("checkpoints get the new names",))
    return Translation(site, "Cell.update_parameters_name", message, "warning", proposal)


def is_optimizer(callee: Site) -> bool:
    return api_of(callee).startswith(("nn.", "experimental.optim.", "mint.optim."))


def plain_numbers(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A MindSpore tensor takes no format, and an optimizer's learning rate is one."""
    if imports_torch(source) or not re.search(r"param_groups|get_last_lr|:[\d.]+[feg%]\}", source.text):
        return
    for node in ast.walk(source.tree):
        site = Site(source, node.value if type(node) is ast.FormattedValue else node)
        if type(node) is ast.FormattedValue:
            is_number = node.format_spec is not None and is_tensor(site, trace.index, set())
        else:
            is_number = _is_learning_rate(node) and api_of(parent_of(site)) != "builtins.float()"
        if is_number:
            proposal = Proposal("use float()", surround(site, "float(", ")"))
            yield Translation(
                site, "Tensor.__format__", "in MindSpore this is a tensor, which takes no format", "warning", proposal
            )


def _is_learning_rate(node: Any) -> bool:
    if type(node) is not ast.Subscript or type(node.ctx) is not ast.Load:
        return False
    is_of_group = getattr(node.slice, "value", None) == "lr" and "param_groups" in ast.dump(node.value)
    return is_of_group or getattr(getattr(node.value, "func", None), "attr", "") == "get_last_lr"


def range_indices(source: SourceFile) -> Iterator[Translation]:
    """As in `scores[range(n), labels]`."""
    for node in spelling(source, "range") if "range(" in source.text else ():
        call, index, subscript = (Site(source, each) for each in [*ancestors(Site(source, node)), None, None][:3])
        is_index = type(index.node) is ast.Tuple and getattr(subscript.node, "slice", None) is index.node
        indexed = Site(source, getattr(subscript.node, "value", None))
        if is_index and api_of(call) == "builtins.range()" and not api_of(indexed).startswith("np."):
            proposal = Proposal("use a list", surround(call, "list(", ")"))
            yield Translation(call, "range", "a MindSpore tensor takes no range as an index", "warning", proposal)
