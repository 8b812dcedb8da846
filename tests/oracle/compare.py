"""Run one snippet on real MindSpore and through msfix, and compare the shapes.

Each `cases_*.py` beside this file has `CASES`: canonical API name -> Hypothesis strategy of snippets, and may have
`NOT_COMPARED`: name -> reason. A snippet is Python whose last line is an expression; it can use the names in PRELUDE.
"""

import ast

from msfix.engine.snippet import evaluate
from msfix.shapes.dims import Unknown
from msfix.shapes.tensor import Tensor

PRELUDE = """\
import numpy as np
import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, nn, ops
def f(*shape): return Tensor(np.ones(shape), ms.float32)
def i(*shape): return Tensor(np.zeros(shape), ms.int32)
def b(*shape): return Tensor(np.ones(shape), ms.bool_)
"""

RAISES = "raises"


def real_outline(value):
    if isinstance(value, tuple | list):
        return [real_outline(item) for item in value]
    if hasattr(value, "asnumpy"):
        value = value.asnumpy()  # operators run asynchronously, so this is where they raise
    return tuple(value.shape) if hasattr(value, "shape") else value


def run_real(snippet):
    tree = ast.parse(PRELUDE + snippet)
    last = ast.Expression(tree.body.pop().value)
    names = {}
    try:
        exec(compile(tree, "<snippet>", "exec"), names)
        return real_outline(eval(compile(last, "<snippet>", "eval"), names)), None
    except Exception as error:
        return RAISES, error


def agrees(inferred, real):
    """Whether nothing that msfix claims is wrong."""
    if isinstance(inferred, Unknown):
        return True
    if isinstance(inferred, Tensor):
        if not isinstance(real, tuple) or len(real) < len(inferred.tail):
            return False
        if inferred.shape is not None and len(real) != len(inferred.shape):
            return False
        return all(agrees(dim, size) for dim, size in zip(reversed(inferred.tail), reversed(real), strict=False))
    if isinstance(inferred, tuple):
        return isinstance(real, list) and len(real) == len(inferred) and all(map(agrees, inferred, real))
    return inferred == real


def is_informative(inferred):
    if isinstance(inferred, Tensor):
        return inferred.shape is not None
    if isinstance(inferred, tuple):
        return all(map(is_informative, inferred))
    return not isinstance(inferred, Unknown)


def compare(api, snippet):
    """Fail on a false fault or a wrong shape. Returns "shape", "fault", "missed" or "unknown"."""
    outcome = evaluate(PRELUDE + snippet, version=(2, 10))
    assert api in outcome.apis, f"{snippet} never reaches {api}"
    real, error = run_real(snippet)
    if outcome.faults:
        assert real == RAISES, f"{snippet} gives {real}, but msfix says: {outcome.faults[0]}"
        return "fault"
    if error is not None:
        return "missed"
    assert agrees(outcome.value, real), f"{snippet} gives {real}, but msfix says {outcome.value}"
    return "shape" if is_informative(outcome.value) else "unknown"
