"""Renaming a program's own identifiers and aliasing its imports changes no finding and no fix.

MSFIX_RENAMINGS=20 tries that many seeds on each fixture in place of one.
"""

import os
from random import Random

import pytest

import msfix
from tests.codemods.test_fixtures import CASES, tomllib
from tests.index.renaming import Renaming, normal_form

SEEDS = range(int(os.environ.get("MSFIX_RENAMINGS", "1")))


def _read(case):
    paths = [path for path in sorted(case.rglob("*")) if path.is_file() and "__pycache__" not in path.parts]
    files = {path.relative_to(case).as_posix(): path.read_bytes().decode() for path in paths}
    files.pop("outcome.txt", None)
    return files, tomllib.loads(files.pop("case.toml"))


def _write(folder, files):
    (folder / ".git").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder.resolve()


def _outcomes(folder, target, names):
    """The findings and the fixed files: by default, and then with unsafe fixes if there are any."""
    outcomes = []
    for unsafe in (False, True):
        report = msfix.check([folder / target], msfix.Settings(unsafe_fixes=unsafe))
        assert not report.failures
        findings = [
            (str(f.location.path.relative_to(folder)), f.location.line, f.rule, f.severity, f.fixed)
            + (f.fix and f.fix.applicability,)
            for f in report.findings
        ]
        fixed = {str(c.path.relative_to(folder)): normal_form(c, names) for c in report.changes}
        outcomes.append((findings, fixed))
        if all(finding.fixed or not finding.fix for finding in report.findings):
            break
    return outcomes


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "case", [each for each in CASES if not _read(each)[1].get("rests_on_spelling")], ids=lambda path: path.name
)
def test_names_change_nothing(case, seed, tmp_path):
    files, spec = _read(case)
    renaming, target = Renaming(files, Random(f"{case.name} {seed}")), spec.get("target", ".")
    assert renaming.files != files
    expected = _outcomes(_write(tmp_path / "original", files), target, {})
    actual = _outcomes(_write(tmp_path / "renamed", renaming.files), target, renaming.names)
    assert actual == expected, f"renamed with {renaming.names}"
