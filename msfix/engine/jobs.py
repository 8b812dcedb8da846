"""The work for one project, which is what a worker process is given."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from msfix.analysis.logs import Clue
from msfix.analysis.projects import Project
from msfix.analysis.site_counts import count_checks, count_sites
from msfix.catalogue.versions import DEVICE, FROM_PYTORCH, TARGET, UPGRADE_FROM
from msfix.engine.analyser import Analyser
from msfix.engine.ledger import Ledger, Review
from msfix.engine.memory import leave_behind, start_project
from msfix.engine.plugins import load_rules
from msfix.engine.repair import Repair
from msfix.engine.rules import INVALID_FILE
from msfix.engine.suppression import OptOuts
from msfix.engine.targets import choose_target, describe_target, holding, origin_of
from msfix.engine.translation import translate
from msfix.errors import MsfixError, described, suggestion
from msfix.results import Checks, Failure, Finding, Location, Report, Summary
from msfix.settings import Settings
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import MAX_FILE_BYTES, Workspace

RECURSION_LIMIT = 4000
Result = TypeVar("Result")


def _with_deep_stack(action: Callable[[], Result]) -> Result:
    """CPython maps and unmaps its frame stack in small chunks, at a system call each time that recursion crosses
    an edge. This frame is so large that its chunk has room for all the frames above it.
    """
    return action()


_with_deep_stack.__code__ = _with_deep_stack.__code__.replace(co_stacksize=(1 << 16) + 1)


def selected_rules(settings: Settings) -> frozenset[str]:
    names = [rule.name for rule in load_rules(settings.plugins)]
    for name in (*settings.select, *settings.ignore):
        if name not in names:
            raise MsfixError(f"unknown rule `{name}`; {suggestion(name, names)}")
    return frozenset({INVALID_FILE.name, *(settings.select or names)}) - frozenset(settings.ignore)


@contextmanager
def analysing(project: Project, settings: Settings, clues: tuple[Clue, ...] = ()) -> Iterator[Analyser]:
    workspace = project.workspace()
    start_project(workspace, project.named)
    rules, selected = load_rules(settings.plugins), selected_rules(settings)
    analyser = Analyser(project, workspace, rules, selected, clues, settings.crashes_only)
    target, analyser.why_this_target = choose_target(project, settings, workspace)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        with (
            holding(TARGET, target),
            holding(DEVICE, settings.device),
            holding(UPGRADE_FROM, origin_of(settings)),
            holding(FROM_PYTORCH, settings.from_pytorch),
        ):
            yield analyser
    finally:
        sys.setrecursionlimit(limit)
        leave_behind(analyser.worlds.machines)


def check_project(
    project: Project,
    settings: Settings,
    clues: tuple[Clue, ...],
    review: Review | None = None,
    on_module: Callable[[], object] | None = None,
) -> Report:
    with analysing(project, settings, clues) as analyser:
        analyser.worlds.on_module = on_module or analyser.worlds.on_module
        return _with_deep_stack(
            partial(_check, analyser, Ledger(analyser, settings.unsafe_fixes, review, settings.log))
        )


def _check(analyser: Analyser, ledger: Ledger) -> Report:
    project = analyser.project
    findings = [finding for path in project.named for finding in _invalid(analyser.workspace, path, analyser.opt_outs)]
    summary, checks, targets = Summary(len(project.named)), Checks(), []
    try:
        first = translate(ledger, analyser.survey())
        targets.append(describe_target(analyser, first))
        spent = sum(root.spent for root in first.trace.roots) + len(analyser.worlds.postponed)
        summary = Summary(len(project.named), *count_sites(first.trace, analyser.named), spent)
        checks = count_checks(first.trace, analyser.named)
        Repair(ledger).run(first)
    except MsfixError:
        raise
    except Exception as error:
        analyser.failures.append(Failure(Path(project.named[0]), described(error)))
    return Report(
        findings=(*(findings if INVALID_FILE.name in analyser.selected else ()), *ledger.findings.values()),
        changes=tuple(ledger.history.changes()),
        failures=tuple(dict.fromkeys(analyser.failures)),
        summary=summary,
        checks=checks,
        targets=tuple(targets),
        notices=tuple(dict.fromkeys(analyser.opt_outs.notices())),
    )


def _invalid(workspace: Workspace, path: str, opt_outs: OptOuts) -> Iterator[Finding]:
    source = workspace.source(path)
    if source is None:
        is_large = os.path.isfile(path) and os.path.getsize(path) > MAX_FILE_BYTES
        message = f"larger than {MAX_FILE_BYTES >> 20} MiB, so not analysed" if is_large else "cannot be read"
        yield Finding(
            rule=INVALID_FILE.name, severity="error", location=Location(Path(path), 1, 1, 1, 1), message=message
        )
        return
    try:
        source.tree  # noqa: B018 - parses it
        errors = getattr(source, "cell_errors", [])
    except InvalidFile as error:
        errors = [error]
    for each in errors:
        try:
            excerpt = source.line(each.line).rstrip("\r\n")
        except InvalidFile:
            excerpt = ""
        if not opt_outs.silences(
            SourceFile(source.path, source.raw.decode(errors="replace").encode()), 0, INVALID_FILE.name
        ):
            location = source.invalid_at(each)
            yield Finding(
                rule=INVALID_FILE.name, severity="error", location=location, message=each.message, excerpt=excerpt
            )
