"""The supported forges, and which one a remote points to."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from msfix.bot.forges.base import Forge
from msfix.bot.forges.gitcode import GitCode
from msfix.bot.forges.gitea import Gitea
from msfix.bot.forges.gitee import Gitee
from msfix.bot.forges.github import GitHub
from msfix.bot.forges.gitlab import GitLab
from msfix.bot.remote import Remote
from msfix.errors import MsfixError

FORGES: dict[str, type[Forge]] = {forge.name: forge for forge in (GitHub, GitLab, Gitea, Gitee, GitCode)}


class UnknownForge(MsfixError):
    """Neither the remote nor the options say where the API is."""


class Site(NamedTuple):
    kind: type[Forge]
    api_url: str
    repository: str

    def serves(self, remote: Remote) -> bool:
        """Whether the remote is on the forge's own host, where the token may go."""
        return urlsplit(self.api_url).hostname in (remote.host, f"api.{remote.host}")


def locate(remote: Remote, name: str | None, api_url: str | None) -> Site:
    if api_url is not None:
        api_url = _checked(api_url)
    elif not remote.host:
        raise UnknownForge("the remote is a local folder, not a forge: pass --forge and --api-url")
    kind = FORGES[name] if name else _recognise(remote, api_url)
    api_url = api_url or kind.api_url(remote)
    repository = kind.repository_at(remote, api_url)
    if "/" not in repository:
        raise UnknownForge("the remote's URL does not end in OWNER/NAME: see `git remote -v`")
    return Site(kind, api_url, repository)


def _recognise(remote: Remote, api_url: str | None) -> type[Forge]:
    api = urlsplit(api_url or "")
    host = (api.hostname or remote.host).removeprefix("api.")
    kinds = FORGES.values()
    for candidates in (
        [kind for kind in kinds if any(host == own or (own[0] == "." and host.endswith(own)) for own in kind.hosts)],
        [kind for kind in kinds if api.path.endswith(kind.api_path)],
        [kind for kind in kinds if kind.name in re.split(r"[.-]", host)],
    ):
        if len(candidates) == 1:
            return candidates[0]
    raise UnknownForge(f"cannot tell which forge {host} runs: pass --forge with one of {', '.join(FORGES)}")


def _checked(api_url: str) -> str:
    # The URL is not repeated, in case it holds a secret.
    problem = MsfixError("--api-url must look like https://HOST/PATH, with no user, password or query")
    try:
        parts = urlsplit(api_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise problem from None
    if not usable or not api_url.isascii() or re.search(r"[@?#\s]", api_url):
        raise problem
    return parts.geturl().rstrip("/")
