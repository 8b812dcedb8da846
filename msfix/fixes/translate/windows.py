"""Convolutions, pools and upsampling, whose paddings and scales MindSpore takes in other forms."""

from __future__ import annotations

from msfix.edits.splices import CannotEdit, surround
from msfix.fixes.translate.creation import is_size
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite
from msfix.index.syntax import has_no_effect
from msfix.source.site import Site

_OTHER_CUBIC = "MindSpore's bicubic weighs the neighbours differently, so the numbers differ a little"


def convolution(rewrite: Rewrite) -> None:
    """MindSpore pads to keep the size unless told otherwise, and takes a padding for each side."""
    padding, value = rewrite.given.get("padding"), rewrite.literal("padding", 0)
    if value == "pad" or (
        isinstance(value, str) and padding and padding.written is None and "dilation" in rewrite.given
    ):
        raise NotThisDialect
    if rewrite.has_keyword("pad_mode"):
        return
    if padding is not None and isinstance(value, str):
        if padding.written:
            padding.keyword = "pad_mode"
        else:
            padding.keyword = None  # where MindSpore has its mode
        rewrite.changes.steps += ["padding -> pad_mode"] * bool(padding.written)
        return
    if padding is not None or (rewrite.restores and "Transpose" in rewrite.new):
        rewrite.add("pad_mode", '"pad"')
    elif rewrite.restores and rewrite.literal("kernel_size") not in (1, (1, 1)):
        rewrite.add("pad_mode", '"valid"')
    items = getattr(padding and padding.value.node, "elts", ())
    if rewrite.literal("output_padding", 0) != 0:
        _pad_output(rewrite)
    elif padding is not None and items and f"{len(items)}d" in rewrite.new and all(map(has_no_effect, items)):
        sides = [Site(padding.value.source, item).text for item in items for _ in range(2)]
        padding.content = sides[0] if len(items) == 1 else f"({', '.join(sides)})"


def padding_layer(rewrite: Rewrite) -> None:
    """MindSpore's convolutions pad only with zeros."""
    mode = {"reflect": "Reflection", "replicate": "Replication"}.get(rewrite.literal("padding_mode"))
    padding, size = rewrite.given.get("padding"), rewrite.literal("padding")
    if mode is None or padding is None or type(size) not in (int, type(...)) or rewrite.call is None:
        return
    if size is ... and not is_size(padding.value, rewrite.trace.index):
        return
    for name in ("padding", "padding_mode"):
        rewrite.given.pop(name).is_dropped = True
    changes, call = rewrite.changes, rewrite.call
    sequence, pad = (changes.spell(call, f"nn.{name}") for name in ("SequentialCell", f"{mode}Pad{rewrite.new[-2:]}"))
    changes.edits += surround(call, f"{sequence}({pad}({padding.text}), ", "")
    rewrite.closing = ")"
    changes.steps.append(f"pad with {pad}")
    changes.doubts.append("it becomes a SequentialCell, so its weights have other names")


def _pad_output(rewrite: Rewrite) -> None:
    """MindSpore's `output_padding` adds zeros. PyTorch's crops less from the far sides."""
    given = [rewrite.literal(name, 0) for name in ("padding", "output_padding")]
    pairs = [(each, each) if type(each) is int else each for each in given]
    if not all(type(each) is tuple and len(each) == 2 for each in pairs):
        raise CannotEdit("MindSpore fills `output_padding` with zeros, and the paddings are not spelled out")
    sides = tuple(side for crop, extra in zip(*pairs, strict=True) for side in (crop, crop - extra))
    if min(sides) < 0:
        raise CannotEdit("MindSpore fills `output_padding` with zeros")
    rewrite.given["padding"].content, rewrite.given["output_padding"].is_dropped = str(sides), True
    rewrite.changes.steps.append("crop less, in place of output_padding")


def pooling(rewrite: Rewrite) -> None:
    """Without this mode MindSpore refuses all but the kernel and the stride."""
    if isinstance(rewrite.literal("padding"), str):
        raise NotThisDialect
    if rewrite.given.keys() - {"kernel_size", "stride"}:
        rewrite.add("pad_mode", '"pad"')


def upsampling(rewrite: Rewrite) -> None:
    """MindSpore takes a scale only as a float, and only to work out the size from it."""
    scale, value = rewrite.given.get("scale_factor"), rewrite.literal("scale_factor")
    if rewrite.restores and rewrite.literal("mode") == "bicubic" and rewrite.literal("align_corners") is not True:
        if scale is None:
            raise CannotEdit(_OTHER_CUBIC)
        rewrite.changes.doubts.append(_OTHER_CUBIC)
    if scale is None or value is None or rewrite.has_keyword("recompute_scale_factor"):
        return
    factors = value if isinstance(value, tuple | list) else [value]
    if value is ...:
        scale.before, scale.after = "float(", ")"
    elif any(type(each) is int for each in factors):
        scale.content = str(tuple(map(float, factors)) if factors is value else float(value))
    if value is not ... and any(each % 1 for each in factors):
        rewrite.changes.doubts.append("where the scaled size is not whole, MindSpore samples at other places")
    rewrite.add("recompute_scale_factor", "True")
