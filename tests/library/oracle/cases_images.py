"""The rarer operators on images: pooling variants, sampling grids, boxes and colours."""

from tests.library.oracle.calls import reasons
from tests.library.oracle.cases_linalg import templates_into

ADD_MISTAKES = True

CASES = {}
cases = templates_into(CASES)

NOT_COMPARED = reasons("2.10 keeps the name, but a call fails in its own cast", "nn.PSNR nn.SSIM nn.MSSSIM")

IMAGES = {1: "f({m}, 3, 9)", 2: "f({m}, 3, 9, 8)", 3: "f({m}, 3, 9, 8, 7)"}


def both_forms(function, cell, inputs, *options):
    cases(function, *(f"{each}; {option}" for each in inputs for option in options))
    cases(cell, *(f"{option} | {each}" for each in inputs for option in options))


for count, image in IMAGES.items():
    inputs = (image, image.replace("{m}, ", ""))
    if count < 3:
        both_forms(f"ops.lp_pool{count}d", f"nn.LPPool{count}d", inputs, "2, {n}", "1, {n}, {k}, {flag}")
    if count > 1:
        sizes, ratios = (2, 3, 4)[:count], (0.5, 0.3, 0.75)[:count]
        options = ("2, {n}", f"2, {sizes}, None, {{flag}}", f"2, output_ratio={ratios}", "2, output_ratio=0.5")
        both_forms(f"ops.fractional_max_pool{count}d", f"nn.FractionalMaxPool{count}d", inputs, *options)
    pooled = [f"{each}; i{each[1:]}" for each in inputs]
    both_forms(f"ops.max_unpool{count}d", f"nn.MaxUnpool{count}d", pooled, "{n}", "{n}, {k}", "3, {k}, 1")

cases("ops.FractionalMaxPoolWithFixedKsize", "2, ({n}, {k}) |" + IMAGES[2] + "; f({m}, 3, 2) / 2")
cases("ops.FractionalMaxPool3DWithFixedKsize", "2, ({n}, {k}, 2) |" + IMAGES[3] + "; f({m}, 3, 3) / 2")
cases("ops.MaxPoolWithArgmaxV2", "({n}, {k}) |" + IMAGES[2], "3, ({n}, {k}), 1, 2, {flag} |" + IMAGES[2])
cases("ops.MaxPool3DWithArgmax", "{n}, {k}, 0 |" + IMAGES[3], "3, ({n}, {k}, 2), 1, (1, 2, 1), {flag} |" + IMAGES[3])
cases("nn.AvgPool1dExt", "{n} |" + IMAGES[1], "3, {k}, 1, {flag} |" + IMAGES[1])
cases("nn.AvgPool2dExt", "{n} |" + IMAGES[2], "3, {k}, 1, ceil_mode={flag} |" + IMAGES[2])
cases("nn.AvgPool3dExt", "{n} |" + IMAGES[3], "3, {k}, 1, {flag} |" + IMAGES[3])
cases("ops.Im2Col", "{n} |" + IMAGES[2], "(2, 3), {k}, 2, 1 |" + IMAGES[2], "3, pads=({n}, {k}) |" + IMAGES[2])
cases("ops.ChannelShuffle", "3 |" + IMAGES[2])

cases("ops.ResizeLinear1D", IMAGES[1] + "; ({n},)", IMAGES[1] + "; Tensor([{n}], ms.int32)")
cases(
    "ops.UpsampleNearest3D ops.UpsampleTrilinear3D",
    IMAGES[3] + "; [{n}, {k}, 5]; None",
    IMAGES[3] + "; None; [2.0, 1.5, 0.5]",
)
cases("ops.affine_grid ops.AffineGrid", "f({m}, 2, 3); ({m}, 3, {n}, {k})", "f({m}, 3, 4); ({m}, 3, {n}, {k}, 5)")
cases("ops.GridSampler2D", IMAGES[2] + "; f({m}, {n}, {k}, 2)")
cases("ops.GridSampler3D", IMAGES[3] + "; f({m}, {n}, {k}, 5, 3)")

cases("ops.bounding_box_encode", "f({n}, 4); f({n}, 4)")
cases("ops.bounding_box_decode", "f({n}, 4); f({n}, 4); (8, 8)")
cases("ops.check_valid", "f({n}, 4); f(3)")
cases("ops.crop_and_resize ops.CropAndResize", IMAGES[2] + "; f({n}, 4); i({n}); ({k}, 5)")
cases(
    "ops.SampleDistortedBoundingBoxV2",
    "use_image_if_no_bounding_boxes=True | i(3) + 9; Tensor([[[0, 0, 1, 1]] * {n}], ms.float32); f(1) / 2",
)

cases("ops.HSVToRGB ops.RGBToHSV", "f({m}, {n}, {k}, 3)", "f(*{s}, 3)")
cases("ops.AdjustHue ops.AdjustSaturation", "f(2, *{s}, 3); f()")
cases("nn.ImageGradients", "f(2, {m}, {n}, {k})")
