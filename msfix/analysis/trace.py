"""Everything that the roots of one analysis saw, as rules query it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from msfix.analysis.projects import Project
from msfix.domain.events import Event, Root
from msfix.domain.scopes import Function, Scope
from msfix.domain.values import Instance
from msfix.index.outside_stores import attributes_set_from_outside
from msfix.shapes.tensor import Tensor
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import Workspace

Key = TypeVar("Key")


def _grouped(pairs: Iterable[tuple[Key, Event]]) -> dict[Key, list[Event]]:
    groups: dict[Key, list[Event]] = {}
    for key, event in pairs:
        groups.setdefault(key, []).append(event)
    return groups


class Trace:
    def __init__(self, project: Project, workspace: Workspace, roots: Iterable[Root]) -> None:
        self._project = project
        self._workspace = workspace
        self._searches: dict[str, int] = {}
        self._apis: dict[Any, dict[str, list[Event]]] = {}
        self.roots = sorted(roots, key=lambda root: root.alone)
        self.events = [event for root in self.roots for event in root.events if event.node is not None]
        for root in self.roots:
            for event in root.faults:
                if event.proven and event.node is not None and self._is_excused(event):
                    event.proven = False

    def at(self, event: Event) -> list[Event]:
        """Every event of the same call in the source and of the same kind, in every root."""
        return list(self._by_api(event.node).get(event.api, ()))

    def _by_api(self, node: Any) -> dict[str, list[Event]]:
        if node not in self._apis:
            self._apis[node] = _grouped((event.api, event) for event in self._by_node.get(node, ()))
        return self._apis[node]

    def has_other_callee(self, event: Event) -> bool:
        """Whether the same call in the source also calls something else, which an edit for this callee may break."""
        own = (
            event.args[0].cls.name
            if type(event.callee) is Function and event.offset and type(event.args[0]) is Instance
            else ""
        )
        groups = self._by_api(event.node).items() if event.direct else ()
        return any(other.direct for api, others in groups if api not in (event.api, own) for other in others)

    def is_inspected(self, name: str) -> bool:
        """Whether code lists or indexes the children of instances of that class, so that a new child would show."""
        return any(
            base.name == name for root in self.roots for cls in root.inspected for base in getattr(cls, "mro", (cls,))
        )

    def calls_of(self, made: Event) -> list[Event]:
        """Every call of any layer that this constructor call, in the source, made."""
        return self._by_constructor.get(made.node, [])

    def refusing(self, x: Tensor) -> list[Event]:
        """The events that fault on this very tensor."""
        return self._by_refused.get(x, [])

    @cached_property
    def _by_refused(self) -> dict[Tensor, list[Event]]:
        return _grouped((x, event) for event in self.events if event.fault is not None for x in event.inputs)

    def layers_made_in(self, frame: Scope) -> list[Event]:
        """The constructions in one call of a function, and in all that it calls."""
        return self._by_maker.get(frame, [])

    @cached_property
    def _by_maker(self) -> dict[Scope, list[Event]]:
        found: dict[Scope, list[Event]] = {}
        for event in self.events:
            frame = event.frame if event.constructs else None
            while frame is not None:
                found.setdefault(frame, []).append(event)
                is_comprehension = frame.parent is not None and frame.call is frame.parent.call
                frame = frame.parent if is_comprehension else frame.call.frame if frame.call else None
        return found

    def cell_calls(self, name: str) -> list[Event]:
        """Every call of an instance of the project's Cell class of that name."""
        return self._by_cell.get(name, [])

    @cached_property
    def _by_cell(self) -> dict[str, list[Event]]:
        return _grouped((event.api, event) for event in self.events if event.role == "cell")

    def count(self, pattern: str) -> int:
        """How often a regular expression matches in the project's Python files."""
        if pattern not in self._searches:
            search = re.compile(pattern)
            self._searches[pattern] = sum(len(search.findall(source.text)) for source in self.sources)
        return self._searches[pattern]

    @cached_property
    def sources(self) -> list[SourceFile]:
        return list(self._readable())

    def _readable(self) -> Iterator[SourceFile]:
        for path in self._project.files:
            source = self._workspace.source(path)
            try:
                if source is not None and source.text:
                    yield source
            except InvalidFile:
                continue

    def has_subclass(self, name: str) -> bool:
        return name in self._base_names

    @cached_property
    def _base_names(self) -> set[str]:
        bases = (found for source in self.sources for found in re.findall(r"class \w+\(([^)]*)", source.text))
        return {name for listed in bases for name in re.findall(r"\w+", listed)}

    def is_set_from_outside(self, attribute: str) -> bool:
        """Whether any code stores that attribute other than through `self`, or may."""
        return attribute in self._set_from_outside

    @cached_property
    def _set_from_outside(self) -> set[str]:
        return {name for source in self.sources for name in attributes_set_from_outside(source)}

    @cached_property
    def _by_node(self) -> dict[Any, list[Event]]:
        return _grouped((event.node, event) for event in self.events)

    @cached_property
    def _by_constructor(self) -> dict[Any, list[Event]]:
        return _grouped((event.made.node, event) for event in self.events if event.made is not None)

    def _is_excused(self, event: Event) -> bool:
        """Whether code outside the root that met this fault may keep it from ever happening."""
        assert event.fault is not None
        if event.fault.kind == "missing-attribute":
            return self._may_be_made(event, event.fault.details["name"])
        if not event.root.alone:
            return False
        peers = self._by_node[event.node]
        if any(peer.fault is not None and peer.tolerated for peer in peers):
            return True
        if type(event.callee) is Function and event.offset and self.count(rf"\.{event.callee.name}\s*=(?!=)"):
            return True  # an instance attribute may hide the method
        if event.root.kind == "factory":
            return False
        if any(peer.fault is None and not peer.root.alone and not peer.conditional for peer in peers):
            return not any(peer.fault is not None and not peer.root.alone for peer in peers)
        subject = event.root.subject
        is_own = event.made is not None or (type(event.callee) is Function and event.callee.owner is not None)
        if is_own and type(subject) is Instance:
            replaced = getattr(getattr(event.node, "func", None), "attr", None)
            return self.has_subclass(subject.cls.name) or (replaced is not None and self.is_set_from_outside(replaced))
        return False

    def _may_be_made(self, event: Event, name: str) -> bool:
        if self.is_set_from_outside(name):
            return True
        if not (event.root.alone or event.conditional):
            return False
        cell = event.callee
        stored = re.compile(rf"\.{re.escape(name)}\b\s*(?:=(?!=)|,[^()\n]*=|:)|setattr|_to_cell|register_")
        texts = (base.frame.source.segment(base.node) for base in cell.mro if hasattr(base, "node"))
        return any(map(stored.search, texts)) or (event.root.alone and self.has_subclass(cell.cls.name))
