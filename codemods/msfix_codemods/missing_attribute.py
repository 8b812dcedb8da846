from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from msfix.codemod import Diagnostic, Event, Proposal, Site, Trace, one_slip_from, rename_attribute, rename_method, rule
from msfix_codemods._common import detail, message_of


@rule(faults="missing-attribute")
def missing_attribute(event: Event, trace: Trace) -> Diagnostic:
    """`construct` uses an attribute that is never made.

    Make the layer in `__init__`, or correct its name. A name that is one slip from exactly one that exists gets that as
    an unsafe fix, and so does a method that is one slip from a missing `__init__`.

    ```python
    class Block(nn.Cell):
        def construct(self, x):
            return self.norm(x)

    Block()(Tensor(np.ones((2, 3), np.float32)))
    ```
    """
    if method := detail(event, "initialiser"):
        message = f"{event.api} has no `__init__`, only `{method.node.name}`, so its attributes are never made"
        return Diagnostic(method, message, fixes=lambda: _renaming(method, trace))
    return Diagnostic(event.site, message_of(event), fixes=lambda: _fixes(event), notes=lambda: _near_misses(event))


def _fixes(event: Event) -> Iterator[Proposal]:
    if meant := one_slip_from(event.node.attr, detail(event, "present")):
        yield Proposal(f"use {meant}", rename_attribute(event.site, meant), unsafe=True)


def _near_misses(event: Event) -> list[str]:
    from difflib import get_close_matches

    present = event.fault.details["present"] if event.fault else ()
    return [f"did you mean `{name}`?" for name in get_close_matches(event.node.attr, present, 1, 0.75)]


def _renaming(method: Site, trace: Trace) -> Iterator[Proposal]:
    yield replace(rename_method(method, "__init__", trace), unsafe=True)
