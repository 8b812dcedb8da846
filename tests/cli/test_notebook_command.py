"""Notebooks through the installed command."""

import subprocess

import nbformat
import pytest

from tests.command import findings, run, write_files
from tests.notebooks import STYLES, markdown, notebook_bytes

NAME = "课程 1.ipynb"
IMPORTS = "%matplotlib inline\n!nvidia-smi\nimport numpy as np\nfrom mindspore import Tensor, nn"
NET = """\
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.flatten = nn.Flatten()
        self.head = nn.Dense(8 * 28 * 28, 10)  # 分类层

    def construct(self, x):
        return self.head(self.flatten(self.conv(x)))"""
INPUT = "net = Net()\nimages = Tensor(np.ones((2, 3, 32, 32), np.float32))"
CALL = "%%time\nnet(images)"


def lesson(net=NET, *, between="nn.Dense?", call=CALL, **style):
    return notebook_bytes(markdown("# 卷积"), IMPORTS, net, INPUT, between, call, **style)


def places(folder, rule="dense-in-features"):
    return [(each["path"], each["cell"], each["line"]) for each in findings(folder) if each["rule"] == rule]


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_the_patch_changes_only_the_faulty_line(tmp_path, style):
    write_files(tmp_path, {NAME: lesson(**style)})
    done = run(tmp_path, "--dry-run")
    assert done.returncode == 1
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    saved = (tmp_path / NAME).read_bytes()
    assert saved == lesson(**style).replace(b"28 * 28", b"32 * 32")
    nbformat.validate(nbformat.reads(saved.decode("utf-8-sig"), as_version=4))


def test_findings_name_the_cell_and_the_line_in_it(tmp_path):
    write_files(tmp_path, {NAME: lesson(), ".ipynb_checkpoints/copy.ipynb": lesson()})
    assert places(tmp_path) == [(NAME, 3, 6)]
    assert "cell 3:6:" in run(tmp_path, "--dry-run", "--output-format", "concise").stderr.decode()


def test_a_fix_that_adds_a_line_is_written_once(tmp_path):
    viewing = NET.replace("        self.flatten = nn.Flatten()\n", "").replace(
        "return self.head(self.flatten(self.conv(x)))",
        "x = self.conv(x)\n        return self.head(x.view(x.shape[0], -1))",
    )
    write_files(tmp_path, {NAME: lesson(viewing)})
    assert run(tmp_path).returncode == 0
    saved = (tmp_path / NAME).read_bytes()
    net = nbformat.reads(saved.decode(), as_version=4).cells[2].source
    assert "        self.flatten = nn.Flatten()\n" in net and "8 * 32 * 32" in net and ".view(" not in net
    assert saved == lesson(net)
    assert findings(tmp_path) == []


def test_a_timed_call_is_evidence(tmp_path):
    assert places(write_files(tmp_path, {NAME: lesson(call="%time net(images)")})) == [(NAME, 3, 6)]


def test_a_broken_cell_is_reported_and_hides_nothing(tmp_path):
    write_files(tmp_path, {NAME: lesson(between="draft = 1\ndraft = nn.Dense(3,, 4)")})
    assert places(tmp_path) == [(NAME, 3, 6)]
    assert places(tmp_path, "invalid-file") == [(NAME, 5, 2)]


@pytest.mark.parametrize(
    "between", ["images = load(", "images = %sql select 1", "%run other.py", "%store -r images", "net.resize(32"]
)
def test_nothing_is_concluded_from_what_a_masked_line_may_have_changed(tmp_path, between):
    assert places(write_files(tmp_path, {NAME: lesson(between=between)})) == []


def test_a_damaged_notebook_does_not_stop_the_others(tmp_path):
    write_files(tmp_path, {NAME: lesson(), "cut.ipynb": lesson()[:200]})
    assert {each["path"]: each["rule"] for each in findings(tmp_path)} == {
        NAME: "dense-in-features",
        "cut.ipynb": "invalid-file",
    }
