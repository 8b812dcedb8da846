"""The one exception that callers see, and how any other is reported."""

from __future__ import annotations

import os
from collections.abc import Iterable


class MsfixError(Exception):
    """Bad usage, bad configuration or a failed write. The message is one line that names the cause."""


def described(error: Exception, *notes: str) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    details = ", ".join((f"at {os.path.basename(frame.filename)}:{frame.lineno}", *notes))
    return f"{type(error).__name__}: {error} ({details})"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a word that is not among `known`."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(word, names, n=1) or [name for name in names if word in name.split("-")]
    return f"did you mean `{'` or `'.join(close)}`?" if close else f"choose from {', '.join(names)}"


def one_slip_from(word: str, known: Iterable[str]) -> str | None:
    """The only name that differs from the word in case, or in one letter added, dropped, changed or swapped."""
    names = [name for name in dict.fromkeys(known) if name != word]
    close = [name for name in names if name.lower() == word.lower()]
    close = close or [name for name in names if len(word) > 2 and _is_one_slip(word.lower(), name.lower())]
    return close[0] if len(close) == 1 else None


def _is_one_slip(a: str, b: str) -> bool:
    same = len(os.path.commonprefix([a, b]))
    a, b = a[same:], b[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
