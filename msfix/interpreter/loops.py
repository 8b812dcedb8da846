"""Loops and comprehensions: unrolled while that teaches something, then run to a fixed point."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from msfix.domain.scopes import callers
from msfix.domain.values import Instance, ListValue, part_of
from msfix.index.syntax import ancestors, dotted
from msfix.interpreter.assignment import assign, bind
from msfix.interpreter.branches import enter_undecided
from msfix.interpreter.containers import any_element, append, items_of, store_item, unwrapped
from msfix.interpreter.dispatch import evaluate, execute, runs
from msfix.interpreter.joins import join_all, join_variables, outline
from msfix.interpreter.laziness import is_stale, reading_code
from msfix.interpreter.machine import Frame, Loop, Machine
from msfix.interpreter.operators import truth
from msfix.interpreter.signals import Raised
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor
from msfix.source.file import SourceFile
from msfix.source.site import Site

MAX_PASSES = 4
IDLE_STEPS = 1500
"""Steps that a loop may unroll without making or calling a layer."""
LONG_LOOP = 128
"""A count above this, in a loop that makes no layers, is of time steps or samples."""
CHEAP_PASS = 30
"""Outside a Cell, a costlier pass of a loop of unknown length is not repeated for what it wrote to objects."""
_STRAIGHT = (ast.Assign, ast.AugAssign, ast.Expr)
_MAY_BIND = (ast.Tuple, ast.List, ast.Starred, ast.NamedExpr, ast.Compare, ast.BoolOp)


def _progress(machine: Machine) -> int:
    """As a short cut, only the calls of Cells count while a network runs."""
    layers = machine.layers
    return layers.calls - layers.operator_calls if machine.summarise and layers.depth else layers.made + layers.calls


class _Run:
    """One execution of a loop statement."""

    def __init__(self, frame: Frame, node: Any, body: Callable[[], bool]) -> None:
        machine = frame.machine
        self.frame = frame
        self.node = node
        self.body = body
        self.layers = machine.layers.made
        self.loop = Loop()
        self.outer = frame.loop
        self.outside = machine.branch()
        self.returns = len(frame.returns)
        self.progress = _progress(machine)
        self.idle_from = machine.steps
        self.calls = machine.layers.calls
        self.count = 0

    def iterate(self) -> bool:
        """One pass. Returns whether any path goes round again."""
        frame, loop = self.frame, self.loop
        machine = frame.machine
        outside = machine.branch()
        frame.loop = loop
        self.count += 1
        try:
            left = self.body()
        finally:
            frame.loop = self.outer
        if not loop.continues:
            return not left
        frame.vars = join_variables(frame, loop.continues if left else [frame.vars, *loop.continues])
        loop.continues = []
        if not loop.breaks and len(frame.returns) == self.returns:
            machine.restore(outside)
        return True

    def worth_unrolling(self, counts_steps: bool, left: int = 0) -> bool:
        machine = self.frame.machine
        if machine.conditions.escaped and not machine.conditions.tolerated:
            return False
        if counts_steps and machine.layers.calls > self.calls and not self._is_in_cell():
            return False  # a training loop
        if len(self.loop.breaks) > 8 or (counts_steps and left > LONG_LOOP and machine.layers.made == self.layers):
            return False
        progress = _progress(machine)
        if progress != self.progress or (machine.unrolls_idle_loops and machine.layers.depth and left):
            self.progress, self.idle_from = progress, machine.steps
            return True
        allowed = IDLE_STEPS // 4 if counts_steps else IDLE_STEPS
        # A loop that would overrun it by far is given up at once.
        is_hopeless = self.count > 2 and (self.idle_from - machine.steps) * left > 3 * allowed * self.count
        if self.idle_from - machine.steps < allowed and not (is_hopeless and _is_straight(self.node)):
            return True
        if machine.summarise and machine.layers.depth and machine.layers.calls > self.calls:
            machine.root.hurried_at = machine.root.hurried_at or len(machine.root.events)
        return False

    def _is_in_cell(self) -> bool:
        is_layer = self.frame.machine.library.is_layer
        return any(type(scope.receiver) is Instance and is_layer(scope.receiver) for scope in callers(self.frame))

    def settle(self, start: Callable[[], object], *, keeps_shapes: bool = False) -> None:
        """Any number of further passes, none included. Inside another such loop, only `keeps_shapes` follows sizes."""
        frame = self.frame
        machine = frame.machine
        machine.heap.branch_start = machine.heap.tick()
        # Making the loop's variables unknown at once spares the passes that would find that out.
        is_nested = machine.stack.fixed_points > 0 and not keeps_shapes
        followed = () if is_nested else (Tensor, tuple) if keeps_shapes else (Tensor,)
        for name in _assigned(self.node).intersection(frame.vars):
            if type(frame.vars[name]) not in followed:
                bind(frame, name, part_of(frame.vars[name]))
        machine.stack.fixed_points += 1
        try:
            self._repeat(start)
        finally:
            machine.stack.fixed_points -= 1

    def _repeat(self, start: Callable[[], object]) -> None:
        frame = self.frame
        machine = frame.machine
        for number in range(MAX_PASSES):
            before, losses, steps = dict(frame.vars), machine.heap.losses, machine.steps
            try:
                start()
                paths = [dict(before), frame.vars] if self.iterate() else [before]
            except Raised:
                paths = [before]
            frame.vars = after = join_variables(frame, paths)
            tensors = (name for name, old in before.items() if type(old) in (Tensor, tuple) and after[name] is not old)
            changed = [name for name in tensors if outline(before[name]) != outline(after[name])]
            # What a pass wrote to objects may steer the next one.
            is_affordable = steps - machine.steps <= CHEAP_PASS or (
                not number and machine.stack.fixed_points == 1 and self._is_in_cell()
            )
            if not changed and (losses == machine.heap.losses or not is_affordable):
                return
        after.update({name: Unknown() for name in changed})

    def finish(self, completes: bool, orelse: list[ast.stmt]) -> bool:
        frame = self.frame
        returns = len(frame.returns)
        paths = self.loop.breaks
        if paths and completes and orelse:
            enter_undecided(frame, None)
        exits = frame.exits()
        if completes and not (orelse and execute(frame, orelse)):
            paths.append(frame.vars)
        if paths:
            frame.vars = join_variables(frame, paths)
        if returns == self.returns and frame.exits() == exits:
            frame.machine.restore(self.outside)
            if not paths:
                raise Raised
        return not paths


def _assigned(loop: Any) -> frozenset[str]:
    """The variables that a loop's body binds. Kept on the node."""
    if not hasattr(loop, "assigned"):
        names, pending = set(), [*getattr(loop, "body", ()), getattr(loop, "test", None) or loop.target]
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name and type(node.ctx) is not ast.Load:
                names.add(node.id)
            elif kind in (ast.FunctionDef, ast.ClassDef):
                names.add(node.name)
            elif kind is ast.Assign:
                pending += (node.value, *node.targets)
            elif kind is ast.Expr:
                pending.append(node.value)
            elif node is not loop and (kind in _MAY_BIND or not isinstance(node, ast.expr)):
                pending += ast.iter_child_nodes(node)
        loop.assigned = frozenset(names)
    return loop.assigned  # type: ignore[no-any-return]


def _is_straight(loop: Any) -> bool:
    """Whether every pass runs the same statements."""
    return all(type(statement) in _STRAIGHT for statement in getattr(loop, "body", ()))


def _is_outdated(source: ListValue, loop: Any) -> bool:
    return source.reads is not None and (is_stale(source) or bool(source.names and source.names & _rebound(loop)))


def _rebound(loop: Any) -> frozenset[str]:
    """What the loop's body binds, apart from the loop's own variables."""
    return _assigned(loop) - {node.id for node in ast.walk(loop.target) if type(node) is ast.Name}


def _counter() -> Unknown:
    value = Unknown()
    value.is_count = True
    return value


def _loop_over(frame: Frame, node: ast.For | ast.comprehension, iterable: Value, body: Callable[[], bool]) -> bool:
    target, orelse = node.target, getattr(node, "orelse", [])
    run = _Run(frame, node, body)
    items = items_of(frame, iterable)
    counts_steps = type(iterable) is range
    source = unwrapped(iterable, "__iter__")
    index = -1
    while items is not None:
        index += 1
        if index and type(source) is ListValue:
            if source.items is None or _is_outdated(source, node):
                run.settle(lambda: assign(frame, target, part_of(source, *source.reads or ())))
                break
            items = source.items  # a loop sees what is done to its list
        if index >= len(items):
            break
        item = items[index]
        if index and not run.worth_unrolling(counts_steps, len(items) - index):
            rest = _counter() if counts_steps else join_all(frame, items[index:])
            run.settle(
                partial(assign, frame, target, rest), keeps_shapes=counts_steps and frame.machine.layers.depth > 0
            )
            break
        assign(frame, target, item)
        if not run.iterate():
            return run.finish(False, orelse)
    if items is None:
        if isinstance(iterable, Unknown) and iterable.by_install:
            enter_undecided(frame, iterable)
        run.settle(lambda: assign(frame, target, any_element(frame, iterable)))
    return run.finish(True, orelse)


@runs(ast.For, ast.AsyncFor)
def _for(frame: Frame, node: ast.For) -> bool:
    return _loop_over(frame, node, evaluate(frame, node.iter), lambda: execute(frame, node.body))


@runs(ast.While)
def _while(frame: Frame, node: ast.While) -> bool:
    run = _Run(frame, node, lambda: execute(frame, node.body))
    while True:
        condition = evaluate(frame, node.test)
        holds = truth(frame, condition)
        if holds is False:
            return run.finish(True, node.orelse)
        if holds is None or not run.worth_unrolling(counts_steps=True) or (run.count > 1 and run.loop.breaks):
            break
        if not run.iterate():
            return run.finish(False, node.orelse)
    if holds is None:
        frame.machine.library.tested(frame, node.test, condition)
        enter_undecided(frame, condition)
    run.settle(lambda: evaluate(frame, node.test))
    return run.finish(type(node.test) is not ast.Constant, node.orelse)


@runs(ast.Break, ast.Continue)
def _leave(frame: Frame, node: ast.stmt) -> bool:
    if frame.loop is not None:
        (frame.loop.breaks if type(node) is ast.Break else frame.loop.continues).append(dict(frame.vars))
    return True


def _comprehend(frame: Frame, generators: list[ast.comprehension], emit: Callable[[Frame], None]) -> None:
    inner = Frame(frame.machine, frame.source, frame.as_seen_from_within, {})
    inner.is_comprehension = True
    inner.function, inner.call, inner.receiver = frame.function, frame.call, frame.receiver
    _run_generators(inner, generators, emit, frame)


def _run_generators(
    frame: Frame, generators: list[ast.comprehension], emit: Callable[[Frame], None], outer: Frame
) -> None:
    """The first iterable is evaluated in `outer`."""
    machine = frame.machine
    machine.spend(1)
    if not generators:
        emit(frame)
        return

    def body() -> bool:
        outside = machine.branch()
        try:
            for test in generators[0].ifs:
                condition = evaluate(frame, test)
                holds = truth(frame, condition)
                if holds is False:
                    return False
                if holds is None:
                    enter_undecided(frame, condition)
            _run_generators(frame, generators[1:], emit, frame)
            return False
        finally:
            machine.restore(outside)

    _loop_over(frame, generators[0], evaluate(outer, generators[0].iter), body)


@runs(ast.ListComp, ast.GeneratorExp, ast.SetComp)
def _list_comprehension(frame: Frame, node: ast.ListComp) -> ListValue:
    result = frame.machine.heap.new_list([])
    writes = frame.machine.heap.losses

    def emit(inner: Frame) -> None:
        append(inner, result, evaluate(inner, node.elt))
        frame.machine.heap.losses = writes  # the result itself feeds no later pass

    with frame.machine.heap.watching() as written:
        _comprehend(frame, node.generators, emit)
    if isinstance(node, ast.GeneratorExp) and set(written) - {result} and not _is_used_up(Site(frame.source, node)):
        for obj in dict.fromkeys(obj for obj in written if obj is not result):
            frame.machine.heap.abandon(obj)
    if isinstance(node, ast.SetComp):
        result.items, result.element = None, part_of(*result.children())
    elif isinstance(node, ast.GeneratorExp) and not _follows_a_name(frame.source, node):
        # As the only argument of a call, as in `sum(...)`, it is used up at once.
        reading_code(frame, frame, result, node)
    return result


@runs(ast.DictComp)
def _dict_comprehension(frame: Frame, node: ast.DictComp) -> Value:
    result = frame.machine.heap.new_dict({})

    def emit(inner: Frame) -> None:
        store_item(inner, result, evaluate(inner, node.key), evaluate(inner, node.value))

    _comprehend(frame, node.generators, emit)
    return result


def _follows_a_name(source: SourceFile, node: ast.expr) -> bool:
    return ("_" + source.text[source.start(node) - 1]).isidentifier()


def _is_used_up(generator: Site) -> bool:
    callee = getattr(ancestors(generator)[0], "func", None)
    return dotted(callee) in ("dict", "list", "sorted", "sum", "tuple")
