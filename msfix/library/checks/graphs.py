"""What the graph compiler refuses on both 2.0 and 2.10. Arms that differ only in shape compile on both."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from msfix.domain.events import Event
from msfix.domain.faults import NotCompiled
from msfix.domain.values import Instance
from msfix.index.syntax import FUNCTIONS, block_of, descendants, memo, names_in
from msfix.interpreter.dispatch import evaluate
from msfix.interpreter.machine import Frame, make_event
from msfix.interpreter.recording import record_fault
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

_UNSUPPORTED: dict[type, str] = {
    ast.Try: "`try`",
    ast.Import: "`import`",
    ast.ImportFrom: "`import`",
    ast.Delete: "`del`",
    ast.Nonlocal: "`nonlocal`",
    ast.ClassDef: "a class definition",
    ast.Set: "a set",
    ast.SetComp: "a set",
    ast.NamedExpr: "`:=`",
    ast.Yield: "`yield`",
}
_MAY_BE_SKIPPED = (*FUNCTIONS, ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.With, ast.Raise, ast.Assert)


def enter(frame: Frame) -> None:
    """A function is entered. Find out whether it is compiled, and if so check its syntax."""
    function, call, machine = frame.function, frame.call, frame.machine
    assert function is not None and call is not None
    if function.runs_as == "python" or machine.shallow or type(function.node) is not ast.FunctionDef:
        return
    is_of_cell = type(frame.receiver) is Instance and machine.library.is_layer(frame.receiver)
    if call.frame.graph is not None:
        is_followed = function.name != "__init__" and (is_of_cell or function.owner is None)
        frame.graph = call.frame.graph if is_followed and Tensor in map(type, call.args) else None
    elif function.runs_as == "graph":
        frame.graph = frame
    elif machine.process.mode == 0 and is_of_cell and function.name == "construct" and not machine.root.alone:
        events = machine.root.events  # a direct call of `construct` is plain Python
        is_called = bool(events) and events[-1].role == "cell" and events[-1].node is call.node
        frame.graph = frame if is_called and machine.layers.depth == 1 else None
    if frame.graph is not None:
        known = memo(frame.source, "graph syntax")
        if function.node not in known:
            known[function.node] = next(_refused_syntax(function.node), None)
        if known[function.node] is not None:
            node, message = known[function.node]
            record_fault(make_event("graph", frame, node, (), {}), NotCompiled(message))


def _refused_syntax(function: ast.FunctionDef) -> Iterator[tuple[ast.AST, str]]:
    """In the statements that every call reaches. 2.10 does not compile an arm that a constant rules out."""
    bound = {node.arg for node in ast.walk(function.args) if type(node) is ast.arg}
    for at, statement in enumerate(function.body):
        pending: list[ast.AST] = [statement]
        for node in pending:
            if type(node) in _UNSUPPORTED:
                yield node, f"graph mode cannot compile {_UNSUPPORTED[type(node)]}"
            pending += () if isinstance(node, _MAY_BE_SKIPPED) else ast.iter_child_nodes(node)
        parts = [statement, *descendants(statement)]
        if isinstance(statement, ast.For | ast.While) and statement.orelse:
            yield statement, "graph mode cannot compile the `else` of a loop"
        if any(type(node) is ast.Return for node in parts):
            return
        stored = {node.id for node in parts if type(node) is ast.Name and type(node.ctx) is ast.Store}
        if isinstance(statement, ast.For | ast.While):
            header = statement.target if isinstance(statement, ast.For) else statement.test
            for name in sorted(stored - bound - names_in(header)):
                if (read := _next_read(function.body[at + 1 :], name)) is not None:
                    yield read, f"in graph mode `{name}` cannot be read after the loop that first sets it"
        bound |= stored


def _next_read(statements: list[ast.stmt], name: str) -> ast.AST | None:
    """Where a variable is surely read before it is set again."""
    for statement in statements:
        if name in names_in(statement):
            pending: list[Any] = [statement.value] if isinstance(statement, ast.Assign | ast.Return) else []
            for node in filter(None, pending):
                if type(node) is ast.Name and node.id == name:
                    return node
                pending += (
                    ()
                    if isinstance(node, _MAY_BE_SKIPPED) or hasattr(node, "generators")
                    else ast.iter_child_nodes(node)
                )
            return None
        if any(type(node) is ast.Return for node in ast.walk(statement)):
            return None
    return None


def watch_arms(frame: Frame, node: Any, condition: Value) -> Callable[[list[Any]], None] | None:
    """Both arms of a condition on the graph's inputs are compiled, and must agree."""
    if frame.machine.conditions.conditional or not _varies(frame, condition):
        return None
    event, before = make_event("graph", frame, node, (condition,), {}), set(frame.vars)

    def compare(ends: list[Any]) -> None:
        message = next(_disagreements(frame, node, before, *ends), None) if len(ends) == 2 else None
        if message is not None:
            record_fault(event, NotCompiled(message))

    return compare


def _varies(frame: Frame, condition: Value) -> bool:
    call = frame.graph and frame.graph.call
    inputs = [x for x in call.args if type(x) is Tensor and not x.numpy] if call else []
    pending = [condition] if type(condition) is Tensor else []
    for x in pending:
        if any(x is each for each in inputs):
            return True
        event: Event | None = x.source
        if event is not None and event.role != "placeholder" and len(pending) < 200:
            pending += event.inputs
    return False


def _disagreements(frame: Frame, node: Any, before: set[str], first: Any, second: Any) -> Iterator[str]:
    block = block_of(Site(frame.source, node)) if type(node) is ast.If else []
    after = block[block.index(node) + 1 :] if block else []
    if type(first) is dict and type(second) is dict:
        for name in sorted(first.keys() | second.keys()):
            if first.get(name) is not second.get(name) and _next_read(after, name) is not None:
                if name not in before and (name in first) != (name in second):
                    yield f"in graph mode `{name}` must be set in both branches, since the condition is a tensor"
                yield from _differences(f"`{name}`", first.get(name), second.get(name))
        return
    if type(second) is dict and after and type(after[0]) is ast.Return and after[0].value is not None:
        with frame.machine.tolerating():  # it is run again for real
            second = evaluate(frame, after[0].value)
    yield from _differences("the result", first, second)


def _differences(subject: str, first: Value, second: Value) -> Iterator[str]:
    tensors = [x for x in (first, second) if type(x) is Tensor and not (x.numpy or x.foreign)]
    names = [x.dtype_name for x in tensors if x.dtype_name]
    if tensors and any(type(x) is tuple and x and type(x[0]) is Tensor for x in (first, second)):
        names = ["a tuple" if type(x) is tuple else "a tensor" for x in (first, second)]
    if len(set(names)) == 2:
        yield f"in graph mode the branches must agree, but {subject} is {names[0]} in one and {names[1]} in the other"
