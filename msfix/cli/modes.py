"""What the command does once its options are understood. Each mode imports only what it needs, to start quickly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msfix.errors import MsfixError
from msfix.report import summary
from msfix.report.outcome import Outcome
from msfix.report.progress import ProgressBar
from msfix.report.streams import Streams
from msfix.report.terminal import Output
from msfix.results import Change, Finding, Report
from msfix.settings import Settings

CLEAN, FINDINGS, FAILED = 0, 1, 2
TEXT_FORMATS = ("full", "concise")
MACHINE_FORMATS = ("json", "sarif", "github", "gitlab")
_INPUT_EXAMPLE = "--input 'src.lenet:LeNet5(10)=32,1,32,32'"


def describe_rules(name: str | None, plugins: tuple[Path, ...], streams: Streams) -> int:
    from msfix import api
    from msfix.report.rules import explanation, listing

    rules, look = api.rules(Settings(plugins=plugins)), streams.out.look
    streams.out.write(listing(rules, look) if name is None else explanation(name, rules, look))
    return CLEAN


def show_shapes(paths: Sequence[str | Path], settings: Settings, streams: Streams) -> int:
    from msfix import api
    from msfix.report import shapes

    with ProgressBar(streams.err).running():
        networks = api.networks(paths, settings)
    streams.out.write(shapes.render(networks, streams.out.look))
    if not networks:
        streams.err.say("note", f"no network was found; name one with {_INPUT_EXAMPLE}", "strong")
    elif any(mark in step.shape for network in networks for step in network.steps for mark in ("?", "...")):
        legend = "? is an unknown size, and ... unknown axes. If no script shows a network's input, give it with"
        streams.err.write("\n" * streams.out.is_terminal)
        streams.err.say("note", f"{legend} {_INPUT_EXAMPLE}", "strong")
    return CLEAN


def record_baseline(paths: Sequence[str | Path], file: Path, settings: Settings, streams: Streams) -> int:
    from msfix import api
    from msfix.baseline import write_baseline

    progress = ProgressBar(streams.err)
    with progress.running():
        report = api.check(paths, replace(settings, baseline=None, fixes=False), progress=progress)
    if report.failures:
        path, message = report.failures[0]
        raise MsfixError(f"the baseline was not written, because of an internal error in {path}: {message}")
    write_baseline(file, report.findings)
    streams.err.say("recorded", f"{len(report.findings)} finding{'s' * (len(report.findings) != 1)} in {file}", "good")
    return CLEAN


class Run(NamedTuple):
    """One check, and the showing of its result."""

    settings: Settings
    streams: Streams
    output_format: str
    dry_run: bool
    statistics: bool = False

    def fix(self, paths: Sequence[str | Path], interactive: bool, verify: str | None, verify_timeout: float) -> int:
        report = self._check(paths, interactive=interactive)
        if report.changes and not self.dry_run:
            try:
                self._write(report.changes, verify, verify_timeout)
            except MsfixError:
                unfixed = tuple(replace(finding, fixed=False) for finding in report.findings)
                self._show(Outcome(replace(report, findings=unfixed, changes=())), self.streams.out)
                raise
        # A review has already shown each diff on this screen.
        seen = interactive and self.streams.out.is_terminal and not self.dry_run
        return self._show(Outcome(report, written=not self.dry_run), self.streams.out, patch=not seen)

    def filter(self, path: Path) -> int:
        buffers = {path: self.streams.read_source()}
        outcome = Outcome(self._check([path], buffers=buffers), not self.dry_run, buffers)
        if self.dry_run:
            return self._show(outcome, self.streams.out)
        fixed = {change.path: change.after for change in outcome.report.changes}
        self.streams.return_source(fixed.get(path, buffers[path]))
        return self._show(outcome, self.streams.err, patch=False)

    def _check(
        self, paths: Sequence[str | Path], *, buffers: Mapping[Path, bytes] | None = None, interactive: bool = False
    ) -> Report:
        progress, review = ProgressBar(self.streams.err), None
        if interactive:
            from msfix.report.review import Reviewer

            review = Reviewer(self.streams, progress)
        from msfix import api

        with progress.running():
            return api.check(paths, self.settings, buffers=buffers, review=review, progress=progress)

    def _write(self, changes: Sequence[Change], verify: str | None, timeout: float) -> None:
        if verify is None:
            from msfix.edits.write import write

            write(changes)
        else:
            from msfix.edits.verify import write_verified

            self.streams.err.say("verifying", verify, "strong")
            write_verified(changes, verify, cwd=Path.cwd(), timeout=timeout)
            self.streams.err.say("verified", "the command passed", "good")

    def _show(self, outcome: Outcome, result: Output, *, patch: bool = True) -> int:
        """Send the patch or the machine format to `result`, and the rest to stderr. Returns the exit status."""
        report, err = outcome.report, self.streams.err
        is_machine = self.output_format in MACHINE_FORMATS
        if is_machine:
            result.write_bytes(self._for_machines(outcome).encode())
        else:
            explained = outcome.repaired if outcome.written else outcome.remaining
            err.write(self._for_people(explained, repaired=outcome.written))
            if patch and report.changes:
                from msfix.report.patch import show_patch

                show_patch(report.changes, result)
                err.write("\n" * result.is_terminal)
            if outcome.written:
                err.write(self._for_people(outcome.remaining, repaired=False))
        for path, message in report.failures:
            err.say("internal error", f"{err.look.path(path)}: {message} (its findings may be missing)", "error")
        for notice in report.notices:
            err.say("note", notice, "strong")
        if not (is_machine and result is err):
            err.write(summary.statistics(report.findings) if self.statistics else "")
            err.write(summary.render(outcome, err.look, unsafe_fixes=self.settings.unsafe_fixes))
        return FAILED if report.failures else FINDINGS if outcome.remaining else CLEAN

    def _for_people(self, findings: Sequence[Finding], *, repaired: bool) -> str:
        if not findings:
            return ""
        from msfix.report import concise, full

        look = self.streams.err.look
        if self.output_format == "concise":
            return "" if repaired else concise.render(findings, look)
        return full.render_repaired(findings, look) if repaired else full.render(findings, look)

    def _for_machines(self, outcome: Outcome) -> str:
        if self.output_format == "json":
            from msfix.report import json

            return json.render(outcome)
        if self.output_format == "sarif":
            from msfix import api
            from msfix.report import sarif

            return sarif.render(outcome, api.rules(self.settings))
        from msfix.report import github, gitlab

        return github.render(outcome) if self.output_format == "github" else gitlab.render(outcome)
