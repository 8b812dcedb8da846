"""What a PyTorch module has without saying so: `forward` as its entry, and the training mode."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from msfix.analysis.trace import Trace
from msfix.catalogue import counterparts
from msfix.catalogue.counterparts import PYTORCH
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit
from msfix.edits.statements import insert_after, insert_before
from msfix.fixes.cells import rename_attribute, rename_method
from msfix.fixes.translate.receivers import class_of, is_layer
from msfix.fixes.translate.rewrite import Translation, literal_of
from msfix.fixes.translate.training import optimizer_of
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import origins, parent_of, value_stored
from msfix.index.project import Index
from msfix.index.syntax import (
    COMPREHENSIONS,
    ancestors,
    block_of,
    dotted,
    enclosing,
    has_no_effect,
    scope_of,
    spelling,
    statement_of,
    statements_in,
)
from msfix.source.file import SourceFile
from msfix.source.site import Site

_CLASS_NAMES = ("{}.__class__.__name__", "type({}).__name__")
_FIELDS = ("weight", "bias", "running_mean", "running_var", "embedding_dim", "num_embeddings")
_MODAL = (
    "BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "Transformer",
    "TransformerDecoderLayer", "TransformerEncoderLayer",
)  # fmt: skip


def forward_methods(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """Those of Cells that no root calls too."""
    for node in spelling(source, "forward") if "forward" in source.text else ():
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
    if "trainable_params" not in source.text or not _has_modal_layer(index):
        return
    for node in spelling(source, "trainable_params"):
        listing = Site(source, node)
        if type(node) is not ast.Attribute or optimizer_of(listing, index) is None:
            continue
        trained = Site(source, node.value)
        for network in origins(_whole_network(trained, index), index):
            if not _is_set_to_train(network, index):
                yield from _set_to_train(network, trained)


def _set_to_train(network: Site | None, trained: Site) -> Iterator[Translation]:
    """Where it is made or, if that place has no name for it, where its parameters are listed."""
    is_in_view = network is not None and network.source is trained.source and type(network.node) is ast.Call
    if network is not None and is_in_view and (name := _stored_in(network)):
        site, edits = network, insert_after(_last_addition(statement_of(network), name), f"{name}.set_train()")
    else:
        site, name = trained, trained.text
        is_switched = re.search(rf"{re.escape(name)}\.(eval|train|set_train)\(", trained.source.text)
        if is_switched or not has_no_effect(trained.node) or enclosing(trained, *COMPREHENSIONS):
            return
        edits = insert_before(statement_of(trained), f"{name}.set_train()")
    message = f"{name} is trained, but a Cell starts in evaluation mode, unlike PyTorch's modules"
    yield Translation(site, "Cell.set_train", message, "warning", Proposal("call set_train()", edits))


def _last_addition(made: Site, name: str) -> Site:
    """The statement after which the network has all its layers. One that is added later keeps its own mode."""
    block, own = block_of(made), re.escape(name)
    adds = re.compile(rf"\b{own}[\w.\[\]-]*(\.(add_module|append)\(| = .*\()|add_module\w*\({own}\b")
    last = made.node
    for node in block[block.index(made.node) + 1 :]:
        text = made.source.segment(node)
        if re.search(rf"\b{own}(\(| = |\.(eval|train|set_train)\()", text):
            break
        last = node if adds.search(text) and not hasattr(node, "decorator_list") else last
    return Site(made.source, last)


def _whole_network(part: Site, index: Index) -> Site:
    """`model` for `model.head`, since all of it runs in training mode."""
    owner = Site(part.source, getattr(part.node, "value", None))
    is_child = isinstance(part.node, ast.Attribute | ast.Subscript) and origins(part, index) == [part]
    return _whole_network(owner, index) if is_child else part


def _stored_in(value: Site) -> str:
    targets = getattr(statement_of(value).node, "targets", ())
    stores = (Site(value.source, each) for target in targets for each in getattr(target, "elts", [target]))
    return next((each.text for each in stores if value_stored(each) == value), "")


def replaced_layers(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """A SequentialCell runs the layers of its own list, which a store to an attribute does not change."""
    for node in statements_in(source.tree):
        if type(node) is not ast.Assign or type(store := node.targets[0]) is not ast.Attribute:
            continue
        owner, statement, index = Site(source, store.value), Site(source, node), trace.index
        renewal, block = f"{owner.text}.cell_list = list({owner.text})", block_of(statement)
        is_renewed = renewal in map(source.segment, block[block.index(node) :][:2])
        if is_renewed or not is_layer(Site(source, node.value), index):
            continue
        if all(each and api_of(each) == "nn.SequentialCell()" for each in origins(owner, index)):
            message = f"a SequentialCell does not run a layer that is stored as `{store.attr}`"
            proposal = Proposal("renew its list", insert_after(statement, renewal))
            yield Translation(Site(source, store), "SequentialCell.cell_list", message, "warning", proposal)


def _has_modal_layer(index: Index) -> bool:
    is_asked = any(use.through is not None and not use.stores for use in uses_of(index, "training"))
    return is_asked or any(api_of(site) == f"nn.{word}" for word in _MODAL for site in index.spelling(word))


def _calls_around(site: Site) -> Iterator[Site]:
    return (Site(site.source, node.func) for node in ancestors(site) if type(node) is ast.Call)


def _is_set_to_train(network: Site | None, index: Index) -> bool:
    """Or may be, by a call whose receiver is not known. One that only switches back after an `eval()` is too late."""
    uses = (use for word in ("set_train", "train", "eval") for use in uses_of(index, word))
    switches = [use.site for use in uses if type(use.site.node) is ast.Attribute and not use.through]
    first: dict[object, Site] = {}
    for site in sorted(switches, key=lambda each: each.source.start(each.node)):
        first.setdefault((scope_of(site), dotted(site.node.value)), site)
    for site in first.values():
        call = parent_of(site).node
        given = [*getattr(call, "args", ()), *(each.value for each in getattr(call, "keywords", ()))]
        may_train = site.node.attr != "eval" and list(map(literal_of, given)) != [False]
        if may_train and any(each in (None, network) for each in origins(Site(site.source, site.node.value), index)):
            return True
    return False


def fields(source: SourceFile, trace: Trace) -> Iterator[Translation]:
    """The parameters of norms and embeddings have other names."""
    for word in _FIELDS:
        for node in spelling(source, word) if f".{word}" in source.text else ():
            classes = _classes_of(Site(source, node.value), trace.index) if type(node) is ast.Attribute else []
            if word.startswith("running_") and classes and not any(classes) and _is_only_a_norms(word, trace.index):
                classes = ["nn.BatchNorm2d"]
            rows = [next(iter(counterparts.for_api(f"{name}.{word}")), None) for name in classes]
            if rows and (row := rows[0]) and all(each and each.new == row.new for each in rows):
                site, name = Site(source, node), row.new[1:]
                proposal = Proposal(f"use {name}", rename_attribute(site, name))
                yield Translation(site, row.old, f"{classes[0]} keeps its `{word}` in `{name}`", "error", proposal)


def _is_only_a_norms(word: str, index: Index) -> bool:
    """No code of the project's makes it. BatchNorm3d keeps its own a level further down."""
    is_made = any(
        type(each.node) is not ast.Attribute or type(each.node.ctx) is ast.Store for each in index.spelling(word)
    )
    return not is_made and not index.spelling("BatchNorm3d")


def _is_in_cell_dict(key: Site, index: Index) -> bool:
    return any(class_of(each, index) == "nn.CellDict" for each in _calls_around(key))


def _classes_of(layer: Site, index: Index) -> list[str]:
    """By the `isinstance` test around it, or else by what it was made with."""
    around = [layer.node, *ancestors(layer)]
    for inner, outer in pairwise(around):
        test = outer.test if type(outer) is ast.If and inner in outer.body else None
        if type(test) is ast.Call and api_of(Site(layer.source, test)) == "builtins.isinstance()":
            subject, classes = test.args[0], test.args[-1]
            if dotted(subject) == layer.text:
                return [api_of(Site(layer.source, each)) for each in getattr(classes, "elts", [classes])]
        if test is not None and (named := _named_classes(Site(layer.source, test), layer)):
            return named
    made = origins(layer, index)
    if made == [layer] and type(layer.node) is ast.Attribute:  # `model.norm`
        made = [value_stored(use.site) for use in uses_of(index, layer.node.attr) if use.stores]
        keys = (each for each in index.spelling(layer.node.attr) if type(each.node) is ast.keyword)
        made = made or [Site(each.source, each.node.value) for each in keys if _is_in_cell_dict(each, index)]
    callees = (each and Site(each.source, getattr(each.node, "func", None)) for each in made)
    return [class_of(each, index) if each and each.node else "" for each in callees]


def _named_classes(test: Site, layer: Site) -> list[str]:
    """By a test of its class's name, such as `name.find("BatchNorm") != -1`."""
    words = [each.value for each in ast.walk(test.node) if type(each) is ast.Constant and type(each.value) is str]
    is_asked = any(form.format(layer.text) in scope_of(layer).text for form in _CLASS_NAMES)
    is_negated = re.search(r"\bnot\b|== *-1|!= *['\"]", test.text)
    owners = (row.old.rpartition(".")[0] for row in counterparts.by_last_word(PYTORCH)["weight"])
    return [owner for owner in owners if words[0] in owner] if len(words) == 1 and is_asked and not is_negated else []
