from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Dim,
    Event,
    Proposal,
    Trace,
    Unknown,
    call_method,
    entry_site,
    lineage,
    resize,
    rule,
)
from msfix_codemods._common import constructor_site, detail, message_of, resizing


@rule(faults="conv-channels")
def conv_in_channels(event: Event, trace: Trace) -> Diagnostic:
    """The channels that reach a convolution differ from its `in_channels`.

    If an earlier layer set the channels, the default fix recomputes the size as `dense-in-features` does. If the
    network's input has its channels last, the unsafe fix transposes it. Otherwise either the data or the layer may be
    wrong, and there is no fix.

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.Conv2d(6, 4, 3))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```

    becomes

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.Conv2d(8, 4, 3))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```
    """
    x, declared = event.inputs[0], detail(event, "declared")
    is_channels_last = len(x.tail) > 2 and x.tail[-1] == declared
    layers = [step for step in lineage(event) if step.role in ("conv", "dense", "embedding", "recurrent")]

    def recompute() -> Iterator[Proposal]:
        if event.made is not None and event.made.argument("group").value in (1, declared):
            is_sequence = layers[0].role != "conv" and is_channels_last
            doubt = "the last axis has the declared size, so a transpose may be what is missing" * is_sequence
            yield from resizing(resize(event, trace, "in_channels", _channels), doubt)

    def transpose() -> Iterator[Proposal]:
        order = ", ".join(map(str, (0, len(x.tail) - 1, *range(1, len(x.tail) - 1))))
        yield Proposal("move the channels first", call_method(entry_site(event), f".transpose({order})"), unsafe=True)

    if layers:
        return Diagnostic(constructor_site(event, "in_channels"), message_of(event), fixes=recompute)
    note = (
        "the input seems to have its channels last"
        if is_channels_last
        else "decide whether the data or the layer is wrong"
    )
    return Diagnostic(event.site, message_of(event), fixes=transpose if is_channels_last else None, notes=(note,))


def _channels(call: Event) -> Dim:
    shape = call.inputs[0].shape
    is_last = call.made is not None and call.made.argument("data_format").value == "NHWC"
    return shape[-1 if is_last else 1] if shape and len(shape) > 2 else Unknown()
