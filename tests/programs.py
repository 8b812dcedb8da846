"""Run programs on real MindSpore, each in a fork of one process that has imported it."""

import atexit
import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

_SERVER = """
import json, os, runpy, signal, sys, tempfile
import mindspore, mindspore.dataset, mindspore.numpy

for line in sys.stdin:
    folder, graph = json.loads(line)
    with tempfile.TemporaryDirectory() as work:
        pid = os.fork()
        if pid == 0:
            status = 1
            try:
                signal.alarm(240)
                os.chdir(work)
                os.dup2(os.open("stdout", os.O_WRONLY | os.O_CREAT), 1)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                sys.path.insert(0, folder)
                sys.argv, sys.dont_write_bytecode = ["main.py"], True
                if graph:
                    mindspore.set_context(mode=mindspore.GRAPH_MODE)
                runpy.run_path(os.path.join(folder, "main.py"), run_name="__main__")
                status = 0
            except BaseException as error:
                print(type(error).__name__, error)
                status = int(not isinstance(error, SystemExit) or bool(error.code))
            finally:
                sys.stdout.flush()
                os._exit(status)
        passed = os.waitpid(pid, 0)[1] == 0
        with open(os.path.join(work, "stdout"), errors="replace") as printed:
            print("RESULT", json.dumps([passed, printed.read()]), flush=True)
"""


class Run(NamedTuple):
    passed: bool
    stdout: str
    """With the exception, if there was one."""


@cache
def _server():
    server = subprocess.Popen([sys.executable, "-c", _SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server


def run_main(folder: Path, *, graph=False):
    """Run `main.py` in that folder."""
    from importlib.util import find_spec

    if find_spec("mindspore") is None:
        pytest.skip("MindSpore is not installed; it has no wheel for some platforms")
    server = _server()
    print(json.dumps([str(folder), graph]), file=server.stdin, flush=True)
    answer = next(line for line in server.stdout if line.startswith("RESULT "))
    return Run(*json.loads(answer.removeprefix("RESULT ")))


def run_text(folder: Path, text: str, *, graph=False):
    (folder / "main.py").write_text(text, encoding="utf-8")
    return run_main(folder, graph=graph)
