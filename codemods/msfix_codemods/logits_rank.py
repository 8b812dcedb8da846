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
    return Diagnostic(event.site, f"{called(event)}: {message_of(event)}", fixes=lambda: _fixes(event))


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


def _fixes(event: Event) -> Iterator[Proposal]:
    assert event.made is not None
    logits, labels = event.argument(0).value, event.argument(1).value
    labels = labels if type(labels) is Tensor else Tensor()
    is_primitive = event.api.startswith("ops.")
    sparse = False if is_primitive else event.made.argument("sparse").value
    reduction = "none" if is_primitive else event.made.argument("reduction").value
    shape = logits.shape
    if shape is None or type(sparse) is not bool or type(reduction) is not str:
        return
    last = _fits(labels, shape[:-1] if sparse else shape)
    first = _fits(labels, (shape[0], *shape[2:]) if sparse else shape)
    shaper = producer(logits, KEEPS_LAYOUT)
    by_conv = is_feature_map(logits)
    is_sure = last and (
        (shaper is not None and shaper.role == "dense")
        or (sparse and not first and not by_conv)
        or (not sparse and len(shape) == 3 and not by_conv)
    )
    if not is_sure and first and (not last or by_conv or (not sparse and getattr(shaper, "role", "") != "permute")):
        move = f".transpose(0, {', '.join(map(str, range(2, len(shape))))}, 1)"
        rows = f"{move}.reshape(-1, {{0}}.shape[1])"
        restore = ".reshape({0}.shape[:1] + {0}.shape[2:])"
        back = f".reshape({{0}}.shape[:1] + {{0}}.shape[2:] + {{0}}.shape[1:2]).transpose(0, {len(shape) - 1}, {', '.join(map(str, range(1, len(shape) - 1)))})"
        description = "move the classes from axis 1 to the end, and merge the other axes"
    elif last:
        rows, restore, back = ".reshape(-1, {0}.shape[-1])", ".reshape({0}.shape[:-1])", ".reshape({0}.shape)"
        description = "merge the leading axes of the logits and the labels"
    else:
        return
    adapter = Adapter(
        "per_position_loss",
        "Give the loss one row of logits for each position.",
        logits=rows,
        labels=".reshape(-1)" if sparse else rows,
        result=restore if reduction == "none" else "",
        gradient=back if is_primitive else "",
    )
    yield Proposal(description, adapt_loss(event, adapter), unsafe=not is_sure, claims=adapter.claims(event))
