from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, rule
from msfix_codemods._common import report


@rule(faults="broadcast")
def broadcast(event: Event, trace: Trace) -> Diagnostic:
    """The operands of an elementwise operator cannot be broadcast together.

    The usual cause is a residual connection around a layer that changes the channels or the stride, with no
    projection on the shortcut. There is no fix, since either operand may be the wrong one.

    ```python
    x = Tensor(np.ones((2, 4, 6, 6), np.float32))
    x + nn.Conv2d(4, 8, 3)(x)
    ```
    """
    return report(event, "from the last axis back, each pair of sizes must be equal, or one of them 1")
