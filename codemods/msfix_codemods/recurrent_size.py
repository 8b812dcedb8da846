from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Trace, resize, rule
from msfix_codemods._common import constructor_site, detail, message_of, report, resizing


@rule(faults="recurrent-width recurrent-state")
def recurrent_size(event: Event, trace: Trace) -> Diagnostic:
    """The features that reach an LSTM, GRU or RNN differ from its `input_size`, or its state has the wrong shape.

    The unsafe fix recomputes the size as `dense-in-features` does; the input may instead need other axes. A state is
    `(layers * directions, batch, hidden_size)` even with `batch_first=True`, and has no fix.

    ```python
    nn.LSTM(3, 8)(Tensor(np.ones((6, 2, 5), np.float32)))
    ```

    becomes

    ```python
    nn.LSTM(5, 8)(Tensor(np.ones((6, 2, 5), np.float32)))
    ```
    """
    if detail(event, "declared") is None:
        return report(event)

    def recompute() -> Iterator[Proposal]:
        proposals = resize(event, trace, "input_size", lambda call: call.inputs[0].axis(-1))
        return resizing(proposals, "the input may need other axes instead")

    return Diagnostic(constructor_site(event, "input_size"), message_of(event), fixes=recompute)
