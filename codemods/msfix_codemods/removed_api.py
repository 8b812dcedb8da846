from __future__ import annotations

from msfix.codemod import Diagnostic, Event, Trace, dialects, rule
from msfix_codemods._common import detail, message_of


@rule(faults="removed-api", scan=dialects.removed_names)
def removed_api(event: Event, trace: Trace) -> Diagnostic:
    """The code imports or uses a name that the target version of MindSpore lacks.

    This covers what newer releases dropped or moved, and PyTorch's names. A failing import is reported once, at the
    import, and its fix also changes every use. The default fix is the counterpart that gives the same numbers; one that
    may differ is unsafe, and says how. If the version is not known, only names that are in the table of counterparts
    and in no MindSpore 2 are reported. Code behind a version check or in a `try` draws nothing, nor does a module
    that is imported only there.

    ```python
    nn.Sequential(nn.ReLU())
    ```

    becomes

    ```python
    nn.SequentialCell(nn.ReLU())
    ```
    """
    successor = detail(event, "suggestion")
    notes = (f"perhaps use {successor}",) if successor else ()
    return dialects.removed_name(event, trace) or Diagnostic(event.site, message_of(event), notes=notes)
