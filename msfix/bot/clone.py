"""The user's clone, which is only ever read: where it is, its remote, and how it connects."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from msfix.bot.git import Config, GitError, git, require_isolation
from msfix.bot.remote import Remote, parse_remote
from msfix.errors import MsfixError

_CONNECTION_KEYS = ("http.", "credential.", "ssh.", "protocol.", "core.sshcommand", "core.askpass", "core.gitproxy")


@dataclass(frozen=True)
class Clone:
    root: Path
    folder: Path
    """The current folder, somewhere in `root`."""
    remote: Remote
    """Where git connects, after `insteadOf` rules."""
    forge_remote: Remote
    """The same, unless those rules lead to a local folder, which names no forge."""
    connection: Config = field(repr=False)
    """Settings for proxies, certificates, ssh and credentials."""

    def relative(self, path: Path) -> Path:
        """A path from the command line, from the top of the repository. It need not exist in this checkout."""
        absolute = Path(os.path.normpath(self.folder / path))
        for spelling in (absolute, absolute.resolve()):
            if spelling.is_relative_to(self.root):
                return spelling.relative_to(self.root)
        raise MsfixError(f"{path} is outside the repository")


def read_clone(folder: Path, remote_name: str) -> Clone:
    require_isolation(folder)
    try:
        root = Path(git("rev-parse", "--show-toplevel", cwd=folder)).resolve()
    except GitError as error:
        raise MsfixError(f"msfix-bot must run inside a git clone ({error.reason})") from None
    listing = git("config", "--list", "--null", cwd=folder).split("\0")
    # A key without a value means true.
    config = [(key, value if newline else "true") for key, newline, value in (e.partition("\n") for e in listing)]
    written = next((value for key, value in config if key == f"remote.{remote_name}.url"), None)
    if written is None:
        raise MsfixError(f"this clone has no remote named {remote_name}: add it, or pass --remote")
    remote = parse_remote(git("remote", "get-url", "--", remote_name, cwd=folder), root)
    return Clone(
        root=root,
        folder=folder.resolve(),
        remote=remote,
        forge_remote=remote if remote.host else parse_remote(written, root),
        connection=[(key, value) for key, value in config if key.startswith(_CONNECTION_KEYS)],
    )


def check_branch_name(option: str, name: str, folder: Path) -> None:
    try:
        git("check-ref-format", f"refs/heads/{name}", cwd=folder)
    except GitError:
        raise MsfixError(f"{option}: {name!r} is not a valid branch name") from None
