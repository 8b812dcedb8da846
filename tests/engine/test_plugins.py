"""Plugins, with the examples of docs/codemods.md."""

import ast
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

import pytest

import msfix
import msfix_codemods
from msfix import codemod
from msfix.library.registry import Role
from msfix.testing import run_rules
from tests.bot.support import BOT, git
from tests.cli.programs import BROKEN, REPAIRED
from tests.cli.test_terminal import on_terminal
from tests.command import environment, findings, run, write_files
from tests.documents import examples, unmentioned

RULE, RULE_TEST, QUERY = examples("codemods.md")
POOL = "from mindspore import nn, ops\n\npool = nn.MaxPool2d(2)\n"
STRIDED = POOL.replace("(2)", "(2, stride=2)")
LOADER = "def load_data(path):\n    return path  # 数据\n\n\nprint(load_data('a'), end='')\n"
RENAMED = LOADER.replace("load_data", "load_dataset")
PLUGIN = ("--plugin", "plugin.py", "src")
needs_bowler = pytest.mark.skipif(find_spec("bowler") is None, reason="needs msfix[bowler]")


def project(folder, plugin, **files):
    return write_files(folder, {"plugin.py": plugin, **{f"src/{name}.py": text for name, text in files.items()}})


def text_of(folder, name):
    return (folder / f"src/{name}.py").read_bytes().decode()


def test_a_plugins_fix_shares_the_patch_with_ours(tmp_path):
    project(tmp_path, RULE + "print('loaded')\n", a=POOL + BROKEN)
    done = run(tmp_path, "--dry-run", *PLUGIN)
    assert done.returncode == 1 and b"overlapping-pool" in done.stderr and done.stdout.startswith((b"diff", b"---"))
    assert text_of(tmp_path, "a") == POOL + BROKEN
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    assert text_of(tmp_path, "a") == STRIDED + REPAIRED


def test_a_plugins_rule_is_listed_explained_chosen_and_silenced(tmp_path):
    project(tmp_path, RULE, a=POOL, b=POOL.replace("(2)", "(2)  # msfix: ignore[overlapping-pool]"), c=BROKEN)
    assert b"overlapping-pool" in run(tmp_path, "--list-rules", *PLUGIN).stdout
    assert b"default of 1" in run(tmp_path, "--explain", "overlapping-pool", *PLUGIN).stdout
    chosen = findings(tmp_path, "--select", "overlapping-pool", "--jobs", 2, "--plugin", "./plugin.py", *PLUGIN)
    assert [each["path"] for each in chosen] == ["src/a.py"]


@pytest.mark.parametrize("target", ["team.pools", "team", "team.pools:overlapping_pool", "team.pools [extra]"])
def test_entry_point(tmp_path, target):
    entries = f"[console_scripts]\nother = absent:main\n\n[msfix.codemods]\nteam = {target}\n\n[more]\nx = absent\n"
    files = {"team/__init__.py": "", "team/pools.py": RULE, "team-1.dist-info/entry_points.txt": entries}
    site = write_files(tmp_path / "site", files)
    folder = project(tmp_path / "project", "", a=POOL)
    assert run(folder, PYTHONPATH=str(site)).returncode == 0
    assert text_of(folder, "a") == STRIDED


def test_the_recheck_drops_a_fix_that_breaks_a_working_layer(tmp_path):
    text = POOL + "nn.Dense(49, 2)(ops.flatten(pool(ops.ones((2, 1, 8, 8)))))\n"
    (finding,) = findings(project(tmp_path, RULE, a=text), *PLUGIN)
    assert (finding["rule"], finding["fix"]) == ("overlapping-pool", None)


@pytest.mark.parametrize(
    "edit",
    ['"dilation", "1"', '"stride", "2 2"'],
    ids=["leaves-the-finding", "does-not-parse"],
)
def test_the_recheck_drops_a_bad_fix(tmp_path, edit):
    project(tmp_path, RULE.replace('"stride", kernel.site.text', edit), a=POOL)
    assert run(tmp_path, *PLUGIN).returncode in (1, 2)
    assert text_of(tmp_path, "a") == POOL


def test_the_documented_test_passes(tmp_path):
    write_files(tmp_path, {"team_rules.py": RULE, "test_team_rules.py": RULE_TEST})
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert b"1 passed" in done.stdout, done.stdout.decode()


@pytest.mark.parametrize("line", ["    kernel = ", "        yield "], ids=["in-the-check", "in-the-fix"])
def test_a_rule_that_crashes(tmp_path, line):
    indent = line[: -len(line.lstrip())]
    project(tmp_path, RULE.replace(line, f"{indent}1 / 0\n{line}"), a=POOL + BROKEN)
    done = run(tmp_path, *PLUGIN)
    assert done.returncode == 2 and b"src/a.py: rule overlapping-pool: ZeroDivisionError" in done.stderr
    assert text_of(tmp_path, "a") == POOL + REPAIRED
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        run_rules(POOL, plugins=[tmp_path / "plugin.py"])


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        ("def (:", "SyntaxError"),
        ("import absent", "absent"),
        ("raise SystemExit(0)", "SystemExit"),
        (RULE.replace("overlapping_pool", "size_call"), "`size-call`, which already exists"),
        (RULE.replace('@rule(apis="nn.MaxPool2d")', "@rule"), "TypeError"),
        (RULE.replace('apis="nn.MaxPool2d"', 'roles="pools"'), "unknown role `pools`"),
    ],
    ids=["syntax", "import", "exit", "taken-name", "bare-decorator", "misspelt-role"],
)
def test_a_plugin_that_cannot_load_stops_the_run(tmp_path, plugin, cause):
    done = run(project(tmp_path, plugin, a=BROKEN), *PLUGIN)
    assert done.returncode == 2 and "plugin.py" in done.stderr.decode() and cause in done.stderr.decode()
    assert text_of(tmp_path, "a") == BROKEN


@pytest.mark.parametrize("key", ["plugin", "plugins"])
def test_a_settings_file_cannot_load_a_plugin(tmp_path, key):
    write_files(project(tmp_path, "open('effect', 'w')", a=POOL), {"msfix.toml": f'{key} = ["plugin.py"]\n'})
    assert run(tmp_path).returncode == 2 and not (tmp_path / "effect").exists()


def test_the_reference_is_complete():
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(msfix.__file__).parent.rglob("faults.py"))
    kinds = re.findall(r' kind = "([a-z-]+)"\n', sources)
    assert len(set(kinds)) > 10
    assert unmentioned("codemods.md", {*codemod.__all__, *get_args(Role), *kinds}) == []


@needs_bowler
@pytest.mark.parametrize(
    "saved",
    [str, str.rstrip, lambda text: "\ufeff" + text.replace("\n", "\r\n")],
    ids=["plain", "no-final-newline", "bom-crlf"],
)
def test_a_query_in_a_dry_run(tmp_path, saved):
    project(tmp_path, QUERY, a=saved(LOADER), b=BROKEN, empty="")
    done = run(tmp_path, "--dry-run", *PLUGIN)
    assert done.returncode == 1 and b"rename-loader" in done.stderr and text_of(tmp_path, "a") == saved(LOADER)
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    assert (text_of(tmp_path, "a"), text_of(tmp_path, "b")) == (saved(RENAMED), REPAIRED)
    assert findings(tmp_path, *PLUGIN) == []


@needs_bowler
def test_a_query_in_review(tmp_path):
    status, shown = on_terminal(
        project(tmp_path, QUERY, a=LOADER, b=LOADER), "--interactive", *PLUGIN, keys=["n\n", "y\n"]
    )
    assert status == 1 and "load_dataset" in shown
    assert (text_of(tmp_path, "a"), text_of(tmp_path, "b")) == (LOADER, RENAMED)


@needs_bowler
def test_a_query_in_the_bots_dry_run(tmp_path):
    origin = project(tmp_path / "origin", QUERY, a=LOADER)
    git(origin, "init", "--initial-branch=main")
    git(origin, "add", "--all")
    git(origin, "commit", "--message=Start")
    git(tmp_path, "clone", origin.as_uri(), "clone")
    clone = tmp_path / "clone"
    done = subprocess.run([BOT, "--dry-run", *PLUGIN], cwd=clone, capture_output=True, env=environment())
    assert done.returncode == 0 and b"rename-loader" in done.stdout, done.stderr
    assert text_of(clone, "a") == LOADER
    subprocess.run(["git", "apply"], cwd=clone, input=done.stdout, check=True)
    assert text_of(clone, "a") == RENAMED


@needs_bowler
def test_a_file_that_bowler_cannot_parse_is_reported_and_keeps_our_fixes(tmp_path):
    modern = LOADER + "match 1:\n    case 1:\n        pass\n"
    done = run(project(tmp_path, QUERY, a=modern + BROKEN, b=LOADER), "--output-format", "concise", *PLUGIN)
    assert done.returncode == 1 and re.search(rb"src/a.py:1:1: warning rename-loader Bowler cannot parse", done.stderr)
    assert (text_of(tmp_path, "a"), text_of(tmp_path, "b")) == (modern + REPAIRED, RENAMED)


REPLACE_NUMBER = """\
from bowler import Query


def change(node, capture, filename):
    node.value = {}


numbers = Query().select("NUMBER").modify(change)
"""


@needs_bowler
@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("node.value + '0'", "x = 1\n"),
        ("node.value + ' +'", "x = 1\n"),
        (
            "{'3': '4'}.get(node.value, node.value)",
            "from mindspore import nn, ops\nnn.Dense(3, 2)(ops.ones((2, 1 + 2)))\n",
        ),
        (
            "{'3': '4'}.get(node.value, node.value)",
            "from mindspore import nn, ops\ndef unused():\n    return 3\nnn.Dense(3, 2)(ops.ones((2, 1 + 2)))\n",
        ),
    ],
    ids=["never-done", "does-not-parse", "breaks-a-layer", "breaks-a-layer-further-down"],
)
def test_a_harmful_query_is_not_applied(tmp_path, value, text):
    assert run(project(tmp_path, REPLACE_NUMBER.format(value), a=text), *PLUGIN).returncode == 1
    assert text_of(tmp_path, "a") == text


@needs_bowler
@pytest.mark.parametrize(
    "query",
    [
        QUERY.replace("Query()", "Query(filename_matcher=lambda name: name.endswith('b.py'))"),
        QUERY.replace(".rename(", r".is_filename(include=r'b\.py$').rename("),
    ],
    ids=["matcher", "filter"],
)
def test_a_query_keeps_to_its_files(tmp_path, query):
    assert run(project(tmp_path, query, a=LOADER, b=LOADER), *PLUGIN).returncode == 0
    assert (text_of(tmp_path, "a"), text_of(tmp_path, "b")) == (LOADER, RENAMED)


@needs_bowler
@pytest.mark.parametrize(
    ("query", "cause"),
    [(QUERY + "rename_loader.process(print)\n", b"process()"), (REPLACE_NUMBER.format("1 / 0"), b"ZeroDivisionError")],
    ids=["process", "crash"],
)
def test_a_query_that_cannot_run(tmp_path, query, cause):
    done = run(project(tmp_path, query, a=LOADER + "x = 1\n"), *PLUGIN)
    assert done.returncode == 2 and cause in done.stderr and text_of(tmp_path, "a") == LOADER + "x = 1\n"


def test_all_that_the_built_in_rules_use_is_documented():
    sources = [path.read_text(encoding="utf-8") for path in Path(msfix_codemods.__file__).parent.glob("*.py")]
    owners = "event|trace|made|view|dense|peer|other|call|fault|root|frame|parameters|method|flatten|leftovers"
    used = {name for text in sources for name in re.findall(rf"\b(?:{owners})\.(\w+)", text)}
    assert len(used) > 30
    assert unmentioned("codemods.md", used - set(ast.Call._fields)) == []
