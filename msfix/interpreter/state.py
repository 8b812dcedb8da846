"""The parts of a machine's state, one for each job."""

from __future__ import annotations

import os
from typing import Any

from msfix.catalogue.versions import DEVICE
from msfix.domain.events import Caveat
from msfix.domain.scopes import Module
from msfix.domain.values import Instance, ListValue
from msfix.shapes.dims import Value


class Conditions:
    """Why the code that is running might not really run, or might fail with no harm."""

    __slots__ = ("conditional", "escaped", "guesses", "tolerated", "untaken")

    def __init__(self) -> None:
        self.conditional = False  # under an undecided condition
        self.tolerated = False  # under a handler, an expectation of failure, or a check of what is installed
        self.untaken = False  # in an arm that these values do not take
        self.guesses = 0  # enclosing calls that may not be made, or not with these arguments
        self.escaped: set[Any] = set()  # the functions that are running only to see what they could change


class Stack:
    """What is under way in one root."""

    __slots__ = ("active", "depth", "entered", "faults", "fixed_points", "given_up", "handlers")

    def __init__(self, entered: set[Any]) -> None:
        self.depth = 0
        self.active: dict[Any, int] = {}  # function node -> calls under way
        self.fixed_points = 0  # enclosing loops that are being run to a fixed point
        self.entered = entered  # the project's functions that the current call has run, and the nodes that called them
        self.faults = 0
        self.handlers = 0  # enclosing `try` blocks that have one
        self.given_up: set[Any] = set()  # the code that has escaped for good, with what it was handed


class Process:
    """What the operating system and Python's own modules hold for the analysed program."""

    __slots__ = (
        "argv",
        "caveats",
        "compiles",
        "config_swap",
        "defined",
        "device",
        "folder",
        "is_path_unclear",
        "mode",
        "modules",
        "patched",
        "precisions",
        "recasts",
        "saved",
        "search_path",
        "tables",
        "unknown_imports",
        "written",
    )

    def __init__(self, folder: str) -> None:
        self.folder = folder  # the working folder
        self.modules: dict[str, Module] = {}
        self.defined: dict[Any, Any] = {}  # def or class node -> what it last made, before decorators
        self.search_path = ListValue(0, [])
        self.is_path_unclear = False  # a folder that is not known may come first in it
        self.unknown_imports = 0  # of packages that may not be installed
        self.caveats: dict[bool, Caveat] = {}  # of its imports, which hold for every later root
        self.argv: tuple[str, ...] = ()
        self.config_swap: dict[str, str] = {}  # config files to read in place of others
        self.patched: set[str] = set()  # outside names that the project replaced
        self.tables: dict[str, Value] = {}  # `sys.argv` and `sys.modules`, once they are read
        self.written: set[str | None] = set()  # the files that it may have changed; None stands for any
        self.saved: dict[str | None, Any] = {}  # the checkpoints among them, with their shapes where known
        self.device = DEVICE.get()
        self.mode: int | None = 1  # as `set_context` takes it; None if it is not known
        self.compiles = False  # some code may run as a graph
        self.recasts = False  # some network was given another precision
        self.precisions: dict[Any, str | None] = {}  # Cell -> what `to_float` gave it

    def may_have_written(self, path: str) -> bool:
        """The file itself, or a folder above it, as a copy or a move does."""
        return any(other is None or f"{path}{os.sep}".startswith(other + os.sep) for other in self.written)


class Layers:
    """What the library tracks of one root's layers. Loops and summaries go by it."""

    __slots__ = (
        "calls",
        "consumers",
        "default_mode",
        "depth",
        "last_mode_time",
        "made",
        "mode",
        "modes",
        "operator_calls",
        "precision",
        "size_reads",
    )

    def __init__(self, mode: bool | None = False) -> None:
        self.made = 0
        self.calls = 0
        self.operator_calls = 0  # those of the calls that are of a primitive
        self.depth = 0  # enclosing calls of the project's Cells
        self.modes: dict[Instance, tuple[bool | None, int]] = {}  # Cell -> its last `set_train`, and when
        self.mode = mode  # what `self.training` reads, None if that is not known
        self.default_mode = mode  # of a Cell that was given none
        self.last_mode_time = 0  # of any Cell
        self.size_reads: dict[Any, Value] = {}  # `x.size` node -> x
        self.precision: str | None = None  # of the Cell that is running, if `to_float` gave it one
        self.consumers: dict[Instance, dict[Any, Any]] = {}  # dataset -> the calls that surely read from it
