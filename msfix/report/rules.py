"""`--list-rules` and `--explain`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from msfix.errors import MsfixError, suggestion
from msfix.report.terminal import Look, Tone


class Documented(Protocol):
    """As much of a rule as a report needs."""

    @property
    def name(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def doc(self) -> str: ...


def listing(rules: Sequence[Documented], look: Look) -> str:
    width = max((len(rule.name) for rule in rules), default=0)
    ordered = sorted(rules, key=lambda rule: rule.name)
    return "".join(f"{look.paint(rule.name.ljust(width), 'strong')}  {look.safe(rule.summary)}\n" for rule in ordered)


def explanation(name: str, rules: Sequence[Documented], look: Look) -> str:
    docs = {rule.name: rule.doc for rule in rules}
    if name not in docs:
        raise MsfixError(f"unknown rule `{name}`; {suggestion(name, docs)}")
    lines, in_code = [], False
    for line in f"# {name}\n\n{docs[name].strip()}".split("\n"):
        is_fence = line.startswith("```")
        tone: Tone | None = "margin" if in_code or is_fence else "strong" if line.startswith("#") else None
        lines.append(f"{look.paint(line, tone)}\n")
        in_code ^= is_fence
    return "".join(lines)
