"""action.yml, and the scheduled jobs in the manual."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from msfix.bot.cli import command
from tests.bot.support import BOT, git
from tests.cli.programs import BROKEN, NEEDS_A_GUESS, REPAIRED
from tests.command import environment, write_files

ROOT = Path(__file__).parents[2]
ACTION_TEXT = (ROOT / "action.yml").read_text(encoding="utf-8")
ACTION = yaml.safe_load(ACTION_TEXT)
MANUAL = (ROOT / "docs/bot.md").read_text(encoding="utf-8")


def workflows(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [block for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL) if "\njobs:" in block]


@pytest.fixture
def actionlint(tmp_path):
    """Gives the complaints about some workflows, in a repository that holds the action."""
    if shutil.which("actionlint") is None:
        pytest.skip("actionlint is not on PATH (conda-forge has it)")
    git(write_files(tmp_path, {"action.yml": ACTION_TEXT}), "init")

    def lint(*texts):
        write_files(tmp_path, {f".github/workflows/{number}.yml": text for number, text in enumerate(texts)})
        done = subprocess.run(["actionlint", "-oneline"], cwd=tmp_path, capture_output=True, text=True)
        assert bool(done.returncode) == bool(done.stdout), done.stderr
        return done.stdout

    return lint


def test_the_manuals_workflows_and_the_actions_metadata_pass_actionlint(actionlint):
    texts = workflows("bot.md") + workflows("integrations.md")
    local = [re.sub(r"uses: MSFIX_OWNER\S+", "uses: ./", text) for text in texts]
    assert "uses: ./" in local[0] and actionlint(*local) == ""
    assert 'input "pathz" is not defined' in actionlint(local[0].replace("paths:", "pathz:"))


def test_the_actions_steps_pass_actionlint(actionlint):
    """actionlint reads steps only in a workflow, so they are put into one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    assert actionlint(workflow) == ""
    assert "tokn" in actionlint(workflow.replace("inputs.token", "inputs.tokn"))


def test_the_actions_last_step_opens_a_request(project, forge, tmp_path):
    project.push({"my nets/a.py": BROKEN, "-$(b).py": NEEDS_A_GUESS, "other.py": BROKEN})
    inputs = {name: details["default"] for name, details in ACTION["inputs"].items()}
    inputs |= {
        "token": forge.token,
        "paths": "my nets\n-$(b).py\n",
        "args": "--unsafe-fixes",
        "verify": "test -d 'my nets'",
    }
    step = ACTION["runs"]["steps"][-1]
    variables = {
        name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\w+) }}", value)[1]] for name, value in step["env"].items()
    }
    (tmp_path / "msfix").mkdir()
    (tmp_path / "msfix/bin").symlink_to(Path(BOT).parent)
    env = environment(**variables, RUNNER_TEMP=str(tmp_path), GITHUB_API_URL=forge.origin + forge.api)
    subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env, check=True)
    assert (project.edited(), project.read("my nets/a.py")) == (["-$(b).py", "my nets/a.py"], REPAIRED)
    assert "**Verified:**" in forge.pulls()[0].body


def test_the_manuals_commands_parse_and_it_names_every_option():
    lines = re.findall(
        r"(?:^|- |run: |bin/)msfix-bot ([^#\n]*)", "".join(re.findall(r"```(?:sh|yaml)\n([^`]*)", MANUAL)), re.MULTILINE
    )
    assert len(lines) >= 4
    for line in lines:
        command.make_context("msfix-bot", shlex.split(line))
    options = [name for option in command.params for name in option.opts if name.startswith("--")]
    assert [name for name in options if f"`{name}" not in MANUAL] == []
    assert [name for name in ACTION["inputs"] if f"| `{name}` |" not in MANUAL] == []
