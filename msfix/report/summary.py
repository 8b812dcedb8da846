"""The closing lines: what was found, what was done, and how much could be checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from msfix.catalogue.versions import NEWEST, show_releases
from msfix.report.outcome import Outcome
from msfix.report.terminal import Look
from msfix.results import Checks, Finding, Summary, Target

_MOST_TARGETS = 3


def render(outcome: Outcome, look: Look, *, unsafe_fixes: bool) -> str:
    report = outcome.report
    if not report.summary.files and not report.findings and not report.failures:
        return "No Python files or notebooks to check.\n"
    lines = [look.paint(_verdict(outcome), "strong")]
    withheld = sum(f.fix is not None and f.fix.applicability == "unsafe" and not f.fixed for f in report.findings)
    if withheld and not unsafe_fixes:
        lines.append(f"{_count(withheld, 'unsafe fix is', 'unsafe fixes are')} available with --unsafe-fixes.")
    if known := report.baselined.known:
        lines.append(f"{_count(known, 'finding is', 'findings are')} in the baseline, and left alone.")
    if stale := report.baselined.stale:
        lines.append(f"{_count(stale, 'baseline entry is', 'baseline entries are')} stale: run --write-baseline again.")
    lines += [*_coverage(report.summary), *_checks(report.checks), *_targets(report.targets)]
    return "".join(f"{line}\n" for line in lines)


def statistics(findings: Sequence[Finding]) -> str:
    """A row for each rule and cause, most frequent first."""
    counts = Counter((finding.rule, finding.cause) for finding in findings)
    fixed = Counter((finding.rule, finding.cause) for finding in findings if finding.fixed)
    width = max((len(rule) for rule, _ in counts), default=0)
    rows = [("found", "fixed", "rule", "cause")] * bool(counts)
    rows += [(str(counts[key]), str(fixed[key]), *key) for key in sorted(counts, key=lambda key: (-counts[key], key))]
    return "".join(
        f"{found:>6} {made:>6}  {rule:{width}}  {cause}".rstrip() + "\n" for found, made, rule, cause in rows
    )


def _verdict(outcome: Outcome) -> str:
    report = outcome.report
    if not report.findings:
        return "No findings in the other files." if report.failures else "No findings."
    found = f"Found {_tally(report.findings)}."
    fixed = sum(finding.fixed for finding in report.findings)
    if not fixed:
        return found
    extent = f"{fixed} in {_count(len(report.changes), 'file', 'files')}"
    if not outcome.written:
        return f"{found} The patch fixes {extent}; run without --dry-run to write it."
    left = len(outcome.remaining)
    return f"{found} Fixed {extent}; {_count(left, 'remains', 'remain') if left else 'none remains'}."


def _tally(findings: Sequence[Finding]) -> str:
    counts = {kind: sum(finding.severity == kind for finding in findings) for kind in ("error", "warning")}
    return " and ".join(_count(number, kind, f"{kind}s") for kind, number in counts.items() if number)


def _coverage(summary: Summary) -> Iterator[str]:
    files = _count(summary.files, "file", "files")
    sites = _count(summary.sites_checked, "Dense or loss site", "Dense and loss sites")
    advice = " (--shapes says why)" if summary.sites_unknown else ""
    if summary.sites_checked or summary.sites_unknown:
        yield f"{files}: {sites} checked, {summary.sites_unknown} unknown{advice}."
    else:
        yield f"{files}: no Dense or loss site was reached."
    if summary.budgets_spent:
        roots = _count(summary.budgets_spent, "script or class", "scripts or classes")
        yield f"The analysis budget ran out in {roots}, so findings there may be missing."


def _checks(checks: Checks) -> Iterator[str]:
    if calls := checks.calls_checked + checks.calls_unknown:
        layers = checks.dtypes_checked + checks.dtypes_unknown
        dtypes = f", and dtypes at {checks.dtypes_checked} of {_count(layers, 'layer or loss', 'layers and losses')}"
        of_calls = f"{checks.calls_checked} of {_count(calls, 'MindSpore call', 'MindSpore calls')}"
        yield f"Arguments were checked in {of_calls}{dtypes * bool(layers)}."
    if checks.cpu_only:
        yield f"--device CPU would report {_count(checks.cpu_only, 'call', 'calls')} with no CPU kernel."


def _targets(targets: Sequence[Target]) -> Iterator[str]:
    for version, reason, files, _ in targets[:_MOST_TARGETS]:
        release = f"MindSpore {version}" if version else "what every MindSpore 2 refuses"
        yield f"Checked {_count(files, 'file', 'files') + ' ' if targets[1:] else ''}against {release} ({reason})."
    if rest := sum(each.files for each in targets[_MOST_TARGETS:]):
        yield f"{_count(rest, 'other file follows its', 'other files follow their')} own requirements."
    if more := sum(each.more_on_newest for each in targets):
        newest = show_releases([NEWEST])
        errors = _count(more, "more error", "more errors")
        yield f"MindSpore {newest} would bring at least {errors}: see --mindspore-version {newest} or --upgrade-from."


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
