"""Measure which values and dtypes the installed MindSpore accepts, and write the tables to msfix/catalogue/data/.

Run it under each release that has a catalogue. Name APIs, or patterns such as 'nn.*', to measure only those again.
"""

from __future__ import annotations

import argparse
import contextlib
import fnmatch
import gc
import json
import os
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import mindspore
import probe_dtypes
from catalogue_names import Names
from generate_catalogue import DATA, INSTALLED, settled_members, write
from probe_arguments import Prober
from probe_calls import Example, Outcome, Slot
from probe_examples import OPERATORS, examples_of

SPACES = ("nn", "ops", "mint", "mint.nn", "mint.nn.functional", "common.initializer")
SPACES += ("dataset.vision", "dataset.transforms")
SECONDS_PER_CALL = 3
MOST_RESTARTS = 12
SECONDS_PER_API = 40


def subjects() -> dict[str, Any]:
    found = {name: x[0] for name, x in Names(settled_members()).objects.items() if name.rpartition(".")[0] in SPACES}
    found.update({f"Tensor.{name}": getattr(mindspore.Tensor, name, None) for name in dir(mindspore.Tensor)})
    public = {name: x for name, x in found.items() if callable(x) and "._" not in name}
    return {**public, **{f"Tensor.__{name}__": None for name in OPERATORS}}


class Journal:
    """Some kernels abort, so each outcome is written down, and a new process goes on after the one that died."""

    def __init__(self, file: IO[str], deadline: float) -> None:
        file.seek(0)
        self._earlier = iter(file.read().split("\n")[1:])
        self._file = file
        self._deadline = deadline

    def run(self, example: Example, changes: dict[Slot, Any]) -> Outcome:
        line = next(self._earlier, None)
        if line is not None:
            return Outcome(*json.loads(line)) if line else Outcome("unclear")
        if time.monotonic() > self._deadline:
            raise TimeoutError  # half a measurement would claim too much
        print(file=self._file, flush=True)
        signal.alarm(SECONDS_PER_CALL)
        outcome = example.run(changes)
        print(json.dumps(outcome), end="", file=self._file, flush=True)
        if outcome.verdict != "works" and not outcome.in_maker and not any(_still_works() for _ in range(3)):
            os._exit(1)
        signal.alarm(0)
        return outcome


def _still_works() -> bool:
    with contextlib.suppress(Exception):
        return bool(mindspore.ops.neg(mindspore.Tensor([1.0])).asnumpy()[0] == -1)
    return False


def measure(api: str, subject: Any, journal: Journal) -> dict[str, list[str]]:
    signal.alarm(10 * SECONDS_PER_CALL)
    examples = examples_of(api, subject)
    examples = [example for example in examples if journal.run(example, {}).verdict in ("works", "no-kernel")]
    prober = Prober(subject, journal.run)
    for example in examples:
        prober.probe(example)
    called = [example for example in examples if example.is_called]
    forms = {form: None for x in called for form in probe_dtypes.forms(x, prober.alternatives[x], journal.run)}
    return {"arguments": list(prober.rows()), "dtypes": ["\t".join([api, *forms])] if forms else []}


def measure_apart(api: str, subject: Any) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result"
        deadline = time.monotonic() + SECONDS_PER_API
        for _ in range(MOST_RESTARTS):
            if os.fork() == 0:
                try:
                    os.chdir(folder)
                    for stream in (1, 2):
                        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                    mindspore.set_context(pynative_synchronize=True)
                    with open("journal", "a+", encoding="utf-8") as file:
                        result.write_text(json.dumps(measure(api, subject, Journal(file, deadline))), encoding="utf-8")
                finally:
                    os._exit(0)
            has_ended = os.wait()[1] == 0
            if result.exists():
                return json.loads(result.read_text(encoding="utf-8"))  # type: ignore[no-any-return]
            if has_ended or not (Path(folder) / "journal").stat().st_size:
                break
    print(f"{api} could not be measured", file=sys.stderr, flush=True)
    return {}


def other_rows(path: Path, api: str) -> Iterator[str]:
    for row in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
        if row.partition("\t")[0].partition("/")[0].removesuffix("()") != api:
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--output", type=Path, default=DATA, help="the folder to write to")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    known = subjects()
    wanted = {api: known[api] for pattern in options.patterns for api in sorted(fnmatch.filter(known, pattern))}
    gc.freeze()  # or each fork copies MindSpore's whole heap at its first collection
    for api, subject in wanted.items():
        start, found = time.monotonic(), measure_apart(api, subject)
        print(f"{api}: {sum(map(len, found.values()))} rows in {time.monotonic() - start:.1f} s", flush=True)
        for table in ("arguments", "dtypes"):
            path = options.output / f"{INSTALLED}-{table}.tsv"
            write(path, iter([*found.get(table, ()), *other_rows(path, api)]))


if __name__ == "__main__":
    main()
