"""Running git."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from msfix.bot.http import one_line
from msfix.errors import MsfixError

Config = list[tuple[str, str]]

_TIME_LIMIT = 1800
# Every other GIT_ variable could point git at the user's repository, or make it log its headers.
_CONNECTION_VARIABLES = ("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_EXEC_PATH", "GIT_ALLOW_PROTOCOL")
_PROGRESS = re.compile(r"\d+% \(|(Enumerating|Counting) objects|Total \d+|^Delta compression|^(To|From|hint:) |^Done$")


class GitError(MsfixError):
    def __init__(self, command: str, output: str) -> None:
        lines = (line for line in output.splitlines() if not _PROGRESS.search(line))
        # Some people keep a token as the URL's user name.
        self.reason = re.sub(r"(https?://)[^/\s]*@", r"\1", one_line(" ".join(lines)))
        super().__init__(f"git {command} failed: {self.reason}")


def git(*arguments: str, cwd: Path, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=cwd, env=env, input=stdin, capture_output=True, timeout=_TIME_LIMIT
        )
    except OSError as error:
        raise MsfixError(f"cannot run git: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise MsfixError(f"git {arguments[0]} timed out after {_TIME_LIMIT} s") from None
    if done.returncode:
        raise GitError(arguments[0], (done.stderr + done.stdout).decode(errors="replace"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def require_isolation(cwd: Path) -> None:
    """An older git would silently ignore the variables of `isolated_environment`."""
    version = git("version", cwd=cwd)
    if [int(part) for part in re.findall(r"\d+", version)[:2]] < [2, 32]:
        raise MsfixError(f"msfix-bot needs git 2.32 or later, and found {version}")


def environment_without_repository() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_CONNECTION_VARIABLES)
    }


def isolated_environment(config: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """Makes git see `config` and no other: no hooks, filters, line-end conversion or URL rewriting."""
    env = environment_without_repository()
    entries = [("core.hooksPath", os.devnull), ("gc.auto", "0"), ("maintenance.auto", "false"), *config]
    for index, (key, value) in enumerate(entries):
        env[f"GIT_CONFIG_KEY_{index}"] = key
        env[f"GIT_CONFIG_VALUE_{index}"] = value
    return env | {
        "GIT_CONFIG_COUNT": str(len(entries)),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }
