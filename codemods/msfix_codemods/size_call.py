from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Trace, call_as_subscript, rule
from msfix_codemods._common import message_of


@rule(faults="size-call")
def size_call(event: Event, trace: Trace) -> Diagnostic:
    """`x.size(0)` is called on a MindSpore tensor.

    In MindSpore `size` is the number of elements, not a method as in PyTorch. The default fix reads `shape`.

    ```python
    Tensor(np.ones((2, 3), np.float32)).size(0)
    ```

    becomes

    ```python
    Tensor(np.ones((2, 3), np.float32)).shape[0]
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace))


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    if any(not (other.proven or other.root.alone or other.conditional) for other in trace.at(event)):
        return  # another caller's receiver may be anything
    index = event.argument(1 if len(event.args) > 1 else "dim")
    if len(event.args) + len(event.kwargs) <= 2 and (
        index.site is not None or not event.kwargs and len(event.args) == 1
    ):
        ending = f"shape[{index.site.text}]" if index.site else "shape"
        yield Proposal(f"use .{ending}", call_as_subscript(event.site, "shape", index.site))
