"""Which release a project is checked against, and why."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from msfix.analysis.project import Project
from msfix.catalogue.versions import NEWEST, TARGET, Version, show_releases
from msfix.engine.analyser import Analyser, Analysis
from msfix.errors import MsfixError
from msfix.results import Target
from msfix.settings import Settings
from msfix.source.requirements import parse_version, required_version
from msfix.source.workspace import Workspace

Value = TypeVar("Value")


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def origin_of(settings: Settings) -> Version | None:
    if settings.upgrade_from is None:
        return None
    origin = parse_version(settings.upgrade_from)
    target = parse_version(settings.mindspore_version) if settings.mindspore_version else NEWEST
    if origin > target:
        raise MsfixError(f"--upgrade-from {settings.upgrade_from} is newer than the target, {show_releases([target])}")
    return origin


def choose_target(project: Project, settings: Settings, workspace: Workspace) -> tuple[Version | None, str]:
    if settings.mindspore_version:
        return parse_version(settings.mindspore_version), "as asked"
    if settings.upgrade_from:
        return NEWEST, "the newest known, for --upgrade-from"
    folder = Path(os.path.commonpath([os.path.dirname(path) for path in project.analysed or project.named]))
    version, files = required_version(folder, workspace)
    if version is not None:
        return version, f"pinned in {', '.join(files)}"
    if settings.from_pytorch:
        return NEWEST, "the newest known, for --from-pytorch"
    return None, f"no single release is pinned in {', '.join(files)}" if files else "no requirements name one"


def describe_target(analyser: Analyser, analysis: Analysis) -> Target:
    target, more = TARGET.get(), 0
    if target is None or target < NEWEST:
        known = {found.diagnostic.site for found in analysis.found.values()}
        with holding(TARGET, NEWEST):
            found = [each.diagnostic for each in analyser.scan(analysis.trace)]
        more = sum(each.severity == "error" and each.site not in known for each in found)
    return Target(target and show_releases([target]), analyser.why_this_target, len(analyser.named), more)
