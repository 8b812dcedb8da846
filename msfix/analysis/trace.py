"""Everything that the roots of one analysis saw, as rules query it."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from msfix.analysis.project import Project
from msfix.analysis.proofs import withdraw_excused
from msfix.domain.events import Event, Root
from msfix.domain.scopes import Function, Scope, callers
from msfix.domain.values import Instance
from msfix.index.attributes import is_stored_from_outside
from msfix.index.project import Index
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor
from msfix.source.checkpoints import SUFFIXES
from msfix.source.file import SourceFile
from msfix.source.workspace import Workspace

Key = TypeVar("Key")


def _grouped(pairs: Iterable[tuple[Key, Event]]) -> dict[Key, list[Event]]:
    groups: dict[Key, list[Event]] = {}
    for key, event in pairs:
        groups.setdefault(key, []).append(event)
    return groups


class Trace:
    def __init__(self, project: Project, workspace: Workspace, roots: Iterable[Root]) -> None:
        self.index = Index(workspace, project.files, project.elsewhere)
        self._project = project
        self._workspace = workspace
        self._searches: dict[str, int] = {}
        self._apis: dict[Any, dict[str, list[Event]]] = {}
        self.roots = sorted(roots, key=lambda root: root.alone)
        self._scripts = [root for root in self.roots if not root.alone]
        self.events = [event for root in self.roots for event in root.events if event.node is not None]
        withdraw_excused(self.roots, self.index, lambda node: self._by_node[node])

    def at(self, event: Event) -> list[Event]:
        """Every event of the same call in the source and of the same kind, in every root."""
        return list(self._by_api(event.node).get(event.api, ()))

    def events_at(self, node: ast.AST) -> list[Event]:
        """Of any kind, in every root."""
        return self._by_node.get(node, [])

    def apis_at(self, call: ast.AST) -> set[str]:
        """What a call in the source was seen to call."""
        return set(self._by_api(call))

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
        if event.direct and any(event.node in root.unknown_calls for root in self._scripts):
            return True
        is_function = event.direct and event.forward is not None and event.made is None and not event.constructs
        if is_function and any(event.node in root.entered for root in self.roots):
            return True
        groups = self._by_api(event.node).items() if event.direct else ()
        same = (event.api, own, "nn.SequentialCell")  # whose first layer is given the call's own argument
        return any(other.direct for api, others in groups if api not in same for other in others)

    def is_inspected(self, name: str) -> bool:
        """Whether code lists, prints or indexes instances of that class, so that a new child would show."""
        return any(_is_named(cls, name) for root in self.roots for cls in root.inspected)

    def has_unseen_calls(self, event: Event) -> bool:
        """Whether the Cell that makes this call is also called where the analysis does not follow."""
        cell = event.frame.receiver
        return type(cell) is Instance and any(
            _is_named(cls, cell.cls.name) for root in self._scripts for cls in root.handed_over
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
            for frame in callers(event.frame if event.constructs else None):
                found.setdefault(frame, []).append(event)
        return found

    def cell_calls(self, name: str) -> list[Event]:
        """Every call of an instance of the project's Cell class of that name."""
        return self._by_cell.get(name, [])

    @cached_property
    def _by_cell(self) -> dict[str, list[Event]]:
        return _grouped((event.api, event) for event in self.events if event.role == "cell")

    def count(self, pattern: str) -> int:
        """How often a regular expression matches in the project's Python files. No built-in rule relies on it."""
        if pattern not in self._searches:
            search = re.compile(pattern)
            self._searches[pattern] = sum(len(search.findall(source.text)) for source in self.sources)
        return self._searches[pattern]

    @property
    def sources(self) -> list[SourceFile]:
        return self.index.sources

    @cached_property
    def unread(self) -> list[str]:
        """The files that may use the project, but that could not be read."""
        paths = (path for path in (*self._project.files, *self._project.unscanned) if not self._workspace.parses(path))
        return [path for path in paths if self._workspace.source(path) or os.path.isfile(path)]  # not a broken link

    def checkpoint_with(self, shape: tuple[int, ...]) -> str | None:
        """The name of a checkpoint in the project's folders that holds a weight of that shape."""
        for path in self._checkpoints:
            if any(
                found == shape and name.endswith("weight") for name, found in self._workspace.checkpoint(path).items()
            ):
                return os.path.basename(path)
        return None

    @cached_property
    def _checkpoints(self) -> list[str]:
        folder = os.path.commonpath([os.path.dirname(path) for path in self._project.files])
        return [path for path in self._workspace.files_below(folder) if path.endswith(SUFFIXES)]

    def has_subclass(self, name: str) -> bool:
        return any(self.index.subclasses(cls) != [] for cls in self.index.classes_named(name))

    def is_set_from_outside(self, attribute: str) -> bool:
        """Whether any code stores that attribute other than through `self`, or may."""
        return is_stored_from_outside(self.index, attribute)

    @cached_property
    def _by_node(self) -> dict[Any, list[Event]]:
        return _grouped((event.node, event) for event in self.events)

    @cached_property
    def _by_constructor(self) -> dict[Any, list[Event]]:
        return _grouped((event.made.node, event) for event in self.events if event.made is not None)


def _is_named(cls: Value, name: str) -> bool:
    """It, or a base. Each script makes its own classes, so they are told by name."""
    return any(getattr(base, "name", None) == name for base in getattr(cls, "mro", (cls,)))
