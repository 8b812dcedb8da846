"""Adding the piece that a class lacks."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.analysis.trace import Trace
from msfix.domain.events import Event
from msfix.domain.scopes import Function
from msfix.edits.layout import indentation, line_end
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.edits.statements import insert_after, insert_before, remove_statement
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of, home_of
from msfix.index.syntax import ancestors, descendants, dotted
from msfix.source.site import Site


def rename_definition(definition: Site, name: str) -> list[Edit]:
    source, node = definition
    start = source.text.index(node.name, source.text.index("def", source.start(node)) + 3)
    return [Edit(source, start, start + len(node.name), name)]


def rename_attribute(read: Site, name: str) -> list[Edit]:
    end = read.source.span(read.node)[1]
    return [Edit(read.source, end - len(read.node.attr), end, name)]


def rename_method(method: Site, name: str, trace: Trace) -> Proposal:
    """With its overrides and its callers. Unsafe if a caller may mean some other object's method."""
    old, cls = method.node.name, Site(method.source, ancestors(method)[0])
    if type(cls.node) is not ast.ClassDef:
        raise CannotEdit
    family = [cls, *(trace.index.subclasses(cls) or ())]
    related = [
        each
        for use in uses_of(trace.index, old)
        if (each := use.through) and cls in (trace.index.subclasses(each) or ())
    ]
    family = list(
        dict.fromkeys([*family, *related, *(x for base in related for x in trace.index.subclasses(base) or ())])
    )
    members = [Site(each.source, node) for each in family for node in each.node.body if type(node) is ast.FunctionDef]
    if any(each.node.name == name for each in members):
        raise CannotEdit
    edits = [edit for each in members if each.node.name == old for edit in rename_definition(each, name)]
    is_doubtful = False
    for site, _, through in uses_of(trace.index, old):
        if type(site.node) is ast.Attribute and (through is None or through in family):
            callee = getattr(site.node.value, "func", None)
            is_super = callee is not None and api_of(Site(site.source, callee)) == "builtins.super"
            owner = next((Site(site.source, node) for node in ancestors(site) if type(node) is ast.ClassDef), None)
            if not is_super or owner in family:
                edits += rename_attribute(site, name)
                is_doubtful = is_doubtful or not (is_super or through)
    return Proposal(f"rename {old} to {name}", edits, is_doubtful, claims=tuple(family))


def add_receiver(event: Event) -> Iterator[Proposal]:
    """For a method that is given one argument too many, because it has no parameter for the instance."""
    method = event.callee
    if (
        type(method) is not Function
        or type(method.node) is not ast.FunctionDef
        or method.owner is None
        or not event.offset
    ):
        return
    source, node = method.frame.source, method.node
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    parts = [part for part in descendants(node) if type(part) is ast.Name]
    reads_self = any(part.id == "self" and home_of(Site(source, part), "self") is None for part in parts)
    owners = {dotted(part.value) for part in descendants(node) if type(part) is ast.Attribute}
    uses_first_as_value = not names or (any(part.id == names[0] for part in parts) and names[0] not in owners)
    is_bare = not any(part.id == "super" for part in parts)
    if len(event.args) == len(names) + 1 and "self" not in names and (reads_self or (uses_first_as_value and is_bare)):
        first = next(iter([*node.args.posonlyargs, *node.args.args]), None)
        at = source.start(first) if first else source.text.index("(", source.start(node)) + 1
        yield Proposal(
            "add self", [Edit(source, at, at, "self, " if first or node.args.kwonlyargs or node.args.kwarg else "self")]
        )


def add_return(construct: Site) -> Iterator[Proposal]:
    last = Site(construct.source, construct.node.body[-1])
    target = last.node.targets[0] if type(last.node) is ast.Assign else getattr(last.node, "target", None)
    if type(target) is ast.Name and not hasattr(last.node, "body"):
        yield Proposal(f"return {target.id}", insert_after(last, f"return {target.id}"))
    elif type(last.node) is ast.Expr and not api_of(
        Site(last.source, getattr(last.node.value, "func", None))
    ).startswith("builtins."):
        yield Proposal("return the last result", surround(last, "return ", ""))


def initialise_base(site: Site) -> Iterator[Proposal]:
    """`site` is an `__init__` that never runs its base's, or a call inside one that is wrong or comes too late."""
    source = site.source
    function = next((node for node in (site.node, *ancestors(site)) if type(node) is ast.FunctionDef), None)
    if function is None:
        return
    first = function.body[1 if ast.get_docstring(function) is not None and len(function.body) > 1 else 0]
    attempts = [node for node in descendants(function) if getattr(node, "attr", "") == "__init__"]
    if not attempts:
        is_empty = type(first) is ast.Pass
        edits = (
            replace(Site(source, first), "super().__init__()")
            if is_empty
            else insert_before(Site(source, first), "super().__init__()")
        )
        yield Proposal("call super().__init__()", edits)
    elif len(attempts) == 1:
        attempt = Site(source, attempts[0])
        call, statement = ancestors(attempt)[:2]
        if type(call) is ast.Expr:
            yield Proposal("call it", replace(attempt, "super().__init__()"))
        elif call is not site.node:
            yield Proposal("use super()", replace(Site(source, attempts[0].value), "super()"))
        elif statement in function.body and not call.args and all(type(x.value) is ast.Constant for x in call.keywords):
            removal = remove_statement(Site(source, statement))
            edits = [*insert_before(Site(source, first), source.segment(statement)), *removal]
            yield from [Proposal("initialise the base first", edits)] * bool(removal)


def add_length(getter: Site) -> Iterator[Proposal]:
    """The length of what `__getitem__` looks its index up in."""
    source, node = getter
    names = [each.arg for each in node.args.args]
    indexed = (
        part.value for part in ast.walk(node) if type(part) is ast.Subscript and dotted(part.slice) in names[1:2]
    )
    rows = next((text for part in indexed if (text := dotted(part)) and text.startswith(f"{names[0]}.")), None)
    if rows is not None and node.body[0].lineno > node.lineno:
        newline, inner = line_end(source, node.lineno), indentation(source, node.body[0].lineno)
        edit = insert_after(getter, f"def __len__({names[0]}):{newline}{inner}return len({rows})")[0]
        yield Proposal(f"add __len__, as that of {rows}", [edit._replace(content=newline + edit.content)], unsafe=True)
