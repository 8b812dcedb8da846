"""Code that changes how Python itself works, or that looks at a program's own code. It is found by an allow-list."""

from __future__ import annotations

import ast
import re
from contextlib import suppress

from msfix.index.syntax import memo, spelling
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.site import Site

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor neg eq ne lt le gt ge hash bool"
_ORDINARY = frozenset(
    f"__{word}__"
    for word in f"""all author call class contains delattr delitem dict doc enter exit file future getattr getitem init
    iter len main module name next package post_init qualname repr setattr setitem slots str version
    {_OPERATORS}""".split()
)
"""The special names that the interpreter follows, or that only label things."""
_HOOKS = (
    "_getframe", "currentframe", "doctest", "f_globals", "f_locals", "getmembers", "getsource", "getsourcelines",
    "meta_path", "path_hooks", "setprofile", "settrace",
)  # fmt: skip
_SPECIAL = re.compile(r"__(?<!\w__)\w+__\b")


def reflection_in(source: SourceFile) -> Site | None:
    """The first use of any other special name, or of a frame or the like."""
    known = memo(source, "reflection")
    if not known:
        words = {*_SPECIAL.findall(source.text), *(word for word in _HOOKS if word in source.text)} - _ORDINARY
        sites = (Site(source, node) for word in sorted(words) for node in spelling(source, word))
        known[None] = None
        with suppress(InvalidFile):
            known[None] = next((site for site in sites if not _only_labels(site)), None)
    return known[None]  # type: ignore[no-any-return]


def _only_labels(site: Site) -> bool:
    """A module's `__license__ = ...`."""
    return type(site.node) is ast.Name and type(site.node.ctx) is ast.Store and site.node.id != "__path__"
