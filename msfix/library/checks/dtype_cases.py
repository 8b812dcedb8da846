"""Refused dtypes that the table cannot show, since they depend on ranks or lie in an optional tuple."""

from __future__ import annotations

from collections.abc import Iterator

from msfix.domain.events import Event
from msfix.domain.faults import DtypeRefused
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor


def refusal(event: Event) -> DtypeRefused | None:
    case = _CASES.get(event.api)
    return next(case(event), None) if case else None


def _tensors(value: Value) -> list[Tensor]:
    items = value if type(value) is tuple else (value,)
    return [x for x in items if type(x) is Tensor and not (x.numpy or x.foreign) and x.dtype_name]


def _state(event: Event) -> Iterator[DtypeRefused]:
    wanted = "float16" if getattr(event.argument(0).value, "dtype_name", None) == "float16" else "float32"
    for x in _tensors(event.argument("hx").value):
        if x.dtype_name not in ("float16", "bfloat16", "float32"):
            message, key = f"{event.api} does not take a state of {x.dtype_name}", 1 if event.args[1:] else "hx"
            yield DtypeRefused(message, key=key, operand=x, wanted=wanted, is_about_precision=x.dtype == "float")


def _class_labels(event: Event) -> Iterator[DtypeRefused]:
    """Floats are taken only as probabilities, which have the rank of the logits."""
    logits = getattr(event.argument(0).value, "shape", None) or ()
    for x in _tensors(event.args[1]) if event.args[1:] else ():
        if x.dtype == "float" and x.shape is not None and len(x.shape) == len(logits) - 1:
            message = f"{event.api} does not take class labels of {x.dtype_name}; it needs int32"
            yield DtypeRefused(message, key=1, operand=x, wanted="int32", is_about_precision=False)


_CASES = {
    **dict.fromkeys(("nn.LSTM", "nn.GRU", "nn.RNN"), _state),
    "nn.CrossEntropyLoss": _class_labels,
}
