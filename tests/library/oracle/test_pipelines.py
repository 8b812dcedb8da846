"""Data pipelines on real MindSpore and through msfix: the shapes of the first row."""

import struct

import pytest

from msfix.analysis.snippet import evaluate
from tests.library.oracle.compare import PRELUDE, agrees, run_real

pytest.importorskip("mindspore")

HEADER = """\
import mindspore.dataset as ds
from mindspore.dataset import transforms, vision
class Source:
    def __len__(self): return 6
    def __getitem__(self, index): return np.ones((12, 16, 3), np.uint8), np.zeros(4, np.int32)
def rows():
    for _ in range(6):
        yield np.ones((5, 2), np.float32), 1
def pairs(): return ds.GeneratorDataset(Source(), ["image", "label"])
def triples(): return ds.NumpySlicesDataset((np.ones((6, 2)), np.ones((6, 3)), np.ones((6, 4))), ["a", "b", "c"])
def first(data): return next(data.create_tuple_iterator())
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    from PIL import Image

    root = tmp_path_factory.mktemp("data")
    (root / "train-images-idx3-ubyte").write_bytes(struct.pack(">4I", 2051, 6, 28, 28) + bytes(6 * 28 * 28))
    (root / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 2049, 6) + bytes(6))
    # The CIFAR readers expect files of 10,000 rows.
    for name, file, labels in (("cifar10", "test_batch.bin", 1), ("cifar100", "test.bin", 2)):
        (root / name).mkdir()
        with (root / name / file).open("wb") as stream:
            stream.truncate(10_000 * (labels + 3072))
    (root / "images" / "cat").mkdir(parents=True)
    for index, mode in enumerate(("L", "RGB")):
        Image.new(mode, (40, 30)).save(root / "images" / "cat" / f"{index}.jpg")
    return root.as_posix()


def both(snippet, folder):
    """What msfix infers, once it is seen to agree with the real row, and that row."""
    text = HEADER + snippet.replace("ROOT", folder)
    real, error = run_real(text)
    assert error is None
    for version in (None, (2, 10)):
        outcome = evaluate(PRELUDE + text, version)
        assert not outcome.faults
        assert agrees(outcome.value, real), f"the row is {real}, but msfix says {outcome.value}"
    return outcome.value, real


MNIST = "ds.MnistDataset('ROOT')"
IMAGES = "ds.ImageFolderDataset('ROOT/images', shuffle=False)"
NORMALIZE = "vision.Normalize([0.5] * 3, [0.2] * 3)"

KNOWN = [
    f"first({MNIST})",
    "first(ds.FashionMnistDataset('ROOT'))",
    "first(ds.KMnistDataset('ROOT'))",
    "first(ds.Cifar10Dataset('ROOT/cifar10', 'test', 4).batch(2, True))",
    "first(ds.Cifar100Dataset('ROOT/cifar100', 'test', 4))",
    f"first({MNIST}.map([vision.Resize((32, 32)), vision.Rescale(0.5, 0), vision.HWC2CHW()], 'image').batch(2, True))",
    f"first({MNIST}.map([vision.Resize(32), vision.Normalize([0.1], [0.3]), vision.HWC2CHW()]))",
    f"first({MNIST}.map([vision.RandomCrop(20, 4), vision.RandomHorizontalFlip(1.0), vision.ToTensor()]))",
    f"first({MNIST}.map(transforms.TypeCast(ms.int32), 'label').map(transforms.OneHot(10), 'label'))",
    f"first({IMAGES}.map([vision.Decode(), vision.Resize(20), vision.CenterCrop(16), {NORMALIZE}, vision.HWC2CHW()]))",
    f"first({IMAGES}.map([vision.RandomCropDecodeResize(8), vision.HWC2CHW()], 'image').batch(2, drop_remainder=True))",
    f"first({IMAGES}.map(transforms.Compose([vision.Decode(True), vision.Resize((8, 6)), vision.ToTensor()])))",
    "first(ds.ImageFolderDataset('ROOT/images', decode=True).map(vision.RandomResizedCrop((8, 6))))",
    "first(pairs())",
    "first(ds.GeneratorDataset(rows, ['x', 'y']))",
    "first(ds.GeneratorDataset(source=rows(), column_names=['x', 'y']))",
    "first(ds.GeneratorDataset([(np.ones(3), 1.0)] * 2, ['x', 'y']))",
    "first(ds.GeneratorDataset([np.ones((2, 3))] * 2, 'x'))",
    "first(ds.GeneratorDataset([([1, 2, 3], [4, 5])], ['x', 'y']))",
    "first(triples())",
    "first(ds.NumpySlicesDataset(np.ones((6, 2, 3))))",
    "first(ds.NumpySlicesDataset([[1, 2], [3, 4], [5, 6]]))",
    "first(ds.NumpySlicesDataset({'y': np.ones((6, 2)), 'x': np.ones(6)}))",
    "first(pairs().map(lambda x: x.transpose(2, 0, 1), 'image'))",
    "first(pairs().map(lambda x, y: (y, x[0]), ['image', 'label']))",
    "first(pairs().map(transforms.Compose([lambda x: x[:4], vision.HWC2CHW()]), 'image', 'pixels'))",
    "first(triples().map(lambda b: np.ones(7), 'b', 'z'))",
    "first(triples().map(lambda c, a: (c, a), ['c', 'a'], ['x', 'y']))",
    "first(triples().map(lambda a, c: (a, c), ['a', 'c'], ['c', 'a']))",
    "first(triples().map(lambda b: (b, np.ones(7)), 'b', ['x', 'y']))",
    "first(triples().map(lambda b, c: np.ones(7), ['b', 'c'], ['x']))",
    "first(pairs().batch(2, True).map(vision.Resize((4, 6))))",
    "first(triples().project(['c', 'a']))",
    "first(triples().rename('b', 'z').project(['z']))",
    "first(triples().shuffle(2).repeat(2).skip(1).take(4).filter(lambda a: True, 'a').batch(2, True).batch(2, True))",
    "first(triples().split([4, 2], False)[1])",
    "first(triples() + triples())",
    "first(triples().batch(3, True).map(lambda a: a.reshape(-1), 'a'))",
    "next(triples().create_tuple_iterator(['c', 'b'], output_numpy=True))",
    "next(triples().batch(2, True).create_dict_iterator())['b']",
    "next(iter(triples()))",
    "for a, b, c in triples().batch(2, True):\n    out = nn.Dense(3, 5)(b.astype(ms.float32))\nout",
]

PARTLY_KNOWN = [
    f"first({IMAGES})",
    f"first({IMAGES}.map([vision.Decode(), vision.Resize(20)]))",
    f"first({IMAGES}.map([vision.Decode(True), lambda image: image.resize((4, 6))]))",
    f"first({IMAGES}.map([vision.Decode(True), vision.Resize((8, 6)), lambda image: np.ones(image.size)]))",
    f"first({IMAGES}.map([vision.Decode(True), vision.Resize((8, 6)), lambda image: image.transpose(2)]))",
    f"first({IMAGES}.map([vision.Decode(True), vision.Resize((8, 6)), lambda image: image.convert('L')]))",
    f"first({IMAGES}.map([vision.Decode(True), vision.Grayscale(), vision.Resize((8, 6)), vision.ToTensor()]))",
    f"first({MNIST}.map([vision.ToPIL(), vision.ToNumpy()]))",
    f"first({MNIST}.map(vision.ToPIL()))",
    "first(triples().batch(4).skip(1))",
    "first(triples().batch(2, per_batch_map=lambda a, info: (np.ones((2, 9)),), input_columns=['a']))",
    "first(triples().batch(2, per_batch_map=lambda b, info: (b, b), input_columns='b', output_columns=['x', 'y']))",
    "first(triples().padded_batch(2, True, pad_info={'a': ([9], 0)}))",
    "first(triples().map(lambda a: [a, a], 'a'))",
    "first(triples().map(eval('lambda a: np.ones(9)'), 'a'))",
    "first(pairs().map(transforms.RandomChoice([vision.Resize((2, 2))])))",
    "first(ds.zip((triples(), pairs())))",
    "first(ds.GeneratorDataset([[np.ones(3), np.ones(3)]], ['x', 'y']))",
    "first(ds.GeneratorDataset([[np.ones(3)]], ['x']))",
    "first(ds.GeneratorDataset([(np.ones(3),), (np.ones(4),)], ['x'], shuffle=False).skip(1))",
    "first(ds.NumpySlicesDataset(([1, 2, 3],)))",
    "first(triples().map([lambda a: eval('(1, 2)'), lambda x, y: x], 'a'))",
    "first(triples().map([eval('lambda a: (a, a)'), lambda x, y: x], 'a'))",
    f"first({MNIST}.map([eval('lambda x: x[:, :, 0]'), vision.Resize((4, 6)), vision.HWC2CHW()]))",
    f"first({MNIST}.map([eval('lambda x: x'), vision.Resize((4, 6)), vision.Pad(1), vision.ToTensor()]))",
    f"first(pairs().map(eval('lambda x: x')).batch(2).map([vision.Resize((4, 6)), {NORMALIZE}]))",
    "first(pairs().map(eval('lambda x: x')).batch(2).map([vision.Resize((4, 6)), lambda x: x.transpose(0, 3, 1, 2)]))",
    f"first(pairs().map(eval('lambda x: np.stack([x, x])')).map([vision.CenterCrop(4), {NORMALIZE}]))",
]


def _shape(real):
    return real["shape"] if isinstance(real, dict) else real


@pytest.mark.parametrize("snippet", KNOWN)
def test_the_whole_row_is_known(snippet, folder):
    inferred, real = both(snippet, folder)
    assert str(inferred) == str(tuple(_shape(real)) if isinstance(real, dict) else tuple(map(_shape, real)))


@pytest.mark.parametrize("snippet", PARTLY_KNOWN)
def test_nothing_false_is_claimed(snippet, folder):
    both(snippet, folder)


def test_an_image_of_unknown_shape_is_known_again_after_the_usual_transforms(folder):
    steps = f"[eval('lambda x: x'), vision.Resize((4, 6)), {NORMALIZE}, vision.HWC2CHW()]"
    inferred, _ = both(f"first(pairs().map({steps}).batch(2, True))", folder)
    assert inferred[0].shape == (2, 3, 4, 6)
