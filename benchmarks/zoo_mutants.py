"""Spoil one constant Dense size in each model-zoo project, and see whether `msfix src/` restores it.

    python benchmarks/zoo_mutants.py CHECKOUT SITES.json

CHECKOUT is a copy of mindspore-ai/models. It is only read: each mutant lives in memory.

SITES.json is {"sites": [...]}, the `in_channels` arguments that each project's exported network uses. They must be
found without msfix. A site has `project` (a folder, relative to CHECKOUT), `file` (relative to the project), `value`,
and the span as `ast` gives it: `line`, `col`, `end_line` and `end_col`.

The exit status is 1 if an edit is wrong, msfix fails internally, or under 80% are restored with unsafe fixes.
"""

from __future__ import annotations

import argparse
import ast
import json
import operator
import random
import sys
from collections import Counter
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import msfix

OFFSET = 24
TARGET = 0.8
SIZE_RULES = ("dense-in-features", "missing-flatten")
ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}


class Site(NamedTuple):
    project: str
    file: str
    line: int
    col: int
    end_line: int
    end_col: int
    value: int


class Verdict(Enum):
    RESTORED = "restored"
    NAMED = "rewritten with names"
    """The value depends on the project's own variables, so the expression is printed and not counted as restored."""
    FOUND = "found only"
    MISSED = "missed"
    WRONG = "WRONG"
    FAILED = "internal error"


class Outcome(NamedTuple):
    verdict: Verdict
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.verdict.value} ({self.detail})" if self.detail else self.verdict.value


class Edit(NamedTuple):
    """Has no column, because the mutation moves the rest of its line."""

    path: Path
    line: int
    rule: str
    content: str


def read_projects(path: Path) -> dict[str, list[Site]]:
    projects: dict[str, list[Site]] = {}
    for entry in json.loads(path.read_bytes())["sites"]:
        site = Site(*(entry[field] for field in Site._fields))
        projects.setdefault(site.project, []).append(site)
    return projects


def dense_calls(source: bytes) -> list[tuple[ast.Call, ast.expr]]:
    """Each Dense call with its `in_channels`, in source order."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Dense":
            sizes = node.args or [keyword.value for keyword in node.keywords if keyword.arg == "in_channels"]
            if sizes:
                found.append((node, sizes[0]))
    return sorted(found, key=lambda pair: (pair[0].lineno, pair[0].col_offset))


def constant_value(node: ast.expr) -> int | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        left, right = constant_value(node.left), constant_value(node.right)
        if left is not None and right is not None:
            return ARITHMETIC[type(node.op)](left, right)
    return None


def position_of(site: Site, source: bytes) -> int:
    """Which of the file's Dense calls this is. Unlike a line number, that survives other fixes."""
    for position, (_, size) in enumerate(dense_calls(source)):
        span = (size.lineno, size.col_offset, size.end_lineno, size.end_col_offset)
        if span == (site.line, site.col, site.end_line, site.end_col) and constant_value(size) == site.value:
            return position
    raise SystemExit(f"{site.project}/{site.file}:{site.line} has no Dense of size {site.value}: another revision?")


def spoil(site: Site, source: bytes) -> bytes:
    lines = source.splitlines(keepends=True)
    start = sum(map(len, lines[: site.line - 1])) + site.col
    end = sum(map(len, lines[: site.end_line - 1])) + site.end_col
    # Later lines keep their numbers, so that edits compare with those of the unmutated project.
    return source[:start] + str(site.value + OFFSET).encode() + b"\n" * (site.end_line - site.line) + source[end:]


def size_edits(report: msfix.Report) -> set[Edit]:
    return {
        Edit(edit.location.path.resolve(), edit.location.line, finding.rule, edit.content)
        for finding in report.findings
        if finding.fixed and finding.fix is not None and finding.rule in SIZE_RULES
        for edit in finding.fix.edits
    }


def judge(checkout: Path, site: Site, *, unsafe: bool) -> Outcome:
    folder = checkout / site.project / "src"
    path = (checkout / site.project / site.file).resolve()
    source = path.read_bytes()
    position = position_of(site, source)
    mutant = spoil(site, source)
    settings = msfix.Settings(unsafe_fixes=unsafe)
    report = msfix.check([folder], settings, buffers={path: mutant})

    call, _ = dense_calls(mutant)[position]
    lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
    others = {
        edit
        for edit in size_edits(report)
        if not (edit.path == path and edit.line in lines and edit.rule == "dense-in-features")
    }
    if others:
        others -= size_edits(msfix.check([folder], settings))
    if others:
        shown = (f"{edit.rule} writes {edit.content!r} at {edit.path.name}:{edit.line}" for edit in sorted(others))
        return Outcome(Verdict.WRONG, "; ".join(shown))

    after = next((change.after for change in report.changes if change.path.resolve() == path), mutant)
    _, size = dense_calls(after)[position]
    value = constant_value(size)
    if value not in (site.value, site.value + OFFSET):
        has_names = any(isinstance(node, ast.Name) for node in ast.walk(size))
        return Outcome(Verdict.NAMED if has_names else Verdict.WRONG, ast.unparse(size))
    if report.failures:
        return Outcome(Verdict.FAILED, report.failures[0].message.strip().rpartition("\n")[2])
    if value == site.value:
        return Outcome(Verdict.RESTORED)
    is_found = any(
        finding.rule in SIZE_RULES and finding.location.path.resolve() == path and finding.location.line in lines
        for finding in report.findings
    )
    return Outcome(Verdict.FOUND if is_found else Verdict.MISSED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="picks the site in each project (default: 0)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the projects whose path contains TEXT")
    options = parser.parse_args()
    projects = {name: sites for name, sites in read_projects(options.sites).items() if options.only in name}
    if not projects:
        parser.error("no project to score")

    by_default: Counter[Verdict] = Counter()
    with_unsafe: Counter[Verdict] = Counter()
    for name, sites in sorted(projects.items()):
        # Seeded by name, so that adding a project does not change the others' mutants.
        site = random.Random(f"{options.seed}:{name}").choice(sites)
        default, unsafe = (judge(options.checkout, site, unsafe=flag) for flag in (False, True))
        by_default[default.verdict] += 1
        with_unsafe[unsafe.verdict] += 1
        if {default.verdict, unsafe.verdict} != {Verdict.RESTORED}:
            print(f"{name}/{site.file}:{site.line} was {site.value}: {default}; unsafe: {unsafe}", flush=True)

    print(f"\n{f'{len(projects)} projects':22}{'default':>12}{'unsafe':>12}")
    for verdict in Verdict:
        counts = (totals[verdict] for totals in (by_default, with_unsafe))
        print(f"{verdict.value:22}" + "".join(f"{count:7}{count / len(projects):5.0%}" for count in counts))
    is_faulty = any(verdict in by_default + with_unsafe for verdict in (Verdict.WRONG, Verdict.FAILED))
    return int(is_faulty or with_unsafe[Verdict.RESTORED] < TARGET * len(projects))


if __name__ == "__main__":
    sys.exit(main())
