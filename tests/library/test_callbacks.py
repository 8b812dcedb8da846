"""The project's code that a modelled call is handed may run, whether or not the model needs it."""

import pytest

from msfix.testing import run_rules
from tests.programs import run_text

PROGRAM = """\
import collections, contextlib, dataclasses, functools, itertools, json, os, re, shutil, tempfile, warnings
import numpy as np
import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn, ops

seen = []

def note(value=1, *others):
    if not seen:
        seen.append(1)
    return value

@dataclasses.dataclass
class Point:
    x: int = 1

class Stream:
    def write(self, text):
        note()

    def read(self):
        return note("1")

    def __iter__(self):
        return iter([note("1")])

net, rows = nn.Dense(2, 2), ds.NumpySlicesDataset({{"a": [1, 2]}})
{}
nn.Dense(3, 2)(ops.ones((1, 2 + len(seen))))
"""
CALLS = [
    "json.loads('{}', object_hook=note)",
    "json.loads('1.5', parse_float=note)",
    "json.dumps(Point(), default=lambda _: note())",
    "sorted([1, 2], key=note)",
    "sorted(np.arange(2).tolist(), key=note)",
    "min([1, 2], key=note)",
    "max(1, 2, key=note)",
    "[2, 1].sort(key=note)",
    "list(filter(note, os.environ))",
    "list(map(note, os.environ))",
    "next(iter(note, 0))",
    "functools.reduce(note, [1, 2])",
    "list(itertools.accumulate([1, 2], note))",
    "list(itertools.groupby([1, 2], note))",
    "list(itertools.starmap(note, [(1, 2)]))",
    "list(itertools.takewhile(note, [1, 2]))",
    "collections.defaultdict(note)['a']",
    "dataclasses.asdict(Point(), dict_factory=note)",
    "re.sub('a', lambda _: note('b'), 'a')",
    "open(__file__, opener=lambda *given: os.open(note(given[0]), given[1])).close()",
    "shutil.copytree(tempfile.mkdtemp(), tempfile.mkdtemp() + '/a', ignore=lambda *_: note([]))",
    "np.apply_along_axis(note, 0, np.ones((2, 2)))",
    "np.fromfunction(note, (2, 2))",
    "np.vectorize(note)(np.ones(2))",
    "np.loadtxt(['1'], converters={0: lambda _: note()})",
    "np.pad(np.ones(2), 1, note)",
    "ms.save_checkpoint(net, tempfile.mkdtemp() + '/a.ckpt', choice_func=note)",
    "ms.save_checkpoint(net, 'a.ckpt')\nms.load_checkpoint('a.ckpt', choice_func=note)",
    "list(rows.filter(lambda a: note(True), 'a'))",
    "list(rows.map(note, 'a'))",
    "list(rows.batch(1, per_batch_map=lambda a, _: (note(a),), input_columns='a'))",
    "list(rows.batch(lambda _: note()))",
    "rows.apply(note)",
    "list(rows.flat_map(lambda _: note(ds.NumpySlicesDataset({'a': [1]}))))",
    "net.apply(note)",
    "net.register_forward_hook(lambda *_: note(None))\nnet(ops.ones((1, 2)))",
    "net.register_backward_hook(lambda *_: note(None))\nms.grad(net)(ops.ones((1, 2)))",
    "x = ops.ones((1, 2))\nx.register_hook(note)\nms.grad(net)(x)",
    "hook = ops.InsertGradientOf(note)\nms.grad(lambda x: hook(x) * 2)(ops.ones(1))",
    "ops.HyperMap()(note, (ops.ones(1),))",
    "ms.vjp(note, ops.ones(1))",
    "json.loads('[1]', parse_int=seen.append)",
    "sorted([1], key=seen.append)",
    "getattr(os, 'absent', seen).append(1)",
    "os.getenv('ABSENT', seen).append(1)",
    "print(file=Stream())",
    "json.dump(1, Stream())",
    "json.load(Stream())",
    "with contextlib.redirect_stdout(Stream()): print()",
    "''.join(Stream())",
    "np.fromiter(Stream(), 'U1')",
    "collections.Counter(Stream())",
    "warnings.showwarning = note\nwarnings.simplefilter('always')\nwarnings.warn('a')",
    "class Up(ds.Sampler):\n    def __iter__(self): yield note(0)\nlist(ds.NumpySlicesDataset([1], sampler=Up()))",
    "class Fill(ms.common.initializer.Initializer):\n    def _initialize(self, array): note()\nnn.Dense(1, 1, Fill())",
]


@pytest.mark.parametrize("call", CALLS)
def test_what_it_changes_is_no_longer_known(call):
    assert run_rules(PROGRAM.format(call)).rules == []


def test_without_the_call_the_size_is_wrong():
    assert run_rules(PROGRAM.format("")).rules == ["dense-in-features"]


@pytest.mark.parametrize("call", CALLS)
def test_they_run(tmp_path, call):
    assert run_text(tmp_path, PROGRAM.format(call)).passed
