"""The standard streams of one run."""

from __future__ import annotations

import codecs
import sys
from pathlib import Path

from msfix.errors import MsfixError
from msfix.report.terminal import Output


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
            raw = self._read_stdin("log") if name == "-" else Path(name).read_bytes()
        except OSError as error:
            raise MsfixError(f"cannot read the log {name}: {error.strerror}") from None
        # Windows PowerShell's `>` writes UTF-16.
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return raw.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").replace("\r\n", "\n")

    def read_source(self) -> bytes:
        if self._source is None:
            self._source = self._read_stdin("source")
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

    def _read_stdin(self, what: str) -> bytes:
        if sys.stdin is None:
            raise MsfixError(f"cannot read the {what}: stdin is closed")
        if self.is_typed_at:
            self.err.say("note", f"paste the {what}, then press Ctrl-D (on Windows, Ctrl-Z and Enter)", "strong")
        return sys.stdin.buffer.read()
