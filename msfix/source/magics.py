"""One IPython cell as plain Python, line for line.

What cannot be read becomes a statement that makes the analysis forget whatever it may have changed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from keyword import iskeyword
from typing import NamedTuple

from msfix.source.file import InvalidFile

_ANY_NAME_REBOUND = "from __unknown__ import *"
# A masked line is never empty, or a CR before it and its own LF would count as one line end.
_BLANK = " "

_PYTHON_CELL_MAGICS = {"capture", "prun", "time"}
_FOREIGN_CELL_MAGICS = {
    *("!", "bash", "cmd", "perl", "pypy", "python", "python2", "python3", "ruby", "script", "sh", "sx", "system"),
    *("file", "html", "HTML", "javascript", "js", "latex", "markdown", "svg", "SVG", "writefile"),
}
_STATEMENT_MAGICS = {"debug", "memit", "prun", "time", "timeit"}
_NAMESPACE_MAGICS = {"load", "loadpy", "pylab", "rerun", "reset", "reset_selective", "run", "store", "xdel"}

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_STRING = r"""(?s:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*")"""
_TOKEN = re.compile(rf"{_STRING}|#.*|\\\n|[][(){{}}\n]")
_TEXT = re.compile(rf"{_STRING}|#.*")
_ESCAPED = re.compile(r"[!%?,;/]|[\w.*\[\]]+\?\??$")
_ASSIGNED_MAGIC = re.compile(r"([^=#\n]+)=\s*[!%]")
_AUTOMAGICS = """aimport alias autoreload cat cd clear conda config cp env history less load load_ext ls mamba man
    matplotlib mkdir more mv pinfo pip prun pushd pycat reload_ext reset rm rmdir run set_env store time timeit who
    whos xmode"""
_WITHOUT_PERCENT = re.compile(rf"(?:{'|'.join(_AUTOMAGICS.split())})\s+[^\s=(,]")
_PROMPT = re.compile(r"^[ \t]*(?:>>>|\.\.\.)(?: |$)")
_MAGIC = re.compile(r"(%*(!|\w*)\s*)(.*)", re.DOTALL)
_REFERENCE = re.compile(r"(?<![\w.])(\w+)((?:\.\w+)*)(\s*\()?")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=")
_BINDING_WORD = re.compile(r"\b(?:as|case|del|global)\b")
_BINDS_NEXT = re.compile(r"\b(?:def|class)\s+(\w+)|\bfor\b(.*?)(?:\bin\b|$)")
_NAME_LIST = re.compile(r"[\w\s,*()\\]*[,\\]\s*|[\s\w,*]*\)?\s*")
_BINDS_ANYTHING = re.compile(r"\bimport\s*\*|\b(?:exec|globals|get_ipython)\s*\(")


class MaskedCell(NamedTuple):
    lines: list[str]
    """With their line ends."""
    masked: frozenset[int]
    """Indices of the lines that only stand in for what the user wrote."""
    indented: bool = False
    """IPython runs a cell that is indented as a whole. Python needs a block around it."""
    error: InvalidFile | None = None
    """Why the cell does not parse, with a line within the cell."""


def split_lines(source: str) -> list[str]:
    """`source` ends with a line end, or is empty."""
    return _LINE.findall(source)


def mask_cell(source: str, parse: Callable[[str], object]) -> MaskedCell:
    """`parse` raises `InvalidFile` for code that is not Python."""

    def error_in(code: str) -> InvalidFile | None:
        try:
            parse(code)
        except InvalidFile as error:
            return error
        return None

    lines = split_lines(source)
    if not error_in(source):
        return MaskedCell(lines, frozenset())
    bare = [line.rstrip("\r\n") for line in lines]
    if source.lstrip().startswith(">>>"):  # IPython strips the prompts of pasted code
        stripped = {at: _PROMPT.sub("", line) or _BLANK for at, line in enumerate(bare)}
        if not error_in("".join(_replaced(lines, stripped))):
            return MaskedCell(_replaced(lines, stripped), frozenset(stripped))
    masks, is_python = _cell_magic_masks(bare)
    error, indented = None, False
    if is_python:
        masks |= _line_masks(bare, max(masks, default=-1) + 1, lambda code: not error_in(code))
        code = "".join(_replaced(lines, masks))
        error = error_in(code)
        indented = error is not None and not error_in(f"if True:\n{code}")
        if error and not indented:
            masks = _whole(bare, _forgetting("\n".join(masks.get(at, line) for at, line in enumerate(bare))))
    return MaskedCell(_replaced(lines, masks), frozenset(masks), indented, None if indented else error)


def _replaced(lines: list[str], masks: dict[int, str]) -> list[str]:
    return [masks[at] + line[len(line.rstrip("\r\n")) :] if at in masks else line for at, line in enumerate(lines)]


def _whole(lines: list[str], statement: str) -> dict[int, str]:
    return dict.fromkeys(range(len(lines)), _BLANK) | {0: statement}


def _magic_parts(line: str) -> tuple[str, ...]:
    """The magic's name with its marks and the space after it, its bare name, and its argument."""
    match = _MAGIC.match(line)
    assert match
    return match.groups()


def _cell_magic_masks(lines: list[str]) -> tuple[dict[int, str], bool]:
    """Masks for the `%%` lines that open a cell, and whether Python follows them."""
    masks: dict[int, str] = {}
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        if not line.lstrip().startswith("%%"):
            break
        _, name, argument = _magic_parts(line.lstrip())
        if name in _FOREIGN_CELL_MAGICS:
            return _whole(lines, _unknown(re.findall(r"--(?:out|err|proc)[ =]+(\w+)", argument))), False
        if name not in _PYTHON_CELL_MAGICS:
            return _whole(lines, _forgetting("\n".join([argument, *lines[at + 1 :]]))), False
        captured = [word for word in argument.split() if name == "capture" and word.isidentifier()]
        masks[at] = _unknown(captured) if captured else _BLANK
    return masks, True


def _line_masks(lines: list[str], start: int, parses: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """Only the first line of a statement can be a magic: `% 3` inside brackets or a string is Python."""
    text = "".join(f"{line}\n" for line in lines)
    alone = sum(bool(line.strip()) for line in lines[start:]) == 1
    at, offset = start, sum(len(line) + 1 for line in lines[:start])
    while at < len(lines):
        body = lines[at].strip()
        assigned = _ASSIGNED_MAGIC.match(body)
        if assigned and not parses(f"{assigned[1]}= 0"):
            assigned = None
        if assigned or _ESCAPED.match(body) or (alone and _WITHOUT_PERCENT.match(body) and not parses(body)):
            end = at + 1
            while end < len(lines) and lines[end - 1].endswith("\\"):
                body = body.removesuffix("\\") + " " + lines[end]
                yield end, _BLANK
                end += 1
            statement = f"{assigned[1]}= __unknown__()" if assigned else _line_magic(body, parses)
            yield at, lines[at][: len(lines[at]) - len(lines[at].lstrip())] + statement
        else:
            end = at + text.count("\n", offset, _statement_end(text, offset))
        offset += sum(len(line) + 1 for line in lines[at:end])
        at = end


def _statement_end(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(text)


def _line_magic(line: str, parses: Callable[[str], bool]) -> str:
    lead, name, argument = _magic_parts(line)
    if line.endswith("?") and not argument.strip("?"):
        return "pass"
    if name in _NAMESPACE_MAGICS:
        return _ANY_NAME_REBOUND
    if name not in _STATEMENT_MAGICS:
        return "pass"
    # A timed call is evidence about shapes, so it stays, in its own columns. Only %time keeps what it assigns.
    in_place = "pass;".ljust(len(lead)) + argument
    runs_as_written = name == "time" or parses(f"[{argument}]") and ":=" not in argument
    return in_place if runs_as_written and parses(in_place) else _forgetting(argument)


def _forgetting(code: str) -> str:
    """A statement that rebinds the names `code` may bind, and hands those it only mentions to an unknown call."""
    code = unicodedata.normalize("NFKC", _TEXT.sub('""', code))
    bound: list[str] = []
    mentioned: list[str] = []
    for line in code.split("\n"):
        imports = "import" in line.split()
        binds_bare_names = _BINDING_WORD.search(line) or _NAME_LIST.fullmatch(line)
        last_assignment = max((match.start() for match in _ASSIGNMENT.finditer(line)), default=-1)
        for match in _REFERENCE.finditer(line):
            name, attributes, called = match.groups()
            if attributes:
                is_bound = not called and bool(_ASSIGNMENT.match(line[match.end() :].lstrip()))
            else:
                is_bound = not called and bool(binds_bare_names or match.end() <= last_assignment)
            (bound if imports or is_bound else mentioned).append(name)
        for match in _BINDS_NEXT.finditer(line):
            bound += re.findall(r"\w+", match[1] or match[2])
    statement = _unknown(bound, mentioned)
    return f"{_ANY_NAME_REBOUND}; {statement}" if _BINDS_ANYTHING.search(code) else statement


def _unknown(bound: list[str], mentioned: list[str] | None = None) -> str:
    def names(words: list[str]) -> list[str]:
        return [word for word in dict.fromkeys(words) if word.isidentifier() and not iskeyword(word)]

    # What is rebound is handed over too, since another name may hold the same object.
    arguments = [] if mentioned is None else names(bound + mentioned)
    return " = ".join([*names(bound), f"__unknown__({', '.join(arguments)})"])
