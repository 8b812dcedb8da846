from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Site,
    Tensor,
    Trace,
    Unknown,
    call_as_subscript,
    replace,
    rule,
    spell,
)
from msfix_codemods._common import detail, message_of


@rule(faults="not-callable")
def not_callable(event: Event, trace: Trace) -> Diagnostic:
    """A dtype, a module, or an attribute such as `shape` is called.

    The default fix casts with `astype`, or drops the brackets.

    ```python
    ms.float32(Tensor([1, 2]))
    ```

    becomes

    ```python
    Tensor([1, 2]).astype(ms.float32)
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event, trace), holds_for_any_input=True)


def _fixes(event: Event, trace: Trace) -> Iterator[Proposal]:
    what, first = detail(event, "what"), event.argument(0).site
    if event.kwargs or len(event.args) > 1 or (event.args and first is None):
        return
    if what == "attribute" and (first is None or event.api == "Tensor.shape"):
        yield Proposal("read it as an attribute", call_as_subscript(event.site, event.node.func.attr, first))
    elif what == "dtype" and first is not None:
        dtype = Site(first.source, event.node.func).text
        given = [other.args[0] for other in trace.at(event) if not isinstance(other.args[0], Unknown)]
        if given and all(type(x) is Tensor and not x.numpy for x in given):
            is_atom = isinstance(first.node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
            yield Proposal(
                "cast with astype",
                replace(event.site, f"{first.text if is_atom else f'({first.text})'}.astype({dtype})"),
            )
        elif given:
            tensor, imports = spell(first, "mindspore.Tensor")
            yield Proposal("make a Tensor", [*replace(event.site, f"{tensor}({first.text}, {dtype})"), *imports])
