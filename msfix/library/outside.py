"""The interpreter's view of everything outside the project."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Any

from msfix.catalogue import lookup
from msfix.catalogue.lookup import MODULES
from msfix.domain.values import MISSING, Bound, DictValue, External, Instance, ListValue, Super, part_of
from msfix.interpreter.escape import call_unknown, opaque
from msfix.interpreter.machine import Call, Frame
from msfix.library import tensors
from msfix.library.externals import external, find_api
from msfix.library.framework import cells, datasets, layers, names, training, transforms  # noqa: F401
from msfix.library.models import Model, model_of
from msfix.library.python import (  # noqa: F401
    arguments,
    classes,
    config_files,
    iteration,
    mappings,
    numbers,
    paths,
    reflection,
    sequences,
    stdlib,
)
from msfix.library.registry import APIS
from msfix.shapes.dims import Unknown, Value, unknown
from msfix.shapes.tensor import Tensor

_CONVENTIONAL = {"nn": "nn", "ops": "ops", "Tensor": "ms.Tensor", "mindspore": "ms", "ms": "ms", "mstype": "dtype"}
_READS_ONLY = frozenset(
    """info debug warning warn error critical exception log write format save_args important_info set_data set_train
    set_grad to_float recompute shard add_flags add_flags_recursive set_comm_fusion trainable_params get_parameters
    parameters_dict parameters_and_names cells_and_names cells name_cells init_parameters_data update_parameters_name
    set_dtype asnumpy startswith endswith find split lower upper strip join items keys values get copy index
    count""".split()  # noqa: SIM905
)
"""Methods that change no shape in their receiver or arguments, whoever defines them."""
_BUILTINS = {name: external(f"builtins.{name}") for name in dir(builtins)}
_BUILTIN_TYPES = {ListValue: "list", DictValue: "dict", str: "str", tuple: "tuple"}


class Outside:
    def module(self, name: str) -> External | None:
        return external(MODULES[name], name == "mindspore") if name in MODULES else None

    def prepare(self, module: Frame) -> None:
        text = module.source.text
        if "nn.Cell" in text and not any(isinstance(node, ast.Import | ast.ImportFrom) for node in _top(module)):
            module.vars.update({name: external(api, True) for name, api in _CONVENTIONAL.items()}, np=external("np"))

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
        kind = type(owner)
        if kind is External:
            return names.member(frame, node, owner, name)
        patched = frame.machine.process.patched
        if kind is Tensor:
            if patched and f"Tensor.{name}" in patched:
                return Unknown()
            return tensors.tensor_member(frame, node, owner, name)
        if isinstance(owner, Unknown):
            is_patched = patched and f"Tensor.{name}" in patched
            return owner.derive() if is_patched else tensors.unknown_member(frame, node, owner, name)
        if kind is Super:
            return Bound(external(f"builtins.object.{name}"), (owner.receiver,))
        if kind in _BUILTIN_TYPES:
            if kind is DictValue and not hasattr(dict, name):
                return part_of(owner) if owner.open or not owner.dotted else MISSING
            return Bound(external(f"builtins.{_BUILTIN_TYPES[kind]}.{name}"), (owner,))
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
        elif type(owner) is External:
            names.patch(frame, owner, name, value)
        elif name == "shape":
            tensors.forget_shape(frame, owner)

    def absent(self, frame: Frame, node: Any, instance: Instance, name: str) -> None:
        cells.report_absent(frame, node, instance, name)

    def model_of(self, callee: External) -> Model:
        return model_of(callee)

    call_instance = staticmethod(cells.call_instance)

    def call_other(self, callee: Value, call: Call) -> Value:
        method = getattr(getattr(call.node, "func", None), "attr", None) if call.direct else None
        if method == "size" and (result := tensors.call_size(call)) is not None:
            return result
        if method in _READS_ONLY:
            return part_of(callee) if getattr(callee, "reach", None) else _result_of(callee, call)
        return call_unknown(callee, call)

    operate = staticmethod(tensors.operate)

    def unpack(self, frame: Frame, value: Value, count: int) -> list[Value] | None:
        return tensors.unpack(frame, value, count)

    def is_class(self, external: External) -> bool:
        return reflection.is_class(external)

    def is_layer(self, instance: Instance) -> bool:
        return cells.is_cell(instance) or (type(instance.cls) is External and lookup.is_primitive(instance.cls.name))


def _top(module: Frame) -> Iterator[ast.AST]:
    """The module's statements, and those directly inside them."""
    for node in module.source.tree.body:
        yield node
        yield from getattr(node, "body", ())


def _result_of(callee: Value, call: Call) -> Unknown:
    result = opaque(call)
    result.by_install = result.by_install or getattr(callee, "by_install", False)
    return result
