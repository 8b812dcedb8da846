from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Dim,
    Event,
    InputSizes,
    Proposal,
    Trace,
    is_int,
    is_reached_blindly,
    pytorch_defaults,
    quoted,
    resize,
    rule,
    set_argument,
)
from msfix_codemods._common import constructor_site, detail, is_feature_map, message_of, resizing


@rule(faults="dense-width", fallback=True)
def dense_in_features(event: Event, trace: Trace) -> Diagnostic:
    """The last axis that reaches a Dense differs from its `in_channels`.

    The default fix recomputes the size in the author's terms: it keeps the factors, uses the names that the width
    comes from, and follows a helper's parameter to the call that supplied it. The new expression must be right in
    every instance seen, the project's other configs included. If none is, there is no fix.

    The fix is unsafe when something else may be what is wrong:

    - The size is what PyTorch's defaults give (pool stride = kernel, no padding). The fix then adds those arguments.
    - The size fits another input, and another script reaches the layer with an unknown width.
    - A checkpoint in the project holds a weight of that size.
    - The size equals another axis of the input, or comes from an option or config file.

    A Dense that is fed a feature map directly is never resized, since that runs and is nonsense.

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.MaxPool2d(2, 2), nn.Flatten(), nn.Dense(8 * 4 * 4, 10))
    net(Tensor(np.ones((2, 3, 12, 12), np.float32)))
    ```

    becomes

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.MaxPool2d(2, 2), nn.Flatten(), nn.Dense(8 * 6 * 6, 10))
    net(Tensor(np.ones((2, 3, 12, 12), np.float32)))
    ```
    """
    return Diagnostic(
        constructor_site(event, "in_channels"),
        message_of(event),
        fixes=lambda: _fixes(event, trace),
        notes=lambda: _notes(event, trace),
    )


def _width(call: Event) -> Dim:
    return call.inputs[0].axis(-1)


def _declared(event: Event) -> int:
    declared = detail(event, "declared")
    return declared if isinstance(declared, int) and is_int(declared) else 0


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    x, declared = event.inputs[0], _declared(event)
    if is_feature_map(x) or event.made is None or event.made.argument("in_channels").value != declared:
        return
    for changes in pytorch_defaults(event, declared):
        edits, shown = [], []
        for made, (name, value) in {made.node: (made, change) for made, change in changes.items()}.values():
            kernel = made.argument("kernel_size").site
            text = quoted(made.site.source, value) if isinstance(value, str) else kernel.text if kernel else repr(value)
            edits += set_argument(made.site, name, text)
            shown.append(f"{name}={text}")
        yield Proposal(
            f"give the layers above PyTorch's defaults: {', '.join(dict.fromkeys(shown))}", edits, unsafe=True
        )
        return
    yield from resizing(resize(event, trace, "in_channels", _width), _doubt(event, trace))


def _doubt(event: Event, trace: Trace) -> str:
    declared = _declared(event)
    if name := trace.checkpoint_with(event.forward.weight_shape):
        return f"{name} holds a weight of the declared size, so the input may be what is wrong"
    if declared in event.inputs[0].tail[1:-1]:
        return "another axis has the declared size, so a transpose may be what is missing"
    if is_reached_blindly(event, trace, _width) and InputSizes(event).may_give(declared):
        return "another script reaches this layer with an unknown width, so this input may be what is wrong"
    return ""


def _notes(event: Event, trace: Trace) -> Iterator[str]:
    declared = _declared(event)
    if is_feature_map(event.inputs[0]):
        yield "a feature map reaches it unflattened; flatten or pool it first, then size the layer"
        return
    if any(pytorch_defaults(event, declared)):
        yield "the size is what PyTorch's defaults would give, so the layers above are the likelier culprit"
    elif size := InputSizes(event).that_fit(declared):
        yield f"the current size fits a {size} input"
    calls = [call for call in trace.calls_of(event.made or event) if call.inputs and is_int(_width(call))]
    own = sorted({str(_width(call)) for call in calls if call.made is event.made})
    every = sorted({str(_width(call)) for call in calls})
    if len(own) > 1:
        yield f"one layer is given widths {' and '.join(own)}; use one input size, or pool to a fixed one"
    elif len(every) > 1 and not any(_fixes(event, trace)):
        yield f"the project's scripts and configs need widths {' and '.join(every[:6])}, and no expression gives all"
