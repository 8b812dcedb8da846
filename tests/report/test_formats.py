"""Each format, on reports that are built here and need no analysis."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from msfix.report import concise, full, github, gitlab, sarif, summary
from msfix.report import json as json_format
from msfix.report.outcome import Outcome
from msfix.report.terminal import Look
from msfix.results import Change, Failure, Finding, Fix, Location, Report, Step, Summary, TextEdit
from tests.cli.sarif_schema import validate

NET = Path("src/net.py")
SIZE = Location(NET, 11, 30, 11, 42)
DENSE = Finding(
    rule="dense-in-features",
    severity="error",
    location=SIZE,
    message="self.head takes 186624 features, but 3182656 arrive",
    excerpt="        self.head = nn.Dense(64 * 54 * 54, 10)\r\n",
    trace=(
        Step("input", Location(Path("train.py"), 19, 9, 19, 20), "(2, 3, 224, 224)"),
        Step("MaxPool2d", Location(NET, 10, 23, 10, 50), "(2, 64, 223, 223)", "stride defaults to 1"),
    ),
    notes=("old checkpoints will not load",),
    fix=Fix("safe", "in_channels = 64 * 223 * 223", (TextEdit(SIZE, "64 * 223 * 223"),)),
    fixed=True,
)
GUESS = replace(
    DENSE, rule="loss-shape", severity="warning", fix=DENSE.fix._replace(applicability="unsafe"), fixed=False
)
BARE = Finding(rule="invalid-file", severity="error", location=Location(Path("旧 版,1.py"), 1, 1, 2, 1), message="100%")
CHANGE = Change(NET, b"a\n", b"b\n")
REPORT = Report(findings=(DENSE, GUESS, BARE), changes=(CHANGE,), summary=Summary(3, 4, 2, 0))
RULES = [SimpleNamespace(name="dense-in-features", summary="A Dense of the wrong size.", doc="## Why\nIt crashes.")]


def marking(line, target, **changes):
    start = line.index(target) + 1
    return replace(BARE, excerpt=line, location=Location(NET, 7, start, 7, start + len(target)), **changes)


def test_full_shows_source_trace_fix_and_notes():
    assert full.render([DENSE], Look()) == (
        "error[dense-in-features]: self.head takes 186624 features, but 3182656 arrive\n"
        "  --> src/net.py:11:30\n"
        "11 |         self.head = nn.Dense(64 * 54 * 54, 10)\n"
        "   |                              ^^^^^^^^^^^^\n"
        "   input      train.py:19    (2, 3, 224, 224)\n"
        "   MaxPool2d  src/net.py:10  (2, 64, 223, 223)  stride defaults to 1\n"
        "   fix: in_channels = 64 * 223 * 223\n"
        "   note: old checkpoints will not load\n\n"
    )


def test_a_repaired_finding_keeps_its_notes():
    shown = full.render_repaired([DENSE], Look())
    assert shown.startswith("fixed[dense-in-features]: ") and "note: old checkpoints" in shown and "^" not in shown


@pytest.mark.parametrize(
    ("line", "target", "encoding", "shown", "carets"),
    [
        ("分类 = f(宽度)", "宽度", "utf-8", "分类 = f(宽度)", "         ^^^^"),
        ("\t\tf(x,\ty)", "y", "utf-8", "        f(x,    y)", "                ^"),
        ("'😀e\u0301' + x", "x", "utf-8", "'😀e\u0301' + x", "        ^"),
        ("'\u3000' + y", "y", "utf-8", "'\u3000' + y", "       ^"),
        ("'\x1b[2J' + y", "y", "utf-8", r"'\x1b[2J' + y", "            ^"),
        ("分 = y", "y", "ascii", r"\u5206 = y", "         ^"),
        ("分 = y", "y", "gbk", "分 = y", "     ^"),
    ],
)
def test_carets_sit_under_the_marked_text(line, target, encoding, shown, carets):
    lines = full.render([marking(line, target)], Look(encoding=encoding)).splitlines()
    assert lines[2:4] == [f" 7 | {shown}", f"   | {carets}"]


def test_a_range_over_several_lines_is_marked_to_the_end_of_its_first():
    finding = replace(BARE, excerpt="y = f(a,  \n", location=Location(NET, 1234, 5, 1236, 2))
    assert full.render([finding], Look()).splitlines()[2:4] == ["1234 | y = f(a,", "     |     ^^^^"]


def test_a_huge_line_is_cut_around_the_mark():
    source, carets = full.render([marking("1+" * 5000 + "x" + "+1" * 5000, "x")], Look()).splitlines()[2:4]
    assert len(source) < 250 and source.index("x") == carets.index("^")


def test_a_long_trace_keeps_both_ends():
    trace = tuple(Step(f"layer{n}", SIZE, "(1,)") for n in range(100))
    shown = full.render([replace(DENSE, trace=trace)], Look())
    assert "layer0 " in shown and "layer99 " in shown and "... 84 more steps" in shown and "layer50" not in shown


@pytest.mark.parametrize("hostile", ["\x1b]0;title\x07", "\r", "\n", "\x9b2J", "\u202e", "\x7f", "\udcff"])
def test_no_format_lets_a_control_character_through(hostile):
    place = Location(Path(f"a{hostile}.py"), 1, 1, 1, 2)
    finding = Finding(
        rule="broadcast",
        severity="error",
        location=place,
        message=f"a{hostile}b",
        excerpt=f"a{hostile}b",
        trace=(Step(hostile, place, hostile, hostile),),
        notes=(hostile,),
        fix=Fix("safe", hostile, (TextEdit(place, hostile),)),
    )
    outcome = Outcome(Report(findings=(finding,)))
    single_lines = [concise.render([finding], Look()), github.render(outcome)]
    others = [full.render([finding], Look()), json_format.render(outcome), gitlab.render(outcome)]
    assert all(text[:-1].isprintable() for text in single_lines)
    assert all(text.replace("\n", "").isprintable() for text in [*others, sarif.render(outcome, [])])


def test_concise_is_one_line_each_and_names_cells():
    in_cell = replace(GUESS, location=Location(Path("a.ipynb"), 2, 5, 2, 6, cell=3), message="m")
    assert concise.render([BARE, in_cell], Look()).splitlines() == [
        "旧 版,1.py:1:1: error invalid-file 100%",
        "a.ipynb:cell 3:2:5: warning loss-shape m",
    ]
    assert concise.render([DENSE], Look(absolute_paths=True)).startswith(f"{NET.absolute()}:11:30: ")


def test_json_holds_the_whole_report():
    report = replace(REPORT, notices=("a remark",), failures=(Failure(NET.absolute(), "KeyError"),))
    document = json.loads(json_format.render(Outcome(report, written=True)))
    place = {"path": "src/net.py", "line": 11, "column": 30, "end_line": 11, "end_column": 42, "cell": None}
    first = document["findings"][0]
    assert first.items() >= {**place, "rule": "dense-in-features", "severity": "error", "fixed": True}.items()
    assert first["fix"]["applicability"] == "safe" and first["fix"]["edits"] == [{**place, "content": "64 * 223 * 223"}]
    assert first["trace"][1].items() >= {"label": "MaxPool2d", "line": 10, "note": "stride defaults to 1"}.items()
    assert first["notes"] == ["old checkpoints will not load"] and document["findings"][2]["fix"] is None
    assert document["summary"] == {
        **{"files": 3, "sites_checked": 4, "sites_unknown": 2, "budgets_spent": 0, "errors": 2, "warnings": 1},
        **{"fixed": 1, "changed_files": ["src/net.py"], "written": True},
        **{"calls_checked": 0, "calls_unknown": 0, "dtypes_checked": 0, "dtypes_unknown": 0, "cpu_only": 0},
        **{"baseline_known": 0, "baseline_stale": 0},
    }
    assert (document["version"], document["notices"]) == (1, ["a remark"])
    assert document["failures"] == [{"path": "src/net.py", "message": "KeyError"}]


def test_github_escapes_properties_and_drops_columns_across_lines():
    first, _, last = github.render(Outcome(REPORT)).splitlines()
    assert first.startswith("::error file=src/net.py,line=11,endLine=11,col=30,endColumn=42,title=msfix (dense-in-")
    assert "arrive%0Ainput " in first and first.endswith("%0Anote: old checkpoints will not load")
    assert last == "::error file=旧 版%2C1.py,line=1,endLine=2,title=msfix (invalid-file)::旧 版,1.py:1:1: 100%25"


def test_gitlab_fingerprints_are_distinct_and_survive_moved_lines():
    def issues(*findings):
        return json.loads(gitlab.render(Outcome(Report(findings=findings))))

    moved = replace(DENSE, location=SIZE._replace(line=40, end_line=40))
    first, twin = issues(DENSE, moved)
    assert first["fingerprint"] != twin["fingerprint"] and first["fingerprint"] == issues(moved)[0]["fingerprint"]
    assert first["location"] == {"path": "src/net.py", "lines": {"begin": 11, "end": 11}}
    assert (first["check_name"], first["severity"], first["description"]) == (DENSE.rule, "critical", DENSE.message)


def test_ci_formats_leave_out_what_was_repaired():
    assert [issue["check_name"] for issue in json.loads(gitlab.render(Outcome(REPORT, written=True)))] == [
        "loss-shape",
        "invalid-file",
    ]


@pytest.mark.parametrize("report", [REPORT, Report(), Report(failures=(Failure(NET, "KeyError"),), notices=("x",))])
def test_sarif_is_valid(report):
    log = json.loads(sarif.render(Outcome(report), RULES))
    validate(log)
    assert log["runs"][0]["invocations"][0]["executionSuccessful"] == (not report.failures)


def test_sarif_has_what_code_scanning_needs_beyond_the_schema():
    (run,) = json.loads(sarif.render(Outcome(REPORT), RULES))["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert run["columnKind"] == "unicodeCodePoints" and {result["ruleId"] for result in run["results"]} == set(rules)
    assert all(rule[key]["text"] for rule in rules.values() for key in ("shortDescription", "fullDescription", "help"))
    assert len({result["partialFingerprints"]["msfix/v1"] for result in run["results"]}) == 3
    uri = run["results"][2]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri == "%E6%97%A7%20%E7%89%88%2C1.py"
    assert run["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {
            "deletedRegion": {"startLine": 11, "startColumn": 30, "endLine": 11, "endColumn": 42},
            "insertedContent": {"text": "64 * 223 * 223"},
        }
    ]


def test_summary_says_what_was_done_and_what_was_not_checked():
    def lines(outcome, unsafe_fixes=False):
        return summary.render(outcome, Look(), unsafe_fixes=unsafe_fixes).splitlines()

    assert lines(Outcome(REPORT)) == [
        "Found 2 errors and 1 warning. The patch fixes 1 in 1 file; run without --dry-run to write it.",
        "1 unsafe fix is available with --unsafe-fixes.",
        "3 files: 4 Dense and loss sites checked, 2 unknown (--shapes says why).",
    ]
    written = lines(Outcome(REPORT, written=True), unsafe_fixes=True)
    assert written[0] == "Found 2 errors and 1 warning. Fixed 1 in 1 file; 2 remain." and len(written) == 2
    assert lines(Outcome(Report(summary=Summary(1, 1, 0, 2)))) == [
        "No findings.",
        "1 file: 1 Dense or loss site checked, 0 unknown.",
        "The analysis budget ran out in 2 scripts or classes, so findings there may be missing.",
    ]
    assert lines(Outcome(Report())) == ["No Python files or notebooks to check."]
