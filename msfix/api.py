"""The one pipeline that the command, the bot and Python callers share."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msfix.analysis import logs
from msfix.analysis.hints import parse_hint
from msfix.analysis.project import Project
from msfix.analysis.projects import find_projects
from msfix.analysis.steps import networks_of
from msfix.baseline import Entry, read_baseline
from msfix.engine.jobs import Job, analysing, selected_rules
from msfix.engine.memory import collecting_between_projects
from msfix.engine.plugins import load_rules, loading_rules_once, rule_packages
from msfix.engine.rules import Rule
from msfix.engine.targets import origin_of
from msfix.paths import relative
from msfix.results import Baselined, Change, Checks, Finding, Location, Network, Report, Summary, Target
from msfix.settings import Settings
from msfix.source.discovery import discover

_DEFAULTS = Settings()
_FILES_WORTH_WORKERS = 24


@collecting_between_projects()
@loading_rules_once()
def check(
    paths: Sequence[str | os.PathLike[str]],
    settings: Settings = _DEFAULTS,
    *,
    buffers: Mapping[Path, bytes] | None = None,
    review: Callable[[Finding, Sequence[Change]], bool] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Find and fix in memory. Nothing is written: pass the report's `changes` to `write` for that.

    `buffers` stand in for files on disk. `review` is asked about each re-checked fix, and `progress` is told how many
    files are done, of how many. Raises `MsfixError` for a missing path, an unknown rule or a bad setting.
    """
    selected_rules(settings)
    origin_of(settings)
    projects = _projects(paths, settings, buffers or {})
    clues, notices = ((), ()) if settings.log is None else _settle_clues(settings.log, projects, settings)
    job = Job(settings, clues, _baseline(settings), _code_digest(settings))
    reports: list[Report] = []
    done, started, total = 0, 0, sum(len(project.named) for project in projects)

    def tell(more: int) -> None:
        nonlocal started
        started = min(max(started + more, done), total)
        if progress is not None:
            progress(started, total)

    tell(0)
    for report in _reports(projects, job, review, lambda: tell(started + 1 < total)):
        reports.append(report)
        done += report.summary.files
        tell(0)
    findings = [finding for report in reports for finding in report.findings]
    if settings.log is not None and not (clues or notices or any(finding.log_frames for finding in findings)):
        notices = () if logs.read_clues(settings.log) else ("no finding explains the log's traceback",)
    return Report(
        findings=tuple(
            sorted(
                findings,
                key=lambda f: (
                    -f.log_frames,
                    f.location.path,
                    f.location.cell or 0,
                    *f.location[1:3],
                    f.rule,
                    f.location[3:5],
                ),
            )
        ),
        changes=tuple(sorted(change for report in reports for change in report.changes)),
        failures=tuple(sorted(failure for report in reports for failure in report.failures)),
        summary=Summary(*map(sum, zip(*(report.summary for report in reports), strict=True))),
        checks=Checks(*map(sum, zip(*(report.checks for report in reports), strict=True))),
        targets=_merged([target for report in reports for target in report.targets]),
        baselined=Baselined(
            sum(report.baselined.known for report in reports),
            sum(report.baselined.stale for report in reports)
            + sum(entries.total() for path, entries in job.baseline.items() if not os.path.exists(path)),
        ),
        assignments=tuple(sorted(each for report in reports for each in report.assignments)),
        notices=(*notices, *sorted(notice for report in reports for notice in report.notices)),
    )


def _merged(targets: Sequence[Target]) -> tuple[Target, ...]:
    """One for each release and reason, with the most files first."""
    totals: dict[tuple[str | None, str], Target] = {}
    for each in targets:
        _, _, files, more = totals.get(each[:2], Target(None, "", 0))
        totals[each[:2]] = each._replace(files=files + each.files, more_on_newest=more + each.more_on_newest)
    return tuple(sorted(totals.values(), key=lambda each: (-each.files, each.version or "", each.reason)))


@loading_rules_once()
def rules(settings: Settings = _DEFAULTS) -> list[Rule]:
    """Every rule, with those of the settings' plugins."""
    return list(load_rules(settings.plugins, settings.installed_plugins))


@collecting_between_projects()
@loading_rules_once()
def networks(paths: Sequence[str | os.PathLike[str]], settings: Settings = _DEFAULTS) -> list[Network]:
    """Each network's layers with their inferred shapes."""
    found: dict[tuple[object, ...], Network] = {}
    for project in _projects(paths, settings, {}):
        with analysing(project, settings) as analyser:
            analyser.survey()
            seeds = [seed for seed in analyser.worlds.roots if seed.kind != "function"]
            seen: set[str] = set()
            for root in analyser.analyse(seeds, detailed=True).trace.roots:
                if root.kind == "class" and root.name in seen:
                    continue
                seen.update(event.api for event in root.events if event.role == "cell")
                shown = relative(root.path) + (f":{root.name} alone" if root.alone else "")
                for network in networks_of(root, f"--input {root.name}" if root.kind == "hint" else shown):
                    if any(str(step.location.path) in analyser.named for step in network.steps):
                        found.setdefault((network.name, network.root, network.steps[1:]), network)
    return list(found.values())


def _projects(
    paths: Sequence[str | os.PathLike[str]], settings: Settings, buffers: Mapping[Path, bytes]
) -> list[Project]:
    texts = {os.path.realpath(path): raw for path, raw in buffers.items()}
    named = [Path(path) for path in paths]
    unsaved = {Path(real) for path in named if (real := os.path.realpath(path)) in texts}
    files = sorted(
        {*discover([path for path in named if os.path.realpath(path) not in texts], settings, texts), *unsaved}
    )
    return find_projects(named, files, texts, [parse_hint(spec, files) for spec in settings.inputs])


def _baseline(settings: Settings) -> dict[str, Counter[Entry]]:
    by_file: dict[str, Counter[Entry]] = {}
    for entry, count in (read_baseline(Path(settings.baseline)) if settings.baseline else {}).items():
        by_file.setdefault(entry.path, Counter())[entry] = count
    return by_file


def _code_digest(settings: Settings) -> str:
    if settings.cache is None:
        return ""
    from msfix.engine.cache import code_digest

    return code_digest(settings.plugins, rule_packages(settings.installed_plugins))


def _reports(
    projects: list[Project],
    job: Job,
    review: Callable[[Finding, Sequence[Change]], bool] | None,
    on_module: Callable[[], None],
) -> Iterator[Report]:
    fresh, workspaces = [], {project.top: project.workspace() for project in projects}
    for project in projects:
        entry = None if review else job.cached(project)
        if entry is not None and (report := entry.load(workspaces[project.top])) is not None:
            yield report
        else:
            fresh.append(project)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(job.settings.jobs or cores, len(fresh))
    is_small = not job.settings.jobs and sum(len(project.named) for project in fresh) < _FILES_WORTH_WORKERS
    if count <= 1 or is_small or review is not None:
        yield from (job.run(project, review, on_module) for project in fresh)
    else:
        from msfix.engine.workers import in_workers

        yield from in_workers(job.run, fresh, count)
    if fresh and job.settings.cache is not None:
        from msfix.engine.cache import prune

        prune(job.settings.cache)


def _settle_clues(
    log: str, projects: list[Project], settings: Settings
) -> tuple[tuple[logs.Clue, ...], tuple[str, ...]]:
    """The log's messages that fit exactly one layer, and what to say of the rest."""
    clues = logs.read_clues(log)
    if not clues:
        return (), () if logs.read_frames(log) else (
            "the log holds no MindSpore error message with sizes that msfix can use",
        )
    named: set[str] = set()
    matches: dict[logs.Clue, list[logs.Match]] = {clue: [] for clue in clues}
    for project in projects:
        with analysing(project, settings) as analyser:
            roots = analyser.survey().trace.roots
            for clue in clues:
                matches[clue] += logs.matches(clue, roots)
            named |= analyser.named
    settled, notices = [], []
    for clue, found in matches.items():
        if any(match.is_proven for match in found):
            continue
        if len(found) == 1 and found[0].place[0] not in named:
            notices.append(
                f'the log\'s "{clue.text}" fits {_shown(found[0].location)}, which is outside the named paths'
            )
        elif len(found) == 1:
            settled.append(clue._replace(place=found[0].place))
        elif found:
            places = ", ".join(_shown(match.location) for match in found)
            notices.append(f'{len(found)} layers fit the log\'s "{clue.text}", so none was changed: {places}')
        else:
            notices.append(f'no layer in the named paths fits the log\'s "{clue.text}"')
    return tuple(settled), tuple(notices)


def _shown(location: Location) -> str:
    cell = "" if location.cell is None else f":cell {location.cell}"
    return f"{relative(location.path)}{cell}:{location.line}"
