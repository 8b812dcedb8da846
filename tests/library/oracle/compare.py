"""Run one snippet on real MindSpore and through msfix, and compare the shapes and dtypes.

Each `cases_*.py` beside this file has `CASES`: canonical API name -> Hypothesis strategy of snippets, and may have
`NOT_COMPARED`: name -> reason, and `ADD_MISTAKES = True` to have near misses of its snippets compared as well.
A snippet is Python whose last line is an expression; it can use the names in PRELUDE.
ORACLE_PYTHON names another interpreter to run the snippets, such as one that has MindSpore 2.0.
"""

import atexit
import json
import math
import os
import pickle
import subprocess
import sys
from functools import cache

from msfix.analysis.snippet import evaluate
from msfix.catalogue.versions import OLDEST
from msfix.shapes.dims import Unknown
from msfix.shapes.tensor import Tensor
from tests.library.oracle import worker

PRELUDE = """\
import numpy as np
import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, nn, ops
def f(*shape): return Tensor(np.ones(shape), ms.float32)
def i(*shape): return Tensor(np.zeros(shape), ms.int32)
def b(*shape): return Tensor(np.ones(shape), ms.bool_)
"""

RAISES = worker.RAISES
# These have no CPU kernel, and the graph compiler leaves the check of the inner sizes to the kernel.
_INNER_SIZES_UNCHECKED = {"mint.mm", "mint.dot"}


class Framework:
    """The MindSpore of one Python interpreter."""

    def __init__(self, python):
        self._process = subprocess.Popen([python, worker.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self._process.communicate)
        self.version = pickle.load(self._process.stdout)
        self.prelude = PRELUDE.replace(" mint,", "") if self.version == OLDEST else PRELUDE

    def run(self, snippet):
        self._process.stdin.write(json.dumps(self.prelude + snippet).encode() + b"\n")
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


@cache
def framework():
    return Framework(os.environ.get("ORACLE_PYTHON", sys.executable))


def run_real(snippet):
    """The outline of the value and None, or RAISES and the text of the error."""
    return framework().run(snippet)


def agrees(inferred, real):
    """Whether nothing that msfix claims is wrong. Where only the graph compiler answers, it gives no dtype."""
    if isinstance(real, dict):
        is_tensor = isinstance(inferred, Tensor) and inferred.dtype_name is not None
        return (not is_tensor or inferred.dtype_name == real["dtype"]) and agrees(inferred, real["shape"])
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
    if type(inferred) is float and type(real) is float:
        # NumPy picks its kernels by processor, and their last bits differ from the C library's.
        return math.isclose(inferred, real, rel_tol=1e-12)
    return inferred == real


def is_informative(inferred):
    if isinstance(inferred, Tensor):
        return inferred.shape is not None
    if isinstance(inferred, tuple):
        return any(map(is_informative, inferred)) or not inferred
    return not isinstance(inferred, Unknown)


def compare(api, snippet):
    """Fail on a false fault or a wrong shape. Returns "shape", "fault", "missed" or "unknown".

    What msfix says when it does not know the version must hold too. `api`, unless None, must be reached.
    """
    real, error = run_real(snippet)
    _judge(snippet, evaluate(framework().prelude + snippet, None), real, error, "with no version")
    outcome = evaluate(framework().prelude + snippet, framework().version)
    verdict = _judge(snippet, outcome, real, error, f"for {framework().version}")
    is_folded = isinstance(outcome.value, int | float)  # arithmetic on plain numbers leaves no event
    assert api in {*outcome.apis, None} or is_folded or verdict != "shape", f"{snippet} never reaches {api}"
    return verdict


def _judge(snippet, outcome, real, error, target):
    if outcome.faults and outcome.faults[0].kind == "matmul-inner" and outcome.apis & _INNER_SIZES_UNCHECKED:
        return "unknown"
    if outcome.faults:
        assert error is not None, f"{snippet} gives {real}, but msfix {target} says: {outcome.faults[0]}"
        return "fault"
    if error is not None:
        return "missed"
    assert agrees(outcome.value, real), f"{snippet} gives {real}, but msfix {target} says {_shown(outcome.value)}"
    return "shape" if is_informative(outcome.value) else "unknown"


def _shown(value):
    return [*map(_shown, value)] if isinstance(value, tuple) else f"{value} {getattr(value, 'dtype_name', '')}"
