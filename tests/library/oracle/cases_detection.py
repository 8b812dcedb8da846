"""Operators on boxes, and those that need a device or a cluster."""

from tests.library.oracle.calls import SIZES, one_of, reasons, shapes

ADD_MISTAKES = True

COUNTS = {"n": SIZES, "m": SIZES}

CASES = {
    "ops.iou": one_of("ops.iou(f({n}, 4), f({m}, 4))", **COUNTS),
    "ops.IOU": one_of("ops.IOU()(f({n}, 4), f({m}, 4))", **COUNTS),
    "ops.NMSWithMask": one_of("ops.NMSWithMask(0.5)(f({n}, 5))", n=SIZES),
    "ops.BoundingBoxEncode": one_of("ops.BoundingBoxEncode()(f({n}, 4), f({n}, 4))", n=SIZES),
    "ops.BoundingBoxDecode": one_of("ops.BoundingBoxDecode((8, 8))(f({n}, 4), f({n}, 4))", n=SIZES),
    "ops.CheckValid": one_of("ops.CheckValid()(f({n}, 4), f(3))", n=SIZES),
    "ops.RandomChoiceWithMask": one_of(
        "ops.RandomChoiceWithMask({n})(b(*{s}))", "ops.RandomChoiceWithMask()(b(*{s}))", n=SIZES, s=shapes()
    ),
    "ops.ROIAlign": one_of("ops.ROIAlign({n}, {m}, 0.5)(f(2, {c}, 6, 6), f({r}, 5))", c=SIZES, r=SIZES, **COUNTS),
    "ops.FloatStatus": one_of("ops.FloatStatus()(f(*{s}))", s=shapes()),
    "ops.NPUAllocFloatStatus": one_of("ops.NPUAllocFloatStatus()()"),
    "ops.NPUGetFloatStatus": one_of("ops.NPUGetFloatStatus()(f(8))"),
    "ops.NPUClearFloatStatus": one_of("ops.NPUClearFloatStatus()(f(8))"),
}

NOT_COMPARED = {
    **reasons("needs a cluster", "ops.AllReduce ops.AllGather ops.ReduceScatter"),
}
