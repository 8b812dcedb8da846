"""A JSON client for one forge: no redirects, bounded waits, and errors that name their cause."""

from __future__ import annotations

import json
import math
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode, urlsplit

from msfix.bot.token import VARIABLE, Token, is_loopback, require_private_channel
from msfix.errors import MsfixError
from msfix.version import __version__

WAIT_BUDGET = 120
"""Seconds that one run may spend waiting for rate limits."""
_ATTEMPTS = 4
_LONGEST_DETAIL = 300


class ForgeError(MsfixError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RateLimited(ForgeError):
    """The forge asked for a longer rest than this run may take."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """urllib would repeat the token to wherever the reply points."""


class Client:
    def __init__(
        self,
        url: str,
        token: Token,
        headers: Mapping[str, str],
        *,
        timeout: float,
        say: Callable[[str], None],
    ) -> None:
        require_private_channel(url)
        self._url = url
        self._host = urlsplit(url).netloc
        self._token = token
        self._headers = {"Accept": "application/json", "User-Agent": f"msfix-bot/{__version__}", **headers}
        self._timeout = timeout
        self._say = say
        self._waited = 0
        # A proxy would carry loopback's plain HTTP off this machine.
        proxies = urllib.request.ProxyHandler({} if is_loopback(url) else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def call(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str | int] | None = None,
        data: Mapping[str, str] | None = None,
    ) -> Any:
        request = urllib.request.Request(
            self._url + path + (f"?{urlencode(query)}" if query else ""), headers=self._headers, method=method
        )
        if data is not None:
            request.data = json.dumps(data).encode()
            request.add_header("Content-Type", "application/json")
        action = f"{method} {path}"
        attempt = 1
        status, headers, content = self._send(request, action)
        while _is_rate_limit(status, headers, content):
            self._rest(_seconds_to_wait(headers, attempt), attempt)
            attempt += 1
            status, headers, content = self._send(request, action)
        if status >= 300:
            raise ForgeError(f"{self._host} {explain(status)} ({action}: HTTP {status}{self._detail(content)})", status)
        try:
            return json.loads(content) if content.strip() else None
        except ValueError:
            raise ForgeError(f"{self._host} did not answer {action} with JSON: check --forge and --api-url") from None

    def _send(self, request: urllib.request.Request, action: str) -> tuple[int, Message, bytes]:
        try:
            try:
                reply = self._opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                return reply.status, reply.headers, reply.read()
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error) if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, TimeoutError):
                raise ForgeError(f"{self._host} timed out after {self._timeout:g} s ({action})") from None
            raise ForgeError(f"the connection to {self._host} failed ({action}: {self._tidy(str(cause))})") from None

    def _rest(self, seconds: int | None, attempt: int) -> None:
        if seconds is None or attempt == _ATTEMPTS or self._waited + seconds > WAIT_BUDGET:
            when = f"in {seconds} s" if seconds else "later"
            raise RateLimited(f"the rate limit of {self._host} is used up: run again {when}")
        self._say(f"Waiting {seconds} s for the rate limit of {self._host}.")
        self._waited += seconds
        time.sleep(seconds)

    def _detail(self, content: bytes) -> str:
        """The forge's own words. An HTML error page says nothing that the status does not."""
        try:
            reply = json.loads(content)
        except ValueError:
            return ""
        if not isinstance(reply, dict):
            return ""
        words = [str(reply[key]) for key in ("message", "error_message", "error", "errors") if reply.get(key)]
        return f", {self._tidy(' '.join(words))}" if words else ""

    def _tidy(self, text: str) -> str:
        # Hide first: half a token would no longer be recognised.
        return one_line(self._token.hide(text))[:_LONGEST_DETAIL]


def one_line(text: str) -> str:
    """Another program's words, made safe for a terminal."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def explain(status: int) -> str:
    """What an HTTP status means for the user, as the end of a sentence about the host."""
    if status < 400:
        return "answered with a redirect, which is never followed: give the remote and --api-url their current address"
    if status == 401:
        return f"rejected the token: check that {VARIABLE} is valid and has not expired"
    if status == 403:
        return "denied permission: the token needs the rights to push and to write pull requests"
    if status == 404:
        return "has no such repository, or the token lacks the rights to see it: check the remote and --api-url"
    if status == 429:
        return "has reached its rate limit: run again later"
    return "had a server error: run again later" if status >= 500 else "refused the request"


def _is_rate_limit(status: int, headers: Message, content: bytes) -> bool:
    if status == 403:
        spent = headers.get("X-RateLimit-Remaining") == "0"
        return spent or "Retry-After" in headers or b"rate limit" in content.lower()
    return status == 429


def _seconds_to_wait(headers: Message, attempt: int) -> int | None:
    after = headers.get("Retry-After", "").strip()
    if not after and headers.get("X-RateLimit-Remaining", "0") != "0":
        return 60 << (attempt - 1)  # GitHub's secondary limit, of which the reset time says nothing
    reset = headers.get("X-RateLimit-Reset") or headers.get("RateLimit-Reset")
    try:
        if after[:1].isdigit():
            seconds = float(after)
        elif after:
            seconds = parsedate_to_datetime(after).timestamp() - time.time()
        else:
            seconds = float(reset or "") - time.time()
        return max(1, math.ceil(seconds))
    except (ValueError, OverflowError):
        return None
