from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, rule
from msfix_codemods._common import report


@rule(faults="concat")
def concat_shape(event: Event, trace: Trace) -> Diagnostic:
    """Tensors that are concatenated or stacked differ on an axis that must match.

    The usual cause is an odd size that a pool rounds down and an upsampling does not restore. There is no fix: crop,
    pad, or choose another input size.

    ```python
    x = Tensor(np.ones((1, 2, 6, 7), np.float32))
    ops.concat((x, nn.MaxPool2d(2, 2)(x)), axis=1)
    ```
    """
    return report(event, "crop or pad one of them, or choose an input size that the strides divide")
