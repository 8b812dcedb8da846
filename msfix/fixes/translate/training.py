"""What a training script takes for granted in PyTorch, such as unnamed parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.edits.calls import joined
from msfix.edits.layout import quoted
from msfix.edits.proposal import Proposal
from msfix.edits.statements import insert_after, insert_before
from msfix.fixes.translate.receivers import class_of
from msfix.fixes.translate.rewrite import Translation
from msfix.index.bindings import api_of, receiver_class
from msfix.index.flows import origins, variable_of
from msfix.index.project import Index
from msfix.index.syntax import ancestors, dotted, enclosing, spelling, statement_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_CLASH = "MindSpore's optimizers refuse two parameters of one name, which {} may have"


def parameter_names(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    yield from _of_several_networks(source, trace.index)
    yield from _of_appended_layers(source, trace)


def optimizer_of(listing: Site, index: Index) -> Site | None:
    """The call that is given these parameters, at once or through a variable."""
    targets = [Site(listing.source, each) for each in getattr(statement_of(listing).node, "targets", ())]
    reads = (read for each in targets if (variable := variable_of(each, index)) for read in variable.reads)
    for site in (listing, *reads):
        for node in ancestors(site):
            if type(node) is ast.Call and is_optimizer(Site(site.source, node.func)):
                return Site(site.source, node)
    return None


def _of_several_networks(source: SourceFile, index: Index) -> Iterator[Translation]:
    by_optimizer: dict[Site, set[str]] = {}
    for node in spelling(source, "trainable_params") if "trainable_params" in source.text else ():
        name, optimizer = dotted(getattr(node, "value", None)), optimizer_of(Site(source, node), index)
        # The children of one Cell are named apart already.
        if name and optimizer and optimizer.source is source and not _is_child(Site(source, node.value), index):
            by_optimizer.setdefault(optimizer, set()).add(name)
    for site, names in by_optimizer.items():
        if len(names) > 1 and not any(f"{name}.update_parameters_name" in source.text for name in names):
            prefixes = {name: quoted(source, f"{name.rpartition('.')[2]}.") for name in sorted(names)}
            lines = (f"{name}.update_parameters_name({prefix})" for name, prefix in prefixes.items())
            edits = [edit for line in lines for edit in insert_before(statement_of(site), line)]
            yield _renaming(Site(source, site.node.func), _CLASH.format("separate networks"), edits)


def _is_child(network: Site, index: Index) -> bool:
    if type(network.node) is not ast.Attribute:
        return False
    cls = receiver_class(Site(network.source, network.node.value))
    return cls is None or any(class_of(Site(cls.source, base), index).startswith("nn.") for base in cls.node.bases)


def _of_appended_layers(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A list that is filled after it was stored names its parameters by position alone."""
    by_function: dict[Any, dict[str | None, Site]] = {}
    for node in spelling(source, "append") if "CellList" in source.text else ():
        owner = Site(source, getattr(node, "value", None))
        function = enclosing(owner, ast.FunctionDef) if type(owner.node) is ast.Attribute else None
        if function and all(each and api_of(each) == "nn.CellList()" for each in origins(owner, trace.index)):
            by_function.setdefault(function, {}).setdefault(dotted(owner.node), owner)
    for function, lists in by_function.items():
        if len(lists) > 1 and function.name == "__init__" and "update_parameters_name" not in source.segment(function):
            edits = insert_after(
                Site(source, function.body[-1]), f"{function.args.args[0].arg}.update_parameters_name()"
            )
            yield _renaming(list(lists.values())[-1], _CLASH.format("these lists"), edits)


def _renaming(site: Site, message: str, edits: list[Any]) -> Translation:
    proposal = Proposal("name the parameters by their path", joined(edits), True, ("checkpoints get the new names",))
    return Translation(site, "Cell.update_parameters_name", message, "warning", proposal)


def is_optimizer(callee: Site) -> bool:
    api = api_of(callee)
    return api.startswith(("nn.", "experimental.optim.", "mint.optim.")) and "()" not in api and ".utils." not in api
