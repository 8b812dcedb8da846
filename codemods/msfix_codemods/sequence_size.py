from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import Diagnostic, Event, Proposal, Trace, resize, rule
from msfix_codemods._common import constructor_site, detail, message_of, report, resizing


@rule(faults="sequence-width sequence-shape")
def sequence_size(event: Event, trace: Trace) -> Diagnostic:
    """A recurrent or attention layer gets the wrong number of features, or a state or padding mask of the wrong shape.

    For an LSTM, GRU or RNN, the unsafe fix recomputes `input_size` as `dense-in-features` does. A state is
    `(layers * directions, batch, hidden_size)` even with `batch_first=True`. A padding mask is `(batch, length)`, so
    a mismatch often means that `batch_first=True` is missing.

    ```python
    nn.LSTM(3, 8)(Tensor(np.ones((6, 2, 5), np.float32)))
    ```

    becomes

    ```python
    nn.LSTM(5, 8)(Tensor(np.ones((6, 2, 5), np.float32)))
    ```
    """
    if detail(event, "declared") is None or event.role != "recurrent":
        return report(event)

    def recompute() -> Iterator[Proposal]:
        proposals = resize(event, trace, "input_size", lambda call: call.inputs[0].axis(-1))
        return resizing(proposals, "the input may need other axes instead")

    return Diagnostic(constructor_site(event, "input_size"), message_of(event), fixes=recompute)
