"""The project's own method behind an event."""

from __future__ import annotations

import ast
from typing import NamedTuple

from msfix.domain.events import Event
from msfix.domain.scopes import Class, Function
from msfix.domain.values import Instance
from msfix.interpreter.signatures import signature
from msfix.source.site import Site


class Method(NamedTuple):
    definition: Site
    classes: tuple[str, ...]
    """The names of the instance's class and its bases."""
    parameters: tuple[str, ...]
    """Positional, without `self`."""

    def reads(self, name: str) -> bool:
        return any(
            isinstance(node, ast.Name) and node.id in (name, "locals") for node in ast.walk(self.definition.node)
        )


def method_called(event: Event) -> Method | None:
    """The `construct` that a call of the project's Cell runs, or that refused the call's arguments."""
    cell = event.args[0] if type(event.callee) is Function and event.args else event.callee
    if type(cell) is not Instance:
        return None
    found = next(
        (base.attrs["construct"] for base in cell.mro if type(base) is Class and "construct" in base.attrs), None
    )
    if type(found) is not Function or (type(event.callee) is Function and found is not event.callee):
        return None
    names = tuple(base.name or "" for base in cell.mro)
    return Method(Site(found.frame.source, found.node), names, tuple(signature(found.node).positional[1:]))
