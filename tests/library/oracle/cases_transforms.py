"""Dataset transforms, called on one array. test_pipelines.py runs them inside `map`."""

import msfix.library.framework.transforms  # noqa: F401
from msfix.library.externals import all_apis
from tests.library.oracle.axes import cases_into, listed

CASES = {}
cases = cases_into(CASES)

NOT_COMPARED = {
    name: "not in MindSpore 2.10"
    for name, api in all_apis().items()
    if api.form != "special" and (".c_transforms." in name or ".py_transforms." in name)
}

ARGUMENTS = {
    "RandomColorAdjust": "0.4",
    "RandomAffine": "10",
    "RandomColor": "",
    "Rescale": "0.5, 0.0",
    "GaussianBlur": "3",
    "CutOut": "2",
    "ToType": "np.float32",
    "RandomErasing": "1.0",
    "RandomGrayscale": "1.0",
    "RandomPerspective": "0.1, 1.0",
}


def vision(names):
    return " ".join(f"dataset.vision.{name}" for name in names.split())


def image(dice):
    frames = (2,) if dice.rarely() else ()
    return f"np.ones({(*frames, dice.pick(12, 9, 20), dice.pick(16, 9, 31), *dice.pick((3,), (1,), ()))}, np.uint8)"


def applied(name, value, *arguments):
    return f"ms.{name}({listed(arguments)})({value})"


@cases(vision("RandomHorizontalFlip RandomVerticalFlip RandomColorAdjust RandomAffine RandomColor RandomSharpness"))
@cases(vision("AutoContrast Equalize Invert Rescale HorizontalFlip VerticalFlip GaussianBlur CutOut RandomPosterize"))
@cases(vision("RandomSolarize ToType RandomErasing AutoAugment RandAugment TrivialAugmentWide ToNumpy"))
@cases(vision("HWC2CHW ToTensor"))
def plain(dice, name):
    return applied(name, image(dice), ARGUMENTS.get(name.rpartition(".")[2], ""))


@cases(vision("ToPIL RandomGrayscale RandomPerspective"))
def on_pil(dice, name):
    value = applied("dataset.vision.ToPIL", image(dice))
    if not name.endswith("ToPIL"):
        value = applied(name, value, ARGUMENTS[name.rpartition(".")[2]])
    return applied("dataset.vision.ToTensor", value)


def size(dice):
    return dice.pick(6, (4, 8), [5, 3], 9, 24)


@cases(vision("Resize CenterCrop RandomCrop RandomResizedCrop"))
def resized(dice, name):
    return applied(name, image(dice), size(dice))


@cases(vision("Decode RandomCropDecodeResize"))
def decoded(dice, name):
    encoded = f"ms.dataset.vision.encode_jpeg({image(dice)})"
    return applied(name, encoded, *(size(dice),) * name.endswith("Resize"))


@cases(vision("RandomRotation"))
def rotated(dice, name):
    return applied(name, image(dice), 30, f"expand={dice.pick(False, True)}")


@cases(vision("Pad"))
def padded(dice, name):
    return applied(name, image(dice), dice.pick(2, (1, 2, 3, 5), (1, 3)))


@cases(vision("Normalize"))
def normalized(dice, name):
    count = dice.pick(3, 1)
    return applied(name, image(dice), [0.5] * count, [0.2] * count, *dice.pick((), ("is_hwc=False",)))


@cases("dataset.transforms.TypeCast")
def cast(dice, name):
    return applied(name, image(dice), dice.pick("ms.float32", "np.int32"))


@cases("dataset.transforms.OneHot")
def one_hot(dice, name):
    return applied(name, f"np.zeros({dice.pick((), (1,), (3,), (2, 1))}, np.int32)", dice.pick(5, 1))
