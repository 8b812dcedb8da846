"""What a PyTorch module has without saying so: `forward` as its entry, and the training mode."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise

from msfix.analysis.trace import Trace
from msfix.catalogue import counterparts
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit
from msfix.edits.statements import insert_after
from msfix.fixes.cells import rename_attribute, rename_method
from msfix.fixes.translate.rewrite import Translation, literal_of
from msfix.fixes.translate.training import is_optimizer
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import assigned_to, origins, parent_of, value_stored
from msfix.index.missing_names import imports_torch
from msfix.index.project import Index
from msfix.index.syntax import ancestors, dotted, spelling, statement_of
from msfix.source.file import SourceFile
from msfix.source.site import Site

_MODAL = ("BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d")


def forward_methods(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """Those of Cells that no root calls too."""
    for node in spelling(source, "forward") if "forward" in source.text and not imports_torch(source) else ():
        method = Site(source, node)
        cls = parent_of(method).node
        if type(node) is ast.FunctionDef and "nn.Cell" in (
            api_of(Site(source, each)) for each in getattr(cls, "bases", ())
        ):
            try:
                renaming = rename_method(method, "construct", trace)
            except CannotEdit:
                continue
            yield Translation(
                method, "forward", f"a Cell runs `construct`, and {cls.name} has only `forward`", "error", renaming
            )


def modes(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A module starts in training mode and a Cell does not, which matters if it is trained as it is made."""
    index = trace.index
    if imports_torch(source) or "trainable_params" not in source.text or not _has_modal_layer(index):
        return
    for node in spelling(source, "trainable_params"):
        listing = Site(source, node)
        if type(node) is not ast.Attribute or not any(map(is_optimizer, _calls_around(listing))):
            continue
        made = origins(Site(source, node.value), index)
        network = made[0] if len(made) == 1 else None
        target = assigned_to(network) if network and network.source is source else None
        if network and target and type(network.node) is ast.Call and not _is_set_to_train(network, index):
            message = f"{target.text} is trained, but a Cell starts in evaluation mode, unlike PyTorch's modules"
            edits = insert_after(statement_of(network), f"{target.text}.set_train()")
            yield Translation(network, "Cell.set_train", message, "warning", Proposal("call set_train()", edits))


def _has_modal_layer(index: Index) -> bool:
    return any(api_of(site) == f"nn.{word}" for word in _MODAL for site in index.spelling(word))


def _calls_around(site: Site) -> Iterator[Site]:
    return (Site(site.source, node.func) for node in ancestors(site) if type(node) is ast.Call)


def _is_set_to_train(network: Site, index: Index) -> bool:
    """Or may be, by a call whose receiver is not known."""
    for site, _, through in (*uses_of(index, "set_train"), *uses_of(index, "train")):
        call = parent_of(site).node
        given = [*getattr(call, "args", ()), *(each.value for each in getattr(call, "keywords", ()))]
        may_train = type(site.node) is ast.Attribute and not through and list(map(literal_of, given)) != [False]
        if may_train and any(each in (None, network) for each in origins(Site(site.source, site.node.value), index)):
            return True
    return False


def fields(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """The parameters of norms and embeddings have other names."""
    for word in ("weight", "bias", "running_mean", "running_var") if not imports_torch(source) else ():
        for node in spelling(source, word) if f".{word}" in source.text else ():
            classes = _classes_of(Site(source, node.value), trace.index) if type(node) is ast.Attribute else []
            rows = [next(iter(counterparts.for_api(f"{name}.{word}")), None) for name in classes]
            if rows and (row := rows[0]) and all(each and each.new == row.new for each in rows):
                site, name = Site(source, node), row.new[1:]
                proposal = Proposal(f"use {name}", rename_attribute(site, name))
                yield Translation(site, row.old, f"{classes[0]} keeps its `{word}` in `{name}`", "error", proposal)


def _is_in_cell_dict(key: Site) -> bool:
    return any(api_of(each) == "nn.CellDict" for each in _calls_around(key))


def _classes_of(layer: Site, index: Index) -> list[str]:
    """By the `isinstance` test around it, or else by what it was made with."""
    around = [layer.node, *ancestors(layer)]
    for inner, outer in pairwise(around):
        test = outer.test if type(outer) is ast.If and inner in outer.body else None
        if type(test) is ast.Call and api_of(Site(layer.source, test)) == "builtins.isinstance()":
            subject, classes = test.args[0], test.args[-1]
            if dotted(subject) == layer.text:
                return [api_of(Site(layer.source, each)) for each in getattr(classes, "elts", [classes])]
    made = origins(layer, index)
    if made == [layer] and type(layer.node) is ast.Attribute:  # `model.norm`
        made = [value_stored(use.site) for use in uses_of(index, layer.node.attr) if use.stores]
        keys = (each for each in index.spelling(layer.node.attr) if type(each.node) is ast.keyword)
        made = made or [Site(each.source, each.node.value) for each in keys if _is_in_cell_dict(each)]
    return [api_of(each).removesuffix("()") if each else "" for each in made]
