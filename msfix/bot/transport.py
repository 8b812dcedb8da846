"""How git reaches the remote, and with whose credentials."""

from __future__ import annotations

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from msfix.bot.clone import Clone
from msfix.bot.git import Config, GitError, git, isolated_environment
from msfix.bot.http import explain
from msfix.bot.token import VARIABLE, Token, is_loopback, require_private_channel
from msfix.errors import MsfixError


@dataclass(frozen=True)
class Transport:
    url: str
    env: dict[str, str] = field(repr=False)
    token: Token | None
    """Set if git sends it."""

    def run(self, command: str, options: list[str], refs: list[str], cwd: Path) -> str:
        try:
            return git(command, *options, "--", self.url, *refs, cwd=cwd, env=self.env)
        except GitError as error:
            if cause := self._cause(error.reason):
                raise MsfixError(f"{urlsplit(self.url).netloc} {cause} ({error})") from None
            raise

    def _cause(self, output: str) -> str | None:
        if not self.url.startswith("http"):
            return None
        if "too slow" in output or "timed out" in output:
            return "timed out"
        if re.search(r"could not read (Username|Password)|Authentication failed", output):
            return explain(401) if self.token else f"wants credentials, and {VARIABLE} is unset or is for another host"
        if re.search(r"repository .* not found", output):
            return explain(404)
        status = re.search(r"(?:returned error:|HTTP) (\d{3})\b", output)
        return explain(int(status[1])) if status else None


def with_own_credentials(clone: Clone, timeout: float) -> Transport:
    """Connects as the clone itself would: ssh keys, a credential helper, or a password in the URL."""
    remote = clone.remote
    if remote.login and remote.login[1]:
        # As a header, the password stays out of the process list.
        user, password = remote.login
        return Transport(remote.url, _sending(Token(password).basic(user), remote.url, clone, timeout), None)
    user_name = [("credential.username", remote.login[0])] if remote.login else []
    env = isolated_environment([*clone.connection, *user_name, *_patience(timeout)])
    if "GIT_ASKPASS" in os.environ:
        env["GIT_ASKPASS"] = os.environ["GIT_ASKPASS"]
    return Transport(remote.url, env, None)


def with_token(clone: Clone, url: str, user: str, token: Token, timeout: float) -> Transport:
    require_private_channel(url)
    return Transport(url, _sending(token.basic(user), url, clone, timeout), token)


def _sending(authorization: str, url: str, clone: Clone, timeout: float) -> dict[str, str]:
    inherited = [
        (key, value)
        for key, value in clone.connection
        # A second Authorization header, such as a CI checkout leaves behind, makes servers refuse both.
        if key.startswith(("http.", "protocol.")) and not value.lower().startswith("authorization:")
    ]
    # Keys for the exact URL outrank any that the user has. Git would repeat the header after a redirect.
    own = [(f"http.{url}.extraHeader", f"Authorization: {authorization}"), (f"http.{url}.followRedirects", "false")]
    if is_loopback(url):
        own.append((f"http.{url}.proxy", ""))
    env = isolated_environment([*inherited, *own, *_patience(timeout)])
    env.pop("SSH_ASKPASS", None)
    return env


def _patience(timeout: float) -> Config:
    return [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", str(math.ceil(timeout)))]
