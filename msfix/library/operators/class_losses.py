"""Losses over an axis of classes, and those of which only the reduction is modelled."""

from __future__ import annotations

from msfix.library.operators.losses import Forward, disagreement, reduced, unify
from msfix.library.operators.stored import Stored
from msfix.library.registry import function, layer, stateless
from msfix.shapes.dims import Shape, Value, differ, same, show_shape
from msfix.shapes.faults import Fault, LogitsRank
from msfix.shapes.tensor import Tensor, tensor


def _rank_fault(logits: Tensor, reduction: Value) -> Fault:
    return LogitsRank(f"the logits must have 2 axes, but they are {logits}", reduced(Tensor(), reduction))


def _per_row(logits: Tensor, labels: Tensor, sparse: Value, reduction: Value) -> Tensor:
    """The loss of each row of (batch, classes) logits. Labels are indices if `sparse`, which may be unknown."""
    if len(logits.tail) > 2:
        raise _rank_fault(logits, reduction)
    if logits.shape is not None and len(logits.shape) < 2:
        raise disagreement(logits, labels, reduction, "the logits must be (batch, classes)")
    shape = logits.ranked(2)
    forms = {True: [shape[:1]], False: [shape]}[sparse] if isinstance(sparse, bool) else [shape[:1], shape]
    for form in forms:
        fitted = unify(Tensor(form), labels)
        if fitted is not None:
            return Tensor(fitted.tail[:1] if len(forms) == 1 else shape[:1], "float")
    need = f"the labels must be {' or '.join(map(show_shape, forms))}"
    raise disagreement(logits, labels, reduction, f"with sparse={sparse!s} {need}" if len(forms) == 1 else need)


@stateless("ops.SoftmaxCrossEntropyWithLogits", role="loss")
def softmax_cross_entropy_primitive(logits: Value, labels: Value) -> tuple[Tensor, Tensor]:
    """Gives the loss of each row, and the gradient."""
    logits = tensor(logits)
    try:
        each = _per_row(logits, tensor(labels), False, "none")
    except Fault as fault:
        fault.result = (Tensor(), Tensor())
        raise
    return each, Tensor((each.axis(0), logits.ranked(2)[1]), "float")


def _sparse_mean(logits: Tensor, labels: Tensor) -> Tensor:
    """This one combination takes any number of leading axes."""
    if logits.shape is not None and len(logits.shape) < 3:
        _per_row(logits, labels, True, "mean")
    elif not _labels_may_fit(logits, labels):
        if len(logits.tail) > 2:
            message = f"logits {logits} must have the shape of the labels {labels} and then one axis of classes"
            raise LogitsRank(message, Tensor((), "float"))
        raise disagreement(logits, labels, "mean", "with sparse=True the labels must lack only the last axis")
    return Tensor((), "float")


def _labels_may_fit(logits: Tensor, labels: Tensor) -> bool:
    leading = Tensor(tail=logits.tail[:-1]) if logits.shape is None else Tensor(logits.shape[:-1])
    return unify(leading, labels) is not None


@layer("nn.SoftmaxCrossEntropyWithLogits", role="loss")
class SoftmaxCrossEntropy(Stored):
    def __init__(self, sparse: Value = False, reduction: Value = "none") -> None:
        self.sparse, self.reduction = sparse, reduction

    def __call__(self, logits: Value, labels: Value) -> Tensor:
        logits, labels = tensor(logits), tensor(labels)
        if self.sparse is True and self.reduction == "mean":
            return _sparse_mean(logits, labels)
        may_be_sparse_mean = self.sparse is not False and (
            self.reduction == "mean" or not isinstance(self.reduction, str)
        )
        if may_be_sparse_mean and _labels_may_fit(logits, labels):
            return reduced(Tensor(), self.reduction)
        return reduced(_per_row(logits, labels, self.sparse, self.reduction), self.reduction)

    def attributes(self) -> dict[str, Value]:
        return {"sparse": self.sparse, "reduction": self.reduction}


@layer("ops.SparseSoftmaxCrossEntropyWithLogits", role="loss")
def sparse_softmax_primitive(is_grad: Value = False) -> Forward:
    def forward(logits: Value, labels: Value) -> Tensor:
        return Tensor((), "float") if is_grad is False else tensor(logits).like() if is_grad is True else Tensor()

    return forward


def _without_classes(shape: Shape) -> Shape:
    """The classes are on axis 1, or on the only axis."""
    return shape[:1] + shape[2:] if len(shape) > 1 else ()


@layer("nn.CrossEntropyLoss", role="loss")
def cross_entropy_cell(
    weight: Value = None, ignore_index: Value = None, reduction: Value = "mean", label_smoothing: Value = None
) -> Forward:
    def forward(logits: Value, labels: Value) -> Tensor:
        logits, labels = tensor(logits), tensor(labels)
        if not logits.shape:
            return reduced(Tensor(), reduction)
        each = Tensor(_without_classes(logits.shape), "float")
        if unify(each, labels) is None and unify(logits, labels) is None:
            need = f"the labels must be class indices {each} or probabilities {logits}"
            raise disagreement(logits, labels, reduction, need)
        return reduced(each, reduction)

    return forward


def _clashes(size: Value, other: Value) -> bool:
    """Whether two sizes are known, different, and neither stretches."""
    return isinstance(size, int) and isinstance(other, int) and differ(size, other) and 1 not in (size, other)


def _lenient(logits: Tensor, labels: Tensor, reduction: Value, takes_probabilities: bool) -> Tensor:
    """Unlike nn.CrossEntropyLoss, these reshape and broadcast their labels, so few mismatches are sure to raise."""
    if not logits.shape or labels.shape is None:
        return reduced(Tensor(), reduction)
    if len(logits.shape) == 2 and len(labels.shape) == 1:
        (batch, classes), count = logits.shape, labels.shape[0]
        if _clashes(batch, count) and (labels.dtype == "int" or _clashes(classes, count)):
            raise disagreement(logits, labels, reduction, f"the labels must be {show_shape((batch,))}")
    each = _without_classes(logits.shape)
    forms = (each, logits.shape) if takes_probabilities and labels.dtype == "float" else (each,)
    fits = any(len(form) == len(labels.shape) and all(map(same, form, labels.shape)) for form in forms)
    return reduced(Tensor(each, "float") if fits else Tensor(), reduction)


@function("ops.cross_entropy mint.nn.functional.cross_entropy", role="loss")
def cross_entropy(
    logits: Value,
    labels: Value,
    weight: Value = None,
    ignore_index: Value = None,
    reduction: Value = "mean",
    label_smoothing: Value = None,
) -> Tensor:
    return _lenient(tensor(logits), tensor(labels), reduction, takes_probabilities=True)


@function("ops.nll_loss mint.nn.functional.nll_loss", role="loss")
def nll(
    logits: Value,
    labels: Value,
    weight: Value = None,
    ignore_index: Value = None,
    reduction: Value = "mean",
    label_smoothing: Value = None,
) -> Tensor:
    return _lenient(tensor(logits), tensor(labels), reduction, takes_probabilities=False)


@layer("mint.nn.CrossEntropyLoss", role="loss")
def mint_cross_entropy_cell(
    weight: Value = None, ignore_index: Value = None, reduction: Value = "mean", label_smoothing: Value = None
) -> Forward:
    return lambda logits, labels: cross_entropy(logits, labels, reduction=reduction)


@layer("nn.NLLLoss mint.nn.NLLLoss", role="loss")
def nll_cell(weight: Value = None, ignore_index: Value = None, reduction: Value = "mean") -> Forward:
    return lambda logits, labels: nll(logits, labels, reduction=reduction)


@layer("ops.NLLLoss", role="loss")
def nll_primitive(reduction: Value = "mean", ignore_index: Value = None) -> Forward:
    def forward(logits: Value, labels: Value, weight: Value) -> tuple[Tensor, Tensor]:
        logits, labels = tensor(logits), tensor(labels)
        if logits.shape is not None and len(logits.shape) == 2 and unify(Tensor(logits.shape[:1]), labels) is None:
            fault = disagreement(logits, labels, reduction, f"the labels must be {show_shape(logits.shape[:1])}")
            fault.result = (fault.result, Tensor((), "float"))
            raise fault
        return reduced(labels.like("float"), reduction), Tensor((), "float")

    return forward


@stateless("ops.CTCLoss", role="loss")
def ctc_primitive(x: Value, labels_indices: Value, labels_values: Value, sequence_length: Value) -> Value:
    """Gives the loss of each sequence, and the gradient."""
    shape = tensor(x).ranked(3)
    return Tensor(shape[1:2], "float"), Tensor(shape, "float")


def _any_operands(reduction: Value) -> Forward:
    return lambda logits, labels, *_, **__: reduced(Tensor(), reduction)


@layer("nn.CosineEmbeddingLoss nn.HingeEmbeddingLoss nn.MarginRankingLoss", role="loss")
def margin_cell(margin: Value = None, reduction: Value = "mean") -> Forward:
    return _any_operands(reduction)


@layer("nn.MultiLabelSoftMarginLoss", role="loss")
def multilabel_cell(weight: Value = None, reduction: Value = "mean") -> Forward:
    return _any_operands(reduction)


@layer("nn.FocalLoss", role="loss")
def focal_cell(weight: Value = None, gamma: Value = None, reduction: Value = "mean") -> Forward:
    return _any_operands(reduction)


@layer("nn.CTCLoss", role="loss")
def ctc_cell(blank: Value = None, reduction: Value = "mean", zero_infinity: Value = None) -> Forward:
    return _any_operands(reduction)


@layer("nn.TripletMarginLoss", role="loss")
def triplet_cell(
    p: Value = None, swap: Value = None, eps: Value = None, reduction: Value = "mean", margin: Value = None
) -> Forward:
    return _any_operands(reduction)


@layer("nn.MultiMarginLoss", role="loss")
def multi_margin_cell(
    p: Value = None, margin: Value = None, reduction: Value = "mean", weight: Value = None
) -> Forward:
    return _any_operands(reduction)


@layer("nn.PoissonNLLLoss", role="loss")
def poisson_cell(log_input: Value = None, full: Value = None, eps: Value = None, reduction: Value = "mean") -> Forward:
    return _any_operands(reduction)


@layer("nn.GaussianNLLLoss", role="loss")
def gaussian_cell(*, full: Value = None, eps: Value = None, reduction: Value = "mean") -> Forward:
    return _any_operands(reduction)


@layer("mint.nn.KLDivLoss", role="loss")
def mint_kl_div_cell(reduction: Value = "mean", log_target: Value = None) -> Forward:
    return _any_operands(reduction)


@function("mint.nn.functional.kl_div", role="loss")
def mint_kl_div(logits: Value, labels: Value, reduction: Value = "mean", log_target: Value = None) -> Tensor:
    return reduced(Tensor(), reduction)


@function("ops.cosine_embedding_loss ops.margin_ranking_loss", role="loss")
def pair_margin(input1: Value, input2: Value, target: Value, margin: Value = None, reduction: Value = "mean") -> Tensor:
    return reduced(Tensor(), reduction)
