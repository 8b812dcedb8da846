from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, add_receiver, dialects, rule
from msfix_codemods._common import message_of


@rule(faults="arity", fallback=True)
def call_arity(event: Event, trace: Trace) -> Diagnostic:
    """A call has too many or too few arguments.

    This covers MindSpore's APIs, the project's own Cells and functions, and the columns that a dataset feeds to a
    network through `Model`. The fixes add `self` to a method that evidently lacks it, and translate
    PyTorch's forms, such as `ops.zeros(2, 3, 4)`.

    ```python
    class Pool(nn.Cell):
        def construct(self, states, mask):
            return states * mask

    Pool()(Tensor(np.ones((2, 3), np.float32)))
    ```
    """
    note = "MindSpore makes this call: a dataset gives one argument for each column, and a container gives one"
    return Diagnostic(
        event.site,
        message_of(event),
        fixes=lambda: [*add_receiver(event), *dialects.counterpart_fixes(event, trace)],
        notes=() if event.direct else (note,),
    )
