"""`# msfix: ignore[rule]` and `# msfix: ignore-file[rule]` comments. One that is misspelt never fails in silence."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from msfix.edits.splices import comments_in
from msfix.errors import suggestion
from msfix.source.file import SourceFile

_DIRECTIVE = re.compile(r"#\s*msfix\s*:\s*ignore(-file)?(?![\w-])\s*(?:\[([^\]]*)\])?")
_ATTEMPT = re.compile(r"#\s*ms[-_ ]?fix\s*(?:[:：=]|[-_ ]?(?:ignore|disable|skip|off)\b)", re.IGNORECASE)


class _Directives(NamedTuple):
    """By line, where None stands for every line."""

    silenced: dict[int | None, set[str | None]]
    """None stands for every rule."""
    unclear: dict[int | None, str]
    """What to tell the user."""


class OptOuts:
    def __init__(self, rules: Collection[str]) -> None:
        self._rules = rules
        self._by_file: dict[SourceFile, _Directives] = {}

    def silences(self, source: SourceFile, line: int, rule: str) -> bool:
        """`line` counts in the file's Python text."""
        silenced = self._of(source).silenced
        return any(name in silenced.get(scope, ()) for scope in (line, None) for name in (rule, None))

    def may_be_meant_for(self, source: SourceFile, line: int) -> bool:
        """Whether a comment that is not understood covers the line. Nothing is then fixed there."""
        return not self._of(source).unclear.keys().isdisjoint((line, None))

    def notices(self) -> list[str]:
        """About the files that had a finding."""
        return [notice for found in self._by_file.values() for notice in found.unclear.values()]

    def _of(self, source: SourceFile) -> _Directives:
        if source not in self._by_file:
            found = self._by_file[source] = _Directives({}, {})
            for offset, comment in comments_in(source.text) if _ATTEMPT.search(source.text) else ():
                for attempt in _ATTEMPT.finditer(comment):
                    self._read(source, offset, comment[attempt.start() :], found)
        return self._by_file[source]

    def _read(self, source: SourceFile, offset: int, text: str, found: _Directives) -> None:
        line, match = source.line_number(offset), _DIRECTIVE.match(text)
        if match is None:
            scope = None if "file" in text.lower() else line
            problem = "is not understood; write `# msfix: ignore[rule]` or `# msfix: ignore-file[rule]`"
        else:
            scope, names = None if match[1] else line, (match[2] or "").replace(",", " ").split()
            found.silenced.setdefault(scope, set()).update([None] if match[2] is None else names)
            stranger = next((name for name in names if name not in self._rules), None)
            if stranger is None:
                return
            problem = f"names the unknown rule `{stranger}`; {suggestion(stranger.lower(), self._rules)}"
        where = source.location(offset, offset)
        place = f"{source.path.name}:{f'cell {where.cell}:' * bool(where.cell)}{where.line}"
        held = "in this file" if scope is None else "on this line"
        found.unclear[scope] = f"{place}: nothing is fixed {held}, because its msfix comment {problem}"
