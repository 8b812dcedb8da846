from __future__ import annotations

from collections.abc import Iterator

from msfix.codemod import (
    Diagnostic,
    Event,
    Proposal,
    Tensor,
    Trace,
    call_method,
    dotted,
    insert_before,
    quoted,
    rule,
    spell,
    statement_of,
    surround,
)
from msfix_codemods._common import detail, message_of


@rule(faults="optimizer")
def optimizer_parameters(event: Event, trace: Trace) -> Diagnostic:
    """An optimizer is not given a list of Parameters, or the list is empty, or it holds a name twice.

    The default fix calls `trainable_params()`, or puts a lone Parameter in a list. Unsafe fixes make a Parameter of a
    tensor, and give each network after the first a prefix, which changes the names in its checkpoints.

    ```python
    nn.SGD(nn.Dense(3, 2), 0.1)
    ```

    becomes

    ```python
    nn.SGD(nn.Dense(3, 2).trainable_params(), 0.1)
    ```
    """
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event), holds_for_any_input=True)


def _fixes(event: Event) -> Iterator[Proposal]:
    problem, (given, site, _) = detail(event, "problem"), event.argument(0 if event.args else "params")
    if site is None:
        return
    if problem == "cell":
        yield Proposal("pass its trainable_params()", call_method(site, ".trainable_params()"))
    elif problem == "method":
        yield Proposal("call it", surround(site, "", "()"))
    elif problem == "parameter":
        yield Proposal("put it in a list", surround(site, "[", "]"))
    elif problem in ("tensor", "item"):
        tensors = [x for x in (given if isinstance(given, tuple) else (given,)) if isinstance(x, Tensor)]
        edits = surround(site, "[", "]") if problem == "tensor" else []
        for made in (x.source for x in tensors if x.source.api != "ms.Parameter"):
            parameter, imports = spell(made.site, "mindspore.Parameter")
            edits += [*surround(made.site, f"{parameter}(", ")"), *imports]
        yield Proposal("make it a Parameter", edits, unsafe=True)
    elif problem == "names":
        names = [dotted(call.node.func.value) or "" for call in detail(event, "cells")]
        if names and all(names) and len(set(names)) == len(names):
            first = statement_of(detail(event, "cells")[0].site)
            lines = (
                f"{name}.update_parameters_name({quoted(first.source, name.rpartition('.')[2] + '.')})"
                for name in names[1:]
            )
            yield Proposal(
                "give the parameters a prefix", [x for line in lines for x in insert_before(first, line)], unsafe=True
            )
