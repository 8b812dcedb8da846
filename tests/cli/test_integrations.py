"""The set-ups in the manual, read out of it and run."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from msfix.cli import command
from msfix.settings_file import KEYS
from tests.cli.programs import BROKEN, FEED, NEEDS_A_GUESS, NET, PROJECT, REPAIRED, notebook
from tests.cli.sarif_schema import validate
from tests.command import environment, findings, run, write_files

REPOSITORY = Path(__file__).parents[2]
INTEGRATIONS = (REPOSITORY / "docs/integrations.md").read_text(encoding="utf-8")
USAGE = (REPOSITORY / "docs/usage.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def ci_report(folder, output_format):
    """Run the manual's CI line for this format, and give its status and report."""
    assert all(map(yaml.safe_load, blocks(INTEGRATIONS, "yaml")))
    (line,) = re.findall(rf"- (?:run: )?msfix (.*--output-format {output_format}[^>\n]*)", INTEGRATIONS)
    done = run(folder, *shlex.split(line))
    return done.returncode, done.stdout.decode()


@pytest.fixture
def mixed(tmp_path):
    return write_files(tmp_path, {**PROJECT, "课程.ipynb": notebook("%matplotlib inline\n", NET, FEED)})


def dense_line(path):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if "Dense" in line)


def test_sarif_of_a_real_run(mixed):
    status, text = ci_report(mixed, "sarif")
    log = json.loads(text)
    script, in_cell = log["runs"][0]["results"]
    assert status == 0 and "fixes" in script and "fixes" not in in_cell
    assert in_cell["message"]["text"].startswith("cell 3, line 7: ")
    assert in_cell["locations"][0]["physicalLocation"]["region"]["startLine"] == dense_line(mixed / "课程.ipynb")
    validate(log)


def test_github_annotations_of_a_real_run(mixed):
    status, text = ci_report(mixed, "github")
    script, in_cell = text.splitlines()
    assert status == 1 and script.startswith("::error file=src/net.py,line=7,endLine=7,col=30,endColumn=32,title=")
    assert in_cell.startswith(f"::error file=课程.ipynb,line={dense_line(mixed / '课程.ipynb')},")


def test_gitlab_report_of_a_real_run(mixed):
    status, text = ci_report(mixed, "gitlab")
    places = [(issue["location"]["path"], issue["location"]["lines"]["begin"]) for issue in json.loads(text)]
    assert status == 1 and places == [("src/net.py", 7), ("课程.ipynb", dense_line(mixed / "课程.ipynb"))]


def test_json_names_a_notebooks_cell_and_line(mixed):
    assert [(finding["cell"], finding["line"]) for finding in findings(mixed)] == [(None, 7), (3, 7)]


def test_the_vs_code_pattern_matches_each_finding_and_nothing_else(tmp_path):
    decoy = BROKEN.replace("__init__()\n", "__init__()  # x.py:1:1: error not a finding\n")
    write_files(tmp_path, {"我的 项目/net.py": decoy, "conv.py": NEEDS_A_GUESS})
    (task,) = json.loads(blocks(INTEGRATIONS, "json")[0])["tasks"]
    groups = task["problemMatcher"]["pattern"]
    pattern = re.compile(groups.pop("regexp"))
    done = run(tmp_path, *task["args"])
    matches = filter(None, map(pattern.match, (done.stderr + done.stdout).decode().splitlines()))
    keys = {"file": "path", "code": "rule"}
    expected = [{name: str(finding[keys.get(name, name)]) for name in groups} for finding in findings(tmp_path)]
    assert [{name: match[group] for name, group in groups.items()} for match in matches] == expected != []


def test_the_pycharm_tool_prints_absolute_links(tmp_path):
    path = write_files(tmp_path, {"my nets/net.py": BROKEN}) / "my nets/net.py"
    (arguments,) = re.findall(r"\| Arguments \| `(.*)` \|", INTEGRATIONS)
    done = run(tmp_path, *shlex.split(arguments.replace("$FilePath$", str(path))))
    assert done.stderr.decode().startswith(f"{path}:7:30: error ")


def test_the_manual_covers_every_option_and_setting(tmp_path):
    options = [name for option in command.params for name in option.opts if name.startswith("--")]
    assert [name for name in options if f"`{name}" not in USAGE] == []
    (settings,) = blocks(USAGE, "toml")
    assert set(re.findall(r"^([\w-]+) =", settings, re.MULTILINE)) == set(KEYS)
    lenet = NET.replace("class Net", "class LeNet5").replace("(self):", "(self, classes):").replace("12", "32")
    done = run(
        write_files(
            tmp_path,
            {"pyproject.toml": settings, "src/lenet.py": lenet, "msfix-baseline.txt": "# msfix baseline, version 1"},
        ),
        "--unsafe-fixes",
    )
    assert done.returncode == 0


def test_the_manuals_json_has_the_fields_of_a_real_report(tmp_path):
    def fields(value):
        if isinstance(value, dict):
            return {name: fields(item) for name, item in value.items() if name != "notes"}
        return [fields(item) for item in value[:1]] if isinstance(value, list) else type(value)

    real = run(write_files(tmp_path, {"net.py": BROKEN}), "--dry-run", "--output-format", "json").stdout
    assert fields(json.loads(real)) == fields(json.loads(blocks(USAGE, "json")[0]))


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def committed(folder):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *arguments)
    return folder


def test_real_pre_commit_installs_the_hooks_from_a_clone_and_runs_them(tmp_path):
    hooks = tmp_path / "hooks"
    for name in ("msfix", "codemods"):
        shutil.copytree(REPOSITORY / name, hooks / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, hooks)
    revision = git(committed(hooks), "rev-parse", "HEAD")
    config = blocks(INTEGRATIONS, "yaml")[0].replace("MSFIX_REPOSITORY", str(hooks)).replace("MSFIX_REVISION", revision)
    files = {".pre-commit-config.yaml": config + "      - id: msfix-check\n", "a.ipynb": notebook(BROKEN), **PROJECT}
    project = committed(write_files(tmp_path / "project", files))

    def hook(name):
        return subprocess.run(
            [sys.executable, "-m", "pre_commit", "run", name, "--all-files"],
            cwd=project,
            env=environment(PRE_COMMIT_HOME=str(tmp_path / "cache"), PIP_COMPILE="0"),
            capture_output=True,
            text=True,
        )

    checked = hook("msfix-check")
    assert checked.returncode == 1 and "error[dense-in-features]" in checked.stdout, checked.stdout
    assert not git(project, "status", "--porcelain")
    assert "files were modified by this hook" in hook("msfix").stdout
    assert "Dense(16" in (project / "src/net.py").read_text() and (project / "a.ipynb").read_text() == notebook(
        REPAIRED
    )
    assert hook("msfix").returncode == 0
