"""What passes for a number in PyTorch: a tensor of one element, and an optimizer's learning rate."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from string import Formatter
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.calls import rewritten
from msfix.edits.proposal import Proposal
from msfix.edits.splices import surround
from msfix.fixes.translate.receivers import is_layer, is_tensor
from msfix.fixes.translate.rewrite import Changes, Translation, literal_of
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins, parent_of, variable_of
from msfix.index.project import Index
from msfix.index.syntax import ancestors, as_operand, names_in, statements_in
from msfix.source.file import SourceFile
from msfix.source.site import Site

_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_REDUCTIONS = ("mean", "sum", "min", "max", "std", "abs")
_FLOAT_FORMATS = tuple("feg%")


def plain_numbers(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A MindSpore tensor takes no format and no digits to round to, and a learning rate is one."""
    for node in ast.walk(source.tree):
        around, index = Site(source, node), trace.index
        sites = [each for each in _taken_as_floats(around) if may_be_tensor(each, index, set())]
        if _is_rate(around) and type(node.ctx) is ast.Load and not _is_taken_care_of(around):  # type: ignore[attr-defined]
            sites = [around]
        for site in sites:
            message = "in MindSpore this is a tensor, which does not pass for a number here"
            proposal = Proposal("use float()", surround(site, "float(", ")"))
            yield Translation(site, "Tensor.__format__", message, "warning", proposal)


def _is_taken_care_of(rate: Site) -> bool:
    call = parent_of(rate)
    is_assigned = api_of(call) == "ops.assign()" and call.node.args[0] is rate.node
    return is_assigned or api_of(call) == "builtins.float()"


def _taken_as_floats(site: Site) -> Iterator[Site]:
    source, node = site
    if type(node) is ast.FormattedValue and node.format_spec is not None:
        if str(literal_of([None, *node.format_spec.values][-1])).endswith(_FLOAT_FORMATS):  # type: ignore[attr-defined]
            yield Site(source, node.value)
    elif type(node) is ast.Call and len(node.args) == 2 and api_of(site) == "builtins.round()":
        yield Site(source, node.args[0])
    elif type(node) is ast.Call and type(node.func) is ast.Attribute and node.func.attr == "format":
        given = {str(at): each for at, each in enumerate(node.args)} | {each.arg: each.value for each in node.keywords}
        names = _float_fields(literal_of(node.func.value)) if ast.Starred not in map(type, node.args) else ()
        yield from (Site(source, given[name]) for name in names if name in given)


def _float_fields(template: object) -> list[str]:
    fields, numbers = {}, count()
    with suppress(ValueError):
        for _, name, spec, _ in Formatter().parse(template if type(template) is str else ""):
            if name is not None:
                fields[name or str(next(numbers))] = spec or ""
    return [name for name, spec in fields.items() if spec.endswith(_FLOAT_FORMATS)]


def may_be_tensor(site: Site, index: Index, seen: set[Any]) -> bool:
    """On some path. A number that is taken for one is only made a float, which prints the same."""
    source, node = site
    if node in seen or type(node) is ast.Constant or api_of(site) == "builtins.float()":
        return False
    seen.add(node)
    parts: list[Site] = []
    if type(node) is ast.BinOp:
        parts = [Site(source, node.left), Site(source, node.right)]
    elif type(node) is ast.Subscript or type(node) is ast.ListComp:
        parts = [Site(source, getattr(node, "elt", None) or node.value)]  # type: ignore[union-attr]
    elif type(node) is ast.UnaryOp:
        parts = [Site(source, node.operand)]
    elif type(node) is ast.Call and type(node.func) is ast.Attribute and node.func.attr in _REDUCTIONS:
        parts = [Site(source, node.func.value)] * (not api_of(site))
    elif type(node) is ast.Call:
        parts = _results(site, index)
        networks = filter(None, origins(Site(source, node.func), index))
        built = (each for made in networks if type(made.node) is ast.Call for each in _results(made, index))
        if any(is_layer(each, index) for each in built):
            return True  # what a factory made is called
        parts += [Site(source, getattr(each, "elt", each)) for each in node.args if api_of(site) == "builtins.sum()"]
    elif (variable := variable_of(site, index)) is not None:
        parts = [value for store in variable.stores for value in other_values(store, index)]
        parts += [each for each in origins(site, index) if each]
        adding = (
            call_of(parent_of(each)) for each in variable.reads if getattr(parent_of(each).node, "attr", "") == "append"
        )
        parts += [Site(call.source, each) for call in adding if call for each in call.node.args]
    return any(may_be_tensor(each, index, seen) for each in parts) or (not parts and is_tensor(site, index, set()))


def _results(call: Site, index: Index) -> list[Site]:
    """What the project's functions of that name return."""
    callee = call.node.func
    named = index.spelling(getattr(callee, "id", None) or getattr(callee, "attr", "")) if not api_of(call) else []
    functions = (each for each in named if type(each.node) is ast.FunctionDef)
    returns = ((each.source, node) for each in functions for node in statements_in(each.node))
    return [Site(source, node.value) for source, node in returns if type(node) is ast.Return and node.value]


def other_values(store: Site, index: Index) -> list[Site]:
    """What `origins` gives up on: what is added to it, what it loops over, and its place in a call's result."""
    parent, outer = [*ancestors(store), None][:2]
    if type(parent) is ast.AugAssign:
        return [Site(store.source, parent.value)]
    if loop := next((each for each in (parent, outer) if hasattr(each, "iter")), None):
        return [Site(store.source, loop.iter)]
    if type(parent) is ast.Tuple and type(outer) is ast.Assign and type(outer.value) is ast.Call:
        at, rows = parent.elts.index(store.node), _results(Site(store.source, outer.value), index)
        items = [Site(row.source, item) for row in rows for item in getattr(row.node, "elts", [])[at : at + 1]]
        return items or [Site(store.source, outer.value)]
    return []


def _is_rate(site: Site) -> bool:
    node = site.node
    if type(node) is not ast.Subscript:
        return False
    if literal_of(node.slice) != "lr":
        return getattr(getattr(node.value, "func", None), "attr", "") == "get_last_lr"
    loops = (loop for each in ancestors(site) for loop in getattr(each, "generators", [each]) if hasattr(loop, "iter"))
    groups = (loop.iter for loop in loops if getattr(node.value, "id", None) in names_in(loop.target))
    return any("param_groups" in ast.dump(each) for each in (node.value, *groups))


def stored_rates(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """The optimizer keeps the rate's tensor, and never looks at what takes its place in the group."""
    for node in statements_in(source.tree) if "param_groups" in source.text else ():
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        rate, statement = Site(source, targets[0]), Site(source, node)
        symbol = _OPERATORS.get(type(getattr(node, "op", None)))
        if len(targets) == 1 and (type(node) is ast.Assign or symbol) and _is_rate(rate):
            changes, value = Changes(), Site(source, node.value)
            is_bare = not symbol or as_operand(value) == value.text or type(value.node) is ast.Constant
            opening = f"{changes.spell(rate, 'ops.assign')}({rate.text}, " + f"{rate.text} {symbol} " * bool(symbol)
            pieces = opening + "(" * (not is_bare), source.span(value.node), ")" * (2 - is_bare)
            changes.edits += rewritten(statement, pieces)
            message = "a MindSpore optimizer does not notice a learning rate that is stored in its group"
            yield Translation(rate, "param_groups", message, "warning", changes.proposal("use ops.assign"))
