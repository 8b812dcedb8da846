"""Running recorded layers again with one thing changed, to tell which change the author's size would fit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from msfix.domain.events import Event, lineage
from msfix.library.shape_calls import apply
from msfix.shapes.dims import Value, is_int
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

MAX_SIDE = 4096


def ancestry(event: Event) -> list[Event]:
    """The events that feed this one, each after those that feed it."""
    order: dict[Event, None] = {}
    pending = [(event, False)]
    entered = set()
    while pending:
        current, is_ready = pending.pop()
        if is_ready:
            order[current] = None
        elif current not in entered:
            entered.add(current)
            pending.append((current, True))
            pending += [(x.source, False) for x in current.inputs if x.source is not None]
    return list(order)[:-1]


def _width(event: Event, order: list[Event], tensors: dict[Tensor, Tensor], layers: Mapping[Event, Any]) -> int | None:
    """The last axis of the event's input, with some tensors and layers replaced. 0 if a window does not fit."""

    def swapped(value: Value) -> Value:
        return (
            tuple(map(swapped, value))
            if type(value) is tuple
            else tensors.get(value, value)
            if type(value) is Tensor
            else value
        )

    for step in order:
        forward = layers.get(step.made, step.forward) if step.made else step.forward
        if forward is step.forward and not any(x in tensors for x in step.inputs):
            continue
        try:
            if forward is None:
                raise Undecided
            result = apply(
                forward, tuple(map(swapped, step.args)), {name: swapped(x) for name, x in step.kwargs.items()}
            )
        except Undecided:
            return None
        except Fault as fault:
            return 0 if fault.kind == "kernel-too-large" else None
        pairs = (
            zip(step.result, result, strict=False)
            if type(result) is type(step.result) is tuple
            else [(step.result, result)]
        )
        tensors.update({old: new for old, new in pairs if type(old) is type(new) is Tensor})
    first = event.inputs[0]
    tail = tensors.get(first, first).tail
    return tail[-1] if tail and is_int(tail[-1]) else None


class InputSizes:
    """How the width that reaches a layer depends on the height and width of the image that the network is fed."""

    def __init__(self, event: Event) -> None:
        self._event = event
        windows = [
            step
            for step in lineage(event)
            if step.role in ("conv", "pool") and step.inputs and not step.inputs[0].numpy
        ]
        self._image = windows[-1].inputs[0] if windows else None
        self._order = ancestry(event) if windows else []

    def _at(self, side: int) -> int | None:
        image = self._image
        if image is None or image.shape is None:
            return None
        return _width(
            self._event, self._order, {image: Tensor((*image.shape[:2], *(side for _ in image.shape[2:])))}, {}
        )

    def that_fit(self, width: int) -> str | None:
        """The square input that gives this width, such as "55x55"."""
        if self._image is None or self._at(MAX_SIDE) is None:
            return None
        low, high = (self._first_reaching(target) for target in (width, width + 1))
        if low == high or self._at(low) != width:
            return None
        # Strides make neighbouring sizes give one width. The roundest is the likeliest.
        side = max(range(low, high), key=lambda size: size & -size)
        return "x".join([str(side)] * (len(self._image.tail) - 2))

    def _first_reaching(self, width: int) -> int:
        low, high = 1, MAX_SIDE
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if (self._at(middle) or 0) >= width else (middle + 1, high)
        return low

    def may_give(self, width: int) -> bool:
        """Whether some other input, square or not, might."""
        if self._image is None:
            return not any(step.role in ("dense", "embedding", "recurrent") for step in lineage(self._event))
        widths = [self._at(side) for side in (512, 544, 576, 608, 1021, 1279, 2050)]
        if None in widths:
            return not any(step.role == "dense" for step in lineage(self._event)[:4])
        return len(set(widths)) > 1 and width % math.gcd(*(found or 0 for found in widths)) == 0


def pytorch_defaults(event: Event, width: int) -> Iterator[dict[Event, tuple[str, Value]]]:
    """Sets of layers that give this width once they have PyTorch's defaults: constructor -> the argument to add."""
    order = ancestry(event)
    pools: dict[Event, tuple[str, Value]] = {}
    convs: dict[Event, tuple[str, Value]] = {}
    for made in dict.fromkeys(
        step.made for step in order if step.made and step.made.parameters and step.made.constructs
    ):
        kernel = made.argument("kernel_size").value
        if kernel in (None, 1, (1, 1)) or not made.api.startswith(("nn.", "ops.")) or "Transpose" in made.api:
            continue
        if made.role == "pool" and "stride" in made.parameters.names and not made.argument("stride").given:
            pools[made] = ("stride" if made.api.startswith("nn.") else "strides", kernel)
        elif made.role == "conv" and "pad_mode" in made.parameters.names and not made.argument("pad_mode").given:
            convs[made] = ("pad_mode", "valid")
    for changes in (pools, convs, {**pools, **convs} if pools and convs else {}):
        try:
            layers = {
                made: apply(made.forward, made.args, {**made.kwargs, name: value})
                for made, (name, value) in changes.items()
            }
        except (Fault, Undecided):
            continue
        if changes and _width(event, order, {}, layers) == width:
            yield changes
