"""The one exception that callers see, and how any other is reported."""

import os


class MsfixError(Exception):
    """Bad usage, bad configuration or a failed write. The message is one line that names the cause."""


def described(error: Exception, *notes: str) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    details = ", ".join((f"at {os.path.basename(frame.filename)}:{frame.lineno}", *notes))
    return f"{type(error).__name__}: {error} ({details})"
