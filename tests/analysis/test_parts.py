"""A very large project is checked in parts."""

import pytest

import msfix
from msfix.analysis import parts
from msfix.analysis.projects import find_projects
from tests.command import write_files

MODEL = """\
from mindspore import nn
from ..common import Block
class {name}(nn.Cell):
    def __init__(self):
        super().__init__()
        self.block = Block()
        self.head = nn.Dense({width}, 2)
    def construct(self, x):
        return self.head(self.block(x))
"""
COMMON = """\
from mindspore import nn
class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first = nn.Dense(4, 6)
        self.second = nn.Dense({width}, 8)
    def construct(self, x):
        return self.second(self.first(x))
"""
LIBRARY = {
    ".git/HEAD": "",
    "lib/__init__.py": "from .a import A\nfrom .b import B\n",
    "lib/common.py": COMMON.format(width=6),
    "lib/a/__init__.py": "from .model import *\n",
    "lib/a/model.py": MODEL.format(name="A", width=8),
    "lib/b/__init__.py": "from .model import *\n",
    "lib/b/model.py": MODEL.format(name="B", width=8),
}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "WHOLE_BYTES", 500)
    monkeypatch.setattr(parts, "PART_BYTES", 400)


def outcome(folder, files, jobs=1):
    write_files(folder, {**LIBRARY, **files})
    report = msfix.check([folder], msfix.Settings(jobs=jobs))
    assert not report.failures
    return [(each.location.path.relative_to(folder).as_posix(), each.fix.applicability) for each in report.findings]


def test_a_part_holds_only_what_its_files_need(tmp_path):
    write_files(tmp_path, LIBRARY)
    files = sorted(tmp_path.rglob("*.py"))
    projects = find_projects([tmp_path], files, {}, [])
    assert sorted(path for each in projects for path in each.named) == list(map(str, files))
    (part,) = (each for each in projects if str(tmp_path / "lib/a/model.py") in each.named)
    assert str(tmp_path / "lib/common.py") in part.files
    assert str(tmp_path / "lib/b/model.py") not in part.files


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fault_is_found_once_and_fixed(tmp_path, jobs):
    assert outcome(tmp_path, {"lib/b/model.py": MODEL.format(name="B", width=5)}, jobs) == [("lib/b/model.py", "safe")]


def test_a_fix_in_code_that_other_parts_use_is_unsafe(tmp_path):
    assert outcome(tmp_path, {"lib/common.py": COMMON.format(width=5)}) == [("lib/common.py", "unsafe")]


@pytest.mark.parametrize(
    "use",
    [
        "from lib import B\nnet = B",
        "import lib\nnet = lib.B",
        "from lib import *\nnet = B",
        "import lib as m\nnet = m.B",
    ],
)
def test_a_use_through_the_package_counts(tmp_path, use):
    files = {"lib/b/model.py": MODEL.format(name="B", width=5), "lib/a/other.py": f"import mindspore\n{use}\n"}
    assert outcome(tmp_path, files) == [("lib/b/model.py", "unsafe")]


def test_a_script_gives_its_shapes_to_the_part_that_it_runs(tmp_path):
    script = "from mindspore import ops\nfrom lib import A\nA()(ops.ones((2, 3)))\n"
    assert [path for path, _ in outcome(tmp_path, {"train.py": script})] == ["lib/common.py"]


@pytest.mark.parametrize(("imported", "base"), [("B", "B"), ("B as Base", "Base")])
def test_a_class_that_another_part_derives_from_proves_nothing_alone(tmp_path, imported, base):
    heir = f"from lib import {imported}\nclass Heir({base}):\n    pass\n"
    assert outcome(tmp_path, {"lib/b/model.py": MODEL.format(name="B", width=5), "lib/a/other.py": heir}) == []
