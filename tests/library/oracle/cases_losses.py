"""Losses."""

from tests.library.oracle.axes import call, cases_into, operand

CASES = {}
cases = cases_into(CASES)

WITHOUT_CPU_KERNEL = """mint.nn.functional.mse_loss mint.nn.functional.l1_loss mint.nn.MSELoss mint.nn.L1Loss
    nn.SoftMarginLoss ops.SoftMarginLoss ops.soft_margin_loss mint.nn.CrossEntropyLoss
    mint.nn.functional.cross_entropy nn.TripletMarginLoss mint.nn.KLDivLoss
    mint.nn.functional.kl_div"""
NOT_COMPARED = dict.fromkeys(WITHOUT_CPU_KERNEL.split(), "no CPU kernel")


def resembling(dice, shape):
    """The shape itself, or one of the usual slips."""
    slips = [(*shape, 1), shape[:-1], shape[1:], (*shape[:-1], 1), (1, *shape[1:]), (*shape[:-1], 5), (5, *shape[1:])]
    return dice.pick(shape, dice.pick(*slips, shape[::-1]))


def reduction(dice):
    return dice.pick((), ("reduction='none'",), ("reduction='mean'",), ("reduction='sum'",))


def loss(name, first, *others, options=()):
    if name.rpartition(".")[2][0].isupper():
        return call(name, first, *others, init=options)
    return call(name, first, *others, *options)


@cases("ops.mse_loss ops.l1_loss nn.MSELoss nn.L1Loss")
@cases("nn.MAELoss nn.HuberLoss ops.huber_loss nn.KLDivLoss ops.KLDivLoss ops.kl_div")
@cases("nn.SmoothL1Loss ops.SmoothL1Loss ops.smooth_l1_loss")
@cases("mint.nn.SmoothL1Loss mint.nn.functional.smooth_l1_loss nn.BCELoss mint.nn.BCELoss ops.BinaryCrossEntropy")
@cases("mint.nn.BCEWithLogitsLoss nn.BCEWithLogitsLoss ops.binary_cross_entropy ops.binary_cross_entropy_with_logits")
@cases("mint.nn.functional.binary_cross_entropy mint.nn.functional.binary_cross_entropy_with_logits")
@cases("nn.HingeEmbeddingLoss nn.MultiLabelSoftMarginLoss nn.PoissonNLLLoss")
def elementwise(dice, name):
    shape = dice.pick((2, 3), dice.shape(0))
    return loss(name, shape, operand(name, resembling(dice, shape)), options=reduction(dice))


@cases("nn.RMSELoss nn.DiceLoss ops.SigmoidCrossEntropyWithLogits")
def without_options(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, resembling(dice, shape)))


@cases("ops.BCEWithLogitsLoss")
def weighted(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, resembling(dice, shape)), "f(1)", "f(1)", init=reduction(dice))


@cases("ops.L2Loss")
def l2(dice, name):
    return call(name, dice.shape())


def logits_shape(dice):
    return dice.pick((2, 3), (4, 1), (1, 3), (2, 3, 4), (2, 3, 4, 6), (3,), dice.shape())


@cases("nn.SoftmaxCrossEntropyWithLogits")
def softmax_cell(dice, name):
    shape, sparse = logits_shape(dice), dice.pick(False, True)
    labels = operand(name, resembling(dice, shape[:-1] if sparse else shape), "i" if sparse else "f")
    return call(name, shape, labels, init=(sparse, *reduction(dice)))


@cases("ops.SoftmaxCrossEntropyWithLogits")
def softmax_primitive(dice, name):
    shape = logits_shape(dice)
    return call(name, shape, operand(name, resembling(dice, shape)))


@cases("ops.SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_primitive(dice, name):
    shape = logits_shape(dice)
    return call(name, shape, operand(name, resembling(dice, shape[:-1]), "i"), init=dice.pick((), (True,)))


def class_labels(dice, name, shape):
    if dice.pick(True, True, False):
        return operand(name, resembling(dice, shape[:1] + shape[2:] if shape[1:] else ()), "i")
    return operand(name, resembling(dice, shape))


@cases("nn.CrossEntropyLoss nn.NLLLoss ops.cross_entropy ops.nll_loss nn.MultiMarginLoss")
@cases("mint.nn.NLLLoss mint.nn.functional.nll_loss")
def over_classes(dice, name):
    shape = logits_shape(dice)
    labels = class_labels(dice, name, shape) + (".long()" if "Margin" in name else "")
    return loss(name, shape, labels, options=reduction(dice))


@cases("nn.FocalLoss")
def focal(dice, name):
    shape = dice.pick((2, 3), (2, 3, 4))
    return call(name, shape, operand(name, resembling(dice, shape)), init=reduction(dice))


@cases("ops.NLLLoss")
def nll_primitive(dice, name):
    shape = logits_shape(dice)
    return call(name, shape, class_labels(dice, name, shape), operand(name, shape[-1:]), init=reduction(dice))


@cases("ops.CTCLoss")
def ctc_primitive(dice, name):
    indices = "Tensor([[0, 0], [1, 0]], ms.int64)"
    return call(name, (dice.number(2, 5), 2, 3), indices, "i(2)", "Tensor([2, 2], ms.int32)")


@cases("nn.CTCLoss")
def ctc_cell(dice, name):
    return call(name, (5, 2, 3), "i(2, 2) + 1", (5, 5), (2, 2), init=reduction(dice))


@cases("nn.CosineEmbeddingLoss ops.cosine_embedding_loss nn.MarginRankingLoss ops.margin_ranking_loss")
@cases("nn.GaussianNLLLoss")
def three_operands(dice, name):
    shape = dice.shape(2, 2)
    third = shape[:1] if "osine" in name else shape
    return loss(name, shape, operand(name, resembling(dice, shape)), operand(name, third), options=reduction(dice))
