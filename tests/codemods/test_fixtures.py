"""One harness for every folder in fixtures/cases. fixtures/README.md has the format."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import msfix
from msfix.analysis import worlds
from tests.programs import run_main

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = sorted(path.parent for path in (Path(__file__).parents[2] / "fixtures" / "cases").glob("*/case.toml"))


def _texts(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*.py"))}


def settings_of(spec, *, unsafe):
    return msfix.Settings(unsafe_fixes=unsafe, **spec.get("settings", {}))


def _fix(target, spec, *, unsafe):
    settings = settings_of(spec, unsafe=unsafe)
    report = msfix.check([target], settings)
    assert not report.failures
    msfix.write(report.changes)
    assert not msfix.check([target], settings).changes, "a second run edits again"
    return report


@pytest.fixture(params=CASES, ids=lambda path: path.name)
def case(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "project").resolve()
    (folder / ".git").mkdir()
    return folder, tomllib.loads((folder / "case.toml").read_text(encoding="utf-8"))


def outcome_of(folder, spec):
    """Every finding, and the patch without and with unsafe fixes."""
    target = folder / spec.get("target", ".")
    default, unsafe = (msfix.check([target], settings_of(spec, unsafe=flag)) for flag in (False, True))
    lines = []
    for finding in default.findings:
        path, line, column, end_line, end_column, _ = finding.location
        place = f"{path.relative_to(folder).as_posix()}:{line}:{column}-{end_line}:{end_column}"
        fix = f"{finding.fix.applicability} fix" if finding.fix else "no fix"
        lines.append(f"{place} {finding.severity} {finding.rule} ({fix}): {finding.message}\n")
    for title, report in (("default", default), ("unsafe", unsafe)):
        if report.changes and (report is default or report.changes != default.changes):
            lines += [f"== {title} fixes\n", msfix.patch(report.changes, folder).decode()]
    return "".join(lines)


def test_exact_outcome_with_and_without_short_cuts(case, request, monkeypatch):
    folder, spec = case
    pinned, outcome = request.node.callspec.params["case"] / "outcome.txt", outcome_of(folder, spec)
    if os.environ.get("MSFIX_PIN"):
        pinned.write_bytes(outcome.encode()) if outcome else pinned.unlink(missing_ok=True)
    assert outcome == (pinned.read_bytes().decode() if pinned.exists() else "")
    monkeypatch.setattr(worlds, "REUSES_CALLS", False)
    assert outcome_of(folder, spec) == outcome, "the short cuts change the result"


def test_findings_and_edits(case):
    folder, spec = case
    target, expect, original = folder / spec.get("target", "."), spec["expect"], _texts(folder)
    report = _fix(target, spec, unsafe=False)
    places = {f"{f.location.path.relative_to(folder).as_posix()}:{f.location.line}" for f in report.findings}
    if expect == "clean":
        assert not report.findings
        return
    if expect == "keeps":
        assert all(finding.severity == "warning" for finding in report.findings)
        return
    assert places & set(spec["at"])
    assert spec["kind"] in {finding.rule for finding in report.findings}
    assert bool(report.changes) == (expect == "fix") or spec.get("default_may_edit")
    if expect != "fix":
        _fix(target, spec, unsafe=True)
    result = _texts(folder)
    assert expect == "report" or result != original
    for text in spec.get("must_contain", ()):
        assert any(text.encode() in content for content in result.values()), text


def test_on_mindspore(case):
    folder, spec = case
    target, original = folder / spec.get("target", "."), _texts(folder)
    before = run_main(folder)
    assert before.passed == ("error" not in spec), before.stdout
    if spec["expect"] in ("clean", "keeps"):
        assert before.stdout == spec["stdout"]
    _fix(target, spec, unsafe=spec["expect"] in ("unsafe-fix", "report"))
    if _texts(folder) == original:
        return
    for graph in (False, True) if spec.get("graph") else (False,):
        after = run_main(folder, graph=graph)
        assert after.passed, after.stdout
        assert spec["expect"] == "report" or after.stdout == spec["stdout"]
