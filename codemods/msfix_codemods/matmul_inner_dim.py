from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Trace,
    call_method,
    replace,
    resize_placeholder,
    rule,
    set_argument,
)
from msfix_codemods._common import message_of


@rule(faults="matmul-inner")
def matmul_inner_dim(event: Event, trace: Trace) -> Diagnostic:
    """The inner sizes of a matrix product differ.

    The unsafe fix transposes an operand if that fits. Otherwise it resizes an operand that is a placeholder: made-up
    data in a script, with a literal shape.

    ```python
    queries, keys = Tensor(np.ones((3, 8), np.float32)), Tensor(np.ones((5, 8), np.float32))
    ops.matmul(queries, keys)
    ```

    becomes

    ```python
    queries, keys = Tensor(np.ones((3, 8), np.float32)), Tensor(np.ones((5, 8), np.float32))
    ops.matmul(queries, keys.T)
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace))


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    if (
        len(event.inputs) != 2
        or min(len(x.tail) for x in event.inputs) < 2
        or event.api.lower().endswith(("dense", "linear"))
    ):
        return
    made, (left, right) = event.made, event.inputs
    flags = [made.argument(side) if made and made.parameters else None for side in (0, 1)]
    # The axis of each operand that is summed over.
    inner = [-2 if flags[0] and flags[0].value else -1, -1 if flags[1] and flags[1].value else -2]
    for side, x, other in ((1, right, left), (0, left, right)):
        if x.tail[-3 - inner[side]] != other.tail[inner[1 - side]] or _works_anywhere(trace.at(event)):
            continue
        flag, operand, name = flags[side], event.argument(side).site, ("first", "second")[side]
        if made is not None and flag is not None and all(call.node is event.node for call in trace.calls_of(made)):
            text = str(not flag.value)
            edits = (
                replace(flag.site, text)
                if flag.site
                else set_argument(made.site, made.parameters.positional[side], text)
            )
            yield Proposal(f"transpose the {name} operand", edits, unsafe=True)
        if operand is not None:
            edits = call_method(operand, ".T" if x.shape and len(x.shape) == 2 else ".swapaxes(-1, -2)")
            yield Proposal(f"transpose the {name} operand", edits, unsafe=True)
    for side, x, other in ((1, right, left), (0, left, right)):
        shape = list(x.tail)
        shape[inner[side]] = other.tail[inner[1 - side]]
        if edits := resize_placeholder(x, shape):
            yield Proposal("resize the placeholder", edits, unsafe=True)


def _works_anywhere(calls: list[Event]) -> bool:
    """A transpose would silently change the value of a call that works."""
    return any(call.fault is None and not call.root.alone for call in calls)
