"""The state of one abstract run: frames, the clock, the budget, and what is currently in doubt.

There is no copy of the heap for each path. Inside an undecided branch, a write to an object older than the branch
is *weak*: the old and new values are joined. That is sound, and exact for the objects that the branch itself makes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from msfix.interpreter.events import Event, Root
from msfix.interpreter.pool import INTACT, Pool, drop_since
from msfix.interpreter.reached import Reached
from msfix.interpreter.values import (
    INERT,
    MUTABLE,
    Binding,
    Class,
    DictValue,
    External,
    Function,
    Instance,
    ListValue,
    Module,
    Obj,
    objects_in,
    reachable,
)
from msfix.shapes.dims import Value
from msfix.source.file import SourceFile

if TYPE_CHECKING:
    from msfix.interpreter.calls import Call
    from msfix.interpreter.dispatch import Code
    from msfix.source.workspace import Workspace

MAX_DEPTH = 80
UNSUMMARISED_FACTOR = 8
"""A run that reuses no summaries needs this many times the steps to get as far."""


class BudgetSpent(Exception):
    """The root has used its steps."""


class Raised(Exception):
    """This path of the analysed program ends in an exception or an exit."""

    def __init__(self, frame: Frame | None = None) -> None:
        self.frame = frame  # set when the program refuses its own settings there


class SharedWrite(Exception):
    """A write reached an object that summaries made stand for several. The root must run again without them."""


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
    def is_class(self, external: External) -> bool: ...
    def is_layer(self, instance: Instance) -> bool: ...


class Loop:
    __slots__ = ("breaks", "continues")

    def __init__(self) -> None:
        self.breaks: list[dict[str, Value]] = []
        self.continues: list[dict[str, Value]] = []


class Frame(Obj):
    """The variables of a module, class body, call or comprehension."""

    yields: ListValue | None = None
    is_class_body = False
    annotated: list[str]

    def __init__(self, machine: Machine, source: SourceFile, parent: Frame | None, names: dict[str, Value]) -> None:
        self.born = machine.clock = machine.clock + 1
        self.machine = machine
        self.source = source
        self.parent = parent
        self.vars = names
        self.returns: list[Value] = []
        self.watched = 0
        self.function: Function | None = None
        self.call: Call | None = None
        self.receiver: Value = None  # `self`, in a method
        self.loop: Loop | None = None
        self.outer: dict[str, Frame] | None = None  # names declared global or nonlocal

    def children(self) -> list[Value]:
        return [*self.vars.values(), self.parent]

    @property
    def globals(self) -> Frame:
        frame = self
        while frame.parent is not None:
            frame = frame.parent
        return frame

    def exits(self) -> int:
        """How many paths have left early so far."""
        loop = self.loop
        return len(self.returns) + (len(loop.breaks) + len(loop.continues) if loop else 0)


Doubt = tuple[int, bool, bool]
Asked = tuple[Callable[..., Any], tuple[Any, ...], Any]
"""A question, its arguments and its answer."""
Answer = TypeVar("Answer")


class Machine:
    """One world of modules, in which roots run one after another."""

    # Python reads attributes slowly from an instance that has this many, unless they are slots.
    __slots__ = (
        "_suspended", "active", "all_events", "argv", "asked", "borrowed", "cell_calls", "cell_depth", "clock",
        "conditional", "config_swap", "dead", "defined", "depth", "detailed", "edits", "entered", "faults", "folder",
        "forgotten", "guard", "guessing", "hasty", "inert_loops", "intact", "last_mode_time", "layers_made", "library",
        "mode", "mode_time", "modes", "modules", "oldest_write", "patched", "patient", "pool", "program", "reached",
        "root", "search_path", "settling", "shallow", "shielded", "size_reads", "started", "steps", "summaries",
        "summarise", "undo", "undo_before", "weak_writes", "workspace", "written",
    )  # fmt: skip

    def __init__(self, workspace: Workspace, library: Library, root: Root, *, detailed: bool = False) -> None:
        self.workspace = workspace
        self.library = library
        self.program: dict[Any, Code] = {}  # node -> its code
        self.root = root
        self.detailed = detailed  # keep origins and the history of bindings
        self.summarise = not detailed
        self.modules: dict[str, Module] = {}
        self.search_path = ListValue(0, [])
        self.argv: tuple[str, ...] = ()
        self.folder = workspace.top  # the working folder
        self.config_swap: dict[str, str] = {}  # config files to read in place of others
        self.patched: set[str] = set()  # MindSpore names that the project replaced
        self.size_reads: dict[Any, Value] = {}  # `x.size` node -> x
        self.modes: dict[Instance, tuple[bool | None, int]] = {}  # Cell -> its last `set_train`, and when
        self.mode: bool | None = False  # what `self.training` reads, None if that is not known
        self.mode_time = 0
        self.last_mode_time = 0  # of any Cell
        self.entered: set[Any] = set()  # function nodes and files that this root ran
        self.clock = 0
        self.steps = 0
        self.depth = 0
        self.active: dict[Any, int] = {}  # function node -> calls under way

        self.guard = 0  # writes to objects born before this are weak
        self.conditional = False  # under an undecided condition
        self.shielded = False  # under a handler or a probe of MindSpore's version
        self.guessing = 0  # inside calls of one of several possible callees
        self.settling = 0  # loops that are being run to a fixed point
        self.patient = False  # unroll the loops of `construct` even while they call no layer
        self.hasty = True  # cut costly loops short
        self.shallow = False  # check calls of the project's functions without entering them
        self.dead = False  # in an arm that these values do not take

        self.faults = 0
        self.weak_writes = 0
        self.forgotten = 0
        self.written: list[Obj] | None = None  # while a generator runs on after its first `yield`
        self.layers_made = 0
        self.cell_calls = 0
        self.cell_depth = 0

        self.summaries: dict[Any, Any] = {}
        self._suspended: dict[Any, Any] | None = None  # summaries that hold again once this root is rolled back
        self.inert_loops: set[Any] = set()  # loops over the layers of a network that changed nothing
        self.oldest_write = 0
        self.undo_before = 0  # objects born before this are restored when the root ends
        self.undo: dict[Obj, dict[str, Any]] = {}
        self.defined: dict[Any, Any] = {}  # def or class node -> what it last made, before decorators
        self.reached = Reached()

        self.pool = Pool()
        self.started = 0
        self.intact = INTACT  # the lowest level of the pooled objects that it has changed
        self.edits: dict[Obj, dict[str, Any]] = {}  # each of those, in the state that it does not have just now
        self.borrowed: set[Obj] = set()  # the layers that it took from the pool
        self.asked: list[Asked] = []
        self.all_events: list[Event] = []  # recorded or not

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise BudgetSpent

    def new_list(self, items: list[Value] | None) -> ListValue:
        return ListValue(self.tick(), items)

    def new_dict(self, items: dict[Value, Value]) -> DictValue:
        return DictValue(self.tick(), items)

    def new_instance(self, cls: Class | External, model: Any = None) -> Instance:
        self.clock += 1
        instance = Instance(self.clock, cls)
        instance.model = model
        return instance

    def record(self, event: Event) -> Event:
        self.root.events.append(event)
        return event

    def ask(self, question: Callable[..., Answer], *args: Any) -> Answer:
        """Read what differs between worlds, such as options. The pool serves only worlds that answer alike."""
        answer = question(self, *args)
        self.asked.append((question, args, answer))
        return answer

    def keep_private(self) -> None:
        """What is under way has an effect that the pool could not repeat in another world."""
        self.ask(lambda machine: machine)

    def doubt(self) -> Doubt:
        return self.guard, self.conditional, self.shielded

    def restore(self, doubt: Doubt) -> None:
        self.guard, self.conditional, self.shielded = doubt

    def touch(self, obj: Obj, stored: Value = None) -> bool:
        """Call before any change to an object. Returns whether the change surely happens, so may replace."""
        if obj.shared:
            raise SharedWrite
        obj.touched = self.clock + 1
        if self.written is not None:
            self.written.append(obj)
        if obj.watched or obj.born < self.oldest_write or obj.born < self.undo_before:
            self._changing(obj)
            if obj.watched and type(stored) not in INERT:
                watch(stored, self.clock)
        if obj.born > self.guard:
            return True
        self.weak_writes += 1
        return False

    def _changing(self, obj: Obj) -> None:
        born = obj.born
        if born < self.oldest_write:
            self.oldest_write = born
        if obj.watched:
            self.drop_summaries(obj.watched)
        if born >= self.undo_before:
            if obj.pooled:
                self.pool.changing(self, obj)
        elif obj not in self.undo:
            self.undo[obj] = obj.snapshot()

    def forget(self, values: list[Value]) -> None:
        """An unknown function was given these values."""
        for obj in reachable(values):
            self.steps -= 1
            self.forgotten += 1
            obj.touched = self.clock + 1
            self._changing(obj)
            if type(obj) is DictValue and obj.owner is not None:
                self._changing(obj.owner)
            obj.forget()

    def drop_summaries(self, since: int) -> None:
        """Only a summary made after an object was first watched can depend on it."""
        if self.shallow:
            return  # it uses none, and is rolled back
        summaries = self.summaries
        drop_since(summaries, max(since, self.undo_before))
        if since < self.undo_before and self._suspended is None:
            self._suspended, self.summaries = summaries, {}

    def roll_back(self) -> None:
        for obj, state in self.undo.items():
            if obj.watched:
                self.drop_summaries(obj.watched)
            obj.__dict__ = {**state, "watched": obj.watched}
        self.undo = {}
        if self._suspended is not None:
            self.summaries, self._suspended = self._suspended, None  # all that they depend on is as it was

    def remember(self, owner: Obj, name: str, value: Value, frame: Frame, expression: Any = None) -> None:
        if owner.history is None:
            owner.history = {}
        owner.history.setdefault(name, []).append(Binding(self.tick(), value, frame, expression))


def watch(value: Value, time: int) -> None:
    """Mark everything reachable from a value, so that a later change to any of it drops the summaries."""
    pending = [value]
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind in MUTABLE:
            if not item.watched:
                item.watched = time
                pending += item.children()
        elif kind is tuple:
            pending += item
        elif kind not in INERT:
            pending += objects_in(item)
