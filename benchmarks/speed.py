"""Time msfix beside a bare parse of the same files, TorchFix and Ruff, and print the ratios.

    python benchmarks/speed.py FOLDER... [--runs N] [--torchfix PATH]

With no folder, it measures start-up and scaling on files that it generates.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MSFIX = [str(Path(sysconfig.get_path("scripts")) / "msfix"), "--dry-run", "--no-cache", "--output-format", "concise"]
PARSE = """
import ast, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
HEADER = "import numpy as np\nfrom mindspore import Tensor, nn\n"
NETWORK = """
class Net{number}(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3, stride=2)
        self.flatten = nn.Flatten()
        self.fc = nn.Dense(8 * {side} * {side}, 10)

    def construct(self, x):
        return self.fc(self.flatten(self.conv(x)))


Net{number}()(Tensor(np.ones((2, 3, 16, 16), np.float32)))
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: float
    """Of the largest process."""


def measure(command: list[str], folder: Path, runs: int) -> Cost:
    """The best of several runs, since other work on the machine only ever adds time."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        silent = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=silent, stderr=silent)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{' '.join(command)} failed with status {process.returncode}")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024))
    return Cost(*map(min, zip(*costs, strict=True)))


def compare(folder: Path, runs: int, torchfix: str | None) -> None:
    commands = {
        "ast.parse": [sys.executable, "-c", PARSE],
        "msfix --jobs 1": [*MSFIX, "--jobs", "1"],
        "msfix": MSFIX,
    }
    if ruff := shutil.which("ruff"):
        commands["ruff"] = [ruff, "check", "--no-cache", "--isolated"]
    print(folder)
    costs = {name: measure(command, folder, runs) for name, command in commands.items()}
    if torchfix:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch) / "copy", ignore=shutil.ignore_patterns(".git"))
            for path in copy.rglob("*.py"):  # it skips the files that do not name torch
                path.write_bytes(path.read_bytes() + b"\n# torch\n")
            costs["torchfix"] = measure([torchfix, "-j1", "."], copy, 1)
    for name, (cpu, wall, memory) in costs.items():
        ratio = cpu / costs["ast.parse"].cpu
        print(f"  {name:15} {cpu:7.2f} s CPU {wall:7.2f} s wall {memory:6.0f} MiB {ratio:6.1f} x parse")
    print(f"  every core is {costs['msfix --jobs 1'].wall / costs['msfix'].wall:.2f} times as fast as one")


def _files(count: int) -> dict[str, str]:
    return {f"net{number}.py": HEADER + NETWORK.format(number=number, side=8) for number in range(count)}


def _layers(count: int) -> dict[str, str]:
    layers = "".join(f"    nn.Dense({number + 1}, {number + 2}),\n" for number in range(10 * count))
    return {"net.py": f"{HEADER}net = nn.SequentialCell(\n{layers})\nnet(Tensor(np.ones((2, 1), np.float32)))\n"}


def _findings(count: int) -> dict[str, str]:
    return {"net.py": HEADER + "".join(NETWORK.format(number=number, side=5) for number in range(count))}


def _generated_cpu(make: Callable[[int], dict[str, str]], count: int, runs: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / ".git").mkdir()
        for name, text in make(count).items():
            (Path(scratch) / name).write_text(text)
        return measure([*MSFIX, "--jobs", "1"], Path(scratch), runs).cpu


def scaling(runs: int) -> None:
    small = _generated_cpu(_files, 1, 5 * runs)
    click = measure([sys.executable, "-c", "import click"], Path(), 5 * runs).cpu
    print(f"one small clean file: {small:.3f} s CPU, {small / click:.1f} x importing click")
    for name, make in (("files", _files), ("layers", _layers), ("findings", _findings)):
        few, many = (_generated_cpu(make, count, runs) for count in (100, 1000))
        print(f"ten times the {name}: {few:.2f} -> {many:.2f} s CPU, {many / few:.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--torchfix", help="its command; it pins an old LibCST, so install it in another environment")
    options = parser.parse_args()
    for folder in options.folders:
        compare(folder, options.runs, options.torchfix)
    if not options.folders:
        scaling(options.runs)


if __name__ == "__main__":
    main()
