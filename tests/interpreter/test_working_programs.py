"""Generated working programs, in varied Python, draw no error and print the same after a plain msfix.

MSFIX_PROGRAMS=1000 checks that many in place of the quick sample.
"""

import os
from functools import cache

import pytest

from msfix.testing import run_rules
from tests.interpreter.working_programs import generate
from tests.programs import run_main

SEEDS = range(int(os.environ.get("MSFIX_PROGRAMS", "60")))


@cache
def _checked(seed):
    parts, files = generate(seed)
    return parts, files, run_rules(files)


def _listing(parts, files):
    return "\n".join([", ".join(parts), *(f"--- {name}\n{text}" for name, text in files.items())])


def _run(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return run_main(folder)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_error(seed):
    parts, files, outcome = _checked(seed)
    assert not [finding.message for finding in outcome.findings if finding.severity == "error"], _listing(parts, files)


@pytest.mark.parametrize("seed", SEEDS)
def test_prints_the_same(seed, tmp_path):
    parts, files, outcome = _checked(seed)
    before = _run(tmp_path / "before", files)
    assert before.passed, f"{before.stdout}\n{_listing(parts, files)}"
    if outcome.files != files:
        assert _run(tmp_path / "after", outcome.files) == before, _listing(parts, outcome.files)


def test_a_fair_share_is_edited():
    """Otherwise a msfix that did nothing would pass."""
    edited = sum(outcome.files != files for _, files, outcome in map(_checked, SEEDS))
    assert edited >= len(SEEDS) / 4
