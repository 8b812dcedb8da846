"""Which tensors get gradients: `requires_grad`, and the parameters that it freezes."""

from __future__ import annotations

import ast
import re

from msfix.edits.layout import indent_unit
from msfix.fixes.translate.gradients import replace_with_lines
from msfix.fixes.translate.input_gradients import is_grad_read
from msfix.fixes.translate.receivers import is_layer
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import origins, parent_of, uses_of_value
from msfix.index.syntax import as_operand, free_name, scope_of
from msfix.source.site import Site


def tracked(rewrite: Rewrite) -> None:
    """MindSpore's gives None. What is differentiated is named at `value_and_grad` anyway."""
    is_statement = rewrite.call is None or type(parent_of(rewrite.call).node) is ast.Expr
    if is_statement or rewrite.literal("requires_grad", True) is not True:
        raise NotThisDialect
    if rewrite.call is not None and any(map(is_grad_read, uses_of_value(rewrite.call, rewrite.trace.index))):
        rewrite.new = "=<Parameter>({self})"
    rewrite.given.clear()


def frozen_cell(rewrite: Rewrite) -> None:
    call, cell = rewrite.call, Site(rewrite.callee.source, rewrite.callee.node.value)
    is_cell = all(each and is_layer(each, rewrite.trace.index) for each in origins(cell, rewrite.trace.index))
    is_cell = is_cell or any(f"{cell.text}.{word}(" in cell.source.text for word in ("parameters", "trainable_params"))
    if call is None or not is_cell or type(parent_of(call).node) is not ast.Expr:
        raise NotThisDialect
    flag = next((slot.text for slot in rewrite.arguments.slots), "True")
    name, each = (free_name(scope_of(call).text, word) for word in ("name", "param"))
    flag = flag if flag == "False" else f'{flag} and "moving_" not in {name}'.removeprefix("True and ")
    head = f"for {name}, {each} in {as_operand(cell)}.parameters_and_names():"
    lines = [head, f"{indent_unit(call.source)}{each}.requires_grad = {flag}"]
    rewrite.changes.edits += replace_with_lines(parent_of(call), lines)
    rewrite.changes.steps.append("set each parameter's requires_grad")
    rewrite.is_replaced = True


def frozen_parameters(rewrite: Rewrite) -> None:
    """A loop must see the frozen ones too, to count or thaw them. A norm's statistics are no parameters in PyTorch."""
    if rewrite.call is not None and api_of(parent_of(rewrite.call)) == "builtins.next()" and rewrite.new[0] == ".":
        rewrite.new = ".get_parameters"  # an iterator
        return
    if rewrite.call is None or not any(use.stores for use in uses_of(rewrite.trace.index, "requires_grad")):
        return
    loop, is_named = parent_of(rewrite.call), "named" in rewrite.row.old
    counts = type(loop.node) is ast.comprehension and not loop.node.ifs
    flags = set(re.findall(r"\.requires_grad *= *(\w+)", loop.text)) if type(loop.node) is ast.For else {"False"}
    if counts or flags != {"False"}:  # all but a loop that only freezes
        item = "(name, each)" if is_named else "each"
        rewrite.new = f'=[{item} for name, each in {{self}}.parameters_and_names() if "moving_" not in name]'
        rewrite.changes.doubts.append("a norm that is not affine also lists its constants")
    else:
        rewrite.changes.doubts.append("trainable_params() leaves out the parameters that are frozen")
