"""Record what the examples in the table of counterparts give on the framework that they were written for.

Run it once under PyTorch and once under MindSpore 2.0.0. The tests compare with what it writes.
"""

from __future__ import annotations

import importlib.util
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from counterpart_examples import numbers, program

TOP = Path(__file__).resolve().parent.parent


def examples(origin: str) -> list[str]:
    """Read without msfix, which needs a newer Python than MindSpore 2.0 allows."""
    text = (TOP / "msfix/catalogue/data/counterparts.txt").read_text(encoding="utf-8")
    found = []
    for line in text.partition(f"\n[{origin}]\n")[2].partition("\n\n")[0].splitlines():
        if line.startswith("#"):
            continue
        names = re.match(r"[\w.]*\{([\w,]+)\}", line)
        found += [line.split(" | ")[2].replace("$", name) for name in (names[1].split(",") if names else [""])]
    return list(dict.fromkeys(found))


def as_pytorch(text: str) -> str:
    """With `ops` for the functions of both `torch` and `torch.nn.functional`, and the optimizers in `nn`."""
    import torch

    habits: Any = sys.modules.setdefault("habits", ModuleType("habits"))
    habits.ops = SimpleNamespace(**{**vars(torch), **vars(torch.nn.functional)})
    habits.nn = SimpleNamespace(**{**vars(torch.optim), **vars(torch.nn)})
    return text.replace("from mindspore import nn, ops", "from habits import nn, ops").replace("mindspore", "torch")


def main() -> None:
    origin = "pytorch" if importlib.util.find_spec("torch") else "mindspore"
    recorded = {}
    for example in examples(origin):
        text, variables = program(origin, example.rpartition(" => ")[2]), {}
        try:
            exec(as_pytorch(text) if origin == "pytorch" else text, variables)
            recorded[example] = [round(number, 5) for number in numbers(variables["result"])]
        except Exception as error:
            print(f"{example}: {error!r:.200}", file=sys.stderr)
    rows = ",\n".join(f"{json.dumps(example)}: {json.dumps(values)}" for example, values in recorded.items())
    (TOP / f"tests/fixes/recorded/{origin}.json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # some examples save files
        main()
