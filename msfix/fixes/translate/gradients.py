"""Gradients that do not go straight to one optimizer are kept in each parameter's `grad`, as PyTorch keeps them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from msfix.edits.layout import indent_unit, indentation, line_end
from msfix.edits.splices import CannotEdit, Edit, replace
from msfix.fixes.translate.receivers import is_made_as_parameter, is_parameter
from msfix.fixes.translate.rewrite import Changes
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of, meanings
from msfix.index.flows import origins
from msfix.index.project import Index
from msfix.index.syntax import ancestors, as_operand, block_of, dotted, free_name, names_in, scope_of
from msfix.source.site import Site


def method_call(statement: Any, name: str) -> Any:
    """The receiver, if the statement is only `receiver.name()`."""
    callee = getattr(getattr(statement, "value", None), "func", None) if type(statement) is ast.Expr else None
    return callee.value if type(callee) is ast.Attribute and callee.attr == name else None


def mentions(statement: Any, name: str) -> bool:
    return any(getattr(node, "attr", "") == name for node in ast.walk(statement))


def is_step(statement: Site, index: Index) -> bool:
    """That of an optimizer, not of a scheduler, a scaler or an environment."""
    owner = method_call(statement.node, "step")
    if owner is None or statement.node.value.args or statement.node.value.keywords:
        return False
    found = origins(Site(statement.source, owner), index)
    return not all(each is not None and "lr_scheduler" in api_of(each) for each in found)


def is_clip(statement: Site) -> bool:
    paths = meanings(Site(statement.source, getattr(statement.node, "value", None)))
    is_plain = type(statement.node) in (ast.Expr, ast.Assign)
    return is_plain and all(path.endswith((".clip_grad_norm_()", ".clip_grad_value_()")) for path in paths)


def clipped(clip: Site, grads: str, changes: Changes) -> list[str]:
    """The statements that clip `grads`, after the one that works out the norm if that is used."""
    call = Site(clip.source, clip.node.value)
    named = [each.value for each in call.node.keywords if each.arg in ("max_norm", "clip_value")]
    given = [*call.node.args[1:], *named]
    if len(given) != 1 or len(call.node.args) + len(call.node.keywords) != 2:
        raise CannotEdit("the gradients are clipped by another norm")
    limit = Site(clip.source, given[0])
    if all(path.endswith("value_()") for path in meanings(call)):
        bound = limit.text if type(limit.node) is ast.Constant else as_operand(limit)
        text = f"{changes.spell(clip, 'ops.clip_by_value')}({grads}, -{bound}, {bound})"
    else:
        text = f"{changes.spell(clip, 'ops.clip_by_global_norm')}({grads}, {limit.text})"
    targets = clip.text.removesuffix(call.text)
    return [f"{targets}sum(each.square().sum() for each in {grads}).sqrt()"] * bool(targets) + [f"{grads} = {text}"]


def clipped_parameters(clip: Site) -> Site:
    call = clip.node.value
    return Site(clip.source, [*call.args, *(each.value for each in call.keywords if each.arg == "parameters"), call][0])


def replace_with_lines(statement: Site, lines: Iterable[str]) -> list[Edit]:
    source, node = statement
    (start, end), starts = source.span(node), source.line_starts
    rest = source.line(node.end_lineno)[end - starts[node.end_lineno - 1] :]
    if source.text[starts[node.lineno - 1] : start].strip() or rest.strip().startswith(";"):
        raise CannotEdit
    return replace(statement, (line_end(source, node.lineno) + indentation(source, node.lineno)).join(lines))


def networks_in(site: Site) -> set[str]:
    """The expressions whose parameters it lists, or nothing if one of them is not a plain name."""
    listings = (node for node in ast.walk(site.node) if getattr(node, "attr", "") in ("parameters", "trainable_params"))
    found = {dotted(node.value) or "" for node in listings}  # type: ignore[attr-defined]
    return set() if "" in found else found


class KeptGradients:
    """The `zero_grad()`, clipping, `step()` and `.grad` that go with the `backward()` statements of one block."""

    def __init__(self, backwards: list[Site], index: Index, changes: Changes) -> None:
        self.source, self._index, self._changes = backwards[0].source, index, changes
        self._backwards, self._unit = backwards, indent_unit(self.source)
        nodes = sorted(self._region(), key=self.source.start)
        parts = [Site(self.source, node) for node in nodes]
        self.zero_grads = [each for each in parts if method_call(each.node, "zero_grad")]
        self.zero_grads_dropped: list[Any] = []
        self._steps = [each for each in parts if is_step(each, index)]
        self._clips = [each for each in parts if is_clip(each)]
        self._holders = [Site(self.source, node.value) for node in nodes if getattr(node, "attr", "") == "grad"]
        self.lone = list(dict.fromkeys(each.text for each in self._holders if is_made_as_parameter(each, index)))
        self._optimizers = {self.owner(each) for each in self._steps}
        self._optimizers |= {self.owner(each) for each in self.zero_grads if self._is_of_optimizer(each)}
        self._check(nodes)
        text = scope_of(backwards[0]).text
        self._each, self._grad, self.grads = (free_name(text, word) for word in ("param", "gradient", "grads"))

    def _region(self) -> list[Any]:
        """The outermost statement around the calls, and its neighbours up to another `backward()`."""
        first = self._backwards[0]
        around = [first.node, *ancestors(first)]
        around = around[: around.index(scope_of(first).node)]
        top = next((node for node in reversed(around) if isinstance(node, ast.For | ast.While)), around[0])
        block, own = block_of(Site(self.source, top)), [top, *(each.node for each in self._backwards)]
        ends = [at for at, each in enumerate(block) if each not in own and mentions(each, "backward")]
        start = max((at + 1 for at in ends if at < block.index(top)), default=0)
        end = min((at for at in ends if at > block.index(top)), default=len(block))
        statements = (each for each in block[start:end] if not hasattr(each, "decorator_list"))
        return [node for each in statements for node in ast.walk(each) if hasattr(node, "lineno")]

    def _check(self, nodes: list[Any]) -> None:
        known = {"backward": self._backwards, "zero_grad": self.zero_grads}
        for word, statements in known.items():
            if sum(getattr(node, "attr", "") == word for node in nodes) != len(statements):
                raise CannotEdit(f"`{word}` is also called in another block, or in a longer statement")
        if any(use.stores for use in uses_of(self._index, "zero_grad")):
            raise CannotEdit("the project has an optimizer of its own")
        if not (self.zero_grads or self._holders) or (self._steps and not self.zero_grads):
            raise CannotEdit("the gradients are never cleared")
        if self.zero_grads and not self._steps and any(getattr(node, "attr", "") == "step" for node in nodes):
            raise CannotEdit("the optimizer's step is not a plain `step()`")
        for holder in self._holders:
            if not is_parameter(holder, self._index):
                raise CannotEdit(f"`{holder.text}` is not known to be a parameter")
        cleared = set(map(self.owner, self.zero_grads))
        for step in self._steps:
            if len(self._optimizers) > 1 and self.owner(step) not in cleared and not self._is_of_optimizer(step):
                raise CannotEdit(f"`{self.owner(step)}` is not known to be an optimizer")

    def owner(self, statement: Site) -> str:
        if (name := dotted(statement.node.value.func.value)) is None:
            raise CannotEdit
        return name

    def _is_of_optimizer(self, statement: Site) -> bool:
        found = origins(Site(self.source, statement.node.value.func.value), self._index)
        return all(
            each is not None and ("optim" in api_of(each) or (api_of(each).startswith("nn.") and networks_in(each)))
            for each in found
        )

    def _parameters_of(self, owner: str) -> str:
        return f"{owner}.parameters" if owner in self._optimizers else f"{owner}.trainable_params()"

    def _all_parameters_of(self, statement: Site) -> str:
        """In `for each in optimizers: each.step()`, those of them all."""
        owner, around = self.owner(statement), ancestors(self._backwards[0])
        own = self._parameters_of(owner)
        for loop in (each for each in ancestors(statement) if type(each) is ast.For and each not in around):
            if owner.partition(".")[0] in names_in(loop.target):
                head = f"for {self.source.segment(loop.target)} in {self.source.segment(loop.iter)}"
                return f"tuple({self._each} {head} for {self._each} in {own})"
        return own

    def steps_after(self, backward: Site) -> list[Site]:
        """The next step, and those that follow it before another `backward()`."""
        later = [each for each in self._steps if each.node.lineno > backward.node.lineno]
        ends = [each.node.lineno for each in self._backwards if later and each.node.lineno > later[0].node.lineno]
        steps = [each for each in later if not ends or each.node.lineno < min(ends)]
        if self._steps and not steps:
            raise CannotEdit("no step follows the `backward()`")
        return list({self.owner(each): each for each in steps}.values())

    def parameters(self, steps: list[Site]) -> tuple[str, set[str]]:
        """What to differentiate by and, if there is no step, the networks or the lone parameters that this is."""
        names = self.lone
        owners = list(dict.fromkeys(map(self.owner, steps or self.zero_grads)))
        later = [each.text for each in self._holders if each.node.lineno > self._backwards[-1].node.lineno]
        if not owners and not (names and set(later) <= set(names)):
            raise CannotEdit("it is not clear which parameters need gradients")
        lists = list(dict.fromkeys(self._all_parameters_of(each) for each in steps or self.zero_grads))
        if steps or (names and any(each in self._optimizers for each in owners)):
            given = {name for step in (*steps, *self.zero_grads) for name in self._names_given_to(step)}
            names = [name for name in names if name not in given]
        if names or not steps:
            lists = [f"list({x})" if len(lists) + bool(names) > 1 else x for x in lists]
        text = " + ".join([*lists, *[f"[{', '.join(names)}]"] * bool(names)])
        return text, set() if steps else {*owners, *names} - self._optimizers

    def _names_given_to(self, statement: Site) -> set[str]:
        made = origins(Site(self.source, statement.node.value.func.value), self._index)
        return {name for each in made if each for name in names_in(each.node)}

    def keep(self, parameters: str, *, adds: bool) -> list[str]:
        each, value = self._each, self._grad
        if adds:
            value = f'{value} if getattr({each}, "grad", None) is None else {each}.grad + {value}'
        return [f"for {each}, {self._grad} in zip({parameters}, {self.grads}):", f"{self._unit}{each}.grad = {value}"]

    def _gathered(self, parameters: str) -> str:
        return f"tuple({self._each}.grad for {self._each} in {parameters})"

    def rewrite_the_rest(self) -> None:
        edits = self._changes.edits
        for holder in self._holders:  # one that is frozen, or before the first step, has no such attribute
            grad, test = ancestors(holder)[:2]
            if type(test) is ast.Compare and isinstance(test.ops[0], ast.Is | ast.IsNot):
                edits += replace(Site(self.source, grad), f'getattr({holder.text}, "grad", None)')
        for statement in (each for each in self.zero_grads if each.node not in self.zero_grads_dropped):
            head = f"for {self._each} in {self._parameters_of(self.owner(statement))}:"
            edits += replace_with_lines(statement, [head, f"{self._unit}{self._each}.grad = None"])
        for statement in self._steps:
            owner = self.owner(statement)
            edits += replace(statement, f"{owner}({self._gathered(self._parameters_of(owner))})")
        for statement in self._clips:
            lines = clipped(statement, self.grads, self._changes)
            parameters = clipped_parameters(statement).text
            lines = [f"{self.grads} = {self._gathered(parameters)}", *lines, *self.keep(parameters, adds=False)]
            edits += replace_with_lines(statement, lines)
