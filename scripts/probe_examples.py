"""Finding a working call of each API: in its own docstring, in that of its twin in `ops`, or in the list below."""

from __future__ import annotations

import ast
import contextlib
import doctest
import inspect
import operator
import re
from typing import Any

import mindspore
from probe_calls import Example

MOST_EXAMPLES = 12
AXIS_NAMES = re.compile(r"(start_|end_|begin_\w+_)?(axis|dim)_?[012]?")
_PRELUDE = """\
import numpy as np
import mindspore
import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from mindspore import dtype as mstype
from mindspore.dataset import transforms, vision
np.random.seed(1)
def f(*shape): return Tensor(np.full(shape, 0.5), ms.float32)
def i(*shape): return Tensor(np.ones(shape), ms.int32)
def weights(): return nn.Dense(3, 2).trainable_params()
"""
_NEEDS_MORE = re.compile(r"https?:|download|communication|distributed|\binit\(")
_EQUIVALENCE = re.compile(r"prim = ops\.\w+\((.*?)\)\s+out = prim\((.*?)\).*?ops\.(\w+)\((.*?)\)", re.DOTALL)
OPERATORS = "add sub mul truediv floordiv mod pow matmul lt le gt ge eq ne and or xor neg invert".split()  # noqa: SIM905
_REDUCTIONS = "sum mean max min argmax argmin cumsum prod std var all any softmax squeeze".split()  # noqa: SIM905
_OPTIMIZERS = "Adam AdamWeightDecay Adagrad Adadelta RMSProp SGD".split()  # noqa: SIM905
_TRANSPOSES = ("transpose_a=True", "transpose_b=True", "True, True")
_AXES = ("", "0", "axis=0", "dim=0", "0, keepdim=True", "dim=0, keepdim=True", "axis=0, keepdims=True")
_SIZES = ("(24,)", "4, 6", "2, 3, 4", "2, 3, 2, 2", "2, 3, 2, 2, 1")
_RECURRENT_OPTIONS = "has_bias=True, batch_first=True, dropout=0.0, bidirectional=False"
_RECURRENT = ("", "1", f"1, {_RECURRENT_OPTIONS}", f"num_layers=1, {_RECURRENT_OPTIONS}")
USUAL_CALLS = {
    **{f"Tensor.{name}": [f"f(1, 3).{name}({axis})" for axis in _AXES] for name in _REDUCTIONS},
    **{f"Tensor.{name}": [f"f(24).{name}({sizes})" for sizes in _SIZES] for name in ("view", "reshape")},
    **{f"nn.{name}": [f"nn.{name}(weights())"] for name in _OPTIMIZERS},
    **{f"ops.{name}": [f"ops.{name}({how})(f(2, 2), f(2, 2))" for how in _TRANSPOSES] for name in ["MatMul"]},
    "ops.BatchMatMul": [f"ops.BatchMatMul({how})(f(2, 2, 2), f(2, 2, 2))" for how in _TRANSPOSES],
    "nn.Momentum": ["nn.Momentum(weights(), 0.1, 0.9)"],
    "nn.Dense": ["nn.Dense(3, 2)(f(2, 4, 3))", "nn.Dense(3, 2, has_bias=False)(f(2, 3))"],
    "nn.Conv2d": [f"nn.Conv2d(2, 4, 3, {how})(f(1, 2, 5, 5))" for how in ("", "pad_mode='pad', padding=1")],
    "nn.Dropout": ["nn.Dropout(0.5)(f(2, 3))", "nn.Dropout(p=0.5)(f(2, 3))"],
    "nn.CrossEntropyLoss": ["nn.CrossEntropyLoss()(f(2, 3), i(2))", "nn.CrossEntropyLoss()(f(2, 3), f(2, 3))"],
    "nn.SoftmaxCrossEntropyWithLogits": [
        "nn.SoftmaxCrossEntropyWithLogits(True, 'mean')(f(2, 3), i(2))",
        "nn.SoftmaxCrossEntropyWithLogits(True)(f(2, 3), i(2))",
        "nn.SoftmaxCrossEntropyWithLogits()(f(2, 3), f(2, 3))",
    ],
    **{f"nn.{name}": [f"nn.{name}(3, 4, {how})(f(2, 2, 3))" for how in _RECURRENT] for name in ("LSTM", "GRU", "RNN")},
    "nn.BCELoss": ["nn.BCELoss()(f(2, 3), f(2, 3))", "nn.BCELoss(f(2, 3))(f(2, 3), f(2, 3))"],
    **{
        f"ops.{name}": [f"ops.{name}(f(2, 3), f(2, 3))"]
        for name in ("binary_cross_entropy", "binary_cross_entropy_with_logits")
    },
    "nn.TransformerEncoderLayer": ["nn.TransformerEncoderLayer(4, 2, 8)(f(2, 3, 4))"],
    "nn.Embedding": ["nn.Embedding(5, 3)(i(2, 2))"],
    "ops.Conv2D": ["ops.Conv2D(2, 3)(f(1, 2, 5, 5), f(2, 2, 3, 3))"],
    "ops.OneHot": ["ops.OneHot()(i(2), 3, Tensor(1.0), Tensor(0.0))"],
}
"""The forms that programs use and the docstrings leave out."""


def _documented(value: Any) -> str:
    doc = getattr(value, "__doc__", None)
    if not isinstance(doc, str) or "Examples:" not in doc:
        return ""
    try:
        source = "".join(step.source for step in doctest.DocTestParser().get_examples(doc[doc.index("Examples:") :]))
    except ValueError:
        return ""
    return "" if _NEEDS_MORE.search(source) else source


class _Watched(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if getattr(node.func, "id", "") == "super":
            return node
        callee: list[ast.expr] = [node.func, ast.Constant(None)]
        if isinstance(node.func, ast.Attribute):
            callee = [node.func.value, ast.Constant(node.func.attr)]
        return ast.Call(ast.Name("_watch", ast.Load()), [*callee, *node.args], node.keywords)


def _calls_in(source: str, api: str, subject: Any, callee: Any) -> list[Example]:
    """The calls of `subject` that the source makes, as calls of `callee`."""
    found: list[Example] = []
    makers: list[tuple[Any, tuple[Any, ...], dict[str, Any]]] = []
    is_class = inspect.isclass(callee)

    def note(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *maker: Any) -> None:
        example = Example(api, callee, is_class)
        if maker:
            example.bind(callee, *maker, of_maker=True)
            example.is_called = True
        example.bind(function, args, kwargs, of_maker=is_class and not maker)
        found.append(example)

    def watch(owner: Any, member: str | None, /, *args: Any, **kwargs: Any) -> Any:
        function = owner if member is None else getattr(owner, member)
        if member in ("set_context", "set_device") or function is print:
            return None
        if isinstance(owner, mindspore.Tensor) and api == f"Tensor.{member}":
            note(callee, (owner, *args), kwargs)
        elif function is subject:
            note(callee, args, kwargs)
        for made, *maker in makers:
            if function is made:
                note(made, args, kwargs, *maker)
        try:
            result = function(*args, **kwargs)
        except Exception:
            return None  # a later call may still work
        if is_class and function is subject:
            makers.append((result, args, kwargs))
        return result

    names = {"_watch": watch, "__name__": "example"}
    exec(_PRELUDE, names)
    with contextlib.suppress(SyntaxError):
        for statement in _Watched().visit(ast.parse(source)).body:
            with contextlib.suppress(Exception):
                exec(compile(ast.fix_missing_locations(ast.Module([statement], [])), "example", "exec"), names)
    return found


def _operator(api: str, name: str) -> list[Example]:
    function = getattr(operator, f"__{name}__")
    example = Example(api, function, False)
    operands = (mindspore.Tensor([[1, 2], [3, 4]], mindspore.int32 if name in OPERATORS[-5:-2] else mindspore.float32),)
    example.bind(function, operands * (1 if name in OPERATORS[-2:] else 2), {}, of_maker=False)
    return [example]


def _as_method(name: str) -> Any:
    """Native methods are reached only through an instance."""
    method = getattr(mindspore.Tensor, name)
    is_native = not inspect.isfunction(method) or type(getattr(mindspore.Tensor(1), name)).__name__ != "method"
    return (lambda *args, **kwargs: getattr(args[0], name)(*args[1:], **kwargs)) if is_native else method


def _from_function(api: str, primitive: Any) -> list[Example]:
    """A generated primitive has no example, but says which call of a function it equals."""
    match = _EQUIVALENCE.search(primitive.__doc__ or "")
    function = match and getattr(mindspore.ops, match[3], None)
    if match is None or function is None:
        return []
    made_with, inputs, order = (re.findall(r"\w+", match[group]) for group in (1, 2, 4))
    found = []
    for twin in _calls_in(_documented(function), api, function, function):
        values = {order[slot.position]: x for slot, x in twin.values.items() if slot.position in range(len(order))}
        if values.keys() >= {*made_with, *inputs}:
            example = Example(api, primitive, True)
            example.bind(primitive, tuple(values[name] for name in made_with), {}, of_maker=True)
            example.bind(None, tuple(values[name] for name in inputs), {}, of_maker=False)
            example.is_called = True
            found.append(example)
    return found


def examples_of(api: str, subject: Any) -> list[Example]:
    owner, _, name = api.rpartition(".")
    if name.startswith("__"):
        return _operator(api, name.strip("_"))
    callee = _as_method(name) if owner == "Tensor" else subject
    found = [x for line in USUAL_CALLS.get(api, ()) for x in _calls_in(line, api, subject, callee)]
    if not found or not inspect.isclass(subject) or api.startswith("ops."):
        found += _calls_in(_documented(subject), api, subject, callee)
    if not found and not inspect.isclass(subject) and (twin := getattr(mindspore.ops, name, None)):
        found = _calls_in(_documented(twin), api, twin, callee)
    if not found and inspect.isclass(subject):
        found = _from_function(api, subject)
    if any(example.is_called for example in found) and not api.startswith("dataset."):
        found = [example for example in found if example.is_called]
    elif inspect.isclass(subject):
        found = [example for example in found if not example.is_called]
    return list({_form(example): example for example in reversed(found)}.values())[::-1][:MOST_EXAMPLES]


def _form(example: Example) -> tuple[Any, ...]:
    """Examples of one form would only repeat one another."""
    return tuple(
        (slot, value if type(value) in (bool, str) else type(value))
        + ((value.array.dtype.kind, min(value.array.ndim, 3)) if hasattr(value, "array") else ())
        for slot, value in example.given.items()
    )


def names_at(subject: Any, name: str, position: int) -> set[str]:
    """What the signatures at the head of a native function's docstring call a position."""
    lists = re.findall(
        rf"^\s*(?:\.\. \w+:: )?(?:\w+\.)?{name}\((.*)\)(?: -> .*)?$", subject.__doc__ or "", re.MULTILINE
    )
    names = [[word.partition("=")[0].strip() for word in text.split(",")] for text in lists]
    return {words[position] for words in names if 0 <= position < len(words) and "*" not in words[:position]}
