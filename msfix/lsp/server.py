"""The protocol's handlers, and the one thread that checks the open files."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from lsprotocol import types
from pygls.lsp.server import LanguageServer

from msfix import api
from msfix.errors import MsfixError, described
from msfix.lsp.documents import Text, as_saved
from msfix.lsp.features import FIX_ALL, Checked
from msfix.options import settings_for
from msfix.results import Report
from msfix.source.kept import Kept
from msfix.version import __version__

PAUSE = 0.01
"""Seconds without a keystroke before a check starts."""
_WATCHED = "**/*.{py,ipynb,yaml,yml,json,toml,txt,cfg,ckpt,safetensors}"


class _Superseded(BaseException):
    """A newer edit has come. It is no `Exception`, which the analysis would take for a fault of its own."""


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("msfix", __version__)
        self.checked: dict[str, Checked] = {}
        self.plugins: tuple[Path, ...] | None = None  # None unless the user's editor settings allow them
        self._checker = ThreadPoolExecutor(1)  # `check` takes one thread at a time
        self._task: asyncio.Task[None] | None = None
        self._kept = Kept()
        self._round = 0
        self._last_problem = ""

    def width(self, text: str) -> int:
        return int(self.workspace.position_codec.client_num_units(text))

    def recheck(self, first: str | None = None) -> None:
        """Every open file, since any change may reach it. Work for an earlier change is dropped."""
        self._round += 1
        if self._task is not None:
            self._task.cancel()
        self._task = asyncio.get_running_loop().create_task(self._check_all(first, self._round))

    async def settled(self) -> None:
        while (task := self._task) is not None and not task.done():
            await asyncio.wait([task])

    async def _check_all(self, first: str | None, this_round: int) -> None:
        await asyncio.sleep(PAUSE)
        documents = [each for each in self.workspace.text_documents.values() if each.uri.startswith("file:")]
        paths = {each.uri: Path(os.path.realpath(each.path)) for each in documents}
        buffers = {paths[each.uri]: as_saved(paths[each.uri], each.source) for each in documents}
        for document in sorted(documents, key=lambda each: each.uri != first):
            path, version = paths[document.uri], document.version
            if path.suffix != ".py":
                continue
            report = await asyncio.wrap_future(self._checker.submit(self._check, path, buffers, this_round))
            if isinstance(report, str):
                self._tell(report)
            elif report is not None and not any(each.rule == "invalid-file" for each in report.findings):
                self._publish(Checked(document.uri, version, path, report, buffers, self.width))
        hints = getattr(self.client_capabilities.workspace, "inlay_hint", None)
        if hints is not None and hints.refresh_support:
            self.workspace_inlay_hint_refresh(None)

    def _check(self, path: Path, buffers: Mapping[Path, bytes], this_round: int) -> Report | str | None:
        """A text says what went wrong."""

        def stop_if_stale(*_: int) -> None:
            if this_round != self._round:
                raise _Superseded

        try:
            stop_if_stale()
            allowed: dict[str, Any] = {"plugins": self.plugins or (), "installed_plugins": self.plugins is not None}
            settings = replace(settings_for([path]), jobs=1, assignments=True, **allowed)
            with self._kept.in_use():
                return api.check([path], settings, buffers=buffers, progress=stop_if_stale)
        except _Superseded:
            return None
        except Exception as error:
            return str(error) if isinstance(error, MsfixError) else described(error)

    def _publish(self, checked: Checked) -> None:
        self.checked[checked.uri] = checked
        self._last_problem = ""
        for path, message in checked.report.failures:
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"{path}: {message}"))
        params = types.PublishDiagnosticsParams(checked.uri, checked.diagnostics, checked.version)
        self.text_document_publish_diagnostics(params)

    def _tell(self, problem: str) -> None:
        if problem != self._last_problem:
            # Some editors make a link of `[text](address)`, and the message may quote a settings file.
            shown = problem.replace("](", "] (")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"msfix: {shown}"))
        self._last_problem = problem


server = Server()


@server.feature(types.INITIALIZE)
def _initialize(params: types.InitializeParams) -> None:
    options = params.initialization_options
    if isinstance(options, dict) and options.get("allowPlugins") is True:
        server.plugins = tuple(Path(each) for each in options.get("plugins") or ())


@server.feature(types.INITIALIZED)
def _watch_files(params: types.InitializedParams) -> None:
    watching = getattr(server.client_capabilities.workspace, "did_change_watched_files", None)
    if watching is not None and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    server.recheck(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: types.DidChangeTextDocumentParams) -> None:
    server.recheck(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(params: types.DidSaveTextDocumentParams) -> None:
    server.recheck(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    server.recheck()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.checked.pop(params.text_document.uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
    server.recheck()


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def _hints(params: types.InlayHintParams) -> list[types.InlayHint]:
    await server.settled()
    checked = server.checked.get(params.text_document.uri)
    if checked is None:
        return []
    current = Text(server.workspace.get_text_document(checked.uri).source, server.width)
    return list(checked.hints(_lines(params.range), current))


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def _hover(params: types.HoverParams) -> types.Hover | None:
    await server.settled()
    checked = server.checked.get(params.text_document.uri)
    return checked.hover(params.position) if checked else None


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL]))
async def _actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    await server.settled()
    checked = server.checked.get(params.text_document.uri)
    if checked is None or checked.version != server.workspace.get_text_document(checked.uri).version:
        return []  # its edits are for another text
    wanted = tuple(f"{getattr(kind, 'value', kind)}." for kind in params.context.only or ()) or ("",)
    found = checked.actions(_lines(params.range))
    return [each for each in found if f"{getattr(each.kind, 'value', each.kind)}.".startswith(wanted)]


def _lines(span: types.Range) -> range:
    return range(span.start.line, span.end.line + 1)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--stdio", is_flag=True, help="The only transport. Some editors pass this.")
@click.version_option(__version__, prog_name="msfix-lsp", message="%(prog)s %(version)s")
def main(stdio: bool) -> None:
    """The language server of msfix, on stdin and stdout. An editor starts it."""
    with suppress(ValueError):
        threading.stack_size(128 << 20)  # the analysis recurses deeply, and macOS gives a thread little
    protocol, sys.stdout = sys.stdout.buffer, sys.stderr  # what a plugin prints must not reach the client
    server.start_io(sys.stdin.buffer, protocol)
