"""Getting hold of an `nn.Flatten` at some place in the code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from msfix.analysis.trace import Trace
from msfix.catalogue import lookup
from msfix.domain.events import Event, producer
from msfix.domain.scopes import Class, callers
from msfix.domain.values import Instance
from msfix.edits.imports import imports_on_demand, spell_nn
from msfix.edits.splices import CannotEdit, Edit
from msfix.edits.statements import insert_after, insert_before
from msfix.index.attributes import child_listings, may_share, uses_of, uses_on
from msfix.index.bindings import api_of, receiver_class
from msfix.index.flows import uses_until_rebound
from msfix.index.syntax import ancestors, descendants, dotted, enclosing
from msfix.library.framework.cells import is_cell
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

_HOOKS = frozenset({"__setattr__", "__getattribute__"})
_COMPUTING = ("dense", "conv", "pool", "norm", "matmul", "concat", "reduce", "broadcast")


class Flatten(NamedTuple):
    callee: str
    edits: list[Edit]
    spelling: str = ""
    """How the edits name the class."""

    @property
    def imports_sooner(self) -> bool:
        """Whether the edits import MindSpore at the top of a file that so far does so only on demand."""
        return any("import " in edit.content and imports_on_demand(edit.source) for edit in self.edits)


def flatten_at(event: Event, trace: Trace) -> Iterator[Flatten]:
    """Best first: in a Cell, an attribute that is reused or added; and anywhere, a new layer at each call."""
    if (stored := _stored(event, trace)) is not None:
        yield stored
    spelled, edits = spell_nn(event.frame, event.site, "Flatten")
    yield Flatten(f"{spelled}()", edits, spelled)


def _stored(event: Event, trace: Trace) -> Flatten | None:
    site, cell = event.site, event.frame.receiver
    source, method, cls = site.source, enclosing(site, ast.FunctionDef), enclosing(site, ast.ClassDef)
    initialiser = next((node for node in (cls.body if cls else ()) if getattr(node, "name", "") == "__init__"), None)
    if not (type(cell) is Instance and is_cell(cell) and initialiser and method in cls.body) or method is initialiser:
        return None
    receiver, setup = method.args.args[0].arg, _after_super(initialiser)
    if (
        not setup
        or not _is_always_set_up(Site(source, cls), initialiser, trace)
        or any(_runs_for_another_initialiser(each, initialiser) for each in trace.at(event))
        or _children_may_be_seen(cell, Site(source, cls), trace)
    ):
        return None
    if name := _existing(cell, Site(source, cls), setup, trace):
        return Flatten(f"{receiver}.{name}", [])
    name = _free_attribute(cell, Site(source, cls), trace)
    spelled, edits = spell_nn(event.frame, Site(source, setup[0]), "Flatten")
    line = f"{initialiser.args.args[0].arg}.{name} = {spelled}()"
    head = next((node for node in setup[1:] if _makes_dense(Site(source, node))), None)
    edits += insert_before(Site(source, head), line) if head else insert_after(Site(source, setup[-1]), line)
    return Flatten(f"{receiver}.{name}", edits, spelled)


def _runs_for_another_initialiser(event: Event, initialiser: ast.FunctionDef) -> bool:
    """That of a base may make a dry run, before this class has set anything up."""
    own = (scope.function for scope in callers(event.frame) if scope.receiver is event.frame.receiver)
    return any(each is not None and each.name == "__init__" and each.node is not initialiser for each in own)


def _makes_dense(statement: Site) -> bool:
    calls = (node for node in descendants(statement.node) if type(node) is ast.Call)
    return any(api_of(Site(statement.source, call.func)) in ("nn.Dense", "mint.nn.Linear") for call in calls)


def _is_always_set_up(cls: Site, initialiser: ast.FunctionDef, trace: Trace) -> bool:
    """Whether every object that runs the class's methods has run all of its `__init__`."""
    subclasses, mentions = trace.index.subclasses(cls), trace.index.mentions(cls)
    if subclasses is None or any(isinstance(node, ast.Return) for node in ast.walk(initialiser)):
        return False
    if any(getattr(ancestors(site)[0], "attr", "__init__") != "__init__" for site in mentions):
        return False  # `Net.construct` may be lent to another class
    for subclass in subclasses:
        own = next((node for node in subclass.node.body if getattr(node, "name", "") == "__init__"), None)
        calls_base = own is None or any(_is_super_call(node, subclass.node.name) for node in _after_super(own)[:1])
        if len(subclass.node.bases) > 1 or not calls_base:
            return False
    return not any(use.stores for use in uses_of(trace.index, "__class__"))


def _is_super_call(statement: Any, cls: str) -> bool:
    owner = statement.value.func.value
    return type(owner) is ast.Call and dotted(owner.func) == "super" and [*map(dotted, owner.args[:1])] in ([], [cls])


def _children_may_be_seen(cell: Instance, cls: Site, trace: Trace) -> bool:
    bases = [base for base in cell.mro if type(base) is not Class]
    if trace.unread or [getattr(base, "name", "") for base in bases] != ["nn.Cell"]:
        return True  # a container runs its children
    has_hooks = any(type(base) is Class and not _HOOKS.isdisjoint(base.attrs) for base in cell.mro)
    is_inspected = any(trace.is_inspected(base.name) for base in cell.mro if type(base) is Class)
    return has_hooks or is_inspected or any(_may_list(site, cls, trace) for site in child_listings(trace.index))


def _may_list(listing: Site, cls: Site, trace: Trace) -> bool:
    """A class that lists its own children meets only those of its family, and of the Cells that are built with it."""
    lister = receiver_class(Site(listing.source, getattr(listing.node, "value", None)))
    if lister is None or may_share(trace.index, lister, cls):
        return True
    roots = (root for root in trace.roots if not root.entered.isdisjoint(cls.node.body))
    return any(not root.entered.isdisjoint(lister.node.body) for root in roots)


def _after_super(initialiser: ast.FunctionDef) -> list[ast.stmt]:
    """The base's `__init__` call and what follows it. A Cell cannot be given a layer before that."""
    for place, node in enumerate(initialiser.body):
        if isinstance(node, ast.Expr) and getattr(getattr(node.value, "func", None), "attr", "") == "__init__":
            return initialiser.body[place:]
    return []


def _existing(cell: Instance, cls: Site, setup: list[ast.stmt], trace: Trace) -> str | None:
    """An attribute that is a plain Flatten in every instance, with no hook on it."""
    for name, value in cell.attrs.items():
        made = value.made if type(value) is Instance and type(value.cls) is not Class else None
        if made is not None and made.api in ("nn.Flatten", "ops.Flatten") and not made.args and not made.kwargs:
            statement = ancestors(made.site)[0]
            uses = uses_on(trace.index, name, cls)
            is_fixed = statement in setup and [ancestors(use.site)[0] for use in uses if use.stores] == [statement]
            if is_fixed and all(use.stores or _is_only_called(use.site) for use in uses):
                return name
    return None


def _is_only_called(site: Site) -> bool:
    return getattr(ancestors(site)[0], "func", None) is site.node


def _free_attribute(cell: Instance, cls: Site, trace: Trace) -> str:
    """One that no code which may meet this class's instances stores or looks for."""
    names = ("flatten", "flatten_layer", *(f"flatten_layer{number}" for number in range(2, 100)))
    has_protocols = trace.index.spelling("runtime_checkable")  # which `isinstance` tests by their members' names
    for name in names:
        uses = uses_of(trace.index, name) if has_protocols else uses_on(trace.index, name, cls)
        is_used = any(use.through or not _is_only_called(use.site) for use in uses)
        if not is_used and name not in cell.attrs and name not in lookup.cell_attributes():
            return name
    raise CannotEdit


def is_written_through(view: Event) -> bool:
    """Whether the memory that a view shares with its operand may be changed in place later. A Flatten may copy it."""
    base = _memory_of(view.result)
    is_parameter = type(base) is Tensor and base.source is not None and base.source.api == "ms.Parameter"
    if is_parameter and type(ancestors(view.site)[0]) is not ast.Call:
        return True  # an optimizer or one of many operators may update it while the view is kept
    return any(time >= view.time and _memory_of(x) is base for time, x in view.root.written)


def may_be_rounded(view: Event) -> bool:
    """Whether a Flatten in the reshape's place may cast to its Cell's precision what is now kept in a higher."""
    if not view.root.recasts or getattr(view.args[0], "dtype_name", None) in ("float16", "bfloat16"):
        return False
    made = _cast_by(view.args[0])
    if made is not None and made.frame.receiver is view.frame.receiver and not lookup.is_cell(made.api):
        return False  # it has this Cell's precision already
    readers = [event for event in view.root.events if any(x is view.result for x in event.inputs)]
    is_raw = view.root.kind != "function" and _cast_by(view.args[0], "pointwise") is None
    if is_raw and not _goes_only_to(view.site, readers):
        return True
    if len({precision for _, precision in view.root.precisions}) < 2:
        return False
    set_apart = {cell for cell, _ in view.root.precisions}
    # A child that was given no precision of its own casts its input just as the Flatten would.
    children = list(getattr(view.frame.receiver, "attrs", {}).values())
    cells = [event.callee for event in readers]
    casts_alike = all(is_cell(cell) and cell in children and cell not in set_apart for cell in cells)
    return None in set_apart or not readers or not casts_alike


def _cast_by(value: Value, *through: str) -> Event | None:
    """The operator that gave a value its Cell's precision. A view does not, nor does the call of the Cell itself."""
    made = producer(value, ("reshape", "permute", "other", *through))
    return made if made is not None and made.role in _COMPUTING and is_cell(made.frame.receiver) else None


def _goes_only_to(value: Site, readers: list[Event]) -> bool:
    operators = {event.node for event in readers if event.role in (*_COMPUTING, "pointwise")}
    return all(ancestors(use)[0] in operators for use in uses_until_rebound(value))


def _memory_of(value: Value) -> Value:
    while type(value) is Tensor and (made := value.source) is not None and made.args:
        is_view = made.role in ("reshape", "flatten", "permute", "convert") or made.api == "Tensor.__getitem__"
        if not is_view or made.api == "ms.Parameter":
            break
        value = made.args[0]
    return value
