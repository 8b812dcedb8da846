"""Time a cached run and the language server, as ratios to a bare parse.

    python -m benchmarks.reuse FOLDER FILE [--edits N]

FILE is a Python file in FOLDER. It is changed for one run, and put back.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import MSFIX, PARSE, measure
from tests.lsp.client import Client

WARM_UP = 3


def cached(folder: Path, file: Path, parse: float) -> None:
    command, text = [word for word in MSFIX if word != "--no-cache"], file.read_bytes()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MSFIX_CACHE_DIR"] = cache
        print(f"first run: {measure(command, folder, 1).cpu / parse:.2f} x parse")
        print(f"unchanged: {measure(command, folder, 3).cpu / parse:.2f} x parse")
        try:
            file.write_bytes(text + b"\n# changed\n")
            print(f"one file changed: {measure(command, folder, 1).cpu / parse:.2f} x parse")
        finally:
            file.write_bytes(text)


def resident_mebibytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def edited(folder: Path, file: Path, edits: int) -> tuple[float, float, float]:
    """The median seconds from an edit to its diagnostics, and the server's memory before and after."""
    client, text, times, sizes = Client(folder), file.read_text(encoding="utf-8"), [], []
    for number in range(WARM_UP + edits):
        start = time.perf_counter()
        client.type(file, f"{text}\nedit_{number} = {number}\n")
        client.published(file)
        times.append(time.perf_counter() - start)
        sizes.append(resident_mebibytes(client.process.pid))
        client.notifications.clear()
    client.close()
    return statistics.median(times[WARM_UP:]), sizes[WARM_UP - 1], sizes[-1]


def served(folder: Path, file: Path, parse: float, edits: int) -> None:
    seconds, before, after = edited(folder, file, edits)
    print(f"an edit: {seconds:.2f} s, {seconds / parse:.2f} x parse")
    print(f"memory over {edits} edits: {before:.0f} -> {after:.0f} MiB")
    ratios = sorted((edited(folder, each, 3)[0] / parse, each.name) for each in file.parent.glob("*.py"))
    median, quick = statistics.median(ratio for ratio, _ in ratios), sum(ratio <= 0.5 for ratio, _ in ratios)
    print(f"an edit to each of the {len(ratios)} files in its folder: median {median:.2f} x parse, {quick} within 0.5")
    print(f"slowest: {ratios[-1][1]}, {ratios[-1][0]:.2f} x parse")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--edits", type=int, default=1000, help="0 leaves the server out")
    options = parser.parse_args()
    folder = options.folder.resolve()
    parse = measure([sys.executable, "-c", PARSE], folder, 3).cpu
    print(f"ast.parse: {parse:.2f} s CPU")
    cached(folder, folder / options.file, parse)
    if options.edits:
        served(folder, folder / options.file, parse, options.edits)


if __name__ == "__main__":
    main()
