"""Applying one row of the table to one use of its API."""

from __future__ import annotations

import ast
from collections.abc import Callable

from msfix.analysis.trace import Trace
from msfix.catalogue import lookup
from msfix.catalogue.counterparts import Counterpart
from msfix.catalogue.modules import exists
from msfix.catalogue.versions import TARGET
from msfix.edits.splices import CannotEdit, replace, surround
from msfix.fixes.cells import rename_attribute
from msfix.fixes.translate import (
    arguments,
    creation,
    in_place,
    input_gradients,
    layers,
    packed,
    resize,
    saving,
    scalers,
    stand_ins,
    tracking,
    transforms,
    windows,
)
from msfix.fixes.translate.rewrite import Changes, Rewrite
from msfix.index.bindings import api_of, canonical, meanings
from msfix.index.syntax import ancestors
from msfix.source.site import Site

Adapter = Callable[[Rewrite], None]


def _initialisers(rewrite: Rewrite) -> None:
    if rewrite.literal("has_bias", rewrite.row.old == "nn.Dense") is not False and "bias_init" not in rewrite.given:
        rewrite.add("bias_init", '"zeros"')


def _by_name(*adapters: Adapter) -> dict[str, Adapter]:
    return {each.__name__: each for each in adapters}


_TAKE_OVER = _by_name(
    creation.tensor_of, input_gradients.input_gradient, layers.idle_setting, layers.listed, layers.nesting, packed.pack,
    resize.resize_cell, resize.resize_operator, saving.pickled, scalers.unscaled, stand_ins.einsum, stand_ins.stand_in,
    tracking.frozen_cell, transforms.native_transform, transforms.python_compose,
)  # fmt: skip
"""These see every use, called or not, before its arguments are read."""
_CHOOSE = _by_name(
    in_place.stored,
    layers.as_tuple,
    layers.device_type,
    layers.extremum,
    layers.of_all,
    layers.vector_norm,
    tracking.frozen_parameters,
    layers.size,
    layers.to_device,
    layers.where,
    tracking.tracked,
    resize.interpolate,
    saving.optimizer_state,
) | {"convolution": windows.padding_layer}
"""These may pick another replacement, once the arguments are read."""
_ADJUST = _by_name(
    creation.filled, creation.from_zero, creation.loose_sizes, layers.attention, layers.class_loss, layers.embedding,
    layers.gelu, layers.in_place, layers.layer_norm, layers.pair, windows.convolution, windows.pooling,
    windows.upsampling,
)  # fmt: skip


def apply_row(callee: Site, row: Counterpart, trace: Trace, changes: Changes, *, restores: bool) -> Rewrite:
    """All but the callee's own name. Raises `CannotEdit`, with the reason if there is one to tell."""
    rewrite = Rewrite(callee, row, trace, changes, restores=restores)
    if row.adapter in _TAKE_OVER:
        _TAKE_OVER[row.adapter](rewrite)
    steps = len(changes.steps)
    if rewrite.is_replaced or (row.signature is None and not row.new.startswith("=")):
        pass
    elif rewrite.call is not None:
        _translate_call(rewrite)
    elif row.new.startswith("=") or not row.new:
        raise CannotEdit("it is not called here")
    elif any(each.default or each.conversion for each in row.parameters) and not _takes_no_options(callee):
        changes.doubts.append(f"{callee.text} is passed on, so the arguments of its calls were left as they are")
    if row.doubt and (len(changes.steps) > steps or row.new != row.old):
        changes.doubts.append(row.doubt)
    return rewrite


def _translate_call(rewrite: Rewrite) -> None:
    adapter = rewrite.row.adapter
    arguments.bind(rewrite)
    if adapter in _CHOOSE:
        _CHOOSE[adapter](rewrite)
    if rewrite.new.startswith("="):
        arguments.fill_template(rewrite, rewrite.new[1:])
        return
    arguments.convert(rewrite)
    if adapter in _ADJUST:
        _ADJUST[adapter](rewrite)
    arguments.pin(rewrite)
    if adapter == "initialisers":
        _initialisers(rewrite)
    elif adapter == "tensor_of":
        creation.single_precision(rewrite)
    rewrite.changes.edits += rewrite.arguments.edits() + surround(rewrite.arguments.site, "", rewrite.closing)


def _takes_no_options(callee: Site) -> bool:
    """As a bare decorator, or in a test of an object's class."""
    if callee.node in getattr(ancestors(callee)[0], "decorator_list", ()):
        return True
    call = next((node for node in ancestors(callee)[:2] if type(node) is ast.Call), None)
    return call is not None and api_of(Site(callee.source, call.func)) == "builtins.isinstance"


def require(path: str) -> None:
    if not exists(f"mindspore.{path}", TARGET.get()):
        raise CannotEdit(f"its counterpart {path} is not in every release that may be the target")


def rename_callee(rewrite: Rewrite) -> None:
    callee, new, changes = rewrite.callee, rewrite.new, rewrite.changes
    if rewrite.is_replaced or api_of(callee) == canonical(f"mindspore.{new}") and exists_as_spelled(callee):
        return
    last = new.rpartition(".")[2]
    if new.startswith("."):
        if rewrite.row.old.startswith("Tensor.") and not lookup.kind(f"Tensor{new}"):
            raise CannotEdit
        if last != callee.node.attr:
            changes.edits += rename_attribute(callee, last)
            changes.steps.insert(0, f"use {last}")
        return
    require(new)
    owners = meanings(Site(callee.source, callee.node.value)) if type(callee.node) is ast.Attribute else {""}
    beside = [f"{owner}.{last}" for owner in owners]
    if all(canonical(path) == canonical(f"mindspore.{new}") and exists(path, TARGET.get()) for path in beside):
        changes.edits += rename_attribute(callee, last)
    else:
        changes.edits += replace(callee, changes.spell(callee, new))
    changes.steps.insert(0, f"use {new}")


def exists_as_spelled(callee: Site) -> bool:
    return all(exists(path, TARGET.get()) for path in meanings(callee))
