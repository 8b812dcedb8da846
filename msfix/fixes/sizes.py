"""Recomputing one of a layer's sizes, so that it is right in every instance seen."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msfix.analysis.trace import Trace
from msfix.domain.events import Event, lineage
from msfix.edits.proposal import Proposal
from msfix.edits.splices import replace
from msfix.fixes.leftovers import Leftovers
from msfix.fixes.size_candidates import Candidates, is_configured, leaves
from msfix.fixes.size_targets import SIZED_ROLES, Target, parsed, targets_of, value_in
from msfix.index.bindings import api_of
from msfix.index.effects import is_free_of_effects
from msfix.index.syntax import EFFECTS
from msfix.shapes.dims import Dim, Unknown, Value, as_dim, differ, is_int, same
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

MAX_CANDIDATES = 200
Width = Callable[[Event], Dim]


class _Use(NamedTuple):
    """One call of one instance."""

    event: Event
    needs: Dim
    has: Value
    targets: list[Target]

    @property
    def is_wrong(self) -> bool:
        return differ(self.needs, as_dim(self.has))

    @property
    def counts(self) -> bool:
        """A mismatch under other options or an undecided condition is no reason for an edit, nor against one."""
        return not (self.is_wrong and (self.event.conditional or self.event.tolerated or self.event.root.only_vets))


def size_site(made: Event, parameter: str, index: int | None = None) -> Site | None:
    """The argument that gives a size, or one element of it."""
    site = made.argument(parameter).site
    if site is None or index is None:
        return site
    if isinstance(site.node, ast.Tuple | ast.List) and -len(site.node.elts) <= index < len(site.node.elts):
        return Site(site.source, site.node.elts[index])
    return None


def resize(event: Event, trace: Trace, parameter: str, width: Width, index: int | None = None) -> Iterator[Proposal]:
    """Proposals that make the layer's `parameter` equal `width(call)` at every call seen, best first."""
    assert event.made is not None
    site = size_site(event.made, parameter, index)
    if site is None or _follows_from_a_guess(event, width(event)):
        return
    uses = [use for use in _uses(event.made, trace, site, parameter, width, index) if use.counts]
    wrong = [use for use in uses if use.is_wrong and is_int(use.needs)]
    doubts = _training_doubts(wrong, uses)
    if wrong and len(wrong[0].targets) > 1:
        extended = _choose(site.node, wrong[0], uses, trace, only_extensions=True)
        if extended is not None and not _needs_more_than_this_layer(wrong[0], trace):
            yield _proposal(trace, parameter, [extended], doubts)
    for depth in reversed(range(max((len(use.targets) for use in wrong), default=0))):
        goals = {use.targets[min(depth, len(use.targets) - 1)].site.node: use for use in reversed(wrong)}
        if any(min(depth, len(use.targets) - 1) == 0 and _needs_more_than_this_layer(use, trace) for use in wrong):
            continue
        choices = [_choose(node, use, uses, trace) for node, use in goals.items()]
        if all(choices):
            yield _proposal(trace, parameter, [choice for choice in choices if choice], doubts)


def _training_doubts(wrong: list[_Use], uses: list[_Use]) -> tuple[str, ...]:
    """A network that fails only as its factory returns it may be one that is only ever trained."""
    in_training = [use for use in uses if use.event.root.trains]
    is_hidden = bool(in_training) and not any(is_int(use.needs) for use in in_training)
    if is_hidden and all(use.event.root.kind == "factory" for use in wrong):
        return ("in training mode this layer gets a size that is not known, for which it may be right",)
    return ()


def _follows_from_a_guess(event: Event, needed: Dim) -> bool:
    """After a Dense that fails, only its declared output is trusted. Its other axes are what was wrong."""
    results = (step.result for step in lineage(event) if step.failed == "dense-width" and type(step.result) is Tensor)
    return any(size is needed for result in results for size in result.tail[:-1])


def _uses(made: Event, trace: Trace, site: Site, parameter: str, width: Width, index: int | None) -> Iterator[_Use]:
    chains: dict[Event, list[Target]] = {}
    seen = set()
    for call in trace.calls_of(made):
        if call.made is None or not call.inputs or call.made.api != made.api:
            continue
        has, needs = call.made.argument(parameter).value, width(call)
        has = has[index] if index is not None and type(has) is tuple else has
        if (call.made, needs, call.conditional) not in seen:
            seen.add((call.made, needs, call.conditional))
            if call.made not in chains:
                chains[call.made] = targets_of(call.made, site, trace)
            yield _Use(call, needs, has, chains[call.made])


def _needs_more_than_this_layer(use: _Use, trace: Trace) -> bool:
    is_blocks_size = isinstance(use.targets[0].site.node, ast.Name | ast.Attribute)
    refusals = [other for other in trace.refusing(use.event.inputs[0]) if other.made is None]
    is_grouped = use.event.made is not None and use.event.made.argument("group").value not in (None, 1)
    return is_grouped or _has_fixed_weights(use) or (is_blocks_size and bool(refusals))


def _has_fixed_weights(use: _Use) -> bool:
    """Initial weights that are given as a tensor have the old size too."""
    made = use.event.made
    assert made is not None
    given = (made.argument(name).value for name in ("weight_init", "gamma_init", "beta_init"))
    return any(type(value) is Tensor and not any(same(size, use.needs) for size in value.tail) for value in given)


class _Choice(NamedTuple):
    target: Target
    text: str
    has: Value


def _choose(
    node: ast.AST, faulty: _Use, uses: list[_Use], trace: Trace, *, only_extensions: bool = False
) -> _Choice | None:
    if _has_hidden_effect(next(t.site for t in faulty.targets if t.site.node is node), trace):
        return None
    through = [(use, target) for use in uses for target in use.targets if target.site.node is node]
    target = next(target for use, target in through if use is faulty)
    scopes = [(use, each.scope()) for use, each in through if is_int(use.needs) or use.event.root.alone]
    symbolic = [use for use, _ in scopes if isinstance(use.needs, Unknown) and (use.needs.name or use.needs.factors)]
    assert is_int(faulty.needs)
    fallback = None
    candidates = Candidates(target, faulty.needs, _layer_sizes(faulty.event))
    for text in itertools.islice(
        _distinct(candidates.extensions() if only_extensions else iter(candidates)), MAX_CANDIDATES
    ):
        expression = parsed(text)
        values = []
        for use, scope in scopes:
            value = as_dim(value_in(scope, expression))
            if differ(value, use.needs) or (is_int(use.needs) and not is_int(value)):
                break
            values.append((use, value))
        else:
            # What holds for unknown parameters too also holds for instances that were not seen.
            if not symbolic or any(same(value, use.needs) for use, value in values if not is_int(use.needs)):
                return _Choice(target, text, faulty.has)
            fallback = fallback or _Choice(target, text, faulty.has)
    return fallback


def _distinct(texts: Iterator[str]) -> Iterator[str]:
    seen = set()
    for text in texts:
        if text not in seen:
            seen.add(text)
            yield text


def _proposal(trace: Trace, parameter: str, choices: list[_Choice], notes: tuple[str, ...]) -> Proposal:
    edits, claims = [], []
    for target, text, _ in choices:
        leftovers = Leftovers(trace, target.site, [target.site.node], text)
        edits += replace(target.site, text) + leftovers.edits
        claims += leftovers.claims
    # The user may well run it with another value of that setting, which the edit would ignore.
    overrides = any(
        is_configured(has) and not is_configured(value_in(t.scope(), parsed(text))) for t, text, has in choices
    )
    notes += ("the current size comes from an option or a config file, which may be what is wrong",) * overrides
    if not all(is_free_of_effects(target.site, trace.index) for target, _, _ in choices):
        notes += ("the current size is computed by a call, which would no longer be made",)
    return Proposal(
        f"{parameter} = {' and '.join(text for _, text, _ in choices)}", edits, bool(notes), notes, tuple(claims)
    )


def is_reached_blindly(event: Event, trace: Trace, width: Width) -> bool:
    """Whether another script uses the layer with a width that is not known."""
    assert event.made is not None
    calls = trace.calls_of(event.made)
    seeing = {call.root for call in calls if call.inputs and is_int(width(call))}
    blind = {call.root for call in calls if not (call.inputs and is_int(width(call)))}
    blind |= {made.root for made in trace.at(event.made)} - seeing
    return any(root.kind == "script" and root is not event.root for root in blind)


def _layer_sizes(call: Event) -> set[object]:
    """What the channels of the layers around a call, and its own initial weights, were computed from."""
    layers = {step.made for step in lineage(call) if step.made is not None and step.role in SIZED_ROLES}
    sizes = [size for made in layers for size in (*made.args[:2], *made.kwargs.values())]
    weight = call.made and call.made.argument("weight_init").value
    return {leaf for size in (*sizes, *getattr(weight, "tail", ())) for leaf in leaves(size)}


def _has_hidden_effect(size: Site, trace: Trace) -> bool:
    """`sizes.pop()` or `next(sizes)`. A helper of the project's may go, as an unsafe fix, since its code is in view."""
    calls = [Site(size.source, node) for node in ast.walk(size.node) if isinstance(node, (ast.Call, *EFFECTS))]
    callees = [
        Site(size.source, getattr(call.node, "func", None))
        for call in calls
        if not is_free_of_effects(call, trace.index)
    ]
    return any(type(callee.node) is not ast.Name or api_of(callee) for callee in callees)
