"""Layers and losses, when ranks, sizes or arguments are not known. The shapes here were measured on MindSpore."""

import ast

import pytest

from msfix.analysis.snippet import evaluate
from tests.library.oracle.compare import PRELUDE, agrees

HEADER = PRELUDE + "import elsewhere\n"


def vaguer(snippet):
    """Each way to know less about one argument, one size, or the rank of one tensor."""
    for node in ast.walk(ast.parse(snippet)):
        stand_ins = []
        if isinstance(node, ast.Constant | ast.Tuple | ast.List):
            stand_ins = ["elsewhere.value"]
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("f", "i"):
            stand_ins = ["elsewhere.value"]
            if node.args and node.func.id == "f":  # a Dense gives floats
                stand_ins.append(f"nn.Dense(elsewhere.width, {ast.unparse(node.args[-1])})(elsewhere.value)")
        for stand_in in stand_ins:
            yield snippet[: node.col_offset] + stand_in + snippet[node.end_col_offset :]


MEASURED = {
    "nn.Dense(3, 4)(f(5, 2, 3))": (5, 2, 4),
    "nn.Dense(3, 4, activation=nn.ReLU())(f(2, 3))": (2, 4),
    "nn.Embedding(7, 5)(i(2, 3))": (2, 3, 5),
    "nn.Conv2d(4, 6, 3, 2)(f(2, 4, 7, 8))": (2, 6, 4, 4),
    "nn.Conv2d(4, 6, 3, 2, 'valid', 0, 2)(f(2, 4, 7, 8))": (2, 6, 2, 2),
    "nn.Conv2d(4, 6, (3, 1), 1, 'pad', (1, 0, 2, 2))(f(2, 4, 7, 8))": (2, 6, 6, 12),
    "nn.Conv2dTranspose(4, 6, 4, 2, 'pad', 1)(f(2, 4, 7, 8))": (2, 6, 14, 16),
    "nn.MaxPool2d(2)(f(2, 4, 7, 8))": (2, 4, 6, 7),
    "nn.MaxPool2d(3, 2, 'same')(f(2, 4, 7, 2))": (2, 4, 4, 1),
    "nn.AvgPool1d(2, 2, 'same')(f(2, 4, 5))": (2, 4, 3),
    "nn.AdaptiveAvgPool2d((None, 3))(f(2, 4, 7, 8))": (2, 4, 7, 3),
    "nn.BatchNorm1d(4)(f(2, 4))": (2, 4),
    "nn.BatchNorm2d(4)(f(2, 4, 3, 5))": (2, 4, 3, 5),
    "nn.LayerNorm((3, 4), 1, 1)(f(2, 3, 4))": (2, 3, 4),
    "nn.LSTM(3, 5, 2, True, True, 0.0, True)(f(2, 4, 3))": [(2, 4, 10), [(4, 2, 5), (4, 2, 5)]],
    "nn.RNNCell(3, 5)(f(2, 3), f(1, 5))": (2, 5),
    "nn.Pad(((0, 0), (1, 2)))(f(3, 4))": (3, 7),
    "ops.interpolate(f(2, 4, 3, 5), (4, 9), None, 'bilinear')": (2, 4, 4, 9),
    "nn.MSELoss('none')(f(4, 1), f(4))": (4, 4),
    "nn.BCELoss(None, 'none')(f(4, 3), f(4, 3))": (4, 3),
    "nn.SoftmaxCrossEntropyWithLogits(True, 'none')(f(2, 3), i(2))": (2,),
    "nn.SoftmaxCrossEntropyWithLogits(True, 'mean')(f(2, 3, 4), i(2, 3))": (),
    "nn.CrossEntropyLoss(None, -100, 'none')(f(2, 3, 4), i(2, 4))": (2, 4),
}


@pytest.mark.parametrize("snippet", MEASURED)
def test_knowing_less_claims_nothing_false(snippet):
    assert str(evaluate(HEADER + snippet).value) == str(MEASURED[snippet]).replace("[", "(").replace("]", ")")
    for variant in vaguer(snippet):
        outcome = evaluate(HEADER + variant)
        assert not outcome.faults, variant
        assert agrees(outcome.value, MEASURED[snippet]), variant


@pytest.mark.parametrize(
    ("snippet", "shape"),
    [
        ("nn.Dense(3, 4, activation=nn.GLU())(f(2, 3))", (2, 2)),
        ("nn.AvgPool1d(5, 2, 'same')(f(2, 4, 5))", (2, 4, 1)),
        ("nn.AvgPool1d(5, 3, 'same', ceil_mode=True)(f(2, 4, 6))", (2, 4, 2)),
        ("mint.nn.NLLLoss(reduction='none')(f(1, 6, 6, 4), f(1, 6, 6, 4))", (1, 6, 6, 4)),
        ("mint.nn.AdaptiveMaxPool2d(-1)(f(4, 5, 5))", (4, 5, 5)),
        ("v = ms.dataset.vision\nv.ToTensor()(v.RandomGrayscale(1.0)(v.ToPIL()(np.ones((20, 31)))))", (3, 20, 31)),
        ("mint.nn.AvgPool1d(4, 2, padding=2)(f(1, 2, 4, 8))", (1, 2, 4, 5)),  # by the graph compiler
        ("mint.nn.AvgPool3d((2, 5, 3), 3)(f(2, 4, 1, 5, 2))", (2, 4, 1, 1, 1)),  # by the graph compiler
        ("nn.MaxPool2d(4, 3)(f(2, 4, 6, 2))", (2, 4, 1, 1)),
        ("ops.MaxPoolWithArgmax(3, 2)(f(2, 4, 1, 6))[0]", (2, 4, 0, 2)),
        ("nn.Conv2d(4, 6, (5, 3), 3, 'pad', (2, 1, 1, 1), 2)(f(2, 4, 3, 6))", (2, 6, 0, 2)),
        ("nn.Conv3d(2, 2, 3, 1, 'valid')(f(1, 2, 2, 2, 2))", (1, 2, 0, 0, 0)),
        ("ms.dataset.transforms.OneHot(1)(np.zeros((), np.int32))", ()),
        ("ms.dataset.vision.Equalize()(np.ones((9, 8), np.uint8))", (9, 8, 1)),  # on 2.0
    ],
)
def test_oddities_that_run_are_not_contradicted(snippet, shape):
    outcome = evaluate(HEADER + snippet)
    assert not outcome.faults
    assert agrees(outcome.value, shape)


@pytest.mark.parametrize(
    ("snippet", "kind"),
    [
        ("nn.Dense(3, 4)(f(elsewhere.batch, 5))", "dense-width"),
        ("nn.Conv2d(3, 4, 1)(nn.Conv2d(1, 2, 1)(elsewhere.value))", "conv-channels"),
        ("nn.Conv2d(3, 4, 3, padding=1)", "conv-padding"),
        ("nn.Conv2d(3, 4, 3, 2, 'valid')(f(1, 3, 2, elsewhere.width))", "kernel-too-large"),
        ("nn.MaxPool2d(2, 2)(f(1, 3, 1, elsewhere.width))", "kernel-too-large"),
        ("nn.BatchNorm2d(3)(nn.Conv2d(1, 2, 1)(elsewhere.value))", "norm-features"),
        ("nn.SoftmaxCrossEntropyWithLogits()(f(elsewhere.batch, 3, 4), elsewhere.value)", "logits-rank"),
        ("nn.BCELoss()(f(elsewhere.batch, 3), f(elsewhere.batch, 2))", "loss-shape"),
    ],
)
def test_a_fault_needs_only_the_sizes_that_clash(snippet, kind):
    assert [fault.kind for fault in evaluate(HEADER + snippet).faults] == [kind]
