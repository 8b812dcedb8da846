"""What each kind of root does with its subject."""

from __future__ import annotations

import ast
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from msfix.analysis.hints import Hint
from msfix.analysis.site_counts import has_unknown_site
from msfix.domain.faults import WrongArity
from msfix.domain.scopes import Class, Function, Module
from msfix.domain.values import ANY_KEYWORD, CONSTANTS, SPREAD, DictValue, Instance, ListValue, user_method
from msfix.errors import MsfixError
from msfix.interpreter import attributes
from msfix.interpreter.calls import call_function
from msfix.interpreter.dispatch import evaluate
from msfix.interpreter.inheritance import special_method
from msfix.interpreter.machine import Call, Frame, call_value, invoke, make_event
from msfix.interpreter.modules import frame_of, run_module
from msfix.interpreter.recording import note_caveat
from msfix.interpreter.signals import Raised
from msfix.interpreter.signatures import parameter, signature
from msfix.library.framework.cells import is_cell
from msfix.library.framework.modes import set_mode
from msfix.shapes.dims import Unknown, Value, traced
from msfix.shapes.tensor import Tensor
from msfix.source.file import SourceFile


def is_test_case(cls: Value) -> bool:
    return type(cls) is Class and any(getattr(base, "name", "") == "unittest.TestCase" for base in cls.mro)


def run_test_case(frame: Frame, cls: Class) -> None:
    """Each test after its set-up, as `unittest` runs them."""
    tests = {name: None for base in cls.mro for name in getattr(base, "attrs", ()) if name.startswith("test")}
    for test in tests:
        instance = frame.machine.heap.new_instance(cls)
        with suppress(Raised):
            for name in ("setUpClass", "setUp", test, "tearDown"):
                if user_method(instance, name):
                    invoke(frame, None, special_method(frame, instance, name))
        frame.machine.heap.roll_back()


def build_class(frame: Frame, cls: Class) -> None:
    if is_test_case(cls):
        return run_test_case(frame, cls)
    namespaces = (base.attrs for base in cls.mro if type(base) is Class)
    initialiser = next((attrs["__init__"] for attrs in namespaces if "__init__" in attrs), None)
    machine = frame.machine
    machine.root.subject = instance = machine.heap.new_instance(cls)
    instance.creator = call = Call(frame, None, (SPREAD,), {ANY_KEYWORD: Unknown()}, False)
    if any("__new__" in base.attrs for base in cls.mro if type(base) is Class):
        instance.open = instance.is_initialised = True
    elif cls.has_metaclass or not (initialiser is None or type(initialiser) is Function):
        instance.open = True
    method = special_method(frame, instance, "__init__")
    call_value(method, call)
    if not (instance.is_initialised or machine.stack.faults):
        machine.library.initialised(instance, method, call)
    call_value(instance, call)
    machine.heap.branch_start = machine.heap.tick()  # they may be called in any order
    for node in unused_methods(cls, machine.coverage.finished):
        with suppress(Raised):
            call_value(attributes.load_attribute(frame, None, instance, node.name), Call(frame, None, (), {}, False))


def sweep_function(frame: Frame, function: Function) -> None:
    machine = frame.machine
    receiver: tuple[Value, ...] = ()
    if function.owner is not None and function.binding in ("instance", "property", "cached"):
        instance = machine.heap.new_instance(function.owner)
        instance.open = True
        machine.root.subject, receiver = instance, (instance,)
    if receiver and not signature(function.node).positional:
        return
    call_function(function, Call(frame, None, (*receiver, SPREAD), {ANY_KEYWORD: Unknown()}, False))


def unused_methods(cls: Class, finished: set[Any]) -> list[ast.FunctionDef]:
    """Methods that take nothing but `self` and have not run. With the instance's layers known, they show more."""
    methods = (node for node in cls.node.body if type(node) is ast.FunctionDef and not node.decorator_list)
    return [
        node
        for node in methods
        if len(signature(node).names) == 1 and node not in finished and not node.name.endswith("__")
    ]


def sweep_module(module: Module) -> None:
    """Top-level code again, for the branches that its options did not take."""
    old = frame_of(module)
    machine, defined = old.machine, dict(old.machine.process.defined)
    frame = Frame(machine, old.source, None, {name: old.vars.get(name) for name in ("__name__", "__file__")})
    try:
        run_module(Module(module.name, module.path, frame))
    finally:
        machine.process.defined = defined


def build_by_factory(frame: Frame, factory: Function, *, ignores_defaults: bool) -> None:
    """Where unknown arguments leave a size open, the defaults still show what is likely, but prove nothing."""
    root = frame.machine.root
    _run_factory(frame, factory, ignores_defaults=ignores_defaults)
    if not (ignores_defaults and factory.defaults):
        return
    if all(event.conditional for event in root.faults) and has_unknown_site(root.events):
        note_caveat(frame, factory.node)
        known = len(root.faults)
        try:
            _run_factory(frame, factory, ignores_defaults=False)
        finally:  # a caveat covers only faults of shape
            root.faults[known:] = [event for event in root.faults[known:] if event.fault and event.fault.needs_shapes]


def _run_factory(frame: Frame, factory: Function, *, ignores_defaults: bool) -> None:
    spec = signature(factory.node)
    required = [name for name in spec.names if ignores_defaults or name not in factory.defaults]
    args = [parameter(name) for name in required if name in spec.positional]
    kwargs: dict[str, Value] = {name: parameter(name) for name in required if name not in spec.positional}
    network = call_function(factory, Call(frame, None, args, kwargs, False))
    if type(network) is Instance and is_cell(network):
        frame.machine.root.subject = network
        if frame.machine.root.trains:
            set_mode(Call(frame, None, (), {}, False), network, True)
        call_value(network, Call(frame, factory.node, (SPREAD,), {ANY_KEYWORD: Unknown()}, False))


def feed_hint(module: Module, hint: Hint) -> None:
    source = SourceFile(Path("--input"), hint.call.encode())
    frame = Frame(frame_of(module).machine, source, module.frame, {})
    node = source.tree.body[0].value  # type: ignore[attr-defined]
    name = hint.call.partition("(")[0].partition(".")[0]
    if name not in module.frame.vars:
        raise MsfixError(f"invalid --input {hint.spec!r}: {os.path.basename(hint.path)} does not define {name}")
    is_instance = hint.call == f"{name}()" and type(module.frame.vars[name]) is Instance
    try:
        network = module.frame.vars[name] if is_instance else evaluate(frame, node)
    except Raised:
        raise MsfixError(f"invalid --input {hint.spec!r}: {hint.call} raises an exception") from None
    if type(network) in (*CONSTANTS, tuple, ListValue, DictValue):
        raise MsfixError(f"invalid --input {hint.spec!r}: {hint.call} does not give a network")
    refusal = next((event.fault for event in frame.machine.root.events if event.node is node and event.fault), None)
    inputs = []
    for shape in hint.shapes:
        x = Tensor(tuple(Unknown() if size is None else traced(size, "computed", node) for size in shape))
        x.source = make_event("input", frame, node, (), {})
        x.source.result = x
        inputs.append(x)
    if refusal is None:
        call_value(network, Call(frame, node, inputs, {}, False))
        refusal = next(
            (
                e.fault
                for e in frame.machine.root.events
                if e.node is node and type(e.fault) is WrongArity and not e.conditional
            ),
            None,
        )
    if refusal is not None:
        raise MsfixError(f"invalid --input {hint.spec!r}: {refusal.message}")
