"""Arguments, dtypes, devices and checkpoints. The rules' own examples and the fixtures cover the usual cases."""

import json
import struct

import pytest

import msfix
from msfix.testing import run_rules
from tests.command import write_files
from tests.programs import run_text

START = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"
WORKING = {
    "values-that-must-agree": "ops.one_hot(Tensor([1], ms.int32), 3, 1.0, 0.0)",
    "a-numpy-type-in-a-field-named-dtype": "class A:\n    dtype = np.float32\nA.dtype(1e-6)",
    "a-norm-by-name": "ops.norm(ops.ones((2, 2)), 'fro')",
    "a-range-that-counts-down": "ops.arange(3, 0, -1)",
    "a-padding-that-crops": "nn.ConstantPad3d(-1, 0.5)(ops.ones((2, 3, 4, 5)))",
    "a-flattened-vector": "ops.flatten(ops.ones(4), start_dim=1)",
}


@pytest.mark.parametrize("version", [None, "2.10"])
@pytest.mark.parametrize("name", WORKING)
def test_what_runs_draws_nothing(name, version):
    assert run_rules(f"{START}{WORKING[name]}\n", mindspore_version=version).rules == []


def test_those_do_run(tmp_path):
    assert run_text(tmp_path, START + "\n".join(WORKING.values())).passed


@pytest.mark.parametrize(("device", "rules"), [(None, []), ("Ascend", []), ("CPU", ["cpu-kernel"])])
def test_a_missing_kernel_needs_the_device(tmp_path, device, rules):
    write_files(tmp_path, {"main.py": START + "ops.ones((2, 2)).clone()\n"})
    report = msfix.check([tmp_path], msfix.Settings(device=device, mindspore_version="2.10"))
    assert [each.rule for each in report.findings] == rules
    assert report.checks.cpu_only == (device is None)


def test_a_checkpoint_that_agrees_with_the_declared_size_makes_resizing_unsafe(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "main.py": START + "nn.Dense(12, 3)(ops.ones((2, 16)))\n"})
    applicability = [msfix.check([tmp_path]).findings[0].fix.applicability]
    header = json.dumps({"weight": {"dtype": "F32", "shape": [3, 12], "data_offsets": [0, 144]}}).encode()
    (tmp_path / "net.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(144))
    applicability.append(msfix.check([tmp_path]).findings[0].fix.applicability)
    assert applicability == ["safe", "unsafe"]


def test_a_real_checkpoint_is_read_for_its_shapes(tmp_path):
    assert run_text(tmp_path, f"{START}ms.save_checkpoint(nn.Dense(4, 10), {str(tmp_path / 'old.ckpt')!r})").passed
    text = START + 'ms.load_param_into_net(nn.Dense(4, 5), ms.load_checkpoint("old.ckpt"))\n'
    assert not run_text(tmp_path, text).passed
    assert [each.rule for each in msfix.check([tmp_path]).findings] == ["checkpoint-shape"]


def test_the_finding_that_explains_a_traceback_comes_first(tmp_path):
    write_files(tmp_path, {"a.py": START + "nn.Dense(2.5, 3)\n", "b.py": START + "nn.Dense(2, 'x')\n"})
    log = 'Traceback (most recent call last):\n  File "b.py", line 4, in <module>\n    nn.Dense(2, "x")\nTypeError: x\n'
    findings = msfix.check([tmp_path], msfix.Settings(log=log)).findings
    assert [each.location.path.name for each in findings] == ["b.py", "a.py"]


def test_a_decorators_wrapper_is_not_taken_for_the_initialiser():
    text = """\
import elsewhere
def checked(function):
    def wrapper(*args, **kwargs):
        return elsewhere.call(function.__name__, args)
    return wrapper
class Net(nn.Cell):
    @checked
    def __init__(self):
        super().__init__()
    def construct(self, x):
        return x
Net()
"""
    assert run_rules(START + text).rules == []
