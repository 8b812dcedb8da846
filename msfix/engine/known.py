"""Matching one project's findings with the entries of a baseline."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Hashable
from contextlib import suppress
from typing import Any

from msfix.baseline import Entry, entry_for
from msfix.source.file import InvalidFile, SourceFile


def scope_at(source: SourceFile, line: int) -> str:
    """The classes and functions around a line, such as `Net.construct`."""
    names: list[str] = []
    with suppress(InvalidFile):
        node: Any = source.tree
        while (at := bisect_right(node.body, line, key=lambda each: each.lineno)) and line <= node.body[
            at - 1
        ].end_lineno:
            node = node.body[at - 1]
            if not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                break
            names.append(node.name)
    return ".".join(names)


class Known:
    def __init__(self, entries: Counter[Entry]) -> None:
        self._left = entries.copy()
        self._claimed: dict[Hashable, bool] = {}

    def __bool__(self) -> bool:
        return bool(self._left)

    def claims(self, finding: Hashable, entry: Entry) -> bool:
        """Each entry covers one finding: the first that asks. The answer for a finding never changes."""
        if finding not in self._claimed:
            self._claimed[finding] = self._left[entry] > 0
            self._left[entry] -= self._claimed[finding]
        return self._claimed[finding]

    def covers(self, finding: Hashable, rule: str, source: SourceFile, line: int) -> bool:
        return self.claims(finding, entry_for(str(source.path), rule, scope_at(source, line), source.shown_line(line)))

    @property
    def matched(self) -> int:
        return sum(self._claimed.values())

    def stale(self, rules: Collection[str]) -> int:
        return sum(count for entry, count in self._left.items() if entry.rule in rules)
