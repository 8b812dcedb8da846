"""File names, which lead to config files and to `sys.path` entries."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from msfix.domain.values import Instance
from msfix.interpreter.machine import Call
from msfix.library.externals import external
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value

NOWHERE = os.path.join(os.sep, "?")
"""Where a relative path leads once the working folder has changed."""


def text_of(value: Value) -> str | None:
    """A string or a `Path`, as a string."""
    text = value.model if type(value) is Instance else value
    return text if type(text) is str and "\0" not in text else None


def absolute(call: Call, path: str) -> str:
    if "os.getcwd" in call.machine.process.patched:
        path = os.path.join(NOWHERE, path)
    return os.path.normpath(path if os.path.isabs(path) else os.path.join(_working_folder(call), path))


def _on_names(apply: Callable[..., Value], call: Call) -> Value:
    names = [text_of(value) for value in call.args]
    if not names or None in names or call.kwargs:
        return Unknown()
    try:
        return apply(*names)
    except TypeError:
        return Unknown()


def _function(name: str, apply: Callable[..., Any]) -> None:
    special(name)(lambda call: _on_names(apply, call))


for _name in ("join", "dirname", "basename", "split", "splitext", "normpath", "isabs"):
    _function(f"os.path.{_name}", getattr(os.path, _name))
_function("os.fspath os.path.expanduser", lambda path: Unknown() if path.startswith("~") else path)


@special("os.path.abspath os.path.realpath")
def _absolute(call: Call) -> Value:
    return _on_names(lambda path: absolute(call, path), call)


@special("os.getcwd")
def _working_folder(call: Call) -> str:
    return call.machine.process.folder


@special("os.path.exists os.path.isfile os.path.isdir pathlib.Path.exists pathlib.Path.is_file pathlib.Path.is_dir")
def _exists(call: Call) -> Value:
    answer = Unknown()
    answer.is_file_check = True
    return answer


def _path(call: Call, text: Value) -> Value:
    if type(text) is not str:
        return Unknown()
    path = call.machine.heap.new_instance(external("pathlib.Path"), os.path.normpath(text))
    folder, name = os.path.split(path.model)
    parents: list[Instance] = []
    while len(parents) < 16 and (not parents or parents[-1].model != folder):
        parents.append(call.machine.heap.new_instance(path.cls, folder or "."))
        folder = os.path.dirname(folder)
    for child, parent in zip([path, *parents], parents, strict=False):
        child.attrs["parent"] = parent
    path.attrs.update(
        parents=tuple(parents), name=name, stem=os.path.splitext(name)[0], suffix=os.path.splitext(name)[1]
    )
    return path


@special("pathlib.Path pathlib.Path.__truediv__ pathlib.Path.joinpath")
def _joined(call: Call) -> Value:
    return _path(call, _on_names(os.path.join, call))


@special("pathlib.Path.resolve pathlib.Path.absolute")
def _resolved(call: Call) -> Value:
    return _path(call, _absolute(call))


@special("pathlib.Path.with_name")
def _with_name(call: Call) -> Value:
    return _path(call, _on_names(lambda path, name: os.path.join(os.path.dirname(path), name), call))
