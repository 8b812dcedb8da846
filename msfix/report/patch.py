"""Show changes: byte for byte to a pipe or file, and made readable on a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from msfix.edits.diff import patch
from msfix.report.terminal import Look, Output, Tone
from msfix.results import Change
from msfix.source.file import InvalidFile, SourceFile

_TONES: dict[bytes, Tone] = {b"+": "added", b"-": "removed", b"@": "margin"}


def show_patch(changes: Sequence[Change], output: Output) -> None:
    if output.is_terminal:
        parts = (part for change in changes for part in _by_cell(change))
        output.write("".join(f"{line}\n" for part in parts for line in _readable(part, output.look)))
    else:
        output.write_bytes(patch(changes, Path.cwd()))


def _by_cell(change: Change) -> list[Change]:
    """A notebook's JSON is hard to read, and may be one line that holds every image."""
    if change.path.suffix != ".ipynb":
        return [change]
    from msfix.source.notebook import Notebook

    try:
        before, after = (Notebook(change.path, raw).cell_sources for raw in (change.before, change.after))
    except InvalidFile:
        return [change]
    return [
        Change(Path(f"{change.path}:cell {number}"), _utf8(source), _utf8(after.get(number, "")))
        for number, source in before.items()
        if source != after.get(number)
    ]


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _readable(change: Change, look: Look) -> Iterator[str]:
    encoding, in_header = _encoding(change), True
    for line in patch([change], Path.cwd()).removesuffix(b"\n").split(b"\n"):
        in_header = in_header and not line.startswith(b"@@")
        text = line.removesuffix(b"\r").decode("utf-8" if in_header else encoding, "backslashreplace")
        yield look.paint(text.rstrip("\t"), "strong") if in_header else look.paint(text, _TONES.get(line[:1]))


def _encoding(change: Change) -> str:
    try:
        return SourceFile(change.path, change.before).encoding
    except InvalidFile:
        return "utf-8"
