"""Text that is safe to show: colour, escapes, display width, and the streams that it goes to."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

from msfix.errors import MsfixError
from msfix.paths import relative
from msfix.results import Location

Tone = Literal["error", "warning", "good", "strong", "faint", "margin", "added", "removed"]
_CODES: dict[Tone, str] = {
    "error": "1;31",
    "warning": "1;33",
    "good": "1;32",
    "strong": "1",
    "faint": "2",
    "margin": "36",
    "added": "32",
    "removed": "31",
}
TAB = "    "
INPUT_OPTION = Path("--input")
"""Stands for the file in a trace's step that comes from the command line."""


class Look(NamedTuple):
    """How text is shown on one stream."""

    colour: bool = False
    encoding: str = "utf-8"
    absolute_paths: bool = False

    def safe(self, text: str) -> str:
        """One line, with escapes for whatever would steer the terminal or is missing from its encoding."""
        if not text.isprintable():
            text = "".join(map(_visible, text))
        return text.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, text: str, tone: Tone | None = None) -> str:
        shown = self.safe(text)
        return f"\x1b[{_CODES[tone]}m{shown}\x1b[0m" if self.colour and tone and shown else shown

    def width(self, text: str) -> int:
        """The terminal cells that `text` takes once it is made safe."""
        shown = self.safe(text)
        return len(shown) if shown.isascii() else sum(map(_cells, shown))

    def path(self, path: os.PathLike[str]) -> str:
        return os.path.abspath(path) if self.absolute_paths else relative(path)

    def place(self, location: Location, *, column: bool = True) -> str:
        if location.path == INPUT_OPTION:
            return INPUT_OPTION.name
        cell = "" if location.cell is None else f":cell {location.cell}"
        return f"{self.path(location.path)}{cell}:{location.line}" + (f":{location.column}" if column else "")


def _visible(character: str) -> str:
    from unicodedata import category

    if character.isprintable() or category(character) == "Zs":
        return character
    return TAB if character == "\t" else character.encode("unicode_escape").decode()


def _cells(character: str) -> int:
    from unicodedata import category, east_asian_width

    if category(character) in ("Mn", "Me"):
        return 0
    return 2 if east_asian_width(character) in ("W", "F") else 1


class Output:
    """Stdout or stderr. Each write is flushed, so that the two keep their order on one screen."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.is_terminal = stream is not None and stream.isatty()
        self.can_redraw = self.is_terminal and os.environ.get("TERM") != "dumb"
        if self.can_redraw and sys.platform == "win32":
            from colorama import just_fix_windows_console

            just_fix_windows_console()
        colour = self.can_redraw and not os.environ.get("NO_COLOR")
        self.look = Look(colour, stream.encoding if stream else "utf-8")

    def write(self, text: str) -> None:
        self.write_bytes(text.encode(self.look.encoding, "backslashreplace"))

    def write_bytes(self, data: bytes) -> None:
        if self._stream is None or not data:
            return
        try:
            self._stream.buffer.write(data)
            self._stream.buffer.flush()
        except OSError as error:
            # What is still buffered would fail again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):  # A reader such as `head` may leave early.
                raise MsfixError(f"cannot write the output: {error.strerror}") from None

    def columns(self) -> int:
        return (os.get_terminal_size(self._stream.fileno()).columns if self._stream and self.is_terminal else 0) or 80

    def say(self, label: str, message: str, tone: Tone) -> None:
        """A remark from msfix itself, on one line."""
        line = " ".join(part.strip() for part in message.strip().split("\n"))
        self.write(f"msfix: {self.look.paint(label, tone)}: {self.look.safe(line)}\n")
