"""One abstract run: its frames, its calls, and the machine that holds their state."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from msfix.domain.coverage import Coverage
from msfix.domain.events import Event, Root
from msfix.domain.scopes import Arguments, Class, External, Scope
from msfix.domain.values import ANY_KEYWORD, SPREAD, Instance, ListValue, reachable
from msfix.interpreter.heap import Heap
from msfix.interpreter.signals import BudgetSpent
from msfix.interpreter.state import Conditions, Layers, Process, Stack
from msfix.shapes.dims import Unknown, Value
from msfix.source.file import SourceFile
from msfix.source.workspace import Workspace

MAX_DEPTH = 80
UNSUMMARISED_FACTOR = 8
"""A run that reuses no summaries needs this many times the steps to get as far."""
NO_KEYWORDS: dict[str, Value] = {}


class Library(Protocol):
    """Everything outside the project."""

    def module(self, name: str) -> External | None: ...
    def prepare(self, module: Frame) -> None: ...
    def builtin(self, name: str) -> Value: ...
    def exported(self, module: External) -> tuple[str, ...]: ...
    def member(self, frame: Frame, node: Any, owner: Value, name: str) -> Value: ...
    def inherited(self, frame: Frame, instance: Instance, base: External, name: str) -> Value: ...
    def assigned(self, frame: Frame, owner: Value, name: str, value: Value) -> None: ...
    def absent(self, frame: Frame, node: Any, instance: Instance, name: str) -> None: ...
    def model_of(self, callee: External) -> Callable[[Call], Value]: ...
    def call_instance(self, instance: Instance, call: Call) -> Value: ...
    def call_other(self, callee: Value, call: Call) -> Value: ...
    def operate(self, frame: Frame, node: Any, method: str, operands: tuple[Value, ...]) -> Value: ...
    def unpack(self, frame: Frame, value: Value, count: int) -> list[Value] | None: ...
    def miscounted(self, frame: Frame, target: Any, value: tuple[Value, ...], expression: Any) -> None: ...
    def initialised(self, instance: Instance, initialiser: Value, call: Call) -> None: ...
    def entered(self, frame: Frame) -> None: ...
    def tested(self, frame: Frame, test: Any, condition: Value) -> None: ...
    def watch_arms(self, frame: Frame, node: Any, condition: Value) -> Callable[[list[Any]], None] | None: ...
    def is_class(self, external: External) -> bool: ...
    def is_module(self, external: External) -> bool: ...
    def is_altered_by(self, layer: Instance, name: str, value: Value) -> bool: ...
    def has_member(self, owner: External, name: str = "") -> bool: ...
    def is_ordinary(self, cls: Class) -> bool: ...
    def is_run_unseen(self, instance: Instance) -> bool: ...
    def is_layer(self, instance: Instance) -> bool: ...


class Loop:
    __slots__ = ("breaks", "continues")

    def __init__(self) -> None:
        self.breaks: list[dict[str, Value]] = []
        self.continues: list[dict[str, Value]] = []


class Frame(Scope):
    """A scope whose code a machine runs."""

    yields: ListValue | None = None
    first_yield = 0  # when
    graph: Frame | None = None  # the outermost call that is compiled with this one
    call: Call | None

    def __init__(self, machine: Machine, source: SourceFile, parent: Scope | None, names: dict[str, Value]) -> None:
        heap = machine.heap
        self.born = heap.clock = heap.clock + 1
        self.machine = machine
        self.source = source
        self.parent = parent
        self.vars = names
        self.returns: list[Value] = []
        self.watched = 0
        self.function = None
        self.call = None
        self.receiver = None
        self.loop: Loop | None = None
        self.outer: dict[str, Scope] | None = None  # names declared global or nonlocal

    def exits(self) -> int:
        """How many paths have left early so far."""
        loop = self.loop
        return len(self.returns) + (len(loop.breaks) + len(loop.continues) if loop else 0)


class Call(Arguments):
    __slots__ = ()
    frame: Frame

    def __init__(
        self, frame: Frame, node: Any, args: Sequence[Value], kwargs: dict[str, Value], direct: bool, offset: int = 0
    ) -> None:
        self.frame = frame
        self.node = node
        self.args = args
        self.kwargs = kwargs
        self.direct = direct
        self.offset = offset
        self.loose = args[-1] is SPREAD or ANY_KEYWORD in kwargs if args else ANY_KEYWORD in kwargs

    @property
    def machine(self) -> Machine:
        return self.frame.machine

    def get(self, index: int, name: str = "", default: Value = None) -> Value:
        """An argument by position or keyword."""
        if index < len(self.args) and self.args[index] is not SPREAD:
            return self.args[index]
        return self.kwargs[name] if name in self.kwargs else Unknown() if self.loose else default

    def with_receiver(self, receiver: Value) -> Call:
        return Call(self.frame, self.node, (receiver, *self.args), self.kwargs, self.direct, self.offset + 1)

    def without_receiver(self) -> Call:
        direct = self.direct and self.offset > 0
        return Call(self.frame, self.node, self.args[1:], self.kwargs, direct, max(self.offset - 1, 0))

    def invoke(self, callee: Value, *args: Value, **kwargs: Value) -> Value:
        """A call that the callee makes in turn, such as a container calling its layers."""
        return call_value(callee, Call(self.frame, self.node, args, kwargs, False))

    def event(self, api: str) -> Event:
        event = make_event(api, self.frame, self.node, self.args, self.kwargs, self.direct)
        if self.offset:
            event.offset = self.offset
        return event


Branch = tuple[int, bool, bool]
"""What entering an undecided branch changes, and leaving it restores."""


class Machine:
    """One world of modules, in which roots run one after another."""

    __slots__ = (
        "all_events", "conditions", "coverage", "detailed", "heap", "layers", "library", "process", "program", "root",
        "shallow", "stack", "steps", "summarise", "unrolls_idle_loops", "workspace",
    )  # fmt: skip

    def __init__(self, workspace: Workspace, library: Library, root: Root, *, detailed: bool = False) -> None:
        self.workspace = workspace
        self.library = library
        self.program: dict[Any, Any] = {}  # node -> its compiled code
        self.heap = Heap()
        self.process = Process(workspace.top)
        self.coverage = Coverage()
        self.all_events: list[Event] = []  # recorded or not
        self.detailed = detailed  # keep origins and the history of bindings
        self.summarise = not detailed
        self.unrolls_idle_loops = False  # those of `construct`, even while they call no layer
        self.shallow = False  # check calls of the project's functions without entering them
        self.start(root, 0)

    def start(self, root: Root, steps: int) -> None:
        self.root = root
        root.caveats.update(self.process.caveats)
        root.recasts = root.recasts_unknown_cells = self.process.recasts
        self.steps = steps
        self.conditions = Conditions()
        self.stack = Stack(root.entered)
        self.layers = Layers(None if root.kind in ("class", "function") else False)
        self.heap.branch_start = 0

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise BudgetSpent

    def record(self, event: Event) -> Event:
        self.root.events.append(event)
        return event

    def branch(self) -> Branch:
        return self.heap.branch_start, self.conditions.conditional, self.conditions.tolerated

    @contextmanager
    def repeatedly(self) -> Iterator[None]:
        """For code that may run any number of times, or only in part. Each change to an older object is weak."""
        start, self.heap.branch_start = self.heap.branch_start, self.heap.tick()
        try:
            yield
        finally:
            self.heap.branch_start = start

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        """For code whose failure is caught, so that it may also run only in part."""
        outside = self.branch()
        self.restore((self.heap.tick(), self.conditions.conditional, True))
        try:
            yield
        finally:
            self.restore(outside)

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """For code that may not run at all."""
        outside = self.branch()
        self.restore((self.heap.tick(), True, self.conditions.tolerated))
        try:
            yield
        finally:
            self.restore(outside)

    @contextmanager
    def in_full(self) -> Iterator[None]:
        """Enter every call, even in the shallow pass, to see where a failure that is expected lies."""
        saved = self.shallow, self.summarise
        self.shallow, self.summarise = False, self.summarise and not self.shallow
        try:
            yield
        finally:
            self.shallow, self.summarise = saved

    def forget(self, values: Sequence[Value], spared: Callable[[Instance], bool] | None = None) -> None:
        """All the data that the values lead to may have changed, short of the instances that are `spared`."""
        for obj in reachable(values, spared):
            self.steps -= 1
            self.heap.forget(obj)

    def restore(self, branch: Branch) -> None:
        self.heap.branch_start, self.conditions.conditional, self.conditions.tolerated = branch


def make_event(
    api: str, frame: Frame, node: Any, args: Any, kwargs: dict[str, Value], direct: bool = True, role: str = "other"
) -> Event:
    machine = frame.machine
    event = Event(api, role, machine.root, machine.heap.clock, frame, node, args, kwargs, direct)
    machine.all_events.append(event)
    if machine.conditions.conditional:
        event.conditional = True
    if machine.conditions.tolerated:
        event.tolerated = True
    return event


CALLERS: dict[type, Callable[[Any, Call], Value]] = {}
"""How each type of value is called. `calls.py` fills it, since it needs most of the interpreter, which needs this."""


def call_value(callee: Value, call: Call) -> Value:
    caller = CALLERS.get(type(callee))
    return call.frame.machine.library.call_other(callee, call) if caller is None else caller(callee, call)


def invoke(frame: Frame, node: Any, callee: Value, *args: Value) -> Value:
    """A call that Python makes implicitly."""
    return call_value(callee, Call(frame, node, args, NO_KEYWORDS, False))
