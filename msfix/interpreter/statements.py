"""Simple statements, exceptions and context managers."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from msfix.domain.values import MISSING, Instance, PlainManager, objects_in, part_of, user_method
from msfix.index.expectations import expects_failures, may_swallow
from msfix.interpreter.assignment import assign, bind
from msfix.interpreter.branches import fork
from msfix.interpreter.dispatch import NOTHING, Code, compiled, compiles, evaluate, execute, runs
from msfix.interpreter.escape import call_unknown, note_shown
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.joins import join_variables
from msfix.interpreter.machine import Call, Frame, invoke
from msfix.interpreter.operators import truth
from msfix.interpreter.signals import Raised
from msfix.interpreter.signatures import may_return_true
from msfix.shapes.dims import Unknown, Value
from msfix.source.site import Site

_UNRELATED_ERRORS = frozenset(
    """KeyboardInterrupt SystemExit StopIteration OSError IOError FileNotFoundError FileExistsError PermissionError
    EOFError UnicodeDecodeError""".split()  # noqa: SIM905
)


class _Expression(Code):
    __slots__ = ("expression",)

    def __init__(self, node: ast.Expr) -> None:
        self.expression = compiled(node.value)

    def run(self, frame: Frame) -> None:
        self.expression.run(frame)


compiles(ast.Expr)(lambda node: NOTHING if type(node.value) is ast.Constant else _Expression(node))


@compiles(ast.Return)
class _Return(Code):
    __slots__ = ("expression",)

    def __init__(self, node: ast.Return) -> None:
        self.expression = compiled(node.value)

    def run(self, frame: Frame) -> bool:
        frame.returns.append(self.expression.run(frame))
        return True


@runs(ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> None:
    if frame.machine.stack.handlers:  # a handler may reach what the exception holds
        frame.machine.forget([evaluate(frame, node.exc)])
    raise Raised(frame)


@runs(ast.Assert)
def _assert(frame: Frame, node: ast.Assert) -> None:
    if node.msg is not None and frame.machine.stack.handlers:
        with frame.machine.perhaps():
            note_shown(frame.machine, [evaluate(frame, node.msg)])
    # A script that refuses its default options is run with others, so it goes on.
    if truth(frame, evaluate(frame, node.test)) is False and (frame.receiver is not None or frame.machine.root.alone):
        raise Raised


def _catches_faults(handler: ast.ExceptHandler) -> bool:
    if type(handler.body[-1]) is ast.Raise:
        return False
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return not all(isinstance(kind, ast.Name) and kind.id in _UNRELATED_ERRORS for kind in kinds)


def _imports_project_only(frame: Frame, block: list[ast.stmt]) -> bool:
    """Whether the block, which has run, only imported things that the project is known to have."""
    for statement in block:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return False
        names = [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
        if not all(hasattr(frame.vars.get(name), "frame") for name in names):
            return False
    return True


@runs(ast.Try, getattr(ast, "TryStar", ast.Try))
def _try(frame: Frame, node: ast.Try) -> bool:
    if any(type(each) in (ast.Return, ast.Break, ast.Continue) for top in node.finalbody for each in ast.walk(top)):
        return _run_block(frame, node.body, partial(_try_and_handle, frame, node), swallows=True) or execute(
            frame, node.finalbody
        )
    try:
        left = _try_and_handle(frame, node)
    except Raised:
        execute(frame, node.finalbody)
        raise
    if node.finalbody and frame.loop is not None:  # it also runs on the paths that have left
        names = {
            each.id
            for top in node.finalbody
            for each in ast.walk(top)
            if type(each) is ast.Name and type(each.ctx) is ast.Store
        }
        for path in (*frame.loop.breaks, *frame.loop.continues):
            path.update({name: part_of(path.get(name)) for name in sorted(names)})
    return execute(frame, node.finalbody) or left


def _try_and_handle(frame: Frame, node: ast.Try) -> bool:
    machine = frame.machine
    handlers = [handler for handler in node.handlers if type(handler.body[-1]) is not ast.Raise]
    if not handlers and not (machine.stack.handlers and any(len(handler.body) > 1 for handler in node.handlers)):
        return execute(frame, node.body) or execute(frame, node.orelse)
    outside, exits, entry = machine.branch(), frame.exits(), dict(frame.vars)
    machine.conditions.tolerated = machine.conditions.tolerated or any(map(_catches_faults, handlers))
    machine.heap.branch_start = machine.heap.tick()  # any statement may be the last
    raised = left = False
    unknown_imports = machine.process.unknown_imports
    machine.stack.handlers += 1
    try:
        left = execute(frame, node.body)
    except Raised:
        raised = True
    finally:
        machine.stack.handlers -= 1
    if frame.exits() == exits:
        machine.restore(outside)
    if not raised and unknown_imports == machine.process.unknown_imports and _imports_project_only(frame, node.body):
        return execute(frame, node.orelse)
    completed = dict(frame.vars)
    if not (raised or left):
        left = execute(frame, node.orelse)

    def handle(handler: ast.ExceptHandler) -> bool:
        frame.vars = _at_any_point(frame, node.body, entry, completed)
        if handler.name:
            bind(frame, handler.name, Unknown())
        return execute(frame, handler.body)

    # Whether a handler runs often depends on the MindSpore version.
    outcome = Unknown()
    outcome.by_install = any(map(_catches_faults, handlers))
    arms = [] if raised or left else [lambda: False]
    arms += [
        lambda handler=handler: handle(handler) for handler in (node.handlers if machine.stack.handlers else handlers)
    ]
    try:
        return fork(frame, outcome, arms)
    except Raised:
        if frame.exits() == exits:
            raise
        return True


@runs(ast.With, ast.AsyncWith)
def _with(frame: Frame, node: ast.With) -> bool:
    swallows = False
    managers = []
    unknown_managers: list[Value] = []
    for item in node.items:
        manager = value = evaluate(frame, item.context_expr)
        if type(manager) is Instance:
            enter = special_method(frame, manager, "__enter__")
            value = manager if enter is MISSING else invoke(frame, item.context_expr, enter)
            if (leave := user_method(manager, "__exit__")) is not None:
                swallows = swallows or may_return_true(leave)
                managers.append(manager)
        else:
            value = part_of(manager)
            unknown_managers += [manager, value] * (type(manager) is Unknown)
            swallows = swallows or (
                type(manager) is not PlainManager and may_swallow(Site(frame.source, item.context_expr))
            )
        if item.optional_vars is not None:
            assign(frame, item.optional_vars, value)
    try:
        left = _run_block(frame, node.body, partial(execute, frame, node.body), swallows=swallows)
    except Raised:
        _leave(frame, managers, may_have_failed=True)
        raise
    _leave(frame, managers, may_have_failed=swallows or frame.machine.conditions.tolerated)
    if any(map(objects_in, unknown_managers)):  # leaving it may run what it was given, as an `ExitStack` does
        call_unknown(part_of(*unknown_managers), Call(frame, None, (), {}, False))
    return left


def _run_block(frame: Frame, body: list[ast.stmt], block: Callable[[], bool], *, swallows: bool) -> bool:
    machine = frame.machine
    if not swallows:
        return block()
    outside, exits, entry = machine.branch(), frame.exits(), dict(frame.vars)
    machine.restore((machine.heap.tick(), machine.conditions.conditional, True))
    try:
        with machine.in_full() if expects_failures(frame.source) else nullcontext(), suppress(Raised):
            block()
    finally:
        if frame.exits() == exits:
            machine.restore(outside)
    frame.vars = _at_any_point(frame, body, entry, frame.vars)
    return False


def _at_any_point(
    frame: Frame, body: list[ast.stmt], entry: dict[str, Value], last: dict[str, Value]
) -> dict[str, Value]:
    """The variables where a block may have raised. Only for one that it binds once do its two ends cover that."""
    names = join_variables(frame, [dict(entry), last])
    nodes = (node for statement in body for node in ast.walk(statement))
    stores = Counter(node.id for node in nodes if type(node) is ast.Name and type(node.ctx) is ast.Store)
    for name in stores.keys() & names.keys():
        if stores[name] > 1 or last.get(name) is entry.get(name):
            names[name] = part_of(names[name])
    return names


def _leave(frame: Frame, managers: list[Instance], *, may_have_failed: bool) -> None:
    for manager in reversed(managers):
        failure = (Unknown() if may_have_failed else None for _ in range(3))
        invoke(frame, None, special_method(frame, manager, "__exit__"), *failure)
