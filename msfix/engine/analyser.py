"""Analysing one project, in any of its versions."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msfix.analysis.logs import Clue, apply_clues
from msfix.analysis.project import Project
from msfix.analysis.survey import survey, survey_for_fix
from msfix.analysis.trace import Trace
from msfix.analysis.worlds import Seed, Worlds
from msfix.domain.events import Root
from msfix.domain.scopes import Class
from msfix.edits.history import History
from msfix.engine.diagnosis import Found, diagnose
from msfix.engine.known import Known
from msfix.engine.memory import free_old_versions
from msfix.engine.rules import Rule
from msfix.engine.suppression import OptOuts
from msfix.errors import described
from msfix.index.definitions import definitions
from msfix.index.project import Index
from msfix.interpreter.modules import frame_of
from msfix.library.framework.cells import is_cell
from msfix.results import Failure
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.workspace import Workspace

MAX_UNFINISHED = 2
"""Classes and factories that ran out of budget, in a detailed analysis. Each costs as much as hundreds of others."""


class Key(NamedTuple):
    """A finding across versions: its rule, and its range in the original file."""

    rule: str
    path: str
    start: int
    end: int


class Analysis(NamedTuple):
    trace: Trace
    found: dict[Key, Found]
    reported: dict[Key, Found]
    """Those of `found` that are selected, in a named file, and not silenced."""


class Analyser:
    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        rules: Sequence[Rule],
        selected: Collection[str],
        clues: Sequence[Clue],
        crashes_only: bool = False,
    ) -> None:
        self.project = project
        self.rules = rules
        self.selected = selected
        self.opt_outs = OptOuts([rule.name for rule in rules])
        self.clues = clues
        self._crashes_only = crashes_only
        self.why_this_target = ""
        self.known = Known(Counter())
        self.surveyed = History()  # the version of the files that `workspace` and `worlds` hold
        self.named = frozenset(project.named)
        self.workspace = workspace
        self.failures: list[Failure] = []
        self.worlds = Worlds(project, self.workspace)
        self._latest: tuple[object, Worlds] = None, self.worlds  # kept, so that roots can be added to an analysis
        self.left_out: set[Seed] = set()  # of detailed analyses
        self._by_text: dict[tuple[str, SourceFile], list[Found]] = {}

    def survey(self, history: History | None = None) -> Analysis:
        """Every root, quickly. What it finds is confirmed by a detailed analysis before it is reported."""
        if history is not None:
            self.surveyed, self.workspace = history, self.workspace.with_sources(history.sources)
            self.worlds = self.worlds.after(self.workspace, detailed=False, vets_sizes=False)
            free_old_versions(self.worlds.machines)
        survey(self.worlds)
        return self._conclude(self.worlds, list(self.worlds.roots.values()), self.surveyed, scans=True)

    def index_of(self, history: History) -> Index:
        return Index(self.workspace.with_sources(history.sources), self.project.files)

    def analyse(
        self, seeds: Iterable[Seed], history: History | None = None, *, detailed: bool = False, vets_sizes: bool = False
    ) -> Analysis:
        history = history or self.surveyed
        key = (tuple(history.versions.values()), detailed, vets_sizes)
        is_surveyed = history.versions == self.surveyed.versions and not detailed
        if key != self._latest[0] and not is_surveyed:
            workspace = self.workspace.with_sources(history.sources)
            self._latest = key, self.worlds.after(workspace, detailed=detailed, vets_sizes=vets_sizes)
            free_old_versions(self.worlds.machines)
        worlds = self.worlds if is_surveyed else self._latest[1]
        roots = [worlds.run(seed) for seed in seeds]
        return self._conclude(worlds, roots if is_surveyed else list(worlds.roots.values()), history)

    def seeds_for(self, suspects: Mapping[Key, Found], *, wide: bool, detailed: bool) -> list[Seed]:
        """The roots that run the code around the suspects. `wide` adds the ones that only a fix must respect."""
        survey_for_fix(self.worlds, {key.path for key, found in suspects.items() if found.diagnostic.fixes})
        code: set[object] = set()
        own_roots = set()
        classes = []
        for (_, path, first_offset, _), found in suspects.items():
            offset = self.surveyed.current_offset(path, first_offset)
            code |= self._code_around(path, offset, code)
            classes += [Seed("class", path, name) for name in self._cells_at(path, offset)]
            own_roots.add(found.event and found.event.root.key)
        roots = self.worlds.roots
        seeds = [seed for seed, root in roots.items() if root.key in own_roots or _meets(root, code)]
        if detailed and not wide:
            others = (seed for seed in seeds if roots[seed].key not in own_roots)
            self.left_out.update([seed for seed in others if roots[seed].spent and roots[seed].alone][MAX_UNFINISHED:])
        seeds = [seed for seed in seeds if seed not in self.left_out]
        if wide:
            from msfix.analysis.variants import variants_of

            scripts = [
                roots[seed]
                for seed in roots
                if seed.kind == "script" and any(key.path in roots[seed].entered for key in suspects)
            ]
            seeds += [variant for script in scripts for variant in variants_of(script, self.workspace)]
            seeds += [Seed("script", script.path) for script in scripts]
            factories = [seed for seed in seeds if seed.kind == "factory"]
            readers = self.worlds.coverage.mode_readers
            seeds += [seed._replace(trains=True) for seed in factories if not readers.isdisjoint(roots[seed].entered)]
        return list(dict.fromkeys(seeds + classes))

    def _cells_at(self, path: str, offset: int) -> Iterator[str]:
        """The Cell class around an offset. Alone, it shows what holds for any arguments."""
        module = self.worlds.module(path)
        if module is not None:
            source, defined = module.frame.source, frame_of(module).machine.process.defined
            outer = _statement_at(source, offset)
            name = getattr(outer, "name", "")
            if is_cell(defined.get(outer)) and definitions(source).get(name) is outer:
                yield name

    def _code_around(self, path: str, offset: int, known: set[object]) -> set[object]:
        """The functions of the class or function at that offset. For other code, the file and all its functions."""
        source = self.workspace.source(path)
        assert source is not None
        outer = _statement_at(source, offset)
        if isinstance(outer, ast.Import | ast.ImportFrom):
            return set()
        if not hasattr(outer, "decorator_list"):
            return {path} if path in known else {path, *definitions(source).values()}
        return {outer, *getattr(outer, "body", ())}

    def _conclude(self, worlds: Worlds, roots: list[Root], history: History, *, scans: bool = False) -> Analysis:
        self.failures += worlds.failures
        workspace = worlds.workspace
        apply_clues(self.clues, roots, history)
        trace = Trace(self.project, workspace, roots)
        found, reported = {}, {}
        scanned = self.scan(trace) if scans else ()
        for each in (*diagnose(self.rules, trace, self.failures), *scanned, *self._from_text(workspace)):
            key = Key(each.rule.name, *history.place(each.diagnostic.site))
            found[key] = each
            is_wanted = each.rule.name in self.selected and not (self._crashes_only and each.is_tidy_up)
            if is_wanted and key.path in self.named:
                source = history.original(each.diagnostic.site.source)
                if not self.opt_outs.silences(source, source.line_number(key.start), each.rule.name):
                    reported[key] = each
        return Analysis(trace, found, self._new(reported, history) if self.known else reported)

    def _new(self, reported: dict[Key, Found], history: History) -> dict[Key, Found]:
        """Those that the baseline lacks. A fault that it has stays known if another rule explains it too."""
        places = set()
        for key in sorted(reported):
            source = history.original(reported[key].diagnostic.site.source)
            if self.known.covers(key, key.rule, source, source.line_number(key.start)):
                places.add(key[1:])
        return {key: found for key, found in reported.items() if key[1:] not in places}

    def scan(self, trace: Trace) -> list[Found]:
        """What rules find in the named files' syntax, whether or not any root reaches it."""
        rules = [rule for rule in self.rules if rule.scan is not None and rule.name in self.selected]
        found = []
        for path in filter(self.workspace.parses, self.project.named if rules else ()):
            source = self.workspace.source(path)
            for rule in rules:
                assert source is not None and rule.scan is not None
                try:
                    found += [Found(rule, diagnostic, None) for diagnostic in rule.scan(source, trace)]
                except Exception as error:
                    self.failures.append(Failure(Path(path), f"rule {rule.name}: {described(error)}"))
        return found

    def _from_text(self, workspace: Workspace) -> list[Found]:
        rules = [rule for rule in self.rules if rule.rewrite is not None and rule.name in self.selected]
        sources = [source for path in self.project.named if rules and (source := workspace.source(path))]
        return [found for source in sources for rule in rules for found in self._rewritten(rule, source)]

    def _rewritten(self, rule: Rule, source: SourceFile) -> list[Found]:
        assert rule.rewrite is not None
        key = (rule.name, source)
        if key not in self._by_text:
            self._by_text[key] = []
            try:
                source.tree  # noqa: B018 - a file that does not parse is reported already
                self._by_text[key] = [Found(rule, diagnostic, None) for diagnostic in rule.rewrite(source)]
            except InvalidFile:
                pass
            except Exception as error:
                self.failures.append(Failure(Path(source.path), f"rule {rule.name}: {described(error)}"))
        return self._by_text[key]


def _meets(root: Root, code: set[object]) -> bool:
    """Whether it runs the code, or only shows an instance of one of its classes."""
    bases = (base for cls in root.inspected for base in getattr(cls, "mro", ()))
    return not code.isdisjoint(root.entered) or any(type(base) is Class and base.node in code for base in bases)


def _statement_at(source: SourceFile, offset: int) -> Any:
    """The top-level one."""
    body = source.tree.body
    index = bisect_right(body, source.line_number(offset), key=lambda node: node.lineno)
    return body[index - 1] if index else None
