"""The access token, and the rules for where it may go."""

from __future__ import annotations

import base64
import ipaddress
import os
import re
from urllib.parse import quote, urlsplit

from msfix.errors import MsfixError

VARIABLE = "MSFIX_TOKEN"
# A shorter value is no real token, and could be part of PATH by chance.
_SHORTEST_TOKEN = 8


class Token:
    """Not a string, so that it cannot slip into a message."""

    def __init__(self, secret: str) -> None:
        self.secret = secret
        self._spellings = {secret, quote(secret, safe="")}

    def basic(self, user: str) -> str:
        """The value of an Authorization header for git."""
        encoded = base64.b64encode(f"{user}:{self.secret}".encode()).decode()
        self._spellings.add(encoded)
        return f"Basic {encoded}"

    def hide(self, text: str) -> str:
        for spelling in sorted(self._spellings, key=len, reverse=True):
            text = text.replace(spelling, "***")
        return text


def take_token() -> Token | None:
    """Read the token and remove it, under any name, from the environment that child processes inherit."""
    secret = os.environ.pop(VARIABLE, "").strip()
    if not secret:
        return None
    if not re.fullmatch(r"[!-~]+", secret):
        raise MsfixError(f"{VARIABLE} holds a space, a line break or a character outside ASCII")
    for name, value in list(os.environ.items()):
        if value == secret or (len(secret) >= _SHORTEST_TOKEN and secret in value):
            del os.environ[name]
    return Token(secret)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_private_channel(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(url):
        raise MsfixError(f"the token is never sent over plain HTTP: reach {parts.hostname} by an https:// URL")
