"""The trace: one event for each modelled call."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from msfix.domain.scopes import Scope
from msfix.shapes.compact import compact
from msfix.shapes.dims import Value
from msfix.shapes.faults import Fault
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site


class Argument(NamedTuple):
    """`site` is None when the call does not spell the argument out: a default, a `*` or `**`, a framework's call."""

    value: Value
    site: Site | None
    given: bool = True


class Caveat(NamedTuple):
    """Something that a program does, whose whole effect the analysis cannot bound."""

    site: Site
    alters_python: bool = False
    """It replaces what modules or MindSpore hold, so it may notice any edit."""


class Root:
    """One starting point of the analysis.

    `kind` is "script", "hint", "variant" (a script with other options), "factory", "class" or "function".
    """

    subject: Value = None  # the instance that a class or function root examines
    is_import = False  # a "script" that only imports one module
    trains = False  # a "factory" that is run again in training mode
    runs_unknown_modules = False
    spent = False
    hurried_at = 0  # the number of its events when a short cut first ended the unrolling of a loop
    steps = 0
    recursions = 0
    recasts = False  # it gives a network another precision
    recasts_unknown_cells = False  # some of those are not among its `precisions`

    def __init__(self, kind: str, path: str, name: str) -> None:
        self.kind = kind
        self.path = path
        self.name = name
        self.events: list[Event] = []
        self.faults: list[Event] = []  # those of the events that have one
        self.entered: set[Any] = (
            set()
        )  # the functions that it ran, the nodes that called them, and the paths that it imported
        self.inspected: set[Any] = set()  # classes whose instances had their children listed or indexed
        self.altered: set[Any] = set()  # class nodes whose instances were written to in ways not followed
        self.unknown_calls: set[Any] = set()  # the call nodes whose callee was not known
        self.handed_over: set[Any] = set()  # classes whose instances may be called in ways that are not seen
        self.caveats: dict[bool, Caveat] = {}  # the first of each kind
        self.written: list[tuple[int, Value]] = []  # when it changed which tensor in place
        self.precisions: set[tuple[Any, str | None]] = set()  # which Cell it gave which; None if not known
        self.cpu_only: set[Any] = set()  # the calls that would fail if the device were known to be a CPU
        self.configs: list[str] = []  # the config files that it read
        self.choices: dict[str, tuple[Value, ...]] = {}  # command-line option -> the values that it allows

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.path, self.name + " in training" * self.trains

    @property
    def only_vets(self) -> bool:
        """A fix must not break it, but it gives no finding."""
        return self.kind == "variant" or self.trains

    @property
    def alone(self) -> bool:
        """No real caller supplied its inputs."""
        return self.kind in ("factory", "class", "function")


class Circumstances(NamedTuple):
    """How the analysis came to a fault, beyond what every event records."""

    untaken: bool = False
    """It is in an arm that the root's own values do not take."""
    guessed: bool = False
    """It is inside a call that may not be made, or not with these arguments."""
    depth: int = 0
    callee_is_fixed: bool = False
    """The callee is the same whatever the caller's arguments and options are."""


@compact
class Event:
    """One call, as one root saw it.

    `api` is a canonical name such as "nn.Dense", or the name of the project's own callable. Calling a layer and
    constructing it are separate events with the same `api`: the first has the second as `made`.
    """

    made: Event | None = None
    constructs = False
    is_plain = False  # it only says that a MindSpore API was called
    carrier: Event | None = None  # when the framework calls a loss: the call that was handed it
    end = 0  # of a call of the project's Cell: the number of the root's events when it returned
    callee: Value = None  # the project's own function, or the instance that was called
    parameters: Any = None  # the `Parameters` of the shape function
    forward: Any = None  # the shape function itself
    offset = 0  # leading arguments that are not between the brackets, such as a method's tensor
    result: Value = None
    conditional = False  # under an undecided condition
    tolerated = False  # under a handler, an expectation of failure, or a check of what is installed
    circumstances = Circumstances()
    is_checked = False  # the generated tables had an answer for its arguments
    # Of a constructor, for the calls of its layer:
    given: Any = None
    verdict: Any = None
    postponed: Fault | None = None

    def __init__(
        self,
        api: str,
        role: str,
        root: Root,
        time: int,
        frame: Scope,
        node: Any,
        args: Any,
        kwargs: dict[str, Value],
        direct: bool,
    ) -> None:
        self.api = api
        self.role = role
        self.root = root
        self.time = time
        self.frame = frame
        self.node = node
        self.args = args
        self.kwargs = kwargs
        self.direct = direct  # False when the framework makes the call on behalf of `node`
        self.fault: Fault | None = None
        self.proven = False  # only `analysis/proofs.py` sets it

    @property
    def shielded(self) -> bool:
        """What 0.1.0 called `tolerated`."""
        return self.tolerated

    @property
    def site(self) -> Site:
        return Site(self.frame.source, self.node)

    @property
    def inputs(self) -> list[Tensor]:
        """The tensors among the arguments, in order."""
        found: list[Tensor] = []
        for value in (*self.args, *self.kwargs.values()):
            if type(value) is Tensor:
                found.append(value)
            elif type(value) is tuple:
                found += [item for item in value if type(item) is Tensor]
        return found

    @property
    def failed(self) -> str | None:
        """The kind of fault, if one is proven."""
        return self.fault.kind if self.fault is not None and self.proven else None

    def argument(self, key: int | str) -> Argument:
        """An argument by position, or by MindSpore's name for it, however the call passes it."""
        positional = self.parameters.positional if self.parameters else ()
        index = key if isinstance(key, int) else positional.index(key) if key in positional else None
        name = key if isinstance(key, str) else positional[key] if key < len(positional) else None
        if index is not None and index < len(self.args):
            return Argument(self.args[index], self._positional_site(index))
        for keyword, value in self.kwargs.items():
            if name is not None and name in (keyword, self.parameters and self.parameters.name_for(keyword)):
                spelled = self.node.keywords if self.direct and isinstance(self.node, ast.Call) else ()
                node = next((item.value for item in spelled if item.arg == keyword), None)
                return Argument(value, Site(self.frame.source, node) if node else None)
        return Argument(self.parameters.defaults.get(name) if self.parameters else None, None, given=False)

    def _positional_site(self, index: int) -> Site | None:
        node = self.node
        if not self.direct:
            return None
        if isinstance(node, ast.BinOp):
            return Site(self.frame.source, (node.left, node.right)[index])
        if not isinstance(node, ast.Call):
            return None
        if index < self.offset:
            return Site(self.frame.source, node.func.value) if isinstance(node.func, ast.Attribute) else None
        leading = node.args[: index - self.offset + 1]
        if len(leading) <= index - self.offset or any(isinstance(item, ast.Starred) for item in leading):
            return None
        return Site(self.frame.source, leading[-1])


def producer(value: Value, through: tuple[str, ...] = ("pointwise", "convert")) -> Event | None:
    """The event that gave a tensor its shape, looking back through activations, dropout and casts."""
    event: Event | None = value.source if type(value) is Tensor else None
    while event is not None:
        if event.api == "join":
            return event.made
        if event.role not in through:
            return event
        inputs = event.args if event.args and type(event.args[0]) is Tensor else event.inputs
        if not inputs:
            return event
        event = inputs[0].source
    return None


def lineage(event: Event) -> list[Event]:
    """The events behind the first input, nearest first."""
    found = []
    inputs = event.inputs
    while inputs and inputs[0].source is not None:
        found.append(inputs[0].source)
        inputs = found[-1].inputs
    return found
