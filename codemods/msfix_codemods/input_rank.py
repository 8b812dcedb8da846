from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Trace, call_method, entry_site, rule
from msfix_codemods._common import called, detail, message_of


@rule(faults="rank")
def input_rank(event: Event, trace: Trace) -> Diagnostic:
    """A layer is given a tensor with the wrong number of axes.

    When the network's input is one sample, the unsafe fix adds the batch axis.

    ```python
    conv = nn.Conv2d(3, 4, 3)
    conv(Tensor(np.ones((3, 8, 8), np.float32)))
    ```

    becomes

    ```python
    conv = nn.Conv2d(3, 4, 3)
    conv(Tensor(np.ones((3, 8, 8), np.float32)).expand_dims(0))
    ```
    """
    return Diagnostic(event.site, f"{called(event)}: {message_of(event)}", fixes=lambda: _fixes(event))


def _fixes(event: Event) -> Iterator[Proposal]:
    x, expected = event.inputs[0], detail(event, "expected")
    if not isinstance(expected, tuple) or len(x.tail) + 1 != expected[0] or event.role == "matmul":
        return
    channels = event.made.argument("in_channels").value if event.made else None
    if channels is None or (x.tail and x.tail[0] == channels):
        yield Proposal("add the batch axis", call_method(entry_site(event), ".expand_dims(0)"), unsafe=True)
