from __future__ import annotations

from msfix.codemod import (
    Diagnostic,
    Event,
    Trace,
    initialise_base,
    rule,
)
from msfix_codemods._common import message_of


@rule(faults="base-init")
def missing_super_init(event: Event, trace: Trace) -> Diagnostic:
    """A Cell or a sampler does not run `__init__` of its base, runs it too late, or names the wrong class in `super`.

    The default fix calls `super().__init__()` first.

    ```python
    class Head(nn.Cell):
        def __init__(self):
            self.fc = nn.Dense(3, 2)

    Head()
    ```

    becomes

    ```python
    class Head(nn.Cell):
        def __init__(self):
            super().__init__()
            self.fc = nn.Dense(3, 2)

    Head()
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: initialise_base(event.site))
