"""The interpreter's view of everything outside the project."""

from __future__ import annotations

import builtins
from typing import Any

from msfix.catalogue import lookup
from msfix.catalogue.lookup import CONVENTIONAL, MODULES
from msfix.domain.scopes import Class, External
from msfix.domain.values import MISSING, Bound, DictValue, Instance, ListValue, Super, part_of
from msfix.index.bindings import is_snippet
from msfix.interpreter.escape import run_escaped
from msfix.interpreter.machine import Call, Frame
from msfix.interpreter.recording import note_caveat
from msfix.library import tensors, unknown_calls
from msfix.library.checks import graphs, misuse
from msfix.library.externals import external, find_api
from msfix.library.framework import (  # noqa: F401
    cells,
    checkpoints,  # noqa: F401
    datasets,
    layers,
    names,
    training,
    transforms,
)
from msfix.library.models import Model, model_of
from msfix.library.python import (  # noqa: F401
    arguments,
    classes,
    config_files,
    copies,
    iteration,
    mappings,
    numbers,
    paths,
    process,
    reflection,
    sequences,
    stdlib,
)
from msfix.library.registry import APIS
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.tensor import Tensor

_PLAIN_BASES = (
    "argparse.Namespace",
    "builtins.",
    "collections.OrderedDict",
    "easydict.",
    "logging.Logger",
    "typing.",
    "unittest.TestCase",
)
_BUILTINS = {name: external(f"builtins.{name}") for name in dir(builtins)}
_BUILTIN_TYPES = {ListValue: "list", DictValue: "dict", str: "str", tuple: "tuple"}


class Outside:
    def module(self, name: str) -> External | None:
        return external(MODULES[name], name == "mindspore") if name in MODULES else None

    def prepare(self, module: Frame) -> None:
        if is_snippet(module.source):
            module.vars.update({name: external(api, True) for name, api in CONVENTIONAL.items()}, np=external("np"))

    def builtin(self, name: str) -> Value:
        return _BUILTINS.get(name) or unknown(f"`{name}` is not defined")

    def exported(self, module: External) -> tuple[str, ...]:
        if module.framework:
            return lookup.exported(module.name) or ()
        if module.name == "np":
            find_api("")
        prefix = f"{module.name}."
        return tuple(name[len(prefix) :] for name in APIS if name.rpartition(".")[0] == module.name)

    def member(self, frame: Frame, node: Any, owner: Value, name: str) -> Value:
        if type(owner) is External:
            return names.member(frame, node, owner, name)
        patched = frame.machine.process.patched
        is_patched = patched and (f"Tensor.{name}" in patched or "Tensor.*" in patched)
        if type(owner) is Tensor:
            return Unknown() if is_patched else tensors.tensor_member(frame, node, owner, name)
        if isinstance(owner, Unknown):
            return owner.derive() if is_patched else tensors.unknown_member(frame, node, owner, name)
        if type(owner) is Super:
            return Bound(external(f"builtins.object.{name}"), (owner.receiver,))
        if type(owner) is tuple and misuse.reads_pair_as_tensor(frame, node, owner, name):
            return unknown("an earlier call fails")
        if type(owner) in _BUILTIN_TYPES:
            if type(owner) is DictValue and not hasattr(dict, name):
                return part_of(owner) if owner.open or not owner.dotted else MISSING
            return Bound(external(f"builtins.{_BUILTIN_TYPES[type(owner)]}.{name}"), (owner,))
        return part_of(owner)

    def inherited(self, frame: Frame, instance: Instance, base: External, name: str) -> Value:
        api = f"{base.name}.{name}"
        if name == "__init__" or (api in APIS and name != "__call__"):
            return Bound(external(api, base.framework), (instance,))
        if base.framework:
            return layers.inherited(frame, instance, base, name)
        return mappings.inherited(instance, base, name)

    def assigned(self, frame: Frame, owner: Value, name: str, value: Value) -> None:
        if type(owner) is Instance:
            layers.rebind(frame, owner, name, value)
            if getattr(owner.cls, "framework", False) and (name[0] == "_" or not self.is_layer(owner)):
                note_caveat(frame)  # only the public settings of layers are modelled
        elif type(owner) is External:
            names.patch(frame, owner, name, value)
            if not owner.framework:  # a hook or a stream, which Python may use at any time
                run_escaped(Call(frame, None, (), {}, False), [value])
        elif name in ("shape", "data", "dtype"):  # an array's bytes are read anew under another dtype
            tensors.replace_data(frame, owner, value if name == "data" else Unknown())

    def is_run_unseen(self, instance: Instance) -> bool:
        """As a sampler, a metric or an initialiser is. The calls of layers and callbacks are modelled."""
        return not self.is_layer(instance) and not getattr(instance.made, "api", "").endswith("Callback")

    def absent(self, frame: Frame, node: Any, instance: Instance, name: str) -> None:
        cells.report_absent(frame, node, instance, name)

    def model_of(self, callee: External) -> Model:
        return model_of(callee)

    call_instance = staticmethod(cells.call_instance)

    call_other = staticmethod(unknown_calls.call_other)
    is_altered_by = staticmethod(layers.is_altered_by)
    has_member = staticmethod(names.has_member)

    operate = staticmethod(tensors.operate)
    miscounted = staticmethod(misuse.miscounted)
    initialised = staticmethod(misuse.check_initialised)
    tested = staticmethod(misuse.check_condition)
    entered = staticmethod(graphs.enter)
    watch_arms = staticmethod(graphs.watch_arms)

    def unpack(self, frame: Frame, value: Value, count: int) -> list[Value] | None:
        return tensors.unpack(frame, value, count)

    def is_class(self, external: External) -> bool:
        return reflection.is_class(external)

    def is_module(self, external: External) -> bool:
        """One of MindSpore's."""
        return external.framework and (external.name == "ms" or lookup.kind(external.name) == "module")

    def is_ordinary(self, cls: Class) -> bool:
        """Whether its outside bases are modelled, and it leaves MindSpore's own machinery alone."""
        own = [base for base in cls.mro if type(base) is Class]
        if cells.is_cell(cls) and any(_is_cells_private(name) for base in own for name in base.attrs):
            return False
        others = (base for base in cls.mro if type(base) is not Class)
        return all(type(base) is External and (base.framework or base.name.startswith(_PLAIN_BASES)) for base in others)

    def is_layer(self, instance: Instance) -> bool:
        return cells.is_cell(instance) or (type(instance.cls) is External and lookup.is_primitive(instance.cls.name))


def _is_cells_private(name: str) -> bool:
    return name[0] == "_" and not name.endswith("__") and name in lookup.cell_attributes()
