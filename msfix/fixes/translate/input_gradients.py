"""Gradients by an input, as in a saliency map or a gradient penalty."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from msfix.analysis.trace import Trace
from msfix.edits.splices import CannotEdit, replace
from msfix.fixes.translate.arguments import bind
from msfix.fixes.translate.receivers import is_parameter
from msfix.fixes.translate.rewrite import Changes, Rewrite, Translation
from msfix.index.flows import origins, parent_of, variable_of
from msfix.index.project import Index
from msfix.index.syntax import block_of, names_in, statement_of, statements_in
from msfix.source.file import SourceFile
from msfix.source.site import Site

_TRACKING = re.compile(r"(\w+)\.requires_grad(?: *= *True|_\((?:True)?\))")
_ONES = re.compile(r"\bones(_like)?\(|\.fill_\(1(\.0?)?\)|full_like\(.*, 1(\.0?)?\)", re.DOTALL)


def is_grad_read(value: Site) -> bool:
    return getattr(parent_of(value).node, "attr", "") == "grad"


def tracked_inputs(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """`x.requires_grad = True` or `x.requires_grad_()`, where `x.grad` is read. Only a Parameter can get one."""
    for node in statements_in(source.tree) if ".grad" in source.text else ():
        statement = Site(source, node)
        if isinstance(node, ast.Assign | ast.Expr) and (match := _TRACKING.fullmatch(statement.text)):
            names = (each for each in ast.walk(node) if type(each) is ast.Name)
            tensor = Site(source, next(names))
            variable = variable_of(tensor, trace.index)
            if variable and any(map(is_grad_read, variable.reads)) and not is_parameter(tensor, trace.index):
                changes = Changes()
                changes.edits += replace(statement, f"{match[1]} = {changes.spell(statement, 'Parameter')}({match[1]})")
                message = "MindSpore keeps a gradient only for a Parameter"
                yield Translation(tensor, "Tensor.grad", message, "warning", changes.proposal("make it a Parameter"))


def input_gradient(rewrite: Rewrite) -> None:
    """`autograd.grad`. MindSpore differentiates a function, not a result that it already has."""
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
