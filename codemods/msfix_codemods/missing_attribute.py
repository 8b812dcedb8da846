from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, rule
from msfix_codemods._common import message_of


@rule(faults="missing-attribute")
def missing_attribute(event: Event, trace: Trace) -> Diagnostic:
    """`construct` uses an attribute that is never made.

    There is no fix: make the layer in `__init__`, or correct its name.

    ```python
    class Block(nn.Cell):
        def construct(self, x):
            return self.norm(x)

    Block()(Tensor(np.ones((2, 3), np.float32)))
    ```
    """
    return Diagnostic(event.site, message_of(event), notes=lambda: _near_misses(event))


def _near_misses(event: Event) -> list[str]:
    from difflib import get_close_matches

    present = event.fault.details["present"] if event.fault else ()
    return [f"did you mean `{name}`?" for name in get_close_matches(event.node.attr, present, 1, 0.75)]
