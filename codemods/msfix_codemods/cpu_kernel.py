from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="no-kernel")
def cpu_kernel(event: Event, trace: Trace) -> Diagnostic:
    """An operator has no CPU kernel, at all or for these dtypes.

    It is reported only in PyNative mode, and when the script or `--device` says that it runs on CPU. Otherwise the
    summary counts such calls. There is no fix.

    ```python
    ms.set_context(device_target="CPU")
    nn.InstanceNorm2d(1)(Tensor(np.ones((1, 1, 2, 2), np.float32)))
    ```
    """
    return report(event)
