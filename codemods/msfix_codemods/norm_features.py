from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Dim, Event, Proposal, Trace, Unknown, differ, producer, resize, rule
from msfix_codemods._common import constructor_site, detail, is_feature_map, message_of, resizing

_SIZES = ("num_features", "num_channels", "normalized_shape")


@rule(faults="norm-features")
def norm_features(event: Event, trace: Trace) -> Diagnostic:
    """A BatchNorm, LayerNorm or GroupNorm has the wrong size.

    The default fix recomputes the size as `dense-in-features` does. It is unsafe when the layer has the size of the
    channels in the other layout (first or last), since a transpose may then be what is missing.

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(16))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```

    becomes

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```
    """
    names = event.made.parameters.names if event.made and event.made.parameters else ()
    parameter = next((name for name in _SIZES if name in names), None)
    if parameter is None:
        return Diagnostic(event.site, message_of(event))
    return Diagnostic(
        constructor_site(event, parameter), message_of(event), fixes=lambda: _fixes(event, trace, parameter)
    )


def _fixes(event: Event, trace: Trace, parameter: str) -> Iterator[Proposal]:
    assert event.made is not None
    x, declared, arrived = event.inputs[0], detail(event, "declared"), detail(event, "arrived")
    axis, index = -1 if event.made.argument("data_format").value == "NHWC" else 1, None
    if isinstance(declared, tuple) and isinstance(arrived, tuple):
        wrong = [
            at for at in range(-len(declared), 0) if len(declared) == len(arrived) and differ(declared[at], arrived[at])
        ]
        if len(wrong) != 1:
            return
        axis, declared = wrong[0], declared[wrong[0]]
        index = axis if type(event.made.argument(parameter).value) is tuple else None

    def size(call: Event) -> Dim:
        found = call.inputs[0]
        return found.axis(axis) if found.shape is None or len(found.shape) > abs(axis) - (axis < 0) else Unknown()

    groups, needed = event.made.argument("num_groups").value, size(event)
    if isinstance(groups, int) and isinstance(needed, int) and needed % groups:
        return
    is_other_layout = len(x.tail) > 2 and declared == x.tail[1 if axis < 0 else -1] and _may_be_misplaced(event, axis)
    doubt = "another axis has the declared size, so a transpose may be what is missing" * is_other_layout
    yield from resizing(resize(event, trace, parameter, size, index), doubt)


def _may_be_misplaced(event: Event, axis: int) -> bool:
    """Unless a layer has just put its own channels on the normalised axis."""
    if axis > 0:
        return not is_feature_map(event.inputs[0])
    shaper = producer(event.inputs[0])
    return shaper is None or shaper.role not in ("dense", "embedding", "recurrent")
