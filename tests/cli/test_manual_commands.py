"""Every `msfix` line in the manual's shell blocks runs, in the order that its page shows."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.programs import NET
from tests.command import environment, write_files

TOP = Path(__file__).parents[2]
PROJECT = {
    ".git/HEAD": "",
    "buffer": NET,
    "src/net.py": NET,
    "src/lenet.py": NET.replace("class Net", "class LeNet5").replace("(self):", "(self, classes):"),
    "train.py": "raise SystemExit('nothing about shapes')\n",
    "team_rules.py": "",
}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if re.match(r"(python .*\| )?msfix ", line)]


@pytest.mark.parametrize(
    "page",
    [page for page in sorted([*TOP.glob("*.md"), *TOP.glob("docs/*.md")]) if commands(page)],
    ids=lambda p: p.name,
)
def test_the_commands_run(tmp_path, page):
    write_files(tmp_path, PROJECT)
    for line in commands(page):
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment(), capture_output=True, text=True)
        assert done.returncode in (0, 1) and re.search("files?:|recorded", done.stderr), (line, done.stderr)
