from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="gradient-seed")
def gradient_seed(event: Event, trace: Trace) -> Diagnostic:
    """With `sens_param=True`, the gradient's seed has another shape than the output.

    There is no fix.

    ```python
    x, seed = Tensor(np.ones((4, 3), np.float32)), Tensor(np.ones((1, 2), np.float32))
    ops.GradOperation(sens_param=True)(nn.Dense(3, 2))(x, seed)
    ```
    """
    return report(event)
