"""The bot's memory, kept on the forge. Every later release must read what is written here: see docs/bot.md."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msfix.errors import MsfixError
from msfix.results import Change

DEFAULT_BRANCH = "msfix/fixes"
NAME = "msfix-bot"
EMAIL = "msfix-bot@msfix.invalid"

_VERSION = 1
_MARKER = re.compile(r"^<!-- msfix-bot v(\d+) ([^<>\n]*?) -->[ \r]*$", re.MULTILINE)
_TRAILER = re.compile(r"^Msfix-Bot: v(\d+) (.*)$", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(rb"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#.*""")


class Marker(NamedTuple):
    """A hidden line in a request's body."""

    fixes: str
    """The `fingerprint` of the fixes proposed."""
    text: str = ""
    """A digest of the title and body as the bot wrote them, since forges and people both alter the text."""
    closed_by_bot: bool = False

    def __str__(self) -> str:
        fields = {"fixes": self.fixes, "text": self.text, "closed": "bot" if self.closed_by_bot else ""}
        return f"<!-- msfix-bot v{_VERSION} {' '.join(f'{key}={value}' for key, value in fields.items() if value)} -->"


class Trailer(NamedTuple):
    """The last line of the bot's commit message."""

    fixes: str
    seal: str
    """A digest of the commit's parent and tree. An amended or rebased commit no longer matches it."""

    def __str__(self) -> str:
        return f"Msfix-Bot: v{_VERSION} fixes={self.fixes} seal={self.seal}"


def read_marker(body: str) -> Marker | None:
    fields = _fields(_MARKER, body)
    if "fixes" not in fields:
        return None
    return Marker(fields["fixes"], fields.get("text", ""), fields.get("closed") == "bot")


def read_trailer(message: str) -> Trailer | None:
    fields = _fields(_TRAILER, message)
    return Trailer(fields["fixes"], fields["seal"]) if fields.keys() >= {"fixes", "seal"} else None


def _fields(pattern: re.Pattern[str], text: str) -> dict[str, str]:
    match = pattern.search(text)
    if match is None:
        return {}
    if int(match[1]) > _VERSION:
        raise MsfixError("a newer msfix-bot wrote this branch or its request: upgrade msfix, or pass another --branch")
    return dict(re.findall(r"(\w+)=(\S+)", match[2]))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def fingerprint(changes: Mapping[str, Change]) -> str:
    """Identifies fixes by the code they remove and add in each file, whatever its place, spacing and comments."""
    files = []
    for path, change in sorted(changes.items()):
        before, after = _code_lines(change.before), _code_lines(change.after)
        files.append([path, sorted((before - after).elements()), sorted((after - before).elements())])
    return digest(*files)


def _code_lines(content: bytes) -> Counter[str]:
    lines = (b"".join(_STRING_OR_COMMENT.sub(rb"\1", line).split()) for line in content.splitlines())
    return Counter(line.decode("latin-1") for line in lines if line)
