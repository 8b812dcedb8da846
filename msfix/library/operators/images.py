"""Colour conversions, and measures of how alike two batches of images are."""

from __future__ import annotations

from msfix.library.registry import stateless
from msfix.shapes.dims import Value
from msfix.shapes.tensor import Tensor, tensor


@stateless("ops.HSVToRGB ops.RGBToHSV ops.AdjustHue ops.AdjustSaturation")
def recoloured(x: Value, amount: Value = None) -> Tensor:
    return tensor(x).like()


@stateless("nn.PSNR nn.SSIM nn.MSSSIM")
def similarity(img1: Value, img2: Value) -> Tensor:
    return Tensor(tensor(img1).ranked(4)[:1], "float")


@stateless("nn.ImageGradients")
def gradients(images: Value) -> tuple[Tensor, Tensor]:
    shape = tensor(images).ranked(4)
    return Tensor(shape), Tensor(shape)
