from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Site,
    Trace,
    add_return,
    rule,
)
from msfix_codemods._common import detail, message_of


@rule(faults="no-return")
def missing_return(event: Event, trace: Trace) -> Diagnostic:
    """`construct` returns nothing, and its result is used.

    The default fix returns what the last statement computes.

    ```python
    class Twice(nn.Cell):
        def construct(self, x):
            y = x * 2

    Twice()(Tensor([1.0])).shape
    ```

    becomes

    ```python
    class Twice(nn.Cell):
        def construct(self, x):
            y = x * 2
            return y

    Twice()(Tensor([1.0])).shape
    ```
    """
    function = detail(event, "call").forward
    construct = Site(function.frame.source, function.node)
    return Diagnostic(
        construct, message_of(event), fixes=lambda: add_return(construct), holds_for_any_input=True, traced=False
    )
