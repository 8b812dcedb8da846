"""Loops and comprehensions: unrolled while that teaches something, then run to a fixed point."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from msfix.interpreter.assignment import assign, bind
from msfix.interpreter.branches import raise_doubt
from msfix.interpreter.containers import any_element, append, items_of, part_of, store_item, unwrapped
from msfix.interpreter.dispatch import evaluate, execute, runs
from msfix.interpreter.joins import join_all, join_variables, outline
from msfix.interpreter.laziness import is_stale, reading_code
from msfix.interpreter.machine import UNSUMMARISED_FACTOR, Frame, Loop, Raised
from msfix.interpreter.operators import truth
from msfix.interpreter.values import Instance, ListValue, reachable
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor

MAX_PASSES = 4
IDLE_STEPS = 1500
"""Steps that a loop may unroll without making or calling a layer."""
LONG_LOOP = 128
"""A count above this, in a loop that makes no layers, is of time steps or samples."""
REPEAT_STEPS = 5000
"""What the rest of a decoder's loop may cost, if more than `FEW_REPEATS` passes are left."""
FEW_REPEATS = 8
_STRAIGHT = (ast.Assign, ast.AugAssign, ast.Expr)
_MAY_BIND = (ast.Tuple, ast.List, ast.Starred, ast.NamedExpr, ast.Compare, ast.BoolOp)


class _Run:
    """One execution of a loop statement."""

    def __init__(self, frame: Frame, node: Any, body: Callable[[], bool]) -> None:
        machine = frame.machine
        self.frame = frame
        self.node = node
        self.body = body
        self.layers = machine.layers_made
        self.loop = Loop()
        self.outer = frame.loop
        self.doubt = machine.doubt()
        self.returns = len(frame.returns)
        self.progress = machine.layers_made + machine.cell_calls
        self.idle_from = self.pass_from = machine.steps
        self.calls = machine.cell_calls
        self.count = 0
        self.last: tuple[int, dict[str, object]] | None = None  # when a costly pass ended, and what it left

    def iterate(self) -> bool:
        """One pass. Returns whether any path goes round again."""
        frame, loop = self.frame, self.loop
        machine = frame.machine
        doubt = machine.doubt()
        frame.loop = loop
        self.count += 1
        self.pass_from = machine.steps
        try:
            left = self.body()
        finally:
            frame.loop = self.outer
        if not loop.continues:
            return not left
        frame.vars = join_variables(frame, loop.continues if left else [frame.vars, *loop.continues])
        loop.continues = []
        if not loop.breaks and len(frame.returns) == self.returns:
            machine.restore(doubt)
        return True

    def worth_unrolling(self, counts_steps: bool, left: int = 0) -> bool:
        machine = self.frame.machine
        if counts_steps and machine.cell_calls > self.calls and not self._is_in_cell():
            return False  # a training loop
        if len(self.loop.breaks) > 8 or (counts_steps and left > LONG_LOOP and machine.layers_made == self.layers):
            return False
        if counts_steps and left > FEW_REPEATS and machine.cell_depth and machine.hasty and self._is_decoding(left):
            machine.root.hurried_at = machine.root.hurried_at or len(machine.root.events)
            machine.oldest_write = 0  # so that no call around it is summarised, which would hide that
            return False
        progress = machine.layers_made + machine.cell_calls
        if progress != self.progress or (machine.patient and machine.cell_depth and left):
            self.progress, self.idle_from = progress, machine.steps
            return True
        allowed = IDLE_STEPS // 4 if counts_steps else IDLE_STEPS
        # A loop that would overrun it by far is given up at once.
        is_hopeless = self.count > 2 and (self.idle_from - machine.steps) * left > 3 * allowed * self.count
        return self.idle_from - machine.steps < allowed and not (is_hopeless and _is_straight(self.node))

    def _is_decoding(self, left: int) -> bool:
        """Whether many costly passes are left that only replace tensors, so that only axes that grow are lost."""
        frame = self.frame
        machine = frame.machine
        before, self.last = self.last, None
        limit = REPEAT_STEPS * (1 if machine.summarise else UNSUMMARISED_FACTOR)
        if (self.pass_from - machine.steps) * left <= limit or not (left > LONG_LOOP or _ignores_counter(self.node)):
            return False
        names = _rebound(self.node)
        self.last = machine.clock, {name: _form(frame.vars.get(name)) for name in names}
        if before is None or before[1] != self.last[1]:
            return False
        changed = (obj for obj in reachable(list(frame.vars.values())) if obj.born <= before[0] < obj.touched)
        return all(obj.items is None if type(obj) is ListValue else obj.open for obj in changed)

    def _is_in_cell(self) -> bool:
        frame: Frame | None = self.frame
        while frame is not None:
            if type(frame.receiver) is Instance and frame.machine.library.is_layer(frame.receiver):
                return True
            frame = frame.call.frame if frame.call else None
        return False

    def settle(self, start: Callable[[], None], *, keeps_shapes: bool = False) -> None:
        """Any number of further passes, none included. Inside another such loop, it is hasty unless `keeps_shapes`."""
        frame = self.frame
        machine = frame.machine
        machine.guard = machine.tick()
        # Making the loop's variables unknown at once spares the passes that would find that out.
        is_nested = machine.settling > 0 and not keeps_shapes
        followed = () if is_nested else (Tensor, tuple) if keeps_shapes else (Tensor,)
        for name in _assigned(self.node).intersection(frame.vars):
            if type(frame.vars[name]) not in followed:
                bind(frame, name, part_of(frame.vars[name]))
        machine.settling += 1
        try:
            self._repeat(start, is_nested)
        finally:
            machine.settling -= 1

    def _repeat(self, start: Callable[[], None], is_nested: bool) -> None:
        frame = self.frame
        machine = frame.machine
        for number in range(MAX_PASSES):
            before, writes = dict(frame.vars), machine.weak_writes
            try:
                start()
                paths = [dict(before), frame.vars] if self.iterate() else [before]
            except Raised:
                paths = [before]
            frame.vars = after = join_variables(frame, paths)
            tensors = (name for name, old in before.items() if type(old) in (Tensor, tuple) and after[name] is not old)
            changed = [name for name in tensors if outline(before[name]) != outline(after[name])]
            # What a pass wrote to objects is now joined with what was there. Only sizes are worth another look.
            if not changed and (number or is_nested or writes == machine.weak_writes or not self._is_in_cell()):
                return
        after.update({name: Unknown() for name in changed})

    def finish(self, completes: bool, orelse: list[ast.stmt]) -> bool:
        frame = self.frame
        returns = len(frame.returns)
        paths = self.loop.breaks
        if paths and completes and orelse:
            raise_doubt(frame, None)
        exits = frame.exits()
        if completes and not (orelse and execute(frame, orelse)):
            paths.append(frame.vars)
        if paths:
            frame.vars = join_variables(frame, paths)
        if returns == self.returns and frame.exits() == exits:
            frame.machine.restore(self.doubt)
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


def _form(value: Value) -> object:
    """Equal for two values that a fixed point covers as well as they are known, but for their sizes."""
    kind = type(value)
    if kind is tuple:
        return tuple(map(_form, value))
    return kind if kind is Tensor or isinstance(value, Unknown) else object()


def _is_straight(loop: Any) -> bool:
    """Whether every pass runs the same statements."""
    return all(type(statement) in _STRAIGHT for statement in getattr(loop, "body", ()))


def _ignores_counter(loop: Any) -> bool:
    """Kept on the node."""
    if not hasattr(loop, "ignores_counter"):
        counter = getattr(loop.target, "id", None)
        names = (node for node in ast.walk(loop) if type(node) is ast.Name and type(node.ctx) is ast.Load)
        loop.ignores_counter = type(loop) is ast.For and all(node.id != counter for node in names)
    return loop.ignores_counter  # type: ignore[no-any-return]


def _is_outdated(source: ListValue, loop: Any) -> bool:
    return source.reads is not None and (is_stale(source) or bool(source.names and source.names & _rebound(loop)))


def _rebound(loop: Any) -> frozenset[str]:
    """What the loop's body binds, apart from the loop's own variables."""
    return _assigned(loop) - {node.id for node in ast.walk(loop.target) if type(node) is ast.Name}


def _counter() -> Unknown:
    value = Unknown()
    value.is_count = True
    return value


def _loop_over(frame: Frame, node: ast.For | ast.comprehension, body: Callable[[], bool], orelse: list[Any]) -> bool:
    target, iterable = node.target, evaluate(frame, node.iter)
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
            run.settle(partial(assign, frame, target, rest), keeps_shapes=counts_steps and frame.machine.cell_depth > 0)
            break
        assign(frame, target, item)
        if not run.iterate():
            return run.finish(False, orelse)
    if items is None:
        if isinstance(iterable, Unknown) and iterable.probe:
            raise_doubt(frame, iterable)
        machine = frame.machine
        # Every network runs its class's weight initialisation, which shows nothing new the second time.
        is_walk = type(iterable) is Unknown and bool(iterable.reach) and machine.summarise
        if is_walk and node in machine.inert_loops:
            frame.vars.update({name: part_of(iterable) for name in _assigned(node)})
            return run.finish(True, orelse)
        before = machine.weak_writes, machine.forgotten, machine.faults, machine.cell_calls, frame.exits()
        run.settle(lambda: assign(frame, target, any_element(frame, iterable)))
        if is_walk and before == (
            machine.weak_writes,
            machine.forgotten,
            machine.faults,
            machine.cell_calls,
            frame.exits(),
        ):
            machine.inert_loops.add(node)
    return run.finish(True, orelse)


@runs(ast.For, ast.AsyncFor)
def _for(frame: Frame, node: ast.For) -> bool:
    return _loop_over(frame, node, lambda: execute(frame, node.body), node.orelse)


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
        raise_doubt(frame, condition, node.test)
    run.settle(lambda: evaluate(frame, node.test))
    return run.finish(type(node.test) is not ast.Constant, node.orelse)


@runs(ast.Break, ast.Continue)
def _leave(frame: Frame, node: ast.stmt) -> bool:
    if frame.loop is not None:
        (frame.loop.breaks if type(node) is ast.Break else frame.loop.continues).append(dict(frame.vars))
    return True


def _comprehend(frame: Frame, generators: list[ast.comprehension], emit: Callable[[Frame], None]) -> None:
    machine = frame.machine
    inner = Frame(machine, frame.source, frame, {})
    inner.function, inner.call, inner.receiver = frame.function, frame.call, frame.receiver

    def level(depth: int) -> bool:
        machine.spend(1)
        if depth == len(generators):
            emit(inner)
            return False
        generator = generators[depth]

        def body() -> bool:
            doubt = machine.doubt()
            try:
                for test in generator.ifs:
                    condition = evaluate(inner, test)
                    holds = truth(inner, condition)
                    if holds is False:
                        return False
                    if holds is None:
                        raise_doubt(inner, condition, test)
                return level(depth + 1)
            finally:
                machine.restore(doubt)

        return _loop_over(inner, generator, body, [])

    level(0)


@runs(ast.ListComp, ast.GeneratorExp, ast.SetComp)
def _list_comprehension(frame: Frame, node: ast.ListComp) -> ListValue:
    result = frame.machine.new_list([])
    writes = frame.machine.weak_writes

    def emit(inner: Frame) -> None:
        append(inner, result, evaluate(inner, node.elt))
        frame.machine.weak_writes = writes  # the result itself feeds no later pass

    _comprehend(frame, node.generators, emit)
    if isinstance(node, ast.SetComp):
        result.forget()
    elif isinstance(node, ast.GeneratorExp) and not frame.source.text[frame.source.start(node) - 1].isalnum():
        # As the only argument of a call, as in `sum(...)`, it is used up at once.
        reading_code(frame, frame, result, node)
    return result


@runs(ast.DictComp)
def _dict_comprehension(frame: Frame, node: ast.DictComp) -> Value:
    result = frame.machine.new_dict({})

    def emit(inner: Frame) -> None:
        store_item(inner, result, evaluate(inner, node.key), evaluate(inner, node.value))

    _comprehend(frame, node.generators, emit)
    return result
