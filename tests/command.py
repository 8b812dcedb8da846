"""Run the installed `msfix` command, as a user would."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

MSFIX = str(Path(sysconfig.get_path("scripts")) / "msfix")
_NOT_A_USERS = ("NO_COLOR", "COLUMNS", "PYTHONIOENCODING", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")
DEMO = Path(__file__).parent.parent / "fixtures/demo"


def environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_A_USERS}
    return {**inherited, "LC_ALL": "C.UTF-8", "TERM": "xterm", **extra}


def run(folder, *arguments, stdin=b"", **variables):
    """The finished process, with `stdout` and `stderr` as bytes. Any traceback fails the test."""
    done = subprocess.run(
        [MSFIX, *map(str, arguments)],
        cwd=folder,
        input=stdin,
        capture_output=True,
        env=environment(**variables),
        timeout=120,
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    return done


def findings(folder, *arguments, **keywords):
    """The JSON findings of a dry run."""
    done = run(folder, "--dry-run", "--output-format", "json", *arguments, **keywords)
    assert done.returncode in (0, 1), done.stderr.decode(errors="replace")
    return json.loads(done.stdout)["findings"]


def demo_files():
    paths = (path for path in DEMO.rglob("*") if path.suffix in (".py", ".yaml"))
    return {path.relative_to(DEMO).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def write_files(folder, files):
    """Write `{relative name: text or bytes}` under `folder`, and return `folder`."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
