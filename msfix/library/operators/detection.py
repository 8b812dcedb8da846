"""Operators on boxes and regions."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.registry import function, layer, stateless
from msfix.shapes.dims import Dim, Unknown, Value, as_dim
from msfix.shapes.tensor import Tensor, tensor
from msfix.shapes.windows import per_axis


def _count(boxes: Value) -> Dim:
    return tensor(boxes).ranked(2)[0]


@function("ops.iou")
@stateless("ops.IOU")
def iou(anchor_boxes: Value, gt_boxes: Value, mode: Value = None) -> Tensor:
    return Tensor((_count(gt_boxes), _count(anchor_boxes)), "float")


@stateless("ops.NMSWithMask")
def nms_with_mask(bboxes: Value) -> tuple[Tensor, Tensor, Tensor]:
    count, width = tensor(bboxes).ranked(2)
    # Ascend pads each box to 8 values, and gives back 5.
    return (
        Tensor((count, width if width == 5 else Unknown()), "float"),
        Tensor((count,), "int"),
        Tensor((count,), "bool"),
    )


@function("ops.bounding_box_encode ops.bounding_box_decode")
@stateless("ops.BoundingBoxEncode ops.BoundingBoxDecode")
def code_boxes(anchor_box: Value, *_: Value, **__: Value) -> Tensor:
    return Tensor((_count(anchor_box), 4), "float")


@function("ops.check_valid")
@stateless("ops.CheckValid")
def check_valid(bboxes: Value, img_metas: Value) -> Tensor:
    return Tensor((_count(bboxes),), "bool")


@layer("ops.RandomChoiceWithMask")
def random_choice_with_mask(count: Value = 256, seed: Value = 0, seed2: Value = 0) -> Callable[..., Value]:
    def forward(x: Value) -> tuple[Tensor, Tensor]:
        shape, chosen = tensor(x).shape, as_dim(count)
        return Tensor((chosen, Unknown() if shape is None else len(shape)), "int"), Tensor((chosen,), "bool")

    return forward


@layer("ops.ROIAlign")
def roi_align(
    pooled_height: Value, pooled_width: Value, spatial_scale: Value, sample_num: Value = 2, roi_end_mode: Value = 1
) -> Callable[..., Value]:
    def forward(features: Value, rois: Value) -> Tensor:
        channels = tensor(features).ranked(4)[1]
        return Tensor((_count(rois), channels, as_dim(pooled_height), as_dim(pooled_width)), "float")

    return forward


@function("ops.crop_and_resize")
@stateless("ops.CropAndResize")
def crop_and_resize(image: Value, boxes: Value, box_indices: Value, crop_size: Value, *_: Value, **__: Value) -> Tensor:
    return Tensor((_count(boxes), *per_axis(crop_size, 2), tensor(image).ranked(4)[3]), "float")


@stateless("ops.SampleDistortedBoundingBoxV2")
def sample_box(image_size: Value, bounding_boxes: Value, min_object_covered: Value) -> tuple[Tensor, Tensor, Tensor]:
    return Tensor((3,), "int"), Tensor((3,), "int"), Tensor((1, 1, 4), "float")
