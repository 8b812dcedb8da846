from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    retype,
    rule,
)
from msfix_codemods._common import message_of


@rule(faults="dtype")
def input_dtype(event: Event, trace: Trace) -> Diagnostic:
    """MindSpore's type check refuses a tensor's dtype.

    Dtypes are followed from NumPy, literals, datasets and casts. NumPy makes float64 and int64 unless it is told
    otherwise, and the default fix then gives the dtype where the data is made. It is unsafe if the author chose the
    dtype, or if other code reads the same array. Failing that, an unsafe fix casts at the use. Under `to_float` or AMP,
    a mere difference of precision is reported only outside the one Cell that is cast. Float indices, which 2.10 leaves
    to its kernels to refuse, need the device to be known, as for `cpu-kernel`.

    ```python
    nn.Dense(3, 2)(Tensor(np.ones((4, 3))))
    ```

    becomes

    ```python
    nn.Dense(3, 2)(Tensor(np.ones((4, 3)), dtype=ms.float32))
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: retype(event, trace), holds_for_any_input=True)
