"""The standard streams of one run."""

from __future__ import annotations

import codecs
import sys
from collections import deque
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import BinaryIO

from msfix.errors import MsfixError
from msfix.report.terminal import Output

_BLOCK, _MOST_BLOCKS = 1 << 16, 128


class Streams:
    """`out` is for programs: a patch, a machine format or filtered source. `err` is for people."""

    def __init__(self) -> None:
        self.out = Output(sys.stdout)
        self.err = Output(sys.stderr)
        self.is_typed_at = sys.stdin is not None and sys.stdin.isatty()
        self._source: bytes | None = None
        self._source_returned = False

    def show_absolute_paths(self, absolute: bool) -> None:
        for output in (self.out, self.err):
            output.look = output.look._replace(absolute_paths=absolute)

    def read_log(self, name: str) -> str:
        """A log may mix encodings and hold binary noise. The sizes in it are ASCII, so nothing is refused."""
        try:
            with nullcontext(self._stdin("log")) if name == "-" else open(name, "rb") as stream:
                return _telling_parts(stream)
        except OSError as error:
            raise MsfixError(f"cannot read the log {name}: {error.strerror}") from None

    def read_source(self) -> bytes:
        if self._source is None:
            self._source = self._stdin("source").read()
        return self._source

    def return_source(self, source: bytes) -> None:
        self._source_returned = True
        if self.out.is_terminal:
            lines = source.splitlines()
            self.out.write("".join(f"{self.out.look.safe(line.decode(errors='backslashreplace'))}\n" for line in lines))
        else:
            self.out.write_bytes(source)

    def return_source_unchanged(self, *, wait: bool) -> None:
        """After a failure: an editor replaces its buffer with stdout, so an empty answer would blank the file."""
        if not self._source_returned and (self._source is not None or (wait and not self.is_typed_at)):
            self.return_source(self.read_source())

    def _stdin(self, what: str) -> BinaryIO:
        if sys.stdin is None:
            raise MsfixError(f"cannot read the {what}: stdin is closed")
        if self.is_typed_at:
            self.err.say("note", f"paste the {what}, then press Ctrl-D (on Windows, Ctrl-Z and Enter)", "strong")
        return sys.stdin.buffer


def _telling_parts(stream: BinaryIO) -> str:
    """The log, without the blocks that neither hold nor touch an error. So a long one needs little memory."""
    first = stream.read(_BLOCK)
    # Windows PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    blocks = codecs.iterdecode(chain([first], iter(partial(stream.read, _BLOCK), b"")), encoding, "replace")
    kept: deque[str] = deque(maxlen=_MOST_BLOCKS)
    previous, is_wanted = "", True
    for block in blocks:
        has_error = any(word in previous[-16:] + block for word in ("Error", "Traceback", "but got"))
        kept += [previous] * (is_wanted or has_error)
        previous, is_wanted = block, has_error or any(word in previous for word in ("Error", "Traceback"))
    return "".join([*kept, previous]).replace("\r\n", "\n")
