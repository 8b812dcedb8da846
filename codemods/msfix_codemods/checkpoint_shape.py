from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="checkpoint")
def checkpoint_shape(event: Event, trace: Trace) -> Diagnostic:
    """A checkpoint holds a parameter with another shape than the network's.

    The shapes come from a network that the script saves, or from a `.ckpt` or `.safetensors` file in the project, of
    which only names and shapes are read. There is no fix: drop the entry, or build the network as it was saved.

    ```python
    ms.save_checkpoint(nn.Dense(3, 9), "old.ckpt")
    ms.load_param_into_net(nn.Dense(3, 2), ms.load_checkpoint("old.ckpt"))
    ```
    """
    return report(event)
