from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="tuple")
def tuple_size(event: Event, trace: Trace) -> Diagnostic:
    """A shape or a tuple of tensors is unpacked into another number of names, or a pair is used as one tensor.

    There is no fix. Too few names are not reported in code that may be compiled, since graph mode ignores the rest.

    ```python
    nn.LSTM(3, 4)(Tensor(np.ones((5, 2, 3), np.float32))).shape
    ```
    """
    return report(event)
