"""Small classes with an old API's interface, for uses whose calls cannot all be found."""

from __future__ import annotations

import ast
import re

from msfix.edits.splices import replace
from msfix.edits.statements import define_above
from msfix.fixes.translate.rewrite import Rewrite
from msfix.index.syntax import ancestors, free_name
from msfix.source.site import Site

FIXED_RESIZE = '''class FixedResize(<nn.Cell>):
    """Resizes as ops.ResizeBilinear did."""

    def __init__(self, size, align_corners=False, half_pixel_centers=False):
        super().__init__()
        self.size = tuple(size)
        self.resize = <ops.ResizeBilinearV2>(align_corners, half_pixel_centers)

    def construct(self, x):
        return self.resize(x, self.size)'''

BILINEAR_RESIZE = '''class BilinearResize(<nn.Cell>):
    """Resizes as nn.ResizeBilinear did."""

    def __init__(self, half_pixel_centers=False):
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(self, x, size=None, scale_factor=None, align_corners=False):
        if size is None:
            size = (x.shape[2] * scale_factor, x.shape[3] * scale_factor)
        return <ops.ResizeBilinearV2>(align_corners, self.half_pixel_centers)(x, size)'''

TUPLE_COMPOSE = '''class TupleCompose:
    """Runs transforms in turn and always gives a tuple, as py_transforms.Compose did."""

    def __init__(self, transforms):
        self.transforms = transforms

    def __call__(self, *data):
        for transform in self.transforms:
            data = transform(*data)
            data = data if isinstance(data, tuple) else (data,)
        return data'''


def use_stand_in(rewrite: Rewrite, definition: str) -> None:
    callee, changes = rewrite.callee, rewrite.changes
    source, body = callee.source, callee.source.tree.body
    top = [callee.node, *ancestors(callee)][-2]
    wanted, purpose = re.findall(r"\w+", definition)[1], definition.split('"""')[1]
    earlier = body[: body.index(top) + 1]
    name = next(
        (node.name for node in earlier if type(node) is ast.ClassDef and ast.get_docstring(node) == purpose), ""
    )
    if not name:
        name = free_name(source.text, wanted)
        # Above the first definition that follows all the imports so far, so that later uses find it.
        last_import = max((at for at, node in enumerate(earlier) if hasattr(node, "names")), default=-1)
        anchor = Site(source, next((node for node in earlier[last_import + 1 :] if hasattr(node, "name")), top))
        text = re.sub(r"<([\w.]+)>", lambda match: changes.spell(anchor, match[1]), definition)
        changes.edits += define_above(anchor, text.replace(wanted, name, 1))
        changes.claims.append((source, wanted))
    changes.edits += replace(callee, name)
    changes.steps.append(f"use a small class, {name}")
    rewrite.is_replaced = True
