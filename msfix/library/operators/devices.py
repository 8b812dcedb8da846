"""Operators that talk to other devices, or read a device's overflow flags."""

from __future__ import annotations

from msfix.library.registry import stateless
from msfix.shapes.axes import replaced
from msfix.shapes.dims import Unknown, Value
from msfix.shapes.tensor import Tensor, tensor


@stateless("ops.AllReduce", role="pointwise")
def all_reduce(x: Value) -> Tensor:
    return tensor(x).like()


@stateless("ops.AllGather ops.ReduceScatter")
def across_devices(x: Value) -> Tensor:
    return replaced(tensor(x), 0, (Unknown(),))


@stateless("ops.NPUAllocFloatStatus ops.NPUGetFloatStatus ops.NPUClearFloatStatus")
def npu_float_status(x: Value = None) -> Tensor:
    return Tensor((8,), "float")


@stateless("ops.FloatStatus")
def float_status(x: Value) -> Tensor:
    return Tensor((1,), "float")
