"""A harness for testing rules, ours and a plugin's alike. See docs/codemods.md."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msfix.api import check
from msfix.edits.write import write
from msfix.results import Finding, Report
from msfix.settings import Settings

__all__ = ["Outcome", "run_rules"]


class Outcome(NamedTuple):
    findings: tuple[Finding, ...]
    files: dict[str, str]
    """Every file after the fixes, by the name it was given."""

    @property
    def rules(self) -> list[str]:
        return [finding.rule for finding in self.findings]

    @property
    def source(self) -> str:
        return self.files["main.py"]


def run_rules(
    files: str | Mapping[str, str],
    *,
    plugins: Sequence[str | os.PathLike[str]] = (),
    select: Sequence[str] = (),
    unsafe_fixes: bool = False,
    paths: Sequence[str] = (".",),
    mindspore_version: str | None = None,
    upgrade_from: str | None = None,
    from_pytorch: bool = False,
) -> Outcome:
    """Check and fix a project, which is `{name: text}` or the text of one `main.py`.

    Raises `AssertionError` if a rule crashes, or if a second run would change anything.
    """
    texts = {"main.py": files} if isinstance(files, str) else files
    settings = Settings(
        select=tuple(select),
        unsafe_fixes=unsafe_fixes,
        plugins=tuple(Path(plugin).resolve() for plugin in plugins),
        mindspore_version=mindspore_version,
        upgrade_from=upgrade_from,
        from_pytorch=from_pytorch,
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / ".git").mkdir()  # so that nothing above it is evidence
        for relative, text in texts.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(text.encode())
        named = [folder / path for path in paths]
        report = _without_failures(check(named, settings))
        write(report.changes)
        if _without_failures(check(named, settings)).changes:
            raise AssertionError("a second run changes the files again")
        return Outcome(report.findings, {relative: (folder / relative).read_bytes().decode() for relative in texts})


def _without_failures(report: Report) -> Report:
    if report.failures:
        raise AssertionError(f"internal error: {report.failures[0].message}")
    return report
