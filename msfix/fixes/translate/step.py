"""PyTorch's `zero_grad()`, `backward()` and `step()` become a function, its gradients, and an optimizer call."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.catalogue.versions import FROM_PYTORCH
from msfix.edits.layout import indent_unit, indentation, line_end
from msfix.edits.splices import CannotEdit, Edit, replace
from msfix.edits.statements import remove_statement
from msfix.fixes.translate.forward_pass import ForwardPass
from msfix.fixes.translate.rewrite import Changes, Translation
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of, meanings
from msfix.index.flows import call_of, origins
from msfix.index.missing_names import imports_torch
from msfix.index.syntax import as_operand, block_of, dotted, free_name, scope_of, spelling, statement_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_CLIPS = (".clip_grad_norm_()", ".clip_grad_value_()")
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
        changes, proposal = Changes(), None
        notes: tuple[str, ...] = ()
        changes.doubts.append("only what the new function works out is differentiated")
        try:
            wanted: set[str] = set()
            for call in sorted(steps, key=lambda each: -each.node.lineno):
                _Step(call, trace, changes).rewrite(wanted, is_only=len(steps) == 1)
            proposal = changes.proposal("use value_and_grad")
        except CannotEdit as reason:
            notes = (f"there is no fix, because {str(reason) or 'of how the lines are laid out'}", *_PATTERN)
        message = "a MindSpore Tensor has no method `backward`"
        yield from (Translation(call, "Tensor.backward", message, "error", proposal, notes) for call in steps)


def _is_pytorchs(call: Site, trace: Trace) -> bool:
    if FROM_PYTORCH.get() and not any(use.stores for use in uses_of(trace.index, "backward")):
        return True
    attributes = (node for node in ast.walk(scope_of(call).node) if type(node) is ast.Attribute)
    parts = (node for node in attributes if node.attr in ("backward", "zero_grad", "step"))
    return any(event.failed == "no-method" for node in parts for event in trace.events_at(node))


def _method_call(statement: Any, name: str) -> Any:
    """The receiver, if the statement is only `receiver.name()`."""
    callee = getattr(getattr(statement, "value", None), "func", None) if type(statement) is ast.Expr else None
    return callee.value if type(callee) is ast.Attribute and callee.attr == name else None


def _has_call(statement: Any, name: str) -> bool:
    return any(getattr(node, "attr", "") == name for node in ast.walk(statement))


class _Step:
    def __init__(self, backward: Site, trace: Trace, changes: Changes) -> None:
        self.source, self.trace, self.changes = backward.source, trace, changes
        self.statement = statement_of(backward)
        self.block = block_of(self.statement)
        self.at = self.block.index(self.statement.node)
        self.loss = _method_call(self.statement.node, "backward")
        if self.loss is None or backward.node.args or backward.node.keywords:
            raise CannotEdit("`backward` is given arguments, or is part of a longer statement")

    def rewrite(self, wanted: set[str], *, is_only: bool) -> None:
        step, clip = self._step()
        optimizer = Site(self.source, _method_call(step, "step"))
        networks = self._networks(optimizer)
        zero_grad = self._zero_grad(step, {optimizer.text, *networks})
        first = max((at + 1 for at in range(self.at) if _has_call(self.block[at], "backward")), default=0)
        if first and not any(_method_call(each, "step") for each in self.block[first : self.at]):
            raise CannotEdit("two backward calls add up their gradients")
        forward = ForwardPass(
            self.statement, Site(self.source, self.loss), first, networks, zero_grad, wanted, self.trace.index
        )
        wanted.update(forward.read_again)
        self.changes.doubts += forward.doubts
        grads = self._free("grads")
        name = "forward_fn" if is_only or type(self.loss) is not ast.Name else f"{self.loss.id}_fn"
        self._wrap(forward, optimizer, self._free(name), grads)
        removal = remove_statement(Site(self.source, zero_grad))
        self.changes.edits += removal or replace(Site(self.source, zero_grad), "pass")
        self.changes.edits += replace(Site(self.source, step), f"{optimizer.text}({grads})")
        if clip is not None:
            self._clip(Site(self.source, clip), grads)

    def _clip(self, clip: Site, grads: str) -> None:
        call = clip.node.value
        given = [*call.args[1:], *(each.value for each in call.keywords if each.arg in ("max_norm", "clip_value"))]
        if len(given) != 1 or len(call.args) + len(call.keywords) != 2:
            raise CannotEdit("the gradients are clipped by another norm")
        limit = Site(self.source, given[0])
        if all(path.endswith("value_()") for path in meanings(Site(self.source, call))):
            bound = limit.text if type(limit.node) is ast.Constant else as_operand(limit)
            text = f"{self.changes.spell(clip, 'ops.clip_by_value')}({grads}, -{bound}, {bound})"
        else:
            text = f"{self.changes.spell(clip, 'ops.clip_by_global_norm')}({grads}, {limit.text})"
        self.changes.edits += replace(clip, f"{grads} = {text}")

    def _free(self, wanted: str) -> str:
        scope = scope_of(self.statement)
        return free_name(self.source.text if type(scope.node) is ast.Module else scope.text, wanted)

    def _step(self) -> tuple[Any, Any]:
        """The optimizer's step, and the clipping before it."""
        clip = None
        for at, statement in enumerate(self.block[self.at + 1 :], self.at + 1):
            if _method_call(statement, "step") is not None:
                later = [_method_call(each, "step") for each in self.block[at + 1 : at + 2]]
                if any(each is not None and not self._is_scheduler(each) for each in later):
                    raise CannotEdit("several optimizers share one backward call")
                return statement, clip
            paths = meanings(Site(self.source, getattr(statement, "value", None)))
            if type(statement) is ast.Expr and all(path.endswith(_CLIPS) for path in paths) and not clip:
                clip = statement
            elif any(_has_call(statement, name) for name in ("backward", "grad", "step")):
                break
        raise CannotEdit("the gradients do not go straight to one optimizer's step")

    def _is_scheduler(self, node: Any) -> bool:
        found = origins(Site(self.source, node), self.trace.index)
        return all(each is not None and "lr_scheduler" in api_of(each) for each in found)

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
        listings = (
            node for node in ast.walk(made[0].node) if getattr(node, "attr", "") in ("parameters", "trainable_params")
        )
        found = {dotted(node.value) or "" for node in listings}  # type: ignore[attr-defined]
        return set() if "" in found else found

    def _zero_grad(self, step: Any, owners: set[str]) -> Any:
        others = [at for at, each in enumerate(self.block) if at != self.at and _has_call(each, "backward")]
        first = max((at + 1 for at in others if at < self.at), default=0)
        after = [] if others else self.block[self.block.index(step) :]
        found = [(each, _method_call(each, "zero_grad")) for each in (*self.block[first : self.at], *after)]
        clearing = [each for each, owner in found if owner is not None and (dotted(owner) in owners or not others)]
        if len(clearing) != 1:
            raise CannotEdit("the gradients are not cleared once for each step, so they may be meant to add up")
        return clearing[0]

    def _wrap(self, forward: ForwardPass, optimizer: Site, name: str, grads: str) -> None:
        source, statement = self.statement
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
        head = [f"def {name}({inputs}):", *(unit + text for text in forward.repeated)]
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
        lines = [
            f"{unit}return {returned}{newline}",
            f"{indent}{grad_fn} = {differentiate}({name}, None, {optimizer.text}.parameters{has_aux})",
            f"{indent}{results}, {grads} = {grad_fn}({inputs})",
        ]
        self.changes.edits.append(Edit(source, *source.span(statement), newline.join(lines)))
