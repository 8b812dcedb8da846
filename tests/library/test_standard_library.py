"""What is modelled exactly gives what Python gives."""

import pytest

from msfix.analysis.snippet import evaluate

PARSER = """\
import argparse
base = argparse.ArgumentParser(add_help=False)
base.add_argument("--depth", type=int, default="3")
p = argparse.ArgumentParser(parents=[base])
p.add_argument("size", type=int, nargs="?", default=4)
p.add_argument("-w", "--width", type=int, default=8)
p.add_argument("--stage", type=int, action="append", default=[1])
p.add_argument("--kernel", type=int, nargs=2, default=(3, 3))
p.add_argument("-v", action="count", default=0)
p.add_argument("--wide", dest="scale", action="store_const", const=4, default=1)
p.add_argument("--narrow", dest="scale", action="store_const", const=0)
p.add_argument("--bias", action=argparse.BooleanOptionalAction, default=True)
p.set_defaults(extra=5, width=9)
"""
READ = "a.size, a.width, tuple(a.stage), tuple(a.kernel), a.v, a.scale, a.bias, a.depth, a.extra"
WORDS = ["", "6", "--widt 5", "-w7", "--width=2 7", "--stage 2 --stage 3", "--kernel 5 1", "-vvv", "--wide --no-bias"]
DATACLASS = "from dataclasses import *\nimport typing as t\n"
PROGRAMS = [
    *(f"{PARSER}a = p.parse_args({words.split()})\n{READ}" for words in WORDS),
    f"{PARSER}a = p.parse_args([], argparse.Namespace(size=2, width=3, v=7))\na.width, a.v",
    """\
import argparse
p = argparse.ArgumentParser()
commands = p.add_subparsers(dest="command")
commands.add_parser("train").add_argument("--width", type=int, default=4)
commands.add_parser("export").add_argument("--width", type=int, default=8)
a = p.parse_args(["export"])
a.command, a.width""",
    f"""{DATACLASS}@dataclass
class C:
    a: int = field(default=1, kw_only=True)
    kind: t.ClassVar[int] = 9
    b: int = 2
    scale: InitVar[int] = 1
    total: int = field(default=0, init=False)
    _: KW_ONLY
    c: int = 3
    def __post_init__(self, scale):
        self.total = self.b * scale
c = C(5, 2, c=7)
c.a, c.b, c.c, c.total, c.kind, replace(c, b=1).b""",
    f"""{DATACLASS}@dataclass(kw_only=True)
class Base:
    a: int = 1
@dataclass
class C(Base):
    b: int = 2
    sizes: list = field(default_factory=lambda: [4])
c = C(8)
asdict(c)["sizes"].append(5)
c.a, c.b, len(c.sizes)""",
    """\
class Base:
    __kind = 1
    def __init__(self):
        self.__width = 8
    def __own(self):
        return self.__width, self.__kind
    def read(self):
        return self.__own()
class Sub(Base):
    __kind = 2
    def __init__(self):
        super().__init__()
        self.__width = 2
Sub().read(), Sub()._Sub__width""",
    "WIDTH = 4\nnames = globals()\nnames['WIDTH'] += 1\nDEPTH = 2\nWIDTH, names['DEPTH']",
]


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_the_value_is_pythons(program):
    statements, _, last = program.rpartition("\n")
    names = {"__name__": __name__}
    exec(statements, names)
    assert evaluate(program).value == eval(last, names)
