from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="index")
def index_range(event: Event, trace: Trace) -> Diagnostic:
    """A tensor is given too many indices, or one that is out of range.

    There is no fix.

    ```python
    Tensor(np.ones((2, 3), np.float32))[:, :, 0]
    ```
    """
    return report(event)
