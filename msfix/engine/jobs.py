"""The work for one project, which is what a worker process is given."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from msfix.analysis.logs import Clue
from msfix.analysis.project import Project
from msfix.analysis.site_counts import count_checks, count_sites
from msfix.analysis.steps import assignments_in
from msfix.baseline import Entry, entry_for
from msfix.catalogue.versions import DEVICE, FROM_PYTORCH, TARGET, UPGRADE_FROM
from msfix.engine.analyser import Analyser
from msfix.engine.known import Known
from msfix.engine.ledger import Ledger, Review
from msfix.engine.memory import leave_behind, start_project
from msfix.engine.plugins import load_rules
from msfix.engine.repair import Repair
from msfix.engine.rules import INVALID_FILE
from msfix.engine.suppression import OptOuts
from msfix.engine.targets import choose_target, describe_target, holding, origin_of
from msfix.engine.translation import translate
from msfix.errors import MsfixError, described, suggestion
from msfix.results import Baselined, Failure, Finding, Location, Report, Summary
from msfix.settings import Settings
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import Workspace, size_limit

if TYPE_CHECKING:
    from msfix.engine import cache

RECURSION_LIMIT = 4000
Result = TypeVar("Result")


def _with_deep_stack(action: Callable[[], Result]) -> Result:
    """CPython maps and unmaps its frame stack in small chunks, at a system call each time that recursion crosses
    an edge. This frame is so large that its chunk has room for all the frames above it.
    """
    return action()


_with_deep_stack.__code__ = _with_deep_stack.__code__.replace(co_stacksize=(1 << 16) + 1)


def selected_rules(settings: Settings) -> frozenset[str]:
    names = [rule.name for rule in load_rules(settings.plugins, settings.installed_plugins)]
    for name in (*settings.select, *settings.ignore):
        if name not in names:
            raise MsfixError(f"unknown rule `{name}`; {suggestion(name, names)}")
    return frozenset({INVALID_FILE.name, *(settings.select or names)}) - frozenset(settings.ignore)


@contextmanager
def analysing(
    project: Project, settings: Settings, clues: tuple[Clue, ...] = (), workspace: Workspace | None = None
) -> Iterator[Analyser]:
    workspace = workspace or project.workspace()
    start_project(workspace, project.named)
    rules, selected = load_rules(settings.plugins, settings.installed_plugins), selected_rules(settings)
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


class Job(NamedTuple):
    """What all the projects of one run share."""

    settings: Settings
    clues: tuple[Clue, ...]
    baseline: Mapping[str, Counter[Entry]]
    """By file."""
    code: str
    """A digest of msfix and the plugins, if there is a cache."""

    def known_in(self, project: Project) -> Counter[Entry]:
        return Counter({entry: count for path in project.named for entry, count in self.baseline.get(path, {}).items()})

    def cached(self, project: Project) -> cache.Entry | None:
        if self.settings.cache is None:
            return None
        from msfix.engine import cache

        # What only picks the files or the processes does not count, nor the baseline of other projects.
        settings = replace(self.settings, jobs=1, exclude=(), root=None, baseline=None, cache=None)
        folder = os.getcwd() if project.hints else ""
        context = settings, self.clues, sorted(self.known_in(project).items()), self.code, folder
        return cache.Entry(self.settings.cache, project, context)

    def run(
        self, project: Project, review: Review | None = None, on_module: Callable[[], object] | None = None
    ) -> Report:
        workspace, entry = project.workspace(), None if review else self.cached(project)
        if entry is not None:
            workspace.witness = entry.witness
        with analysing(project, self.settings, self.clues, workspace) as analyser:
            analyser.known = Known(self.known_in(project))
            analyser.worlds.on_module = on_module or analyser.worlds.on_module
            report = _with_deep_stack(partial(_check, analyser, Ledger(analyser, self.settings, review), self.settings))
        if entry is not None and not report.failures:
            entry.store(report)
        return report


def _check(analyser: Analyser, ledger: Ledger, settings: Settings) -> Report:
    project, known = analyser.project, analyser.known
    invalid = [
        finding
        for path in (project.named if INVALID_FILE.name in analyser.selected else ())
        for finding in _invalid(analyser.workspace, path, analyser.opt_outs)
        if not known.claims(finding, entry_for(path, finding.rule, "", finding.excerpt))
    ]
    report = Report(summary=Summary(len(project.named)))
    try:
        first = analyser.survey()
        if settings.assignments:
            sources = map(analyser.workspace.source, filter(analyser.workspace.parses, project.named))
            found = (each for source in sources if source for each in assignments_in(source, first.trace.events_at))
            report = replace(report, assignments=tuple(found))
        first = translate(ledger, first)
        spent = sum(root.spent for root in first.trace.roots) + len(analyser.worlds.postponed)
        report = replace(
            report,
            summary=Summary(len(project.named), *count_sites(first.trace, analyser.named), spent),
            checks=count_checks(first.trace, analyser.named),
            targets=(describe_target(analyser, first),),
        )
        Repair(ledger).run(first)
    except MsfixError:
        raise
    except Exception as error:
        analyser.failures.append(Failure(Path(project.named[0]), described(error)))
    return replace(
        report,
        findings=(*invalid, *ledger.findings.values()),
        changes=tuple(ledger.history.changes()),
        failures=tuple(dict.fromkeys(analyser.failures)),
        baselined=Baselined(known.matched, known.stale(analyser.selected)),
        notices=tuple(dict.fromkeys(analyser.opt_outs.notices())),
    )


def _invalid(workspace: Workspace, path: str, opt_outs: OptOuts) -> Iterator[Finding]:
    source = workspace.source(path)
    if source is None:
        is_large = os.path.isfile(path) and os.path.getsize(path) > size_limit(path)
        remedy = "clear its outputs" if path.endswith(".ipynb") else "move its data to another file"
        too_large = f"larger than {size_limit(path) >> 20} MiB, so not analysed; {remedy}, or exclude it"
        message = too_large if is_large else "cannot be read"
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
            excerpt = source.shown_line(each.line)
        except InvalidFile:
            excerpt = ""
        if not opt_outs.silences(
            SourceFile(source.path, source.raw.decode(errors="replace").encode()), 0, INVALID_FILE.name
        ):
            location = source.invalid_at(each)
            yield Finding(
                rule=INVALID_FILE.name, severity="error", location=location, message=each.message, excerpt=excerpt
            )
