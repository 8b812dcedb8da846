"""Members of outside modules and classes, and what the project patches in them."""

from __future__ import annotations

import math
import os
from typing import Any

from msfix.catalogue import lookup
from msfix.domain.scopes import External
from msfix.interpreter.machine import Frame, make_event
from msfix.interpreter.recording import note_caveat, record_fault
from msfix.library.checks.tokens import dtype_called
from msfix.library.externals import external
from msfix.library.python import process
from msfix.library.registry import APIS
from msfix.library.signatures import removed
from msfix.shapes.dims import Unknown, Value

_CONSTANTS: dict[str, Value] = {
    "math.pi": math.pi, "np.pi": math.pi, "math.e": math.e, "math.inf": math.inf, "np.inf": math.inf,
    "np.newaxis": None, "mnp.newaxis": None, "os.sep": os.sep, "os.path.sep": os.sep, "os.pardir": "..",
    "os.path.pardir": "..", "os.curdir": ".", "typing.TYPE_CHECKING": False, "ms.GRAPH_MODE": 0, "ms.PYNATIVE_MODE": 1,
}  # fmt: skip
_VARIABLE = frozenset({"os.environ", "os.name", "sys.platform", "sys.version_info"})
_ANY = "*"
_CLASS_HOOKS = (_ANY, "__init__", "__call__", "construct")
_FRAMEWORK_DATA = ("ms.__", "ms.version", "ms._c_expression")
_VARIES = Unknown()
"""Marks a member that differs between runs. Each read of it gives a new unknown."""


def member(frame: Frame, node: Any, owner: External, name: str) -> Value:
    machine = frame.machine
    found = owner.members.get(name)
    if found is None:
        api = lookup.member(owner.name, name) if owner.framework else f"{owner.name}.{name}"
        found = owner.members[name] = (api, _meaning(api, owner.framework))
    api, value = found
    if name == "__dict__":
        patch(frame, owner, _ANY, Unknown())
    if machine.process.patched and not machine.process.patched.isdisjoint((api, f"{owner.name}.{_ANY}")):
        return Unknown()
    if type(value) is External:
        if value.framework and node is not None and (fault := removed(api)) is not None:
            record_fault(make_event(api, frame, node, (), {}), fault)
    elif value is _VARIES:
        if api in process.TABLES:
            return process.TABLES[api](frame)
        value = Unknown()
        value.by_install = owner.framework or api == "sys.version_info"
    return value


def _meaning(api: str, framework: bool) -> Value:
    if api in _CONSTANTS:
        return _CONSTANTS[api]
    if api in _VARIABLE or api in process.TABLES or api.startswith(_FRAMEWORK_DATA):
        return _VARIES
    return dtype_called(api) or external(api, framework)


def has_member(owner: External, name: str = "") -> bool:
    """Whether the library models that member, so that it matters if it is replaced."""
    api = lookup.member(owner.name, name) if owner.framework else f"{owner.name}.{name}"
    return name in _CLASS_HOOKS or api in APIS or api in process.TABLES or (owner.framework and bool(lookup.kind(api)))


def patch(frame: Frame, owner: External, name: str, value: Value) -> None:
    """From here on that name is unknown, and so is a class that was given another method."""
    if owner.framework or owner.name == "np" or has_member(owner, name):
        patched = frame.machine.process.patched
        patched.add(lookup.member(owner.name, name) if owner.framework else f"{owner.name}.{name}")
        if name in _CLASS_HOOKS:
            patched.add(owner.name)
        frame.machine.heap.summaries.clear()
        if owner.framework:
            note_caveat(frame, alters_python=True)
