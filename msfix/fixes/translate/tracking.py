"""Which tensors get gradients: `requires_grad`, and the parameters that it freezes."""

from __future__ import annotations

import ast
import re

from msfix.fixes.translate.input_gradients import is_grad_read
from msfix.fixes.translate.receivers import is_layer
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite
from msfix.fixes.translate.stand_ins import use_stand_in
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.source.site import Site

_PASSING_ON = ("builtins.zip()", "builtins.enumerate()", "builtins.list()", "itertools.chain()")
_FREEZING = '''def set_requires_grad(cell, requires_grad=True):
    """Freezes or thaws a Cell's parameters. A norm's statistics are never trained."""
    for name, each in cell.parameters_and_names():
        each.requires_grad = requires_grad and "moving_" not in name
    return cell'''


def tracked(rewrite: Rewrite) -> None:
    """MindSpore's gives None. What is differentiated is named at `value_and_grad` anyway."""
    is_statement = rewrite.call is None or type(parent_of(rewrite.call).node) is ast.Expr
    if is_statement or rewrite.literal("requires_grad", True) is not True:
        raise NotThisDialect
    if rewrite.call is not None and any(map(is_grad_read, uses_of_value(rewrite.call, rewrite.trace.index))):
        rewrite.new = "=<Parameter>({self})"
    rewrite.given.clear()


def frozen_cell(rewrite: Rewrite) -> None:
    cell, index = Site(rewrite.callee.source, rewrite.callee.node.value), rewrite.trace.index
    is_listed = any(f"{cell.text}.{word}(" in cell.source.text for word in ("parameters", "trainable_params"))
    is_chained = re.search(r"\.(eval|train|set_train)\(\w*\)$|deepcopy\(\w+\)$", cell.text)
    if not (is_listed or is_chained or all(each and is_layer(each, index) for each in origins(cell, index))):
        raise NotThisDialect
    use_stand_in(rewrite, _FREEZING)


def frozen_parameters(rewrite: Rewrite) -> None:
    """A loop must see the frozen ones too, to count or thaw them. A norm's statistics are no parameters in PyTorch."""
    if rewrite.call is not None and api_of(parent_of(rewrite.call)) == "builtins.next()" and rewrite.new[0] == ".":
        rewrite.new = ".get_parameters"  # an iterator
        return
    index = rewrite.trace.index
    if rewrite.call is None or not index.remembered(_freezes, lambda: _freezes(index)):
        return
    loop, is_named = parent_of(rewrite.call), "named" in rewrite.row.old
    while api_of(loop) in _PASSING_ON or type(loop.node) is ast.BinOp:
        loop = parent_of(loop)
    counts = type(loop.node) is ast.comprehension and not loop.node.ifs
    flags = set(re.findall(r"\.requires_grad *= *(\w+)", loop.text)) if type(loop.node) is ast.For else {"False"}
    if counts or flags != {"False"}:  # all but a loop that only freezes
        item = "(name, each)" if is_named else "each"
        rewrite.new = f'=[{item} for name, each in {{self}}.parameters_and_names() if "moving_" not in name]'
        rewrite.changes.doubts.append("a norm that is not affine also lists its constants")
    else:
        rewrite.changes.doubts.append("trainable_params() leaves out the parameters that are frozen")


def _freezes(index: Index) -> bool:
    """Whether any code may freeze a parameter."""
    is_stored = any(use.stores for use in uses_of(index, "requires_grad"))
    return is_stored or any(re.search(r"requires_grad_\((?!True|\))", source.text) for source in index.sources)
