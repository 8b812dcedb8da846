"""Which code has run, so that the survey knows what is left."""

from __future__ import annotations

from typing import Any


class Coverage:
    def __init__(self) -> None:
        self.finished: set[Any] = set()  # function nodes that ran to their end
        self.taken: set[Any] = set()  # first nodes of the arms that ran
        self.skipped: dict[Any, set[Any]] = {}  # function or module node -> first nodes of the arms that did not
        self.version_bound: set[Any] = set()  # def and class nodes among which a version check picks

    def took_every_arm(self, scope: Any) -> bool:
        return self.taken.issuperset(self.skipped.get(scope, ()))

    def ran_whole(self, function: Any) -> bool:
        return function in self.finished and self.took_every_arm(function)
