"""`# msfix: ignore[rule]` and `# msfix: ignore-file[rule]` comments."""

from __future__ import annotations

import re

from msfix.edits.splices import comments_in
from msfix.source.file import SourceFile

_DIRECTIVE = re.compile(r"#\s*msfix\s*:\s*ignore(-file)?(?![\w-])\s*(?:\[([^\]]*)\])?")


def is_silenced(source: SourceFile, line: int, rule: str) -> bool:
    """`line` counts in the file's Python text."""
    directives = vars(source).get("directives")
    if directives is None:
        directives = vars(source)["directives"] = _directives(source)
    return any(name in directives.get(scope, ()) for scope in (line, None) for name in (rule, None))


def _directives(source: SourceFile) -> dict[int | None, set[str | None]]:
    """Line -> rules. None stands for every line, or every rule."""
    found: dict[int | None, set[str | None]] = {}
    for offset, comment in comments_in(source.text) if b"msfix" in source.raw else ():
        for match in _DIRECTIVE.finditer(comment):
            names = [None] if match[2] is None else match[2].replace(",", " ").split()
            found.setdefault(None if match[1] else source.line_number(offset), set()).update(names)
    return found
