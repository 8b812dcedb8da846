from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Site,
    Trace,
    rename_method,
    rule,
)
from msfix_codemods._common import detail, message_of


@rule(faults="no-construct")
def missing_construct(event: Event, trace: Trace) -> Diagnostic:
    """A Cell is called, but has no `construct`.

    The default fix renames PyTorch's `forward`, with its overrides and the calls of it. It is unsafe if one of those
    calls may mean another object's `forward`, or if the method's name is a slip such as `contruct`.

    ```python
    class Twice(nn.Cell):
        def forward(self, x):
            return x * 2

    Twice()(Tensor([1.0]))
    ```

    becomes

    ```python
    class Twice(nn.Cell):
        def construct(self, x):
            return x * 2

    Twice()(Tensor([1.0]))
    ```
    """
    method = detail(event, "method")
    is_pytorchs = method is not None and method.node.name == "forward"
    return Diagnostic(
        method or event.site, message_of(event), fixes=lambda: _fixes(method, trace), translates=is_pytorchs
    )


def _fixes(method: Site | None, trace: Trace) -> Iterator[Proposal]:
    if method is not None:
        renaming = rename_method(method, "construct", trace)
        yield renaming if method.node.name == "forward" else Proposal(renaming.description, renaming.edits, unsafe=True)
