"""Measure how many inputs the common primitives take.

Their `__call__` cannot tell: it is `*args` on 2.0, graph mode bypasses it, and some kernels ignore surplus inputs.
So each is run with too few and too many, in both modes. Primitives without a sample here are never checked.
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Collection, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import mindspore
import numpy

# Constructors, and every input that they take. x is a matrix, v a vector, i indices, b a mask and m an image.
_SAMPLES = {
    "x": """
        Abs() Argmax() ArgMaxWithValue() ArgMinWithValue() Cos() DType() Erf() Exp() Flatten() Floor() GeLU()
        HSigmoid() HSwish() L2Loss() L2Normalize() Log() LogSoftmax() Neg() OnesLike() Pad(((1,1),(1,1))) Rank()
        Reciprocal() ReLU() Round() Rsqrt() Shape() Sigmoid() Sign() Sin() Size() Softmax() Softplus() Split(0,2)
        Sqrt() Square() Squeeze() Tanh() Unstack() ZerosLike() BroadcastTo((2,2)) Sort()
    """,
    "x x": """
        Add() Div() Equal() FloorDiv() Greater() GreaterEqual() KLDivLoss('sum') Less() LessEqual() MatMul() Maximum()
        Minimum() Mul() NotEqual() Pow() RealDiv() SigmoidCrossEntropyWithLogits() SmoothL1Loss()
        SoftmaxCrossEntropyWithLogits() SquaredDifference() Sub()
    """,
    "x x x": "BinaryCrossEntropy()",
    "x x x x": "BCEWithLogitsLoss()",
    "x i": "GatherNd() SparseSoftmaxCrossEntropyWithLogits()",
    "x i v": "NLLLoss()",
    "x i 0": "Gather()",
    "x v": "BiasAdd()",
    "x 1": "CumSum() ExpandDims() ReduceMax() ReduceMean() ReduceMin() ReduceProd() ReduceSum() TopK()",
    "x (1,0)": "Transpose()",
    "x (2,2)": "Reshape() Tile()",
    "x (0,0) (1,1)": "Slice()",
    "x (0,0) (1,1) (1,1)": "StridedSlice()",
    "x mindspore.float16": "Cast()",
    "(x,x)": "AddN() Concat() Stack()",
    "(2,2) mindspore.float32": "Ones() Zeros()",
    "mindspore.float32 (2,2) 1": "Fill()",
    "i 2 v[0] v[1]": "OneHot()",
    "b": "LogicalNot()",
    "b b": "LogicalAnd() LogicalOr()",
    "b x x": "Select()",
    "m": "AvgPool() MaxPool() ResizeBilinear((4,4)) ResizeNearestNeighbor((4,4))",
    "m m": "BatchMatMul() Conv2D(2,2)",
}
_SECONDS_PER_TRIAL = 120
_SURPLUS = ("None", "x", "1", "False")
_PROGRAM = """
import mindspore
from mindspore import nn, ops

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.op = ops.{constructor}

    def construct(self, x, v, i, b, m):
        return self.op({inputs})
"""

Trial = tuple[str, tuple[str, ...]]


def _force(result: object) -> None:
    for part in result if isinstance(result, tuple) else (result,):
        if hasattr(part, "asnumpy"):
            part.asnumpy()


def _runs(trial: Trial, path: Path) -> bool:
    path.write_text(_PROGRAM.format(constructor=trial[0], inputs=", ".join(trial[1])), encoding="utf-8")
    halves = [numpy.full(shape, 0.5, numpy.float32) for shape in ((2, 2), (2,), (2, 2, 2, 2))]
    x, v, m = map(mindspore.Tensor, halves)
    i, b = mindspore.Tensor([0, 1], mindspore.int32), mindspore.Tensor(halves[0] > 0)
    importlib.invalidate_caches()
    program = importlib.import_module(path.stem)  # Graph mode reads the source of an importable module.
    try:
        _force(program.Net()(x, v, i, b, m))
    except Exception:
        return False
    return True


def _work(trials: list[Trial], mode: int, folder: str, results: Connection) -> None:
    # Each refusal logs an error, and graph mode also leaves a dump in the current folder.
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    mindspore.set_context(mode=mode)
    sys.path.insert(0, folder)
    for number, trial in enumerate(trials):
        signal.alarm(_SECONDS_PER_TRIAL)
        ran = _runs(trial, Path(folder, f"trial{number}.py"))
        results.send(ran)
        # An error that is raised late must not count against the next trial.
        if not ran and mode == mindspore.PYNATIVE_MODE and not _runs(("Neg()", ("x",)), Path(folder, f"c{number}.py")):
            return


def _successes(trials: list[Trial], mode: int) -> set[Trial]:
    """Run the trials in a child process, which is replaced when one kills it."""
    outcomes: list[bool] = []
    while len(outcomes) < len(trials):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        with tempfile.TemporaryDirectory() as folder:
            arguments = (trials[len(outcomes) :], mode, folder, sender)
            child = multiprocessing.get_context("fork").Process(target=_work, args=arguments)
            child.start()
            sender.close()
            with contextlib.suppress(EOFError):
                while True:
                    outcomes.append(receiver.recv())
            child.join()
        if child.exitcode:
            outcomes.append(False)
    return {trial for trial, ran in zip(trials, outcomes) if ran}  # noqa: B905


def _variants(inputs: tuple[str, ...]) -> list[tuple[str, ...]]:
    fewer = [inputs[:count] for count in range(len(inputs) + 1)]
    return fewer + [inputs + (surplus,) * count for surplus in _SURPLUS for count in (1, 2)]


def _declared_counts(name: str) -> tuple[int, ...]:
    """The fewest and most inputs that `__call__` names. Another device may take one that the CPU kernel refuses."""
    spec = inspect.getfullargspec(getattr(mindspore.ops, name).__call__)
    most = len(spec.args) - 1
    return () if spec.varargs else (most - len(spec.defaults or ()), most)


def rows(only: Collection[str] = ()) -> Iterator[str]:
    """A row for each sampled primitive that this release can run, or for those named."""
    samples = [
        (constructor, tuple(inputs.split()))
        for inputs, constructors in _SAMPLES.items()
        for constructor in constructors.split()
        if not only or constructor.partition("(")[0] in only
    ]
    trials = [(constructor, variant) for constructor, inputs in samples for variant in _variants(inputs)]
    eager, compiled = _successes(trials, mindspore.PYNATIVE_MODE), _successes(trials, mindspore.GRAPH_MODE)
    for constructor, inputs in samples:
        if (constructor, inputs) in eager & compiled:
            counts = [len(variant) for variant in _variants(inputs) if (constructor, variant) in eager | compiled]
            name = constructor.partition("(")[0]
            declared = _declared_counts(name)
            least, most = min(*counts, *declared, len(inputs)), max([len(inputs), *declared])
            words = [f"input{index + 1}" + "=" * (index >= least) for index in range(most)]
            # In PyNative mode 2.0 also joins bare tensors, which no variant of a tuple sample shows.
            is_lenient = name == "Concat" and mindspore.__version__.startswith("2.0.")
            words += ["*args"] * (max(counts) > most or is_lenient)
            yield f"inputs ops.{name}\t({' '.join(words)})"
