"""`--input`: a network and its input shapes, as the user gives them."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msfix.errors import MsfixError

_SPEC = re.compile(r"\s*(?P<module>.+?)\s*:\s*(?P<call>[^\W\d][\w.]*(?:\(.*\))?)\s*=(?P<shapes>[^=]*)", re.DOTALL)
_EXAMPLE = "expected one such as 'src.lenet:LeNet5(10)=32,1,32,32'"


class Hint(NamedTuple):
    spec: str
    path: str
    call: str
    shapes: tuple[tuple[int | None, ...], ...]
    """None is a size that is not known."""


def parse_hint(spec: str, files: Sequence[Path]) -> Hint:
    match = _SPEC.fullmatch(spec)
    if match is None:
        raise MsfixError(f"invalid --input {spec!r}: {_EXAMPLE}")
    call = match["call"] if match["call"].endswith(")") else match["call"] + "()"
    try:
        is_call = isinstance(ast.parse(call, mode="eval").body, ast.Call)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        is_call = False
    if not is_call:
        raise MsfixError(f"invalid --input {spec!r}: {call} is not a Python call")
    shapes = tuple(_shape(text, spec) for text in match["shapes"].split(";"))
    return Hint(spec, _module_path(match["module"], spec, files), call, shapes)


def _shape(text: str, spec: str) -> tuple[int | None, ...]:
    words = re.split(r"\s*[,，x×X*]\s*|\s+", text.strip().strip("()[]").strip().rstrip(","))
    sizes = ["?" if word in ("None", "-1") else word for word in words]
    if not all(size == "?" or (re.fullmatch("[0-9]{1,12}", size) and int(size)) for size in sizes):
        raise MsfixError(f"invalid --input {spec!r}: {text.strip()!r} is not a list of positive sizes; {_EXAMPLE}")
    return tuple(None if size == "?" else int(size) for size in sizes)


def _module_path(module: str, spec: str, files: Sequence[Path]) -> str:
    stem = module.replace(".", os.sep)
    names = [module] if module.endswith((".py", ".ipynb")) else [stem + ".py", os.path.join(stem, "__init__.py")]
    for name in names:
        if os.path.isfile(name):
            return os.path.realpath(name)
    found = [str(file) for file in files if str(file).endswith(tuple(os.sep + name for name in names))]
    if len(found) == 1:
        return found[0]
    cause = f"{len(found)} modules are named {module}; run msfix in the project's folder" if found else ""
    raise MsfixError(f"invalid --input {spec!r}: {cause or f'module {module} was not found'}")
