"""The dataset transforms, whose new classes pick their code by the type of their input."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from msfix.edits.splices import surround
from msfix.fixes.translate.rewrite import Rewrite, literal_of
from msfix.fixes.translate.stand_ins import TUPLE_COMPOSE, use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.source.site import Site

_ALWAYS_PYTHON = frozenset({
    "FiveCrop", "Grayscale", "HsvToRgb", "LinearTransformation", "RandomErasing", "RandomGrayscale",
    "RandomPerspective", "RgbToHsv", "TenCrop", "ToPIL",
})  # fmt: skip
_TAKES_PIL = frozenset({
    "AdjustGamma", "AutoContrast", "CenterCrop", "Compose", "Equalize", "Invert", "Pad", "RandomAffine", "RandomApply",
    "RandomChoice", "RandomColor", "RandomColorAdjust", "RandomCrop", "RandomHorizontalFlip", "RandomLighting",
    "RandomResizedCrop", "RandomRotation", "RandomSharpness", "RandomVerticalFlip", "Resize", "UniformAugment",
})  # fmt: skip


def _is_python(item: Site) -> bool:
    api = api_of(item)
    name = api.rpartition(".")[2].removesuffix("()") if api.startswith("dataset.vision.") else ""
    given = [*getattr(item.node, "args", ()), *(each.value for each in getattr(item.node, "keywords", ()))]
    gives_pil = "py_transforms" in api or ("c_transforms" not in api and list(map(literal_of, given)) == [True])
    return name in _ALWAYS_PYTHON or (name == "Decode" and gives_pil)


def python_compose(rewrite: Rewrite) -> None:
    """The new Compose gives a tuple, and hands on PIL images, only if one of its transforms is always Python's."""
    given = rewrite.call and [*rewrite.call.node.args, *(each.value for each in rewrite.call.node.keywords)]
    lists = origins(Site(rewrite.callee.source, given[0]), rewrite.trace.index) if given else [None]
    if not all(
        each and any(_is_python(Site(each.source, x)) for x in getattr(each.node, "elts", ())) for each in lists
    ):
        use_stand_in(rewrite, TUPLE_COMPOSE)


def native_transform(rewrite: Rewrite) -> None:
    """These turned a PIL image into an array first. The new ones would work on it with PIL, and give other pixels."""
    index, made = rewrite.trace.index, rewrite.call
    if made is None or rewrite.new.rpartition(".")[2] not in _TAKES_PIL:
        return
    if not any("PIL" in each.text or "py_transforms" in each.text or "to_pil" in each.text for each in index.sources):
        return
    for use in _uses(made, index):
        call = call_of(use)
        if call is not None and len(call.node.args) == 1 and not _is_array(Site(call.source, call.node.args[0])):
            image = Site(call.source, call.node.args[0])
            rewrite.changes.edits += surround(image, f"{rewrite.changes.spell(call, 'numpy.asarray')}(", ")")
    siblings = getattr(parent_of(made).node, "elts", [made.node])
    for node in reversed(siblings[: siblings.index(made.node)]):
        api = api_of(Site(made.source, node))
        if "c_transforms" in api or api.endswith("ToTensor()"):
            break
        if "py_transforms" in api or _is_python(Site(made.source, node)):
            rewrite.changes.doubts.append(f"{made.text} follows a PIL transform, so it would now resample with PIL")
            break


def _uses(made: Site, index: Index) -> Iterator[Site]:
    """Its own, and those of a loop's variable over the list that it stands in."""
    yield from uses_of_value(made, index)
    holder = parent_of(made)
    for use in uses_of_value(holder, index) if type(holder.node) in (ast.List, ast.Tuple) else ():
        loop = parent_of(use).node
        if type(loop) is ast.For and loop.iter is use.node and type(loop.target) is ast.Name:
            nodes = (node for node in ast.walk(loop) if getattr(node, "id", None) == loop.target.id)
            yield from (Site(use.source, node) for node in nodes)


def _is_array(image: Site) -> bool:
    return api_of(image).startswith("np.") or type(image.node) is ast.Starred
