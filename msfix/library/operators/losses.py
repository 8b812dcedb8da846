"""Losses that compare a prediction with a target element by element."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.registry import function, layer, stateless
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Value, differ
from msfix.shapes.faults import Fault, LossShape
from msfix.shapes.ranks import best_known, with_trailing
from msfix.shapes.tensor import Tensor, tensor

Forward = Callable[..., Value]


def reduced(each: Tensor, reduction: Value) -> Tensor:
    """The loss, given the loss of each element."""
    if reduction in ("mean", "sum", "batchmean"):
        return Tensor((), "float")
    return each if reduction == "none" else Tensor()


def disagreement(logits: Tensor, labels: Tensor, reduction: Value, need: str) -> Fault:
    return LossShape(f"logits {logits} and labels {labels} disagree: {need}", reduced(Tensor(), reduction))


def unify(a: Tensor, b: Tensor) -> Tensor | None:
    """The shape of two tensors that must have the same one, or None if they provably do not."""
    for one, other in ((a, b), (b, a)):
        if one.shape is not None and len(other.tail) > len(one.shape):
            return None
    shared = min(len(a.tail), len(b.tail))
    left, right = a.tail[len(a.tail) - shared :], b.tail[len(b.tail) - shared :]
    if any(map(differ, left, right)):
        return None
    fuller = max(a, b, key=lambda x: (x.shape is not None, len(x.tail)))
    return with_trailing(fuller, tuple(map(best_known, left, right)))


def matched(logits: Value, labels: Value, reduction: Value = "mean") -> Tensor:
    """A loss whose operands must have one shape."""
    logits, labels = tensor(logits), tensor(labels)
    each = unify(logits, labels)
    if each is None:
        raise disagreement(logits, labels, reduction, "they must have the same shape")
    return reduced(each, reduction)


@function(
    "ops.mse_loss ops.mse_loss_ext ops.l1_loss mint.nn.functional.mse_loss mint.nn.functional.l1_loss", role="loss"
)
def broadcasting(logits: Value, labels: Value, reduction: Value = "mean") -> Tensor:
    """A loss that subtracts its operands, and so broadcasts them."""
    logits, labels = tensor(logits), tensor(labels)
    try:
        return reduced(broadcast(logits, labels), reduction)
    except Fault:
        raise disagreement(logits, labels, reduction, "they cannot be broadcast together") from None


@layer("nn.MSELoss nn.L1Loss nn.MAELoss mint.nn.MSELoss mint.nn.L1Loss", role="loss")
def broadcasting_cell(reduction: Value = "mean") -> Forward:
    return lambda logits, labels: broadcasting(logits, labels, reduction)


@stateless("nn.RMSELoss", role="loss")
def rmse(logits: Value, labels: Value) -> Tensor:
    return broadcasting(logits, labels)


@layer("nn.HuberLoss", role="loss")
def huber_cell(reduction: Value = "mean", delta: Value = None) -> Forward:
    return broadcasting_cell(reduction)


@function("ops.huber_loss", role="loss")
def huber(logits: Value, labels: Value, reduction: Value = "mean", delta: Value = None) -> Tensor:
    return broadcasting(logits, labels, reduction)


@layer("nn.KLDivLoss ops.KLDivLoss nn.SoftMarginLoss ops.SoftMarginLoss", role="loss")
def matched_cell(reduction: Value = "mean") -> Forward:
    return lambda logits, labels: matched(logits, labels, reduction)


function("ops.kl_div ops.soft_margin_loss", role="loss")(matched)


@stateless("nn.DiceLoss", role="loss")
def dice(logits: Value, labels: Value) -> Tensor:
    return matched(logits, labels)


@stateless("ops.SigmoidCrossEntropyWithLogits", role="loss")
def sigmoid_cross_entropy(logits: Value, labels: Value) -> Tensor:
    return matched(logits, labels, "none")


@layer("nn.SmoothL1Loss ops.SmoothL1Loss", role="loss")
def smooth_l1_cell(beta: Value = None, reduction: Value = "none") -> Forward:
    return matched_cell(reduction)


@function("ops.smooth_l1_loss", role="loss")
def smooth_l1(logits: Value, labels: Value, beta: Value = None, reduction: Value = "none") -> Tensor:
    return matched(logits, labels, reduction)


@layer("mint.nn.SmoothL1Loss", role="loss")
def mint_smooth_l1_cell(reduction: Value = "mean", beta: Value = None) -> Forward:
    return matched_cell(reduction)


@function("mint.nn.functional.smooth_l1_loss", role="loss")
def mint_smooth_l1(logits: Value, labels: Value, reduction: Value = "mean", beta: Value = None) -> Tensor:
    return matched(logits, labels, reduction)


@layer("nn.BCELoss mint.nn.BCELoss mint.nn.BCEWithLogitsLoss", role="loss")
def bce_cell(weight: Value = None, reduction: Value = "mean", pos_weight: Value = None) -> Forward:
    return matched_cell(reduction)


@layer("nn.BCEWithLogitsLoss", role="loss")
def bce_with_logits_cell(reduction: Value = "mean", weight: Value = None, pos_weight: Value = None) -> Forward:
    return matched_cell(reduction)


@layer("ops.BinaryCrossEntropy", role="loss")
def bce_primitive(reduction: Value = "mean") -> Forward:
    return lambda logits, labels, weight=None: matched(logits, labels, reduction)


@layer("ops.BCEWithLogitsLoss", role="loss")
def bce_with_logits_primitive(reduction: Value = "mean") -> Forward:
    return lambda logits, labels, weight=None, pos_weight=None: matched(logits, labels, reduction)


@function(
    "ops.binary_cross_entropy mint.nn.functional.binary_cross_entropy",
    "mint.nn.functional.binary_cross_entropy_with_logits",
    role="loss",
)
def bce(
    logits: Value, labels: Value, weight: Value = None, reduction: Value = "mean", pos_weight: Value = None
) -> Tensor:
    return matched(logits, labels, reduction)


@function("ops.binary_cross_entropy_with_logits", role="loss")
def bce_with_logits(
    logits: Value, labels: Value, weight: Value = None, pos_weight: Value = None, reduction: Value = "mean"
) -> Tensor:
    return matched(logits, labels, reduction)


@stateless("ops.L2Loss")
def l2_loss(x: Value) -> Tensor:
    return Tensor((), "float")
