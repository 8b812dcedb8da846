"""What makes large projects quick saves its work, and loses no finding."""

import gc
import weakref
from pathlib import Path

import pytest

import msfix
from msfix.analysis import worlds
from msfix.analysis.projects import find_projects
from msfix.engine.jobs import analysing
from msfix.engine.memory import collecting_between_projects
from msfix.interpreter.machine import Frame
from msfix.shapes.dims import Unknown, product
from msfix.source.file import SourceFile
from msfix.testing import run_rules
from tests.cli.programs import BROKEN
from tests.command import write_files

IMPORTS = "import numpy as np\nfrom mindspore import Tensor, nn, ops\n"
RECURRENT = (
    IMPORTS
    + """
class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.step = nn.Dense(8, 8)
        self.fc = nn.Dense({declared}, 2)

    def construct(self, x):
        state, outputs = (x, x), []
        for _ in range({count}):
            h = self.step(ops.Add()(*state))
{filler}            state = (h, state[0])
            {collect}
        return self.fc({result})

net = Net()
for batch in open("data"):
    net(Tensor(np.ones((2, 8), np.float32)))
"""
)


def recurrent(declared, count, result, cost=80, collect="pass"):
    filler = "            h = h + 1\n" * cost
    return RECURRENT.format(declared=declared, count=count, result=result, filler=filler, collect=collect)


@collecting_between_projects()
def surveyed(folder, files):
    """How many events each root recorded, by the name of its file."""
    write_files(folder, {**files, ".git/HEAD": ""})
    (project,) = find_projects([folder], sorted(folder.rglob("*.py")), {}, [])
    with analysing(project, msfix.Settings()) as analyser:
        roots = analyser.survey().trace.roots
        return {Path(root.path).name: len(root.events) for root in roots if root.kind == "script"}


def test_a_block_that_is_built_again_is_reused(tmp_path):
    block = (
        "class Block(nn.Cell):\n    def __init__(self):\n        super().__init__()\n        self.fc = nn.Dense(4, 4)\n"
    )
    once, often = (f"{IMPORTS}{block}blocks = [Block() for _ in range({count})]\n" for count in (1, 50))
    assert surveyed(tmp_path, {"main.py": often}) == surveyed(tmp_path, {"main.py": once})


def test_a_layer_after_a_costly_loop_sees_an_axis_that_grew():
    text = recurrent(5, 100, "x", collect="x = ops.concat((x, h), 1)")
    assert run_rules(text).source == text.replace("Dense(5, 2)", "Dense(808, 2)")


def test_a_flatten_is_still_proved_in_a_costly_loop():
    collect = "h = self.step(h.reshape(2, 2, 4).view(2, -1))"
    text = recurrent(8, 120, "h", collect=collect).replace("self.fc(h)", "h")
    assert run_rules(text).rules == ["view-before-dense"]


@pytest.mark.parametrize("collect", ["outputs.append(h)", "outputs = outputs + [h]", "outputs = (*outputs, h)"])
def test_a_loop_that_collects_is_counted_exactly(collect):
    text = recurrent(5, 100, "ops.concat(outputs, 1)", collect=collect)
    assert run_rules(text).source == text.replace("Dense(5, 2)", "Dense(800, 2)")


def test_each_project_is_freed_when_the_next_starts(tmp_path, monkeypatch):
    write_files(tmp_path, {".git/HEAD": "", **{f"p{number}/main.py": BROKEN for number in range(6)}})
    alive, seen, initialise = weakref.WeakSet(), [], Frame.__init__

    def remembered(frame, *arguments):
        initialise(frame, *arguments)
        alive.add(frame)

    def look(_done, _total):
        seen.append({frame.source.path.parent.name for frame in alive if frame.source.path.is_absolute()})

    monkeypatch.setattr(Frame, "__init__", remembered)
    msfix.check([tmp_path], msfix.Settings(jobs=1), progress=look)
    assert seen[-1] == {"p5"}


@pytest.mark.parametrize("collects", [True, False])
def test_the_collector_is_left_as_it_was(tmp_path, collects):
    write_files(tmp_path, {"main.py": BROKEN})
    (gc.enable if collects else gc.disable)()
    try:
        msfix.check([tmp_path])
        assert gc.isenabled() == collects
        assert gc.get_freeze_count() < 1000  # Python 3.12 keeps a few of its own there
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("text", "starts"),
    [("", [0]), ("a", [0]), ("a\n", [0, 2]), ("a\r\n\nb\f", [0, 3, 4]), ("a\rb\r\nc\n", [0, 2, 5, 7])],
)
def test_lines_start_after_each_kind_of_line_end(text, starts):
    assert SourceFile(Path("a.py"), text.encode()).line_starts == starts


def test_a_fix_is_refused_for_what_it_breaks_after_a_loop_that_calls_no_layer():
    steps = "            x = ops.tanh(x)\n" * 10
    model = f"""{IMPORTS}class Net(nn.Cell):
    def __init__(self, steps, stride):
        super().__init__()
        self.steps = steps
        self.conv = nn.Conv2d(3, 4, 3, stride=stride)
        self.fc = nn.Dense(16, 10)

    def construct(self, x):
        x, outputs = self.conv(x), []
        for _ in range(self.steps):
{steps}            outputs.append(x)
        return self.fc(ops.stack(outputs).mean(0))
"""
    script = "from mindspore import ops\nfrom model import Net\nNet({}, {})(ops.ones((2, 3, 16, 16)))\n"
    outcome = run_rules({"model.py": model, "eval.py": script.format(4, 8), "train.py": script.format(100, 1)})
    assert (outcome.rules, outcome.files["model.py"]) == (["missing-flatten"], model)


OPERATORS_ONLY = f"""{IMPORTS}class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.add, self.fc = ops.Add(), nn.Dense(5, 2)

    def construct(self, x):
        outputs = []
        for _ in range({{count}}):
            x = self.add(x, x)
            x = self.add(x, x)
            x = self.add(x, x)
            x = self.add(x, x)
            outputs.append(x)
        return {{result}}

Net()(ops.ones((2, 8)))
"""


def test_a_long_loop_of_primitives_is_cut_short(tmp_path):
    few, many = (OPERATORS_ONLY.format(count=count, result="x") for count in (100, 120))
    assert surveyed(tmp_path, {"main.py": many}) == surveyed(tmp_path, {"main.py": few})


def test_it_is_run_in_full_if_a_dense_needs_its_result():
    text = OPERATORS_ONLY.format(count=120, result="self.fc(ops.concat(outputs, 1))")
    assert run_rules(text).source == text.replace("Dense(5, 2)", "Dense(960, 2)")


def test_a_file_that_the_index_refers_back_to_is_freed_too(tmp_path, monkeypatch):
    text = f"import weakref\n{BROKEN}"
    write_files(tmp_path, {".git/HEAD": "", **{f"p{number}/main.py": text for number in range(4)}})
    alive, seen, parse = weakref.WeakSet(), [], SourceFile.parse
    monkeypatch.setattr(SourceFile, "parse", lambda source, text: alive.add(source) or parse(source, text))

    def look(_done, _total):
        seen.append({source.path.parent.name for source in alive if source.path.is_absolute()})

    msfix.check([tmp_path], msfix.Settings(jobs=1), progress=look)
    assert seen[-1] == {"p3"}


def test_factors_are_in_the_order_of_their_first_use():
    sizes = sorted((Unknown() for _ in range(6)), key=id, reverse=True)
    assert product(sizes).factors == product(sizes[::-1]).factors == tuple(sizes)


HEAD = f"""{IMPORTS}class Head(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(5, 2)

    def construct(self, x):
        return self.fc(ops.ones((2, 8)))
"""
ENDLESS = """class Large{number}(nn.Cell):
    def __init__(self):
        super().__init__()
        self.head = Head()
        self.layers = [nn.Dense(size, size) for size in range(1, 400)]
"""


@pytest.mark.parametrize(("count", "applicability"), [(2, "safe"), (3, "unsafe")])
def test_a_size_fix_is_unsafe_if_unfinished_classes_are_left_out(tmp_path, monkeypatch, count, applicability):
    monkeypatch.setitem(worlds.STEPS, "class", 200)
    write_files(tmp_path, {"net.py": HEAD + "".join(ENDLESS.format(number=number) for number in range(count))})
    (finding,) = msfix.check([tmp_path]).findings
    assert finding.fix.applicability == applicability
