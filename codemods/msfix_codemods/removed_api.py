from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, rule
from msfix_codemods._common import detail, message_of


@rule(faults="removed-api")
def removed_api(event: Event, trace: Trace) -> Diagnostic:
    """The code uses an API that the target version of MindSpore lacks.

    The version comes from `--mindspore-version` or the project's requirements. Names are known for 2.0 and 2.10; for
    any other version, or none, only PyTorch names that no MindSpore 2 has are reported. Code behind a version check or
    in a `try` draws nothing. There is no fix, but the finding names a successor where there is one.

    ```python
    nn.Sequential(nn.ReLU())
    ```
    """
    successor = detail(event, "suggestion")
    return Diagnostic(event.site, message_of(event), notes=(f"perhaps use {successor}",) if successor else ())
