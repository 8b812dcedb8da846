from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Trace,
    flatten_at,
    insert_item_before,
    producer,
    product,
    rule,
    spell_nn,
    surround,
)
from msfix_codemods._common import KEEPS_LAYOUT, called, detail


@rule(faults="dense-width")
def missing_flatten(event: Event, trace: Trace) -> Diagnostic | None:
    """A feature map goes into a Dense that is sized for its flattened form.

    A Dense acts on the last axis alone. The default fix inserts `nn.Flatten`. It is unsafe when the input is the
    output of another Dense, where the sizes may match by chance. Nothing is inserted into a
    SequentialCell if the project indexes one.

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 4, 3), nn.Dense(4 * 5 * 5, 2))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```

    becomes

    ```python
    net = nn.SequentialCell(nn.Conv2d(3, 4, 3), nn.Flatten(), nn.Dense(4 * 5 * 5, 2))
    net(Tensor(np.ones((2, 3, 5, 5), np.float32)))
    ```
    """
    x, declared = event.inputs[0], detail(event, "declared")
    if x.shape is None or len(x.shape) < 3 or product(x.shape[1:]) != declared:
        return None
    message = f"{called(event)} takes {declared} features, which is {x} flattened, but it is not flattened"
    return Diagnostic(event.site, message, fixes=lambda: _fixes(event, trace))


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    shaper = producer(event.inputs[0], KEEPS_LAYOUT)
    unsafe = shaper is not None and shaper.role in ("dense", "matmul")
    argument = event.argument(0).site
    if argument is not None:
        for flatten in flatten_at(event, trace):
            edits = flatten.edits + surround(argument, f"{flatten.callee}(", ")")
            yield Proposal(f"insert {flatten.callee}", edits, unsafe)
    elif event.made is not None and not trace.is_inspected("nn.SequentialCell"):
        name, edits = spell_nn(event.made.frame, event.made.site, "Flatten")
        edits += insert_item_before(event.made.site, f"{name}()", "flatten")
        note = "unless its layers are named, those after it are renumbered, so older checkpoints will not load"
        yield Proposal(f"insert {name}()", edits, unsafe, (note,))
