"""One run of the bot, from the user's clone to the forge."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msfix.bot import stored
from msfix.bot.clone import check_branch_name, read_clone
from msfix.bot.forges import UnknownForge, locate
from msfix.bot.forges.base import Forge
from msfix.bot.git import environment_without_repository
from msfix.bot.http import Client
from msfix.bot.lifecycle import maintain, nothing_to_fix
from msfix.bot.proposal import Proposal, propose
from msfix.bot.token import VARIABLE, Token
from msfix.bot.transport import Transport, with_own_credentials, with_token
from msfix.bot.worktree import Author, Worktree, temporary_worktree
from msfix.edits.diff import patch
from msfix.edits.verify import write_verified
from msfix.errors import MsfixError
from msfix.options import settings_for
from msfix.results import Report
from msfix.settings import Settings

Analysis = Callable[[Sequence[Path], Settings], Report]


@dataclass(frozen=True, kw_only=True)
class Job:
    paths: Sequence[Path] = ()
    remote: str = "origin"
    forge: str | None = None
    api_url: str | None = None
    base: str | None = None
    branch: str = stored.DEFAULT_BRANCH
    author: Author = Author()
    timeout: float = 30
    verify: str | None = None
    verify_timeout: float = 600
    options: Mapping[str, Any] = field(default_factory=dict)
    """The values of the other shared options, for `settings_for`."""


class Bot:
    def __init__(self, job: Job, token: Token | None, analyse: Analysis, say: Callable[[str], None]) -> None:
        self._job = job
        self._token = token
        self._analyse = analyse
        self._say = say
        self._clone = read_clone(Path.cwd(), job.remote)
        check_branch_name("--branch", job.branch, self._clone.folder)
        if job.base is not None:
            check_branch_name("--base", job.base, self._clone.folder)
        self._paths = [self._clone.relative(path) for path in job.paths or [Path()]]

    def publish(self) -> str:
        """Returns what happened, in a sentence."""
        if self._token is None:
            raise MsfixError(f"{VARIABLE} is not set: give it a token for the forge, or pass --dry-run")
        forge, transport = self._connect(self._token)
        with temporary_worktree(transport, self._job.base, self._job.branch, self._job.author) as worktree:
            proposal = self._propose(worktree)
            return maintain(forge, worktree, proposal, lambda: self._verify(worktree, proposal))

    def preview(self) -> bytes:
        """The title, body and patch that `publish` would propose. Empty when there is nothing to fix."""
        with temporary_worktree(
            self._reading_transport(), self._job.base, self._job.branch, self._job.author
        ) as worktree:
            proposal = self._propose(worktree)
            if not proposal.changes:
                self._say(nothing_to_fix(proposal))
                return b""
            self._verify(worktree, proposal)
            words = f"{proposal.title}\n\n{proposal.body}\n\n"
            return words.encode() + patch(list(proposal.changes.values()), worktree.root)

    def _connect(self, token: Token) -> tuple[Forge, Transport]:
        job, remote = self._job, self._clone.remote
        site = locate(self._clone.forge_remote, job.forge, job.api_url)
        client = Client(site.api_url, token, site.kind.headers(token), timeout=job.timeout, say=self._say)
        forge = site.kind(client, site.repository)
        if remote.is_http and site.serves(remote):
            return forge, with_token(self._clone, forge.git_url(remote.url), forge.git_user(), token, job.timeout)
        return forge, with_own_credentials(self._clone, job.timeout)

    def _reading_transport(self) -> Transport:
        """A preview needs no token, but a private repository in CI can be read in no other way."""
        if self._token is not None:
            try:
                return self._connect(self._token)[1]
            except UnknownForge:
                self._say(f"{VARIABLE} is not used, because the forge is not known.")
        return with_own_credentials(self._clone, self._job.timeout)

    def _propose(self, worktree: Worktree) -> Proposal:
        for path in (*self._paths, self._clone.relative(Path())):
            if not (worktree.root / path).exists():
                raise MsfixError(f"{path} does not exist on the remote's {worktree.base}")
        paths = [worktree.root / path for path in self._paths]
        # Plugins are the user's own files, so they come from the checkout and never from the base.
        plugins = tuple(plugin.absolute() for plugin in self._job.options.get("plugins", ()))
        try:
            with _inside(self._folder_in(worktree)):
                settings = settings_for(paths, **{**self._job.options, "plugins": plugins})
                if settings.root == worktree.root.parent:  # The base has no settings file.
                    settings = replace(settings, root=None, exclude=tuple(self._job.options.get("exclude", ())))
                report = self._analyse(paths, settings)
        except MsfixError as error:
            raise MsfixError(str(error).replace(f"{worktree.root}{os.sep}", "")) from None
        return propose(report, worktree, self._job.verify, self._token.hide if self._token else str)

    def _verify(self, worktree: Worktree, proposal: Proposal) -> None:
        if self._job.verify is None:
            return
        try:
            write_verified(
                list(proposal.changes.values()),
                self._job.verify,
                cwd=self._folder_in(worktree),
                timeout=self._job.verify_timeout,
                env=environment_without_repository(),
            )
        except MsfixError as error:
            raise MsfixError(f"nothing was pushed: {error}") from None

    def _folder_in(self, worktree: Worktree) -> Path:
        """What the current folder is in the clone."""
        return worktree.root / self._clone.relative(Path())


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    previous = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(previous)
