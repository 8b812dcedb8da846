from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    rule,
)
from msfix_codemods._common import report


@rule(faults="graph")
def graph_syntax(event: Event, trace: Trace) -> Diagnostic:
    """Code that is compiled, by `GRAPH_MODE` or `jit`, has something that the compiler refuses.

    These are refused on 2.0 and 2.10 alike: `try`, `import`, `del`, `nonlocal`, `yield`, `:=`, sets, classes, the
    `else` of a loop, and a name that is read after the loop that first sets it. So are branches on a tensor that set a
    name in only one arm, or give it different dtypes, or a tensor and a tuple. Branches that differ only in shape
    compile. There is no fix.

    ```python
    @ms.jit
    def clipped(x):
        if x.sum() > 1:
            y = x / 2
        return y

    clipped(Tensor([2.0]))
    ```
    """
    return report(event)
