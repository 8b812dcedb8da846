"""Which code has run, so that the survey knows what is left."""

from __future__ import annotations

import copy
from typing import Any


class Coverage:
    def __init__(self) -> None:
        self.finished: set[Any] = set()  # function nodes that ran to their end
        self.escaped: set[Any] = set()  # those that did so only for a caller that is not in view
        self.guessed: set[Any] = set()  # function nodes that were called as one of several
        self.taken: set[Any] = set()  # first nodes of the arms that ran
        self.skipped: dict[Any, set[Any]] = {}  # function or module node -> first nodes of the arms that did not
        self.version_bound: set[Any] = set()  # def and class nodes among which a version check picks
        self.mode_readers: set[Any] = set()  # function nodes that ask whether their Cell trains
        self.fields: set[object] = set()  # the attributes that the project's objects were given
        self.holders: set[str] = set()  # those of them that held another object
        self.methods: set[str] = set()  # the members of the project's classes

    def unfinished(self) -> Coverage:
        """For a run that proves nothing, so that the code which it enters still counts as uncovered."""
        other = copy.copy(self)
        other.finished, other.taken, other.skipped = self.escaped, set(), {}
        return other

    def took_every_arm(self, scope: Any) -> bool:
        return self.taken.issuperset(self.skipped.get(scope, ()))

    def ran_whole(self, function: Any) -> bool:
        return function in self.finished and self.took_every_arm(function)
