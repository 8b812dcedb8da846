"""What a git remote's URL says about the forge behind it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msfix.errors import MsfixError

# One letter before the colon is a Windows drive.
_SCP_STYLE = re.compile(r"(?P<authority>(?:[^@/]+@)?(?:\[[^]]+\]|[^:/\\]{2,})):(?!//|:)(?P<path>[^\\]*)")
_HOST_ALIASES = {
    "www.github.com": "github.com",
    "ssh.github.com": "github.com",
    "www.gitlab.com": "gitlab.com",
    "altssh.gitlab.com": "gitlab.com",
    "www.gitee.com": "gitee.com",
    "www.gitcode.com": "gitcode.com",
    "www.atomgit.com": "atomgit.com",
}


@dataclass(frozen=True)
class Remote:
    url: str
    """Where git connects. An HTTP URL has lost its user and password."""
    host: str
    """Empty for a folder on this machine."""
    origin: str
    """Scheme, host and port of the forge's web server."""
    path: str
    """Such as "owner/name"."""
    login: tuple[str, str] | None = field(default=None, repr=False)
    """The user and password that an HTTP URL had."""

    @property
    def is_http(self) -> bool:
        return self.url.startswith(("http://", "https://"))


def parse_remote(url: str, clone: Path) -> Remote:
    scp = _SCP_STYLE.fullmatch(url)
    if not scp and "://" not in url:
        folder = (clone / url).resolve()
        return Remote(str(folder), "", "", _repository_path("/".join(folder.parts[-2:])))
    try:
        parts = urlsplit(f"ssh://{scp['authority']}/{scp['path']}" if scp else url)
        port = parts.port
    except ValueError:
        # The URL may hold a password, so it is not repeated.
        raise MsfixError("the remote's URL is malformed: see `git remote -v`") from None
    path = _repository_path(unquote(parts.path))
    if parts.scheme == "file":
        return Remote(url, "", "", "/".join(path.split("/")[-2:]))
    host = parts.hostname or ""
    host = _HOST_ALIASES.get(host, host)
    authority = f"[{host}]" if ":" in host else host
    if parts.scheme not in ("http", "https"):
        return Remote(url, host, f"https://{authority}", path)
    origin = f"{parts.scheme}://{authority}" + (f":{port}" if port else "")
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
    return Remote(origin + parts.path.rstrip("/"), host, origin, path, login)


def _repository_path(path: str) -> str:
    return path.strip("/").removesuffix(".git")
