"""PyTorch's `zero_grad()`, `backward()` and `step()` become a function, its gradients, and an optimizer call."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msfix.analysis.trace import Trace
from msfix.catalogue.versions import FROM_PYTORCH
from msfix.edits.layout import indent_unit, indentation, line_end
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.edits.statements import hoist, insert_after, remove_statement
from msfix.fixes.translate.forward_pass import ForwardPass, WorkedOutTwice
from msfix.fixes.translate.gradients import (
    KeptGradients,
    clipped,
    clipped_parameters,
    is_clip,
    is_step,
    mentions,
    method_call,
    networks_in,
    replace_with_lines,
)
from msfix.fixes.translate.receivers import is_parameter
from msfix.fixes.translate.rewrite import Changes, Translation
from msfix.index.attributes import uses_of
from msfix.index.flows import call_of, origins
from msfix.index.missing_names import imports_torch
from msfix.index.syntax import ancestors, block_of, dotted, free_name, has_no_effect, scope_of, spelling, statement_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_PATTERN = (
    "write the forward pass as a function that returns the loss, then",
    "    loss, grads = mindspore.value_and_grad(forward_fn, None, optimizer.parameters)(data, label)",
    "    optimizer(grads)",
    "to accumulate, add up the `grads` of several calls before the optimizer is called",
)


def training_steps(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    if "backward" not in source.text or imports_torch(source):
        return
    calls = (call_of(Site(source, node)) for node in spelling(source, "backward") if type(node) is ast.Attribute)
    by_block: dict[Any, list[Site]] = {}
    for call in calls:
        if call is not None and _is_pytorchs(call, trace):
            by_block.setdefault(block_of(statement_of(call))[0], []).append(call)
    # The steps of one block are one fix, because a later one may need what an earlier one worked out.
    for steps in by_block.values():
        proposal, notes = None, tuple[str, ...]()
        try:
            proposal = _proposal(sorted(steps, key=lambda each: -each.node.lineno), trace)
        except CannotEdit as reason:
            notes = (f"there is no fix, because {str(reason) or 'of how the lines are laid out'}", *_PATTERN)
            if isinstance(reason, WorkedOutTwice):
                yield from _given_a_name(reason.call)
        message = "a MindSpore Tensor has no method `backward`"
        yield from (Translation(call, "Tensor.backward", message, "error", proposal, notes) for call in steps)


def _given_a_name(call: Site) -> Iterator[Translation]:
    """The step gets its fix in the next pass."""
    with suppress(CannotEdit):
        name, edits = hoist(call, "given")
        notes = ("the step's own fix then uses it again",)
        proposal = Proposal(
            "give it a name", [*edits, *replace(call, name)], True, notes, claims=((call.source, name),)
        )
        yield Translation(call, "Tensor.backward", "a later step needs this value again", "warning", proposal)


def _proposal(calls: list[Site], trace: Trace) -> Proposal:
    """The plain form is preferred, unless the file reads a parameter's `grad`. `calls` has the last one first."""
    source = calls[0].source
    holders = (Site(source, node.value) for node in spelling(source, "grad") if type(node) is ast.Attribute)
    reads_grad = any(is_parameter(each, trace.index) for each in holders)
    try:
        return _attempt(calls, trace, keeps=reads_grad)
    except CannotEdit as reason:
        try:
            return _attempt(calls, trace, keeps=not reads_grad)
        except CannotEdit as other:
            raise (reason if reads_grad or type(reason) is WorkedOutTwice else other) from None


def _attempt(calls: list[Site], trace: Trace, *, keeps: bool) -> Proposal:
    changes, wanted = Changes(), set[str]()
    changes.doubts.append("only what the new function works out is differentiated")
    steps = [_Step(call, trace, changes, wanted, is_only=len(calls) == 1) for call in calls]
    if keeps:
        kept = KeptGradients([each.statement for each in steps], trace.index, changes)
        groups = [tuple(map(kept.owner, kept.steps_after(each.statement))) for each in steps]
        for at, step in enumerate(steps):
            # PyTorch would also add the gradients that the other optimizers' losses give.
            step.keep(kept, must_start_anew=len(set(groups)) > 1 and groups[at] not in groups[at + 1 : at + 2])
        kept.rewrite_the_rest()
    else:
        for step in steps:
            step.pass_on()
    return changes.proposal("use value_and_grad")


def _is_pytorchs(call: Site, trace: Trace) -> bool:
    if FROM_PYTORCH.get() and not any(use.stores for use in uses_of(trace.index, "backward")):
        return True
    attributes = (node for node in ast.walk(scope_of(call).node) if type(node) is ast.Attribute)
    parts = (node for node in attributes if node.attr in ("backward", "zero_grad", "step"))
    return any(event.failed == "no-method" for node in parts for event in trace.events_at(node))


class _Step:
    """`wanted` gathers the names that later steps read when they run a statement again."""

    def __init__(self, backward: Site, trace: Trace, changes: Changes, wanted: set[str], *, is_only: bool) -> None:
        self.source, self.trace, self.changes, self.wanted = backward.source, trace, changes, wanted
        self.statement = self.anchor = statement_of(backward)
        self.block = block_of(self.statement)
        self.at = self.block.index(self.statement.node)
        self.loss = method_call(self.statement.node, "backward")
        if self.loss is None or backward.node.args or any(x.arg != "retain_graph" for x in backward.node.keywords):
            raise CannotEdit("`backward` is given arguments, or is part of a longer statement")
        self.name = self._free("forward_fn" if is_only or type(self.loss) is not ast.Name else f"{self.loss.id}_fn")
        self.first = max((at + 1 for at in range(self.at) if mentions(self.block[at], "backward")), default=0)
        self.before = self.block[self.first : self.at]
        parent = ancestors(self.statement)[0]
        is_opening = all(method_call(each, "zero_grad") for each in self.block[: self.at])
        if type(parent) is ast.If and not parent.orelse and is_opening and is_only and type(self.loss) is ast.Name:
            self.anchor = Site(self.source, parent)  # `if training:`, below the forward pass
            self.before = [*self._leading_to(self.anchor), *self.before]

    def _leading_to(self, statement: Site) -> list[Any]:
        """The statements that surely run before it, in the same pass of its loop."""
        block, parent = block_of(statement), ancestors(statement)[0]
        earlier: list[Any] = block[: block.index(statement.node)]
        if any(mentions(each, "backward") for each in earlier):
            raise CannotEdit("two backward calls are in different blocks")
        return self._leading_to(Site(self.source, parent)) + earlier if type(parent) is ast.With else earlier

    def pass_on(self) -> None:
        step, clip = self._step()
        optimizer = Site(self.source, method_call(step, "step"))
        networks, grads = self._networks(optimizer), self._free("grads")
        zero_grad = self._zero_grad(step, {optimizer.text, *networks})
        if self.first and not any(method_call(each, "step") for each in self.before):
            raise CannotEdit("two backward calls add up their gradients")
        self._wrap(f"{optimizer.text}.parameters", networks, [zero_grad], grads, [])
        self.changes.edits += replace(Site(self.source, step), f"{optimizer.text}({grads})")
        if clip is not None:
            lines = clipped(clip, grads, self.changes)
            if networks and networks_in(clipped_parameters(clip)) not in (networks, set()):
                raise CannotEdit("only some of the gradients are clipped")
            self.changes.edits += replace_with_lines(clip, lines) if lines[1:] else replace(clip, lines[0])

    def keep(self, kept: KeptGradients, *, must_start_anew: bool) -> None:
        steps = kept.steps_after(self.statement)
        parameters, networks = kept.parameters(steps)
        trained = [self._networks(Site(self.source, method_call(each.node, "step"))) for each in steps]
        networks = networks.union(*trained) if all(trained) else set()
        clearing = [each for each in kept.zero_grads if each.node in self.before]
        cleared = set(map(kept.owner, clearing))
        is_cleared = [
            kept.owner(x) in cleared or (own and own <= cleared) for x, own in zip(steps, trained, strict=True)
        ]
        between = self.before[self.before.index(clearing[0].node) :] if clearing else []
        starts_anew = bool(clearing) and all(is_cleared) and networks <= cleared.union(*trained, kept.lone)
        starts_anew &= not any(mentions(each, word) for each in between for word in ("grad", "step"))
        if must_start_anew and not starts_anew:
            raise CannotEdit("the gradients are not cleared before each optimizer's `backward()`")
        dropped = [each.node for each in clearing if starts_anew]
        kept.zero_grads_dropped += dropped
        self._wrap(parameters, networks, dropped, kept.grads, kept.keep(parameters, adds=not starts_anew))

    def _free(self, wanted: str) -> str:
        return free_name(scope_of(self.statement).text, wanted)

    def _step(self) -> tuple[Any, Site | None]:
        """The optimizer's step, and the clipping before it."""
        later, clip = [Site(self.source, each) for each in self.block[self.at + 1 :]], None
        ends = (at for at, each in enumerate(later) if mentions(each.node, "backward"))
        steps = [each for each in later[: next(ends, None)] if is_step(each, self.trace.index)]
        for statement in later:
            if [statement] == steps:
                return statement.node, clip
            inner = [Site(self.source, each) for each in ast.walk(statement.node) if isinstance(each, ast.stmt)]
            clips = list(filter(is_clip, inner))  # it may be under `if limit:`
            if len(clips) == 1 and not clip and not any(mentions(statement.node, name) for name in ("grad", "step")):
                clip = clips[0]
            elif clips or any(mentions(statement.node, name) for name in ("backward", "grad", "step")):
                break
        raise CannotEdit("the gradients do not go straight to one optimizer's step")

    def _networks(self, optimizer: Site) -> set[str]:
        """The expressions whose parameters it is given, if they are spelled in the step's own scope."""
        made = origins(optimizer, self.trace.index)
        if len(made) != 1 or made[0] is None or made[0].source is not self.source:
            return set()
        if (
            scope_of(made[0]) != scope_of(optimizer)
            and type(optimizer.node) is ast.Name
            and hasattr(scope_of(optimizer).node, "args")
        ):
            return set()
        return networks_in(made[0])

    def _zero_grad(self, step: Any, owners: set[str]) -> Any:
        others = [each for at, each in enumerate(self.block) if at != self.at and mentions(each, "backward")]
        after = [] if others else self.block[self.block.index(step) :]
        found = [(each, method_call(each, "zero_grad")) for each in (*self.before, *after)]
        clearing = [each for each, owner in found if owner is not None and (dotted(owner) in owners or not others)]
        if len(clearing) != 1:
            raise CannotEdit("the gradients are not cleared once for each step, so they may be meant to add up")
        return clearing[0]

    def _run_again(self, statements: list[str], networks: set[str]) -> list[str]:
        """A BatchNorm has counted this batch already, so its statistics are put back."""
        rerun = sorted(name for name in networks if any(f"{name}(" in each for each in statements))
        if not rerun or not any("BatchNorm" in each.text for each in self.trace.index.sources):
            return statements
        kept, each, value = map(self._free, ("statistics", "statistic", "value"))
        listings = " + ".join(f"{name}.untrainable_params()" for name in rerun)
        assign = self.changes.spell(self.statement, "ops.assign")
        restoring = [f"for {each}, {value} in {kept}:", f"{indent_unit(self.source)}{assign}({each}, {value})"]
        return [f"{kept} = [({each}, {each}.copy()) for {each} in {listings}]", *statements, *restoring]

    def _wrap(self, parameters: str, networks: set[str], dropped: list[Any], grads: str, then: list[str]) -> None:
        source, statement = self.anchor
        name, loss = self.name, Site(source, self.loss)
        forward = ForwardPass(self.anchor, loss, self.first, networks, dropped, self.wanted, self.trace.index)
        if any(mentions(each, word) for each in forward.body for word in ("zero_grad", "grad") if then):
            raise CannotEdit("the gradients are read or cleared in the middle of the forward pass")
        self.wanted.update(forward.read_again)
        self.changes.doubts += forward.doubts
        for zero_grad in (Site(source, each) for each in dropped):
            self.changes.edits += remove_statement(zero_grad) or replace(zero_grad, "pass")
        newline, indent, unit = (
            line_end(source, statement.lineno),
            indentation(source, statement.lineno),
            indent_unit(source),
        )
        inputs, outputs = ", ".join(forward.inputs), ", ".join(forward.outputs)
        first_line = forward.first_line
        if any(
            source.text[source.line_starts[each.lineno - 1] : source.start(each)].strip()
            for each in (*forward.body, statement)
        ):
            raise CannotEdit
        head = [f"def {name}({inputs}):", *(unit + text for text in self._run_again(forward.repeated, networks))]
        opening = newline * forward.needs_gap + "".join(f"{indent}{line}{newline}" for line in head)
        at = source.line_starts[first_line - 1]
        self.changes.edits.append(Edit(source, at, at, opening))
        for line in forward.lines:
            at = source.line_starts[line - 1]
            self.changes.edits += [Edit(source, at, at, unit)] * bool(source.line(line).strip())
        differentiate = self.changes.spell(self.statement, "value_and_grad")
        has_aux = ", has_aux=True" * (len(forward.outputs) > 1)
        grad_fn, results = self._free("grad_fn"), f"({outputs})" if has_aux else outputs
        returned = (
            outputs if type(self.loss) is ast.Name else ", ".join([source.segment(self.loss), *forward.outputs[1:]])
        )
        if forward.gives_only_numbers():
            returned, outputs = (
                f"{returned}, {self.changes.spell(self.statement, 'ops.zeros')}(1)",
                f"{outputs}, {self._free('_')}",
            )
            results = f"({outputs})"
        lines = [
            f"{grad_fn} = {differentiate}({name}, None, {parameters}{has_aux})",
            f"{results}, {grads} = {grad_fn}({inputs})",
            *then,
        ]
        ending = f"{unit}return {returned}{newline}{newline}{indent}"
        if self.anchor == self.statement:
            self.changes.edits.append(Edit(source, *source.span(statement), ending + (newline + indent).join(lines)))
            return
        if not has_no_effect(statement.test) or forward.changes(statement.test) or self.anchor.text.startswith("elif"):
            raise CannotEdit("whether there is a step may depend on the forward pass")
        if forward.carries_over():
            raise CannotEdit("the loss builds on earlier passes of the loop")
        self.changes.edits += surround(self.anchor, ending, "") + replace_with_lines(self.statement, lines)
        self.changes.edits += insert_after(self.anchor, f"else:{newline}{indent}{unit}{outputs} = {name}({inputs})")
