"""`autograd.grad`, as in a gradient penalty. MindSpore differentiates a function, not a result that it already has."""

from __future__ import annotations

import ast
import re

from msfix.edits.splices import CannotEdit, replace
from msfix.fixes.translate.arguments import bind
from msfix.fixes.translate.rewrite import Rewrite
from msfix.index.flows import origins
from msfix.index.project import Index
from msfix.index.syntax import block_of, names_in, statement_of
from msfix.source.site import Site

_ONES = re.compile(r"\bones(_like)?\(|\.fill_\(1(\.0?)?\)|full_like\(.*, 1(\.0?)?\)", re.DOTALL)


def input_gradient(rewrite: Rewrite) -> None:
    call, index = rewrite.call, rewrite.trace.index
    bind(rewrite)
    outputs, inputs, seed = (rewrite.given.get(name) for name in ("outputs", "inputs", "grad_outputs"))
    if call is None or outputs is None or inputs is None or type(inputs.value.node) is not ast.Name:
        raise CannotEdit("`inputs` is not one variable")
    if seed is not None and not _is_ones(seed.value, index):
        raise CannotEdit("`grad_outputs` is not all ones")
    name, grad = inputs.value.text, rewrite.changes.spell(call, "grad")
    rewrite.changes.edits += replace(call, f"({grad}(lambda {name}: {_in_terms_of(outputs.value, name)})({name}),)")
    rewrite.changes.steps.append("use grad")
    rewrite.is_replaced = True


def _is_ones(seed: Site, index: Index) -> bool:
    return all(each and _ONES.search(each.text) for each in origins(seed, index))


def _in_terms_of(outputs: Site, name: str) -> str:
    """The text that works the outputs out from the variable: their own, or that of the statement that made them."""
    if name in names_in(outputs.node):
        return outputs.text
    statement, result = statement_of(outputs), outputs.text.removesuffix(".sum()")
    block = block_of(statement)
    for earlier in reversed(block[: block.index(statement.node)]):
        stored = {each.id for each in ast.walk(earlier) if type(each) is ast.Name and type(each.ctx) is ast.Store}
        if type(earlier) is ast.Assign and stored == {result} and names_in(earlier.value) & {name, result} == {name}:
            return Site(outputs.source, earlier.value).text
        if stored & {name, result}:
            break
    raise CannotEdit("the outputs are not worked out from the inputs in one statement")
