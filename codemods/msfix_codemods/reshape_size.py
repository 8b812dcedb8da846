from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Trace,
    Unknown,
    can_be_dropped,
    product,
    replace,
    reshape_target,
    rule,
    target_sites,
)
from msfix_codemods._common import message_of


@rule(faults="reshape-size", fallback=True)
def reshape_size(event: Event, trace: Trace) -> Diagnostic:
    """A reshape asks for another number of elements than the tensor has.

    When only a hard-coded batch size is wrong, the unsafe fix writes `-1` for it.

    ```python
    Tensor(np.ones((3, 18), np.float32)).reshape(16, 2, 9)
    ```

    becomes

    ```python
    Tensor(np.ones((3, 18), np.float32)).reshape(-1, 2, 9)
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace))


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    shape, target, sites = event.inputs[0].shape, reshape_target(event), target_sites(event)
    if event.role != "reshape" or not shape or not target or len(sites) != len(target) or -1 in target:
        return
    rest = [size if isinstance(size, int | Unknown) else Unknown() for size in target[1:]]
    if rest and can_be_dropped(sites[0], trace) and product(rest) == product(shape[1:]):
        yield Proposal("let the batch size follow the input", replace(sites[0], "-1"), unsafe=True)
