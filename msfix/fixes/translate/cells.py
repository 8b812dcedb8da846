"""What a PyTorch module has without saying so: `forward` as its entry, and the training mode."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.analysis.trace import Trace
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit
from msfix.edits.statements import insert_after
from msfix.fixes.cells import rename_method
from msfix.fixes.translate.rewrite import Translation
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import assigned_to, origins, parent_of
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
    """A module starts in training mode and a Cell does not, which matters to a network that is trained as it is made."""
    index = trace.index
    if imports_torch(source) or "trainable_params" not in source.text or not _has_modal_layer(index):
        return
    for node in spelling(source, "trainable_params"):
        listing = Site(source, node)
        if type(node) is not ast.Attribute or not any(map(_is_optimizer, _calls_around(listing))):
            continue
        made = list(origins(Site(source, node.value), index))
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


def _is_optimizer(callee: Site) -> bool:
    return api_of(callee).startswith(("nn.", "experimental.optim.", "mint.optim."))


def _is_set_to_train(network: Site, index: Index) -> bool:
    """Or may be, by a call whose receiver is not known."""
    for site, _, through in (*uses_of(index, "set_train"), *uses_of(index, "train")):
        call = parent_of(site).node
        given = [*getattr(call, "args", ()), *(each.value for each in getattr(call, "keywords", ()))]
        if (
            type(site.node) is ast.Attribute
            and not through
            and [dotted(each) or ast.unparse(each) for each in given] != ["False"]
        ):
            if any(each in (None, network) for each in origins(Site(site.source, site.node.value), index)):
                return True
    return False
