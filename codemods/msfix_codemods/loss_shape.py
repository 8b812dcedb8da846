from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Adapter,
    Diagnostic,
    Event,
    Proposal,
    Tensor,
    Trace,
    adapt_loss,
    is_int,
    resize_placeholder,
    rule,
    same,
)
from msfix_codemods._common import called, message_of


@rule(faults="loss-shape", roles="loss")
def loss_shape(event: Event, trace: Trace) -> Diagnostic | None:
    """The logits and the labels of a loss disagree in shape.

    For `(N, 1)` against `(N,)`, the default fix reshapes the labels. Losses such as `nn.MSELoss` do not crash on that:
    they broadcast to `(N, N)` and give a wrong value. That is a warning, with the same fix as an unsafe one. For other
    shapes, the unsafe fix resizes labels that are a placeholder: made-up data in a script, with a literal shape.

    ```python
    scores, labels = Tensor(np.ones((6, 1), np.float32)), Tensor(np.ones(6, np.float32))
    nn.BCEWithLogitsLoss()(scores, labels)
    ```

    becomes

    ```python
    scores, labels = Tensor(np.ones((6, 1), np.float32)), Tensor(np.ones(6, np.float32))
    nn.BCEWithLogitsLoss()(scores, labels.reshape(-1, 1))
    ```
    """
    logits, labels = event.argument(0).value, event.argument(1).value
    if event.constructs or type(logits) is not Tensor or type(labels) is not Tensor:
        return Diagnostic(event.site, message_of(event)) if event.failed == "loss-shape" else None
    if event.failed == "loss-shape":
        is_indices = labels.dtype == "int" and len(labels.tail) == 1 and event.api == "nn.SoftmaxCrossEntropyWithLogits"
        notes = ("labels that are class indices need sparse=True",) * (is_indices and not _takes_indices(event))
        message = f"{called(event)}: {message_of(event)}"
        return Diagnostic(event.site, message, fixes=lambda: _fixes(event, logits, labels), notes=notes)
    if event.fault or event.conditional or event.tolerated or not _broadcasts(event) or not _column_fix(logits, labels):
        return None
    if logits.tail[0] == 1:
        return None
    message = f"{called(event)} broadcasts logits {logits} against labels {labels}, and so compares every pair"
    return Diagnostic(event.site, message, "warning", lambda: _fixes(event, logits, labels))


def _broadcasts(event: Event) -> bool:
    name = event.api.rpartition(".")[2]
    return name in ("MSELoss", "L1Loss", "MAELoss", "RMSELoss", "HuberLoss", "mse_loss", "l1_loss", "huber_loss")


def _takes_indices(event: Event) -> bool:
    if "SoftmaxCrossEntropyWithLogits" in event.api:
        return event.made is not None and event.made.argument("sparse").value is True
    return any(word in event.api for word in (".CrossEntropyLoss", ".cross_entropy", "NLLLoss", "nll_loss"))


def _column_fix(logits: Tensor, labels: Tensor) -> str:
    """The reshape that the labels need, if one of the two is a column and the other a vector."""
    if not logits.shape or not labels.shape or not same(logits.shape[0], labels.shape[0]):
        return ""
    rests = logits.shape[1:], labels.shape[1:]
    return ".reshape(-1, 1)" if rests == ((1,), ()) else ".reshape(-1)" if rests == ((), (1,)) else ""


def _fixes(event: Event, logits: Tensor, labels: Tensor) -> Iterator[Proposal]:
    wanted = Tensor(logits.tail[:1]) if _takes_indices(event) and len(logits.tail) == 2 else logits
    is_softmax_of_one = (
        "CrossEntropy" in event.api and "Binary" not in event.api and "Sigmoid" not in event.api and wanted is logits
    )
    if (suffix := _column_fix(wanted, labels)) and not is_softmax_of_one:
        adapter = Adapter("reshaped_label_loss", "Give the loss its labels in the shape that it takes.", labels=suffix)
        yield Proposal(f"labels{suffix}", adapt_loss(event, adapter), not event.failed, claims=adapter.claims(event))
        if wanted is logits:  # for when other callers have other shapes
            adapter = adapter._replace(labels=".reshape({0}.shape)")
            yield Proposal(
                "give the labels the logits' shape",
                adapt_loss(event, adapter),
                not event.failed,
                claims=adapter.claims(event),
            )
    elif all(map(is_int, wanted.tail)) and (edits := resize_placeholder(labels, wanted.tail)):
        yield Proposal("resize the placeholder labels", edits, unsafe=True)
