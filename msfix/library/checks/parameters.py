"""A network's parameters, under the names that optimizers and checkpoints know them by."""

from __future__ import annotations

from collections.abc import Iterator

from msfix.catalogue import lookup
from msfix.domain.scopes import Class, External
from msfix.domain.values import CONSTANTS, Instance, ListValue
from msfix.interpreter.machine import Frame
from msfix.interpreter.stores import objects_behind
from msfix.library.registry import DType, Layer
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor

_TRAINED = ("weight", "bias", "gamma", "beta", "embedding_table", "weight_ih_l0", "weight_hh_l0")
_RENAMING = ("update_parameters_name", "update_local_parameters_name", "insert_child_to_cell")


def named_parameters(frame: Frame, cell: Value) -> dict[str, Tensor]:
    """Those whose names are certain. A Cell that another holds has that one's prefix, so none of its names is."""
    if type(cell) is not Instance or cell.is_held or _may_be_renamed(frame, cell):
        return {}
    return dict(_below(cell, "", 0))


def free_name(frame: Frame, x: Tensor) -> str | None:
    """The name that was given to a Parameter which no Cell holds."""
    made = x.source
    if made is None or made.api != "ms.Parameter" or made.frame.parent is not frame.parent or frame.receiver:
        return None
    name = made.argument("name").value
    return name if type(name) is str and name != "Parameter" and not _may_be_renamed(frame, x) else None


def _may_be_renamed(frame: Frame, value: Value) -> bool:
    root = frame.machine.root
    if root.alone or any(event.api.endswith(_RENAMING) for event in root.events if event.is_plain):
        return True
    holders = (obj for obj in objects_behind(frame, Unknown(), True) if type(obj) is Instance and obj is not value)
    members = (child for holder in holders if _is_cell(holder) for _, child in _members(holder))
    return any(child is value or (type(value) is Tensor and type(child) in (tuple, ListValue)) for child in members)


def _is_cell(value: Value) -> bool:
    return type(value) is Instance and any(type(base) is External and lookup.is_cell(base.name) for base in value.mro)


def _members(cell: Instance) -> list[tuple[str, Value]]:
    if type(cell.model) is ListValue and not cell.attrs:
        return [(str(at), item) for at, item in enumerate(cell.model.items or ())]
    return [(name, value) for name, value in cell.attrs.items() if type(cell.cls) is Class or cell.model is not None]


def _below(cell: Instance, prefix: str, depth: int) -> Iterator[tuple[str, Tensor]]:
    has_options = type(cell.cls) is Class and cell.made is not None and cell.made.api == "nn.Cell"  # `auto_prefix`
    if cell.open or has_options or depth > 20:
        return
    for name in _TRAINED if isinstance(cell.model, Layer) else ():
        try:
            if type(x := cell.model.attribute(name)) is Tensor and name not in cell.attrs:
                yield prefix + name, x
        except Undecided:
            continue
    members = _members(cell)
    for name, child in members:
        is_own = type(cell.cls) is not Class or getattr(child, "born", 0) > cell.born or getattr(child, "shared", False)
        is_held_once = getattr(child, "shared", False) or sum(other is child for _, other in members) == 1
        if type(child) is Instance and _is_cell(child) and is_own and is_held_once:
            yield from _below(child, f"{prefix}{name}.", depth + 1)
        elif type(child) is Tensor and (made := child.source) and made.api == "ms.Parameter" and is_held_once:
            is_named_so = prefix or made.argument("name").value in (None, name)  # only a parent overrides its name
            if is_named_so and made.frame.receiver is cell:
                yield prefix + name, child


def weight_of_part(whole: Value, part: Value, depth: int = 0) -> str | None:
    """The name in `whole` of a weight that `part` has, if that is surely the same Cell or one within it."""
    if type(whole) is not Instance or whole.shared or whole.open or not _is_cell(whole) or depth > 20:
        return None
    if whole is part:
        return next((name for name, _ in _below(whole, "", 0) if name.endswith("weight")), None)
    inner = ((name, weight_of_part(child, part, depth + 1)) for name, child in _members(whole))
    return next((f"{name}.{weight}" for name, weight in inner if weight), None)


def has_none(value: Value, depth: int = 0) -> bool:
    """Whether a Cell surely has no parameter. The layers in a plain list are not its children."""
    if type(value) in CONSTANTS or type(value) is DType:
        return True
    if type(value) in (ListValue, tuple):
        items = value if isinstance(value, tuple) else getattr(value, "items", None)
        return items is not None and all(type(item) in CONSTANTS or _is_cell(item) for item in items)
    if type(value) is not Instance or value.open or depth > 20:
        return False
    if type(value.cls) is External:
        is_bare = (
            value.made is not None
            and value.made.role in ("pointwise", "pool", "flatten")
            and "PReLU" not in value.cls.name
        )
        return lookup.is_primitive(value.cls.name) or (is_bare and not value.attrs)
    is_plain = all(type(base) is Class or getattr(base, "name", "") == "nn.Cell" for base in value.mro)
    return is_plain and all(has_none(child, depth + 1) for child in value.attrs.values())
