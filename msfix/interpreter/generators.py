"""Generator functions."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left

from msfix.domain.scopes import Function
from msfix.domain.values import reachable
from msfix.interpreter.dispatch import execute
from msfix.interpreter.laziness import reading_code
from msfix.interpreter.machine import Frame
from msfix.interpreter.signatures import signature
from msfix.shapes.dims import Value
from msfix.source.file import SourceFile


def is_generator(function: Function) -> bool:
    spec = signature(function.node)
    if spec.generator is None:
        node, lines = function.node, _lines_with_yield(function.frame.source)
        at = bisect_left(lines, node.lineno)
        spec.generator = at < len(lines) and lines[at] <= (node.end_lineno or 0) and _yields(node)
    return spec.generator


def _lines_with_yield(source: SourceFile) -> list[int]:
    lines: list[int] | None = vars(source).get("lines_with_yield")
    if lines is None:
        lines = [source.line_number(match.start()) for match in re.finditer("yield", source.text)]
        vars(source)["lines_with_yield"] = lines
    return lines


def _yields(node: ast.AST) -> bool:
    return any(
        isinstance(child, ast.Yield | ast.YieldFrom)
        or (not isinstance(child, ast.FunctionDef | ast.Lambda | ast.ClassDef) and _yields(child))
        for child in ast.iter_child_nodes(node)
    )


def run_generator(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef, arguments: tuple[Value, ...]) -> Value:
    """To its end at once. Its consumer would see each state in between, so what it changes is given up."""
    machine = frame.machine
    frame.yields = yields = machine.heap.new_list([])
    with machine.heap.watching() as written:
        execute(frame, node.body)
    machine.coverage.finished.add(node)
    for obj in written:
        if obj is not yields and obj is not frame:
            machine.heap.abandon(obj)
    machine.forget([obj for obj in reachable(yields.children()) if obj.touched > frame.first_yield])
    assert frame.parent is not None
    return reading_code(frame, frame.parent, yields, node, arguments)
