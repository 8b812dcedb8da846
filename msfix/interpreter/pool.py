"""What the worlds of one project share: `train.py`, `eval.py` and `export.py` import and build much the same.

A module is pooled if running it changed nothing else, and a summary if its call reached only what is pooled. Each
script must still see a world of its own. So its changes to pooled objects are swapped out while others run, and it
takes nothing more from the pool that could depend on them. There are two levels, because most scripts do change
their settings, and most networks never import those.

An error is confirmed, and a fix that depends on sizes is re-checked, in worlds that share nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msfix.interpreter.values import INERT, MUTABLE, DictValue, Instance, ListValue, Obj, objects_in
from msfix.shapes.dims import Value

if TYPE_CHECKING:
    from msfix.interpreter.machine import Machine

CODE, SETTINGS, INTACT = 1, 2, 3
"""Nothing of one level leads to a higher one. A machine may use the levels below its `intact`."""
_MARKS = ("watched", "shared", "pooled", "is_global")


class Pool:
    def __init__(self) -> None:
        self.imports: dict[Any, list[Any]] = {}
        self.summaries: dict[Any, Any] = {}
        self._current: Machine | None = None

    def enter(self, machine: Machine) -> None:
        """Put the pooled objects in the state that this machine knows."""
        previous, self._current = self._current, machine
        if previous is machine:
            return
        if previous is not None:
            machine.clock = previous.clock
            _swap(previous.edits)
        machine.started = machine.started or machine.tick()
        _swap(machine.edits)
        for module in machine.modules.values():
            module.frame.machine = machine

    def changing(self, machine: Machine, obj: Obj) -> None:
        """Call before a lasting change to a pooled object."""
        if obj.born > machine.started and not obj.is_global:
            drop_since(self.summaries, obj.watched)  # no other script has seen it
            return
        machine.intact = min(machine.intact, obj.pooled)
        if obj not in machine.edits:
            machine.edits[obj] = obj.snapshot()

    def abandon(self, machine: Machine) -> None:
        """After a change that cannot be swapped out."""
        machine.intact = CODE
        self.clear()

    def clear(self) -> None:
        self.imports.clear()
        self.summaries.clear()


def _swap(edits: dict[Obj, dict[str, Any]]) -> None:
    for obj, state in edits.items():
        state.update({mark: getattr(obj, mark) for mark in _MARKS})
        edits[obj], obj.__dict__ = obj.__dict__, state


def drop_since(summaries: dict[Any, Any], time: int) -> None:
    while summaries and summaries[next(reversed(summaries))].time >= time:
        summaries.popitem()


def may_use(machine: Machine, level: int) -> bool:
    return level < machine.intact and not machine.patched and not machine.root.alone


def unpooled_parts(values: Iterable[Value]) -> list[Any] | None:
    """What the values lead to, short of what pooled modules hold. None if one of those can change unnoticed."""
    found: dict[Obj, None] = {}
    pending = list(values)
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind not in MUTABLE:
            if kind not in INERT:
                pending += objects_in(item)
        elif not item.is_global and item not in found:
            # An iterator changes when it is read, and `vars(x)` when `x` does.
            if (kind is ListValue and item.reads is not None) or (kind is DictValue and item.owner is not None):
                return None
            found[item] = None
            pending += item.children()
            if kind is Instance:
                pending.append(item.cls)
    return list(found)
