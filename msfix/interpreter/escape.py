"""What escapes the analysis. One rule covers threads, mocks, hooks and every library that is not modelled:

Code that the analysis cannot see may change all the data that it is handed, and may call the project's functions that
it is handed, any number of times. So the data is forgotten, and the functions are run on unknown arguments with each
write weak. Nothing that such a run meets is a proof.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from msfix.domain.scopes import Class, External, Function, Module, Obj, Scope
from msfix.domain.values import (
    ANY_KEYWORD,
    SPREAD,
    Bound,
    Choice,
    DictValue,
    Instance,
    ListValue,
    objects_in,
    part_of,
    reachable,
    user_method,
)
from msfix.index.syntax import names_written_to, rebinds_outer_names
from msfix.interpreter.joins import MAX_REACH
from msfix.interpreter.laziness import free_variables
from msfix.interpreter.machine import Call, Frame, Machine, call_value
from msfix.interpreter.recording import note_caveat
from msfix.interpreter.signals import BudgetSpent, Raised
from msfix.interpreter.signatures import may_return_true, signature
from msfix.interpreter.stores import note_written, objects_behind, store_outer
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor
from msfix.source.checkpoints import SUFFIXES as CHECKPOINT_SUFFIXES

MAX_NESTED = 3
ESCAPE_STEPS = 200
MAX_REPEATS = 3
_HOLDERS = frozenset({Instance, ListValue, DictValue, Choice, Bound, tuple})
_PROTOCOLS = frozenset({"__call__", "__iter__", "__next__", "read", "readline", "write"})
_READERS = (".get", ".__getitem__", ".__contains__", ".count", ".index")
_CONFIG_SUFFIXES = (".json", ".yaml", ".yml")


def opaque(call: Call) -> Unknown:
    """The result of a call that is not modelled, but changes none of its arguments and calls none of them."""
    result = part_of(*call.args, *call.kwargs.values())
    if result.why is None and call.node is not None:
        result.why = (call.frame.source, call.node)
    return result


def calling_back(call: Call) -> Unknown:
    """`opaque`, for a call that may run the code that it is handed."""
    run_callbacks(call)
    return opaque(call)


def run_callbacks(call: Call) -> None:
    """The project's code among the arguments, alone or in a list or a dict."""
    given = [*call.args, *call.kwargs.values()]
    given += [item for value in given if isinstance(value, ListValue | DictValue) for item in value.children()]
    if code := [value for value in given if type(value) in (Function, Bound, Instance)]:
        run_escaped(call, code)


def not_entered(callee: Value, call: Call) -> Unknown:
    """A call whose effect on its arguments is not known."""
    result = part_of(callee, *call.args, *call.kwargs.values())
    machine = call.machine
    if result.reach:
        # In an escaped run every argument may be the network. Only the stores that are in view count against it.
        spared = machine.library.is_layer if machine.conditions.escaped else None
        machine.forget([result], spared)
    if result.why is None and call.node is not None:
        result.why = (call.frame.source, call.node)
    return result


def call_unknown(callee: Value, call: Call) -> Unknown:
    """Nothing is known of the callee."""
    given = [*call.args, *call.kwargs.values()]
    note_shown(call.machine, given)
    note_handed_over(call.machine, given)
    if type(call.node) is ast.Call and call.direct:
        call.machine.root.unknown_calls.add(call.node)
    names = [*call.kwargs, *(value for value in given if type(value) is str)]
    note_live_code(call)
    for value in given:
        if isinstance(value, Class | Module | External):
            _lose_namespace(call.frame, value, names)
        elif type(value) is Tensor and not call.machine.root.alone:
            note_written(call.frame, value)
    if any(name.endswith(_CONFIG_SUFFIXES) for name in names):
        note_file_written(call.machine, None)
    if any(name.endswith(CHECKPOINT_SUFFIXES) for name in names):
        call.machine.process.saved[None] = {}
    if objects_in((callee, *given)):
        run_escaped(call, [callee, *given], may_fail=_swallows(callee))
    result = not_entered(callee, call)
    if result.reach and isinstance(callee, Unknown) and callee.read_from is not None:
        callee.read_from.reach = result.reach[-MAX_REACH:]  # it may keep them, as a registry or a queue does
    return result


def _lose_namespace(frame: Frame, owner: Class | Module | External, names: list[str]) -> None:
    """Its options may be set, and a definition that the call names may be replaced, as `mock.patch.object` does."""
    heap = frame.machine.heap
    if isinstance(owner, External):
        if frame.machine.library.is_module(owner):  # any member of it may come back, and be patched
            frame.machine.library.member(frame, None, owner, "__dict__")
        for name in names:
            if frame.machine.library.has_member(owner, name):
                frame.machine.library.assigned(frame, owner, name, Unknown())
    elif isinstance(owner, Module):
        heap.forget(owner.frame)
        owner.frame.vars.update({name: Unknown() for name in names if name in owner.frame.vars})
    else:
        frame.machine.forget(owner.children())
        heap.forget(owner)
        inherited = {name: value for base in owner.mro[::-1] for name, value in getattr(base, "attrs", {}).items()}
        owner.attrs.update(
            {n: Unknown() for n, value in inherited.items() if n in names or type(value) is not Function}
        )


def lose_scope(frame: Frame, scope: Scope) -> None:
    """Code that is not in view runs with these variables."""
    note_caveat(frame)
    frame.machine.forget([scope])
    frame.machine.heap.forget(scope)


def _swallows(callee: Value) -> bool:
    """Whether it is a context manager of the project's that is used as a decorator, and may swallow an exception."""
    managers = (obj for obj in objects_in(callee) if type(obj) is Instance)
    return any((leave := user_method(obj, "__exit__")) is not None and may_return_true(leave) for obj in managers)


def lose_modules(frame: Frame) -> None:
    """A module of the project that is not known is run, and may change any that it can import."""
    frame.machine.root.runs_unknown_modules = True
    note_caveat(frame)
    for module in list(frame.machine.process.modules.values()):
        lose_scope(frame, module.frame)


def run_escaped(call: Call, values: list[Value], *, may_fail: bool = False) -> None:
    """Run the project's code among the values, for what it could change. What `may_fail` is then no finding."""
    if call.machine.shallow:
        return
    if may_fail:
        with call.machine.tolerating():
            return run_escaped(call, values)
    held = [obj for value in values for obj in objects_in(value)]
    held += [obj for each in held if type(each) in (ListValue, DictValue) for obj in objects_in(tuple(each.children()))]
    for value in values:
        if type(value) is Bound and type(value.callee) is External:  # such as `settings.update`
            _lose_for_good(call.machine, objects_in(value))
            if value.callee.name.startswith("builtins.") and not value.callee.name.endswith(_READERS):
                call.machine.forget(value.args[:1])
    for obj in dict.fromkeys(held):
        if type(obj) is Function:
            owners = [each for each in held if type(each) is Instance and obj.owner in each.mro]
            _run(call, obj, owners[0] if len(owners) == 1 else None, values)
        elif type(obj) is Instance and type(obj.cls) is Class and not call.machine.library.is_layer(obj):
            methods = _methods_for_others(obj)
            # While one of them runs, the object's unknown base is what it calls.
            for method in methods if call.machine.conditions.escaped.isdisjoint(each.node for each in methods) else ():
                _run(call, method, obj, values)


def _methods_for_others(instance: Instance) -> list[Function]:
    """The methods that outside code knows to call: any, if it defines the base, as for a thread or a callback."""
    has_outside_base = any(type(base) is not Class for base in instance.mro)
    members = {name: value for base in instance.mro[::-1] if type(base) is Class for name, value in base.attrs.items()}
    return [
        value
        for name, value in members.items()
        if type(value) is Function and (name in _PROTOCOLS or (has_outside_base and not name.endswith("__")))
    ]


def run_method_somewhere(call: Call, owner: Unknown, name: str) -> None:
    """A call on an unknown receiver may reach any of the project's objects that has that method."""
    if call.machine.shallow or name not in call.machine.coverage.methods:
        return
    for obj in objects_behind(call.frame, owner, True):
        classes = [base for base in getattr(obj, "mro", ()) if type(base) is Class]
        method = next((base.attrs[name] for base in classes if name in base.attrs), None)
        if type(method) is Function:
            _run(call, method, obj if type(obj) is Instance else part_of(obj), [*call.args, *call.kwargs.values()])


def _run(call: Call, function: Function, receiver: Value, values: list[Value]) -> None:
    """Unknown code may keep the function and call it at any later time, so what it changes is never known again."""
    machine, conditions = call.machine, call.machine.conditions
    given = part_of(receiver, *values)
    key = function, given.reach, conditions.tolerated
    if key in machine.stack.given_up or function.node in conditions.escaped or len(conditions.escaped) >= MAX_NESTED:
        return
    machine.stack.given_up.add(key)
    machine.coverage.escaped.add(function.node)
    if conditions.tolerated or any(type(obj) is not Function for obj in given.reach) or _sees_state(function, set()):
        args: list[Value] = [part_of(*values) for _ in signature(function.node).positional]
        if receiver is not None and args and function.binding != "static":
            args[0] = receiver.cls if function.binding == "class" and type(receiver) is Instance else receiver
        with machine.heap.watching() as written, machine.heap.broadly(), _escaping(machine, function):
            _run_until_stable(function, Call(call.frame, None, [*args, SPREAD], {ANY_KEYWORD: given}, False))
        _lose_for_good(machine, written)


def _lose_for_good(machine: Machine, objects: Iterable[Obj]) -> None:
    with machine.heap.broadly():
        for obj in objects:
            machine.heap.touch(obj)
            obj.born = 0  # older than any branch, so each write is weak


@contextmanager
def _escaping(machine: Machine, function: Function) -> Iterator[None]:
    conditions, outside, coverage = machine.conditions, machine.branch(), machine.coverage
    machine.coverage = coverage.unfinished()
    machine.restore((machine.heap.tick(), True, conditions.tolerated))
    conditions.escaped.add(function.node)
    conditions.guesses += 1
    try:
        yield
    finally:
        conditions.guesses -= 1
        conditions.escaped.remove(function.node)
        machine.coverage = coverage
        machine.restore(outside)


def _run_until_stable(function: Function, call: Call) -> None:
    """A later call may take another path. Past the limit, the outer variables that it writes to are given up."""
    machine = call.machine
    reserve = 0 if machine.conditions.tolerated else max(machine.steps - ESCAPE_STEPS, 0)
    machine.steps -= reserve
    try:
        for _ in range(MAX_REPEATS):
            losses = machine.heap.losses
            with suppress(Raised):
                call_value(function, call)
            if losses == machine.heap.losses:
                break
    except BudgetSpent:
        if not reserve:
            raise
        targets = names_written_to(function.node)
        for scope, name, value in list(free_variables(function)):
            if name in targets:
                machine.forget([value])
                store_outer(call.frame, scope, name, part_of(value) if not objects_in(value) else value)
    finally:
        machine.steps += reserve


def note_shown(machine: Machine, values: Sequence[Value]) -> None:
    """These values are printed or examined, so a new child of a Cell among them would be seen."""
    for value in values:
        for scope in value.reach if type(value) is Unknown else ():  # it may be any Cell that a module defines
            if isinstance(scope, Scope):
                machine.root.inspected.update(each for each in scope.vars.values() if type(each) is Class)
    for obj in _instances_in(values):
        if type(obj.cls) is Class:
            machine.root.inspected.add(obj.cls)
            for name in sorted(_cached_properties(obj) - obj.attrs.keys()):  # formatting it may have computed them
                machine.heap.touch(obj)
                obj.attrs[name] = Unknown()


def note_handed_over(machine: Machine, values: Iterable[Value]) -> None:
    """The Cells among these values may be called in ways that are not seen."""
    machine.root.handed_over.update(obj.cls for obj in _instances_in(values))


def _instances_in(values: Iterable[Value]) -> list[Instance]:
    holders = [value for value in values if type(value) in _HOLDERS]
    return [obj for obj in reachable(holders) if type(obj) is Instance] if holders else []


def _cached_properties(instance: Instance) -> set[str]:
    members = (member for base in instance.mro if type(base) is Class for member in base.attrs.items())
    return {name for name, value in members if type(value) is Function and value.binding == "cached"}


def note_file_written(machine: Machine, path: str | None) -> None:
    """None stands for any file."""
    if machine.root.configs and (path is None or path in machine.root.configs) and path not in machine.process.written:
        machine.heap.summaries.clear()  # a helper may have read it
    machine.process.written.add(path)


def _sees_state(function: Function, seen: set[Function]) -> bool:
    """Whether it can get at anything mutable but its arguments. Most compiled kernels and keys cannot."""
    seen.add(function)
    if any(map(objects_in, function.defaults.values())) or rebinds_outer_names(function.node):
        return True
    for _, _, value in free_variables(function):
        for obj in (value.frame,) if type(value) is Module else objects_in(value):
            if type(obj) is not Function or (obj not in seen and _sees_state(obj, seen)):
                return True
    return False


def _is_live_code(value: Value) -> bool:
    """A class, a module, or a function that can get at the program's state."""
    function = value.callee if type(value) is Bound else value
    if type(function) is Function:
        return function is not value or _sees_state(function, set())
    if type(value) is Bound and type(function) is Instance and getattr(function.cls, "framework", False):
        return any(map(_is_live_code, value.args))  # a partial of MindSpore's own object, as `hyper_map` takes
    return type(value) is Class or type(value) is Module or (type(value) is Bound and bool(objects_in(value)))


def note_live_code(call: Call) -> None:
    if any(map(_is_live_code, (*call.args, *call.kwargs.values()))):
        note_caveat(call.frame, call.node)
