"""Inside a class, Python spells `__width` as `_Class__width`."""

from __future__ import annotations

import ast
import re

from msfix.index.syntax import memo
from msfix.source.file import SourceFile

_PRIVATE = re.compile(r"__(?<!\w__)\w+\b(?<!__)")


def mangled(cls: ast.ClassDef, name: str) -> str:
    return f"_{cls.name.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name


def mangle(source: SourceFile, cls: ast.ClassDef) -> bool:
    """Note the real name on each private attribute in the class. Returns whether it may have any."""
    known = memo(source, "mangled")
    if cls not in known:
        known[cls] = _PRIVATE.search(source.text, *source.span(cls)) is not None
        for node in ast.walk(cls) if known[cls] else ():
            if type(node) is ast.Attribute:
                vars(node)["real_name"] = mangled(cls, node.attr)
    return known[cls]  # type: ignore[no-any-return]


def attribute_name(node: ast.Attribute) -> str:
    return getattr(node, "real_name", node.attr)
