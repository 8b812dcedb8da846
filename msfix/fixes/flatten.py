"""Getting hold of an `nn.Flatten` at some place in the code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from msfix.analysis.trace import Trace
from msfix.catalogue import lookup
from msfix.domain.events import Event
from msfix.domain.scopes import Class
from msfix.domain.values import Instance
from msfix.edits.splices import Edit
from msfix.edits.statements import insert_after, insert_before
from msfix.fixes.imports import spell_nn
from msfix.index.syntax import ancestors, dotted, enclosing, free_name, writes
from msfix.library.framework.cells import is_cell
from msfix.source.site import Site


class Flatten(NamedTuple):
    callee: str
    edits: list[Edit]
    spelling: str = ""
    """How the edits name the class."""


def flatten_at(event: Event, trace: Trace) -> Iterator[Flatten]:
    """Best first: in a Cell, an attribute that is reused or added; and anywhere, a new layer at each call."""
    if (stored := _stored(event, trace)) is not None:
        yield stored
    spelling, edits = spell_nn(event.frame, event.site, "Flatten")
    yield Flatten(f"{spelling}()", edits, spelling)


def _stored(event: Event, trace: Trace) -> Flatten | None:
    site, cell = event.site, event.frame.receiver
    source, method, cls = site.source, enclosing(site, ast.FunctionDef), enclosing(site, ast.ClassDef)
    initialiser = next((node for node in (cls.body if cls else ()) if getattr(node, "name", "") == "__init__"), None)
    if not (type(cell) is Instance and is_cell(cell) and initialiser and method in cls.body) or method is initialiser:
        return None
    receiver, setup = method.args.args[0].arg, _after_super(initialiser)
    if name := _existing(cell, Site(source, cls), setup, trace):
        return Flatten(f"{receiver}.{name}", [])
    lists_children = trace.is_inspected(cls.name) or re.search(r"\.(name_)?cells\(|\._cells\b", source.segment(cls))
    if not setup or lists_children or any(isinstance(node, ast.Return) for node in ast.walk(initialiser)):
        return None
    name = _free_attribute(cell, cls.name, trace)
    spelling, edits = spell_nn(event.frame, Site(source, setup[0]), "Flatten")
    line = f"{initialiser.args.args[0].arg}.{name} = {spelling}()"
    head = next((node for node in setup[1:] if re.search(r"Dense|Linear", source.segment(node))), None)
    edits += insert_before(Site(source, head), line) if head else insert_after(Site(source, setup[-1]), line)
    return Flatten(f"{receiver}.{name}", edits, spelling)


def _after_super(initialiser: ast.FunctionDef) -> list[ast.stmt]:
    """The base's `__init__` call and what follows it. A Cell cannot be given a layer before that."""
    for place, node in enumerate(initialiser.body):
        if isinstance(node, ast.Expr) and getattr(getattr(node.value, "func", None), "attr", "") == "__init__":
            return initialiser.body[place:]
    return []


def _existing(cell: Instance, cls: Site, setup: list[ast.stmt], trace: Trace) -> str | None:
    """An attribute that is a plain Flatten in every instance."""
    for name, value in cell.attrs.items():
        made = value.made if type(value) is Instance and type(value.cls) is not Class else None
        if made is not None and made.api in ("nn.Flatten", "ops.Flatten") and not made.args and not made.kwargs:
            statement = ancestors(made.site)[0]
            is_fixed = (
                statement in setup
                and isinstance(statement, ast.Assign)
                and len(writes(cls, dotted(statement.targets[0]) or "")) == 1
            )
            if is_fixed and not trace.is_set_from_outside(name):
                return name
    return None


def _free_attribute(cell: Instance, name: str, trace: Trace) -> str:
    """Free in the class, its bases and its subclasses."""
    bases = [base.frame.source.segment(base.node) for base in cell.mro if type(base) is Class]
    sources = trace.sources if trace.has_subclass(name) else []
    subclasses = [source.text for source in sources if re.search(rf"class \w+\([^)]*\b{name}\b", source.text)]
    used = re.findall(r"(?:\bself\.|\bdef |^\s+(?=\w+\s*=[^=]))(\w+)", "\n".join(bases + subclasses), re.MULTILINE)
    taken = frozenset({*used, *cell.attrs, *lookup.cell_attributes()})
    return "flatten" if "flatten" not in taken else free_name("", "flatten_layer", taken)
