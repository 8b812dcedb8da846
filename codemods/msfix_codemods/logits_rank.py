from __future__ import annotations

from collections.abc import Iterator, Sequence

from msfix.codemod import (
    Adapter,
    Diagnostic,
    Dim,
    Event,
    Proposal,
    Tensor,
    Trace,
    adapt_loss,
    differ,
    producer,
    product,
    rule,
)
from msfix_codemods._common import KEEPS_LAYOUT, called, is_feature_map, message_of


@rule(faults="logits-rank")
def logits_rank(event: Event, trace: Trace) -> Diagnostic:
    """`SoftmaxCrossEntropyWithLogits` is given logits with three or more axes.

    The fix reshapes the logits to `(-1, classes)` and the labels to match, and restores the leading axes when there
    is no reduction. Where the framework makes the call (`Model`, `WithLossCell`), it wraps the loss in a small Cell.

    It is a default fix when the classes are known to be last: a Dense made that axis, or sparse labels fit it and not
    axis 1, or one-hot logits have three axes and come from no convolution. Otherwise it is unsafe, and transposes first
    if the classes are on axis 1, where a bare reshape would run and give a wrong loss.

    `sparse=True, reduction="mean"` with labels of the leading shape runs as it is, and is no finding.

    ```python
    logits, labels = Tensor(np.ones((2, 4, 5), np.float32)), Tensor(np.ones((2, 4), np.int32))
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="sum")
    loss(logits, labels)
    ```

    becomes

    ```python
    logits, labels = Tensor(np.ones((2, 4, 5), np.float32)), Tensor(np.ones((2, 4), np.int32))
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="sum")
    loss(logits.reshape(-1, logits.shape[-1]), labels.reshape(-1))
    ```
    """
    return Diagnostic(event.site, f"{called(event)}: {message_of(event)}", fixes=lambda: _fixes(event, trace))


def _fits(labels: Tensor, shape: Sequence[Dim]) -> bool:
    """Whether the labels may have that shape, apart from axes of size 1, or flattened."""
    if labels.shape is None:
        return True
    if len(labels.shape) == 1:
        return not differ(labels.shape[0], product(shape))
    options = [
        labels.shape,
        *(labels.shape[:at] + labels.shape[at + 1 :] for at, size in enumerate(labels.shape) if size == 1),
    ]
    return any(len(option) == len(shape) and not any(map(differ, option, shape)) for option in options)


def _options(event: Event) -> tuple[object, object]:
    """`sparse` and `reduction`."""
    if event.api.startswith("ops.") or event.made is None:
        return False, "none"
    return event.made.argument("sparse").value, event.made.argument("reduction").value


def _operand(event: Event, index: int) -> Tensor:
    value = event.argument(index).value
    return value if type(value) is Tensor else Tensor()


def _class_axis(event: Event) -> tuple[int | None, bool]:
    """-1 or 1, and whether that is certain."""
    logits, labels, sparse = _operand(event, 0), _operand(event, 1), _options(event)[0]
    shape = logits.shape
    if shape is None:
        return None, False
    last = _fits(labels, shape[:-1] if sparse else shape)
    first = _fits(labels, (shape[0], *shape[2:]) if sparse else shape)
    shaper, by_conv = producer(logits, KEEPS_LAYOUT), is_feature_map(logits)
    role = shaper.role if shaper else ""
    if last and not by_conv and (role == "dense" or (not first if sparse else len(shape) == 3 and role != "permute")):
        return -1, True
    if first and last and shaper is not None and role == "permute":
        moved = producer(shaper.inputs[0], KEEPS_LAYOUT)
        return (1 if moved is not None and moved.role == "dense" else -1), False
    return (1 if first and (not last or by_conv or not sparse) else -1 if last else None), False


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    (sparse, reduction), (axis, is_sure) = _options(event), _class_axis(event)
    rank = len(_operand(event, 0).tail)
    if axis is None or type(sparse) is not bool or type(reduction) is not str:
        return
    # One edit serves every caller, so they must all need the same one.
    for other in trace.at(event):
        if other.root.kind == "class" and other is not event:
            continue
        if _options(other) != (sparse, reduction):
            return
        if other.fault is not None and other.fault.kind == "logits-rank":
            if _class_axis(other)[0] != axis:
                return
            is_sure = is_sure and _class_axis(other)[1]
    if axis == 1:
        others = ", ".join(map(str, range(2, rank)))
        rows = f".transpose(0, {others}, 1).reshape(-1, {{0}}.shape[1])"
        restore = ".reshape({0}.shape[:1] + {0}.shape[2:])"
        order = ", ".join(map(str, (0, rank - 1, *range(1, rank - 1))))
        back = f".reshape({{0}}.shape[:1] + {{0}}.shape[2:] + {{0}}.shape[1:2]).transpose({order})"
        description = "move the classes from axis 1 to the end, and merge the other axes"
    else:
        rows, restore, back = ".reshape(-1, {0}.shape[-1])", ".reshape({0}.shape[:-1])", ".reshape({0}.shape)"
        description = "merge the leading axes of the logits and the labels"
    adapter = Adapter(
        "per_position_loss",
        "Give the loss one row of logits for each position.",
        logits=rows,
        labels=".reshape(-1)" if sparse else rows,
        result=restore if reduction == "none" else "",
        gradient=back if event.api.startswith("ops.") else "",
    )
    yield Proposal(description, adapt_loss(event, adapter), unsafe=not is_sure, claims=adapter.claims(event))
