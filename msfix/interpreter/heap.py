"""Changes to mutable objects: whether one surely happens, what it invalidates, and how it is undone.

There is no copy of the heap for each path. Inside an undecided branch, a write to an object older than the branch
is *weak*: the old and new values are joined. That is sound, and exact for the objects that the branch itself makes.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msfix.domain.scopes import MUTABLE, Binding, Class, External, Obj, Scope
from msfix.domain.values import INERT, DictValue, Instance, ListValue, objects_in
from msfix.interpreter.signals import SharedWrite
from msfix.shapes.dims import Value


class Heap:
    __slots__ = (
        "_suspended", "branch_start", "clock", "oldest_write", "summaries", "undo", "undo_before",
        "losses", "writes_broadly", "written",
    )  # fmt: skip

    def __init__(self) -> None:
        self.clock = 0
        self.branch_start = 0  # writes to objects born before this are weak
        self.writes_broadly = 0  # weakly, to whatever may be meant, so an object that stands for several may take it
        self.losses = 0  # how often a weak write made something known unknown
        self.oldest_write = 0  # when the oldest object that the current call has changed was born
        self.written: list[Obj] | None = None  # the changed objects, while `watching` collects them
        self.undo_before = 0  # objects born before this are restored when the root ends
        self.undo: dict[Obj, dict[str, Any]] = {}
        self.summaries: dict[Any, Any] = {}  # in the order of their times
        self._suspended: dict[Any, Any] | None = None  # summaries that hold again once this root is rolled back

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def new_list(self, items: list[Value] | None) -> ListValue:
        self.clock += 1
        return ListValue(self.clock, items)

    def new_dict(self, items: dict[Value, Value]) -> DictValue:
        self.clock += 1
        return DictValue(self.clock, items)

    def new_instance(self, cls: Class | External, model: Any = None) -> Instance:
        self.clock += 1
        instance = Instance(self.clock, cls)
        instance.model = model
        return instance

    def touch(self, obj: Obj, stored: Value = None) -> bool:
        """Call before any change to an object. Returns whether the change surely happens, so may replace."""
        if obj.shared and not self.writes_broadly:
            raise SharedWrite
        obj.touched = self.clock + 1
        if self.written is not None:
            self.written.append(obj)
        if obj.watched or obj.born < self.oldest_write or obj.born < self.undo_before:
            self._changing(obj)
            if obj.watched and type(stored) not in INERT:
                watch(stored, self.clock)
        return obj.born > self.branch_start

    def forget(self, obj: Obj) -> None:
        obj.touched = self.clock + 1
        if obj.is_forgotten():
            return
        self._changing(obj)
        if type(obj) is DictValue and obj.owner is not None:
            self._changing(obj.owner)
        obj.forget()

    def abandon(self, obj: Obj) -> None:
        """Forget an object for good: it is older than any branch, so that no write makes it known again."""
        self.forget(obj)
        self._changing(obj)
        obj.born = 0

    @contextmanager
    def broadly(self) -> Iterator[None]:
        start, self.branch_start = self.branch_start, self.tick()
        self.writes_broadly += 1
        try:
            yield
        finally:
            self.writes_broadly -= 1
            self.branch_start = start

    @contextmanager
    def watching(self) -> Iterator[list[Obj]]:
        """Once the block has ended, the list holds the objects from before it that it changed."""
        start, outer = self.clock, self.written
        written: list[Obj] = []
        self.written = written
        try:
            yield written
        finally:
            self.written = outer
            written[:] = [obj for obj in dict.fromkeys(written) if obj.born <= start]
            if outer is not None:
                outer += written

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """For code that is run now, but really runs later, in part, or never. What it changes is given up."""
        with self.watching() as written:
            yield
        for obj in written:
            self.abandon(obj)

    def _changing(self, obj: Obj) -> None:
        if obj.born < self.oldest_write:
            self.oldest_write = obj.born
        if obj.watched:
            self.drop_summaries(obj.watched)
        if obj.born < self.undo_before and obj not in self.undo:
            self.undo[obj] = obj.snapshot()

    def drop_summaries(self, since: int) -> None:
        """Only a summary made after an object was first watched can depend on it."""
        summaries, time = self.summaries, max(since, self.undo_before)
        while summaries and summaries[next(reversed(summaries))].time >= time:
            summaries.popitem()
        if since < self.undo_before and self._suspended is None:
            self._suspended, self.summaries = summaries, {}

    def roll_back(self) -> None:
        for obj, state in self.undo.items():
            if obj.watched:
                self.drop_summaries(obj.watched)
            obj.__dict__ = {**state, "watched": obj.watched}
        self.undo = {}
        if self._suspended is not None:
            self.summaries, self._suspended = self._suspended, None  # all that they depend on is as it was

    def remember(self, owner: Obj, name: str, value: Value, scope: Scope, expression: Any = None) -> None:
        if owner.history is None:
            owner.history = {}
        owner.history.setdefault(name, []).append(Binding(self.tick(), value, scope, expression))


def watch(value: Value, time: int) -> None:
    """Mark everything reachable from a value, so that a later change to any of it drops the summaries."""
    pending: list[Any] = [value]  # told apart by sets of types
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind in MUTABLE:
            if not item.watched:
                item.watched = time
                pending += item.children()
        elif kind is tuple:
            pending += item
        elif kind not in INERT:
            pending += objects_in(item)
