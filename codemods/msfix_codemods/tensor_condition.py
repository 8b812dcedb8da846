from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, rule
from msfix_codemods._common import report


@rule(faults="condition")
def tensor_condition(event: Event, trace: Trace) -> Diagnostic:
    """A tensor of several elements is the condition of an `if`, a `while`, an `and` or an `or`.

    There is no fix, since `any()`, `all()`, `ops.where` or `is not None` may be what is meant.

    ```python
    x = Tensor(np.ones((2, 3), np.float32))
    y = x if x > 0 else -x
    ```
    """
    return report(event)
