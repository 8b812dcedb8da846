"""Reading the project's YAML and JSON files."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from msfix.domain.scopes import External
from msfix.domain.values import Instance
from msfix.interpreter.escape import note_file_written, note_live_code, run_callbacks
from msfix.interpreter.machine import Call
from msfix.library.externals import external
from msfix.library.python.paths import absolute, text_of
from msfix.library.python.reflection import from_host
from msfix.library.registry import special
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.source.configs import UnreadConfig, load_config


def _file(call: Call, name: Value, mode: Value = "r") -> Value:
    """A stream or its text: either way, only the parsers can read it."""
    run_callbacks(call)
    path = text_of(name)
    if mode not in ("r", "rb", "rt"):
        note_file_written(call.machine, path and absolute(call, path))
    if path is None or mode not in ("r", "rb", "rt"):
        return unknown("it is read from a file")
    path = absolute(call, path)
    return call.machine.heap.new_instance(external("io.Config"), call.machine.process.config_swap.get(path, path))


@special("builtins.open io.open pathlib.Path.open")
def _open(call: Call) -> Value:
    return _file(call, call.get(0, "file"), call.get(1, "mode", "r"))


@special("pathlib.Path.read_text pathlib.Path.read_bytes")
def _read_text(call: Call) -> Value:
    return _file(call, call.get(0))


@special("io.Config.read io.Config.__enter__")
def _stream(call: Call) -> Value:
    return call.args[0] if len(call.args) == 1 else Unknown()


def _parsed(call: Call, language: str, pick: Callable[[list[Any]], Any]) -> Value:
    stream = call.get(0, "stream")
    machine = call.machine
    path = stream.model if type(stream) is Instance and stream.cls.name == "io.Config" else None
    is_customised = "yaml.Loader" in machine.process.patched or not _is_usual_loader(call.get(1, "Loader"))
    if language == "yaml" and is_customised:
        return unknown("it is read by the project's own YAML loader")
    if path is None or not machine.workspace.contains(machine.workspace.resolved(path)):
        return unknown("it is read from a file that is not in the project")
    if machine.process.may_have_written(path):
        return unknown(f"the program may write {os.path.basename(path)}")
    documents = load_config(machine.workspace, path, language)
    if isinstance(documents, UnreadConfig) or not documents:
        return unknown(f"{os.path.basename(path)} could not be read: {getattr(documents, 'reason', 'it is empty')}")
    machine.root.configs.append(path)
    return from_host(call, pick(documents))


@special("yaml.load yaml.safe_load yaml.full_load yaml.unsafe_load")
def _yaml(call: Call) -> Value:
    return _parsed(call, "yaml", lambda documents: documents[0] if len(documents) == 1 else NotImplemented)


@special("yaml.load_all yaml.safe_load_all yaml.full_load_all")
def _yaml_documents(call: Call) -> Value:
    return _parsed(call, "yaml", list)


@special("json.load json.loads")
def _json(call: Call) -> Value:
    note_live_code(call)
    run_callbacks(call)
    return Unknown() if call.kwargs else _parsed(call, "json", lambda documents: documents[0])


@special("pathlib.Path.write_text pathlib.Path.write_bytes pathlib.Path.symlink_to pathlib.Path.hardlink_to")
def _write_text(call: Call) -> Value:
    return _file(call, call.get(0), "w")


@special("shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move os.rename os.renames os.replace")
@special("os.link os.symlink pathlib.Path.rename pathlib.Path.replace")
def _copy_file(call: Call) -> Value:
    return _file(call, call.get(1, "dst"), "w")


@special("os.chdir os.fchdir contextlib.chdir")
def _change_folder(call: Call) -> None:
    call.machine.process.patched.add("os.getcwd")


def _is_usual_loader(loader: Value) -> bool:
    """`BaseLoader` reads every value as a string."""
    return loader is None or (type(loader) is External and "Base" not in loader.name)
