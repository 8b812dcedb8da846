"""The one exception that callers see."""


class MsfixError(Exception):
    """Bad usage, bad configuration or a failed write. The message is one line that names the cause."""
