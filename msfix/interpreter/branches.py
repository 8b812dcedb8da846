"""Conditions: deciding them, and running both arms when that fails."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msfix.domain.values import part_of
from msfix.index.bindings import api_of
from msfix.index.syntax import descendants, dotted
from msfix.interpreter.dispatch import Code, compiled, compiles, evaluate, execute, runs
from msfix.interpreter.joins import join_all, join_variables
from msfix.interpreter.machine import Frame, Loop
from msfix.interpreter.operators import equal, truth
from msfix.interpreter.signals import Raised
from msfix.shapes.dims import Unknown, Value
from msfix.source.site import Site


def enter_undecided(frame: Frame, condition: Value) -> None:
    """What follows runs only if an undecided condition holds."""
    machine = frame.machine
    machine.heap.branch_start = machine.heap.tick()
    if not (isinstance(condition, Unknown) and condition.is_file_check):
        machine.conditions.conditional = True
    if isinstance(condition, Unknown) and condition.by_install:
        machine.conditions.tolerated = True


def alternatives(frame: Frame, condition: Value, arms: Sequence[Callable[[], Value]]) -> Value:
    """The joined result of expressions of which an undecided condition picks one."""
    machine = frame.machine
    outside = machine.branch()
    results = []
    try:
        enter_undecided(frame, condition)
        inside = machine.branch()
        for arm in arms:
            try:
                results.append(arm())
            except Raised:
                machine.restore(inside)
        if not results:
            raise Raised
        return join_all(frame, results)
    finally:
        machine.restore(outside)


def fork(frame: Frame, condition: Value, arms: Sequence[Callable[[], bool]]) -> bool:
    """Run blocks of which an undecided condition picks one, and join their variables."""
    machine = frame.machine
    outside, exits, entry = machine.branch(), frame.exits(), frame.vars
    enter_undecided(frame, condition)
    inside = machine.branch()
    tolerated = machine.conditions.tolerated
    paths = []
    for arm in arms:
        frame.vars = dict(entry)
        try:
            if not arm():
                paths.append(frame.vars)
        except Raised:
            pass
        tolerated = tolerated or machine.conditions.tolerated
        machine.restore(inside)
    frame.vars = join_variables(frame, paths) if paths else entry
    if frame.exits() == exits:
        machine.restore(outside)
        if not paths:
            raise Raised
    else:
        # Some path left early, so the rest of the function or loop is still under the condition.
        machine.conditions.tolerated = tolerated
    return not paths


def _refuses(block: list[ast.stmt]) -> bool:
    return bool(block) and type(block[-1]) is ast.Raise and all(type(item) in (ast.Raise, ast.Expr) for item in block)


@compiles(ast.If)
class _If(Code):
    __slots__ = ("arms", "node", "test")

    def __init__(self, node: ast.If) -> None:
        self.node = node
        self.test = compiled(node.test)
        # For each outcome, the block to run and the one to come back to. One that only raises is not worth that.
        body, orelse = node.body, node.orelse
        self.arms = (orelse, None if _refuses(body) else body), (body, None if _refuses(orelse) else orelse)

    def run(self, frame: Frame) -> bool:
        condition = self.test.run(frame)
        holds = condition if type(condition) is bool else truth(frame, condition)
        if holds is None:
            return _both_arms(frame, self.node, condition)
        block, other = self.arms[holds]
        if other:
            _skip(frame, self.node.test, other[0], other)
        if not block:
            return False
        machine = frame.machine
        machine.coverage.taken.add(block[0])
        try:
            return execute(frame, block)
        except Raised as refusal:
            # A script that refuses its default options is run with others, so what follows is still evidence.
            is_uncaught = not (machine.conditions.tolerated or machine.stack.handlers)
            if refusal.frame is frame and frame.receiver is None and not machine.root.alone and is_uncaught:
                return False
            raise


def _both_arms(frame: Frame, node: ast.If, condition: Value) -> bool:
    frame.machine.library.tested(frame, node.test, condition)
    is_uncaught = not frame.machine.stack.handlers  # or else what it does before it raises matters
    if _refuses(node.body) and (is_uncaught or len(node.body) == 1):
        if not is_uncaught:
            with frame.machine.perhaps(), suppress(Raised):  # for what it hands to the handler
                execute(frame, node.body)
        return execute(frame, node.orelse)
    if _refuses(node.orelse) and is_uncaught and not (isinstance(condition, Unknown) and condition.by_install):
        return execute(frame, node.body)
    frame.machine.coverage.taken.update(node.body[:1] + node.orelse[:1])
    watcher = frame.graph and frame.machine.library.watch_arms(frame, node, condition)
    ends: list[Any] = []  # of each arm: its variables, or else what it returns

    def arm(block: list[ast.stmt]) -> bool:
        has_left = execute(frame, block)
        if watcher:
            ends.append(frame.returns[-1] if has_left and type(block[-1]) is ast.Return else dict(frame.vars))
        return has_left

    has_left = fork(frame, condition, (lambda: arm(node.body), lambda: arm(node.orelse)))
    if watcher:
        watcher(ends)
    return has_left


def _skip(frame: Frame, test: ast.expr, first: ast.AST, block: list[ast.stmt] | None = None) -> None:
    """Note an arm that is not taken: a block, or the expression `first`.

    The shallow pass runs it for the checks that need no values.
    """
    machine = frame.machine
    if first in machine.coverage.taken:
        return
    if not machine.shallow:
        if frame.function is not None or _is_option(frame, test):
            machine.coverage.skipped.setdefault(
                frame.function.node if frame.function else frame.source.tree, set()
            ).add(first)
        return
    if not _is_option(frame, test):
        return
    saved = machine.branch(), machine.conditions.untaken, frame.vars, frame.returns, frame.loop
    enter_undecided(frame, None)
    machine.conditions.untaken, frame.vars, frame.returns, frame.loop = True, dict(frame.vars), [], Loop()
    try:
        if block is None:
            evaluate(frame, first)
        else:
            execute(frame, block)
    except Raised:
        pass
    finally:
        outside, machine.conditions.untaken, frame.vars, frame.returns, frame.loop = saved
        machine.restore(outside)


@runs(ast.IfExp)
def _if_expression(frame: Frame, node: ast.IfExp) -> Value:
    condition = evaluate(frame, node.test)
    holds = truth(frame, condition)
    taken = frame.machine.coverage.taken
    if holds is None:
        taken.update((node.body, node.orelse))
        frame.machine.library.tested(frame, node.test, condition)
        watcher = frame.graph and frame.machine.library.watch_arms(frame, node, condition)
        ends: list[Value] = []

        def arm(expression: ast.expr) -> Value:
            ends.append(evaluate(frame, expression))
            return ends[-1]

        result = alternatives(frame, condition, (lambda: arm(node.body), lambda: arm(node.orelse)))
        if watcher:
            watcher(ends)
        return result
    chosen, other = (node.body, node.orelse) if holds else (node.orelse, node.body)
    taken.add(chosen)
    if type(other) is ast.Call:
        _skip(frame, node.test, other)
    return evaluate(frame, chosen)


@runs(ast.BoolOp)
def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    machine = frame.machine
    stops_at = type(node.op) is ast.Or
    outside = machine.branch()
    undecided: list[Value] = []
    try:
        for operand in node.values:
            value = evaluate(frame, operand)
            if operand is node.values[-1] and not undecided:
                break
            holds = truth(frame, value)
            if holds is stops_at:
                # `unknown and False` is false, whichever operand it yields.
                return value if type(value) is bool else join_all(frame, [*undecided, value])
            if holds is None:
                if operand is not node.values[-1]:
                    machine.library.tested(frame, operand, value)
                undecided.append(value)
                enter_undecided(frame, value)
        if not undecided:
            return value
        result = join_all(frame, [*undecided, value])
        if all(isinstance(item, Unknown) and item.is_file_check for item in undecided) and isinstance(result, Unknown):
            result.is_file_check = True
        return result
    finally:
        machine.restore(outside)


@runs(ast.Match)
def _match(frame: Frame, node: ast.Match) -> bool:
    subject = evaluate(frame, node.subject)

    def matches(pattern: ast.pattern) -> bool | None:
        if isinstance(pattern, ast.MatchValue):
            return equal(subject, evaluate(frame, pattern.value))
        if isinstance(pattern, ast.MatchOr):
            outcomes = [matches(item) for item in pattern.patterns]
            return True if True in outcomes else None if None in outcomes else False
        return True if isinstance(pattern, ast.MatchAs) and pattern.pattern is None else None

    def arm(case: ast.match_case) -> Callable[[], bool]:
        def run() -> bool:
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    frame.vars[name] = part_of(subject)
            return execute(frame, case.body)

        return run

    arms = []
    for case in node.cases:
        outcome = matches(case.pattern)
        if outcome is not False:
            arms.append(arm(case))
            if outcome and case.guard is None:
                break
    else:
        arms.append(lambda: False)
    return arms[0]() if len(arms) == 1 else fork(frame, subject, arms)


def _is_option(frame: Frame, test: ast.expr) -> bool:
    """Whether another run could take the other arm with these very values. Kept on the node."""
    known = vars(test)
    if "is_option" not in known:
        parts = [test, *descendants(test)]
        asks_type = any(type(node) is ast.Call and dotted(node.func) in ("isinstance", "type") for node in parts)
        words = {getattr(node, "id", None) or getattr(node, "attr", None) for node in parts}
        is_for_checkers = "TYPE_CHECKING" in frame.source.text and any(
            api_of(Site(frame.source, node)) == "typing.TYPE_CHECKING" for node in parts
        )
        known["is_option"] = not (asks_type or is_for_checkers or "__name__" in words or type(test) is ast.Constant)
    return known["is_option"]  # type: ignore[no-any-return]
