"""A temporary worktree of the remote's base, which shares nothing with the user's clone.

There are two repositories. The bare store talks to the remote and builds the commit. The checkout, where the analysis
and --verify run, only borrows its objects, so nothing that happens there can reach a commit or see the token.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msfix.bot import stored
from msfix.bot.git import GitError, git, isolated_environment
from msfix.bot.transport import Transport
from msfix.errors import MsfixError
from msfix.results import Change

_BASE = "refs/heads/base"
_TIP = "refs/heads/tip"
_SYMLINK = "120000"


class Author(NamedTuple):
    name: str = stored.NAME
    email: str = stored.EMAIL


class Commit(NamedTuple):
    id: str
    seal: str
    """Equal for commits that make the same tree from the same parent."""
    fixes: str | None
    """The fingerprint of its fixes. None unless the bot made the commit and nobody has altered it."""


class BranchMoved(Exception):
    """Someone pushed to the branch after it was fetched."""


class Worktree:
    def __init__(self, folder: Path, transport: Transport, base: str | None, branch: str, author: Author) -> None:
        self._own_addresses = (stored.EMAIL, author.email)
        self.root = folder / "checkout"
        self.branch = branch
        self._store = folder / "store"
        self._transport = transport
        self._env = isolated_environment()
        for role in ("AUTHOR", "COMMITTER"):
            self._env |= {f"GIT_{role}_NAME": author.name, f"GIT_{role}_EMAIL": author.email}
        self._store.mkdir()
        self.root.mkdir()
        # Ends the search for a settings file, which would otherwise go on into the shared temporary folder.
        (folder / "msfix.toml").touch()
        self._git("init", "--bare", "--template=")
        self.base, has_branch = self._look_up(base)
        refs = [f"refs/heads/{self.base}:{_BASE}", *([f"refs/heads/{branch}:{_TIP}"] if has_branch else [])]
        # Progress keeps a slow server from looking dead.
        transport.run("fetch", ["--depth=2", "--no-tags", "--progress"], refs, self._store)
        self._base_commit = self._git("rev-parse", _BASE)
        self.tip = self._read_commit(_TIP) if has_branch else None
        """The remote's `branch`, if it exists."""
        entries = (entry.partition("\t") for entry in self._git("ls-tree", "-rz", _BASE).split("\0") if entry)
        self._modes = {path: details.split()[0] for details, _, path in entries}
        self._check_out()

    def name(self, path: Path) -> str | None:
        """A file's path in the repository, or None if it is elsewhere."""
        real = Path(os.path.realpath(path))
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None

    def changed_since_tip(self) -> list[tuple[str, bool]]:
        """The base's files that differ from those the bot's commit was made on, and whether each is new."""
        words = self._git("diff-tree", "-r", "-z", "--name-status", "--diff-filter=AMT", f"{_TIP}^", _BASE).split("\0")
        return [(name, status != "M") for status, name in zip(words[:-1:2], words[1::2], strict=True)]

    def content_before_tip(self, name: str) -> bytes:
        return os.fsencode(self._git("cat-file", "blob", f"{_TIP}^:{name}"))

    def branch_has_moved(self) -> bool:
        """Whether someone has pushed to the branch since it was fetched."""
        ref = f"refs/heads/{self.branch}"
        rows = (line.partition("\t") for line in self._transport.run("ls-remote", [], [ref], self._store).split("\n"))
        return any(name == ref and not (self.tip and commit == self.tip.id) for commit, _, name in rows)

    def base_contains_tip(self) -> bool:
        if (self._store / "shallow").exists():
            options = ["--unshallow", "--no-tags", "--progress"]
            self._transport.run("fetch", options, [f"refs/heads/{self.base}"], self._store)
        return not self._git("rev-list", "--max-count=1", _TIP, "--not", _BASE)

    def commit(self, changes: Mapping[str, Change], message: str, fixes: str) -> Commit:
        """Built from the bytes of `changes`, never from what is on disk."""
        self._git("read-tree", _BASE)
        entries = []
        for path, change in changes.items():
            if path not in self._modes:
                raise MsfixError(f"a fix edits {path}, which is not a file of {self.base}")
            blob = self._git("hash-object", "-w", "--no-filters", "--stdin", stdin=change.after)
            entries.append(f"{self._modes[path]} {blob}\t{path}\0")
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)))
        tree = self._git("write-tree")
        trailer = stored.Trailer(fixes, stored.digest(self._base_commit, tree))
        commit = self._git("commit-tree", tree, "-p", _BASE, stdin=f"{message}\n\n{trailer}\n".encode())
        return Commit(commit, trailer.seal, fixes)

    def push(self, commit: Commit) -> None:
        ref = f"refs/heads/{self.branch}"
        lease = f"--force-with-lease={ref}:{self.tip.id if self.tip else ''}"
        try:
            self._transport.run("push", [lease, "--progress"], [f"{commit.id}:{ref}"], self._store)
        except GitError as error:
            if "(stale info)" in error.reason:
                raise BranchMoved from None
            raise

    def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        return git(*arguments, cwd=self._store, env=self._env, stdin=stdin)

    def _look_up(self, base: str | None) -> tuple[str, bool]:
        """The base branch's name, and whether the bot's branch exists."""
        wanted = [f"refs/heads/{base}" if base else "HEAD", f"refs/heads/{self.branch}"]
        listing = self._transport.run("ls-remote", ["--symref"], wanted, self._store)
        rows = [line.split("\t") for line in listing.split("\n") if line]
        present = {name for target, name in rows if not target.startswith("ref: ")}
        if base and wanted[0] not in present:
            raise MsfixError(f"the remote has no branch named {base}")
        defaults = (target for target, name in rows if name == "HEAD" and target.startswith("ref: "))
        base = base or next(defaults, "").removeprefix("ref: refs/heads/")
        if not base or wanted[0] not in present:
            raise MsfixError("the remote has no default branch: push one, or pass --base")
        if base == self.branch:
            raise MsfixError(f"--branch must differ from the base branch, {base}")
        return base, wanted[1] in present

    def _read_commit(self, ref: str) -> Commit:
        details = self._git("log", "-1", "--format=%H%x00%P%x00%T%x00%ae%x00%ce%x00%B", ref)
        commit, parents, tree, author, committer, message = details.split("\0", 5)
        seal = stored.digest(parents, tree)
        trailer = stored.read_trailer(message) if author == committer and author in self._own_addresses else None
        return Commit(commit, seal, trailer.fixes if trailer and trailer.seal == seal else None)

    def _check_out(self) -> None:
        git("init", "--template=", cwd=self.root, env=self._env)
        repository = self.root / ".git"
        (repository / "objects/info/alternates").write_bytes(os.fsencode(self._store / "objects") + b"\n")
        if (self._store / "shallow").exists():
            shutil.copy(self._store / "shallow", repository)
        # Outranks .gitattributes, so each file has exactly the bytes of its blob.
        (repository / "info").mkdir()
        (repository / "info/attributes").write_bytes(b"* -text -eol -filter -ident -working-tree-encoding\n")
        git("checkout", "--quiet", "--detach", self._base_commit, cwd=self.root, env=self._env)
        # What such a link points to could end up quoted in a public request.
        for path, mode in self._modes.items():
            if mode == _SYMLINK and self.name(self.root / path) is None:
                (self.root / path).unlink()


@contextmanager
def temporary_worktree(transport: Transport, base: str | None, branch: str, author: Author) -> Iterator[Worktree]:
    with tempfile.TemporaryDirectory(prefix="msfix-bot-", ignore_cleanup_errors=True) as folder:
        yield Worktree(Path(folder).resolve(), transport, base, branch, author)
