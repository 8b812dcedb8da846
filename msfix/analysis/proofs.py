"""The one place that decides whether a fault is a proof."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from msfix.domain.events import Event, Root, lineage
from msfix.domain.faults import BaseNotInitialised, MissingAttribute, NoConstruct, NoMethod, WrongArity
from msfix.domain.scopes import Class, Function, callers
from msfix.domain.values import Instance, reachable
from msfix.index.attributes import is_global_stored_elsewhere, is_stored_from_outside, stores_computed_names, uses_of
from msfix.index.bindings import receiver_class
from msfix.index.definitions import definitions
from msfix.index.expectations import is_expected_to_fail
from msfix.index.missing_names import has_adapter
from msfix.index.optional_modules import is_optional
from msfix.index.project import Index
from msfix.index.reflection import reflection_in
from msfix.index.syntax import descendants, names_in
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.faults import Basis, Fault
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


def judge(root: Root) -> None:
    """Decide by what the root itself saw, once it has ended."""
    for event in root.faults:
        event.proven = event.fault is not None and _is_proof(event, event.fault)


def accept_logged(event: Event, fault: Fault) -> None:
    """A log shows that the call failed in a real run."""
    fault.logged = True
    event.fault, event.proven = fault, True
    event.root.faults.append(event)


def _is_proof(event: Event, fault: Fault) -> bool:
    root, basis = event.root, fault.depends_on
    if event.tolerated or event.node is None or root.only_vets or _calls_placeholder(event):
        return False
    if fault.awaits_iteration or Basis.OPTIONS in basis or (Basis.PROCESS in basis and (root.alone or root.is_import)):
        return False
    if Basis.PRECISION in basis and root.recasts and not _is_never_recast(event):
        return False
    if type(fault) is WrongArity and root.alone and isinstance(event.node, ast.Call) and _has_stars(event.node):
        return False  # real callers fill `*args` and `**kwargs`
    if Basis.SHAPE in basis and any(0 in x.tail for step in (event, *lineage(event)[:200]) for x in step.inputs):
        return False  # whatever made an empty tensor has most likely raised already
    if fault.kind in ("index", "tuple", "paddings", "condition") and any(step.fault for step in lineage(event)[:200]):
        return False  # its shape is only what the author of the earlier call may have meant
    if Basis.RECEIVER in basis and not _is_mindspores(event.args[0]):
        return False
    return not event.conditional or _holds_under_any_condition(event, fault)


def _is_never_recast(event: Event) -> bool:
    """Whether the call is outside the only Cell that was given a precision, so that nothing casts its operands."""
    root = event.root
    if root.recasts_unknown_cells or root.alone or len(root.precisions) != 1:
        return False
    [(cell, _)] = root.precisions
    inside = {each for each in reachable([cell]) if type(each) is Instance}
    around = (event.callee, *(scope.receiver for scope in callers(event.frame)))
    is_known = not cell.shared and not any(each.open for each in inside)
    return is_known and not any(type(each) is Instance and each in inside for each in around)


def _holds_under_any_condition(event: Event, fault: Fault) -> bool:
    """An undecided condition may be what rules these values out, so the fault must not depend on them."""
    basis, node, around = fault.depends_on, event.node, event.circumstances
    if Basis.SHAPE in basis:
        return False
    if not basis & (Basis.CALLEE | Basis.RECEIVER | Basis.VALUE):
        return True
    if not isinstance(node, ast.Call) or not event.direct or _has_stars(node):
        return False
    if Basis.VALUE in basis and around.untaken:
        sites = [event.argument(name).site for name in fault.arguments]
        return all(site is None or isinstance(site.node, ast.Constant) for site in sites)
    if Basis.RECEIVER in basis or event.api.startswith("Tensor."):
        return not around.guessed and event.root.alone and around.depth <= 1
    return around.callee_is_fixed and not around.guessed


def _is_mindspores(value: Value) -> bool:
    """Whether it is a MindSpore tensor, which later code may show by handing it to a layer."""
    return not value.foreign if type(value) is Tensor else isinstance(value, Unknown) and value.used_as_tensor


def _has_stars(node: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.args) or any(item.arg is None for item in node.keywords)


def _calls_placeholder(event: Event) -> bool:
    """A method that only says that subclasses must define it tells nothing of their parameters."""
    callee = event.callee
    if type(callee) is not Function or isinstance(callee.node, ast.Lambda) or not event.root.alone:
        return False
    last = callee.node.body[-1]
    return isinstance(last, ast.Raise | ast.Pass) or (
        isinstance(last, ast.Expr) and isinstance(last.value, ast.Constant)
    )


def withdraw_excused(roots: Sequence[Root], index: Index, events_at: Callable[[Any], list[Event]]) -> None:
    """Take back the proofs that other roots, or code that no root ran, may keep from ever happening."""
    for root in roots:
        excused: dict[tuple[Any, str], bool] = {}  # a fault in a loop or a block recurs
        for event in root.faults:
            if event.proven and (fault := event.fault) is not None:
                key = event.node, fault.message
                if key not in excused:
                    excused[key] = _is_excused(event, fault, roots, index, events_at)
                event.proven = not excused[key]


def _is_excused(
    event: Event, fault: Fault, roots: Sequence[Root], index: Index, events_at: Callable[[Any], list[Event]]
) -> bool:
    if Basis.VERSION in fault.depends_on and is_optional(event.frame.source, index):
        return True
    if type(fault) is NoMethod:
        return has_adapter(index) or _may_be_made(event, fault.name, index)
    if type(fault) is MissingAttribute:
        return _may_be_made(event, fault.name, index)
    if type(fault) is BaseNotInitialised:
        return event.root.kind == "class" and type(event.callee) is Instance and _has_subclass(event.callee, index)
    if type(fault) is NoConstruct and is_stored_from_outside(index, "construct"):
        return True
    is_about_names = fault.kind in ("optimizer", "checkpoint") and Basis.PROCESS in fault.depends_on
    if is_about_names and any(is_stored_from_outside(index, name) for name in ("name", "requires_grad")):
        return True
    if not event.root.alone:
        return event.root.is_import and _works_for_scripts(event, roots)
    peers, callee = events_at(event.node), event.callee
    failing = [peer for peer in peers if peer.fault is not None]
    failing_roots = dict.fromkeys(peer.root for peer in failing)
    if any(peer.tolerated for peer in failing) or any(_is_meant_to_fail(root, index) for root in failing_roots):
        return True
    if type(callee) is Function and event.offset and _may_be_hidden(callee.name, index):
        return True
    if fault.needs_shapes and _may_be_rebuilt(event, roots, index):
        return True
    if event.root.kind == "factory":
        is_synthetic = type(event.node) is ast.FunctionDef  # the container that it returns may only hold its layers
        return is_synthetic and any(
            getattr(cls, "name", "") == "nn.SequentialCell" for root in roots for cls in root.inspected
        )
    if any(peer.fault is None and not peer.root.alone and not peer.conditional for peer in peers):
        return not any(peer.fault is not None and not peer.root.alone for peer in peers)
    subject = event.root.subject
    is_own = event.made is not None or (type(callee) is Function and callee.owner is not None)
    if is_own and type(subject) is Instance:
        replaced = getattr(getattr(event.node, "func", None), "attr", None)
        return _has_subclass(subject, index) or (replaced is not None and is_stored_from_outside(index, replaced))
    return False


def _may_be_hidden(method: str, index: Index) -> bool:
    """By an attribute of the instance."""
    return any(use.stores and type(use.site.node) is ast.Attribute for use in uses_of(index, method))


def _definitions(instance: Instance) -> list[Site]:
    return [Site(base.frame.source, base.node) for base in instance.mro if type(base) is Class]


def _has_subclass(instance: Instance, index: Index) -> bool:
    return any(index.subclasses(cls) != [] for cls in _definitions(instance)[:1])


def _may_be_made(event: Event, name: str, index: Index) -> bool:
    if is_stored_from_outside(index, name):
        return True
    cell = event.callee
    if not (event.root.alone or event.conditional) or type(cell) is not Instance:
        return False
    classes = _definitions(cell)
    if any(use.stores and use.through in classes for use in uses_of(index, name)):
        return True
    return any(map(stores_computed_names, classes)) or (event.root.alone and _has_subclass(cell, index))


def _is_meant_to_fail(root: Root, index: Index) -> bool:
    source = index.source(root.path) if root.alone else None
    definition = source and definitions(source).get(root.name)
    if source is None or definition is None:
        return False
    return index.remembered(definition, lambda: is_expected_to_fail(index, Site(source, definition)))


def _works_for_scripts(event: Event, roots: Sequence[Root]) -> bool:
    """A module that fails when it is imported on its own may count on what its importers set first."""
    importers = [root for root in roots if not (root.alone or root.is_import) and event.root.path in root.entered]
    return bool(importers) and not any(each.node is event.node for root in importers for each in root.faults)


def _may_be_rebuilt(event: Event, roots: Sequence[Root], index: Index) -> bool:
    """Whether real callers may replace the layers that a Cell alone fails with, in ways that were not followed."""
    if any(not root.alone and each.node is event.node for root in roots for each in root.faults):
        return False
    steps = (event, *lineage(event)[:20])
    classes = {cls.node for step in steps if type(cls := getattr(step.frame.receiver, "cls", None)) is Class}
    if any(root.runs_unknown_modules or not classes.isdisjoint(root.altered) for root in roots if not root.alone):
        return True
    scopes = (scope for step in steps for scope in callers((step.made or step).frame) if scope.function is not None)
    read = {(scope.source, name) for scope in scopes if scope.function for name in names_in(scope.function.node)}
    if any(is_global_stored_elsewhere(index, source, name) for source, name in read):
        return True
    methods = {Site(step.frame.source, step.frame.function.node) for step in steps if step.frame.function}
    nodes = (Site(method.source, node) for method in methods for node in descendants(method.node))
    own = {
        node.attr for source, node in nodes if type(node) is ast.Attribute and receiver_class(Site(source, node.value))
    }
    return any(is_stored_from_outside(index, name) for name in own)


def caveat_for_error(event: Event, peers: Sequence[Event], roots: Sequence[Root], index: Index) -> Site | None:
    """What keeps a proven fault from being certain, in every root that meets it."""
    if event.fault is None or event.fault.logged or not event.fault.depends_on & (Basis.SHAPE | Basis.VERSION):
        return None
    if _is_returned_container(event) and _scripts_using(event, roots):
        return event.site  # they may use it only to hold its layers
    any_kind = event.fault.needs_shapes
    found = []
    for root in dict.fromkeys([event.root, *(peer.root for peer in peers if peer.proven)]):
        witnesses = [root, *_scripts_using(event, roots)] if root.alone or root.is_import else [root]
        sites = [
            caveat.site for each in witnesses for caveat in each.caveats.values() if any_kind or caveat.alters_python
        ]
        site = sites[0] if sites else _reflection(event, witnesses, index, with_hooks=True) if any_kind else None
        if site is None:
            return None
        found.append(site)
    return found[0]


def _is_returned_container(event: Event) -> bool:
    """The analysis itself called what a factory returned, and that is a bare container of layers."""
    subject = event.root.subject
    is_bare = type(subject) is Instance and type(subject.cls) is not Class
    return event.root.kind == "factory" and type(event.node) is ast.FunctionDef and is_bare


def caveat_for_tidy_up(event: Event, roots: Sequence[Root], index: Index) -> Site | None:
    """What may notice an edit of working code that changes nothing else."""
    scripts = _scripts_using(event, roots)
    altering = (root.caveats[True].site for root in scripts if True in root.caveats)
    return next(altering, None) or _reflection(event, scripts, index, with_hooks=False)


def _scripts_using(event: Event, roots: Sequence[Root]) -> list[Root]:
    path = str(event.frame.source.path)
    return [root for root in roots if not root.alone and (path in root.entered or root.runs_unknown_modules)]


def _reflection(event: Event, roots: Sequence[Root], index: Index, *, with_hooks: bool) -> Site | None:
    """In the files that the roots ran."""
    paths = {str(event.frame.source.path)} | {each for root in roots for each in root.entered if type(each) is str}
    sources = (source for source in index.sources if str(source.path) in paths)
    return next(filter(None, (reflection_in(source, with_hooks=with_hooks) for source in sources)), None)
