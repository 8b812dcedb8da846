"""Where a Cell may be printed, the Flatten fix gives it no new child."""

import pytest

from msfix.testing import run_rules

PROGRAM = """\
import collections, json, logging, pprint
from mindspore import nn, ops

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(6, 2)

    def construct(self, x):
        return self.fc(x.view(x.shape[0], -1))

net = Net()
loss = net(ops.ones((2, 2, 3))).sum()
{}
"""
SHOWING = [
    "print('%s' % net)",
    "print(f'{[net]}')",
    "print(pprint.pformat(object=net))",
    "print(json.dumps(obj=net, default=repr))",
    "logging.getLogger().info(msg=net)",
    "logging.getLogger().info('', extra={'model': net})",
    "print(collections.defaultdict(list, model=net))",
    "print(nn.TimeDistributed(net, 1, 0))",
    "print(net.construct)",
    "print(min(((loss, each) for each in (net, Net())), key=id))",
    "def banner(model):\n    print('{model}'.format_map(locals()))\nbanner(net)",
    "try:\n    [].index(net)\nexcept ValueError as error:\n    print(error)",
    "print(max([net, Net()], key=id))",
    "try:\n    assert not loss, net\nexcept AssertionError as error:\n    print(error)",
]


@pytest.mark.parametrize("code", SHOWING)
def test_a_layer_is_made_at_the_call(code):
    assert "self.fc(nn.Flatten()(x))" in run_rules(PROGRAM.format(code), unsafe_fixes=True).source


def test_its_results_show_nothing_of_it():
    assert "self.fc(self.flatten(x))" in run_rules(PROGRAM.format("print(loss, net.trainable_params())")).source


def test_the_new_child_satisfies_no_protocol():
    code = "import typing\n@typing.runtime_checkable\nclass Array(typing.Protocol):\n    def flatten(self): ..."
    assert "self.fc(self.flatten_layer(x))" in run_rules(PROGRAM.format(code)).source
