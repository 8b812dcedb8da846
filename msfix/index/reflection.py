"""Code that changes how Python itself works, or that looks at a program's own code. It is found by an allow-list."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType

from msfix.index.flows import call_of
from msfix.index.syntax import ancestors, dotted, enclosing, memo, spelling
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.site import Site

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor neg eq ne lt le gt ge hash bool"
_ORDINARY = frozenset(
    f"__{word}__"
    for word in f"""all author call class contains del delattr delitem dict doc enter exit file future getattr getitem
    init iter len main module name next package post_init qualname repr setattr setitem slots str version
    {_OPERATORS}""".split()
)
"""The special names that the interpreter follows, or that only label things."""
_ONLY_LOOK = ("extract_stack", "getsource", "getsourcelines", "linecache", "SymbolTree")
"""They would notice an edit, but change no value."""
_WORDS = (
    "_getframe", "currentframe", "f_globals", "f_locals", "get_objects", "get_referrers", "getmembers", "meta_path",
    "methodcaller", "path_hooks", "setprofile", "settrace", "asyncio", "contextvars", "copyreg", "ctypes", "doctest",
    "marshal", "pkgutil", "runpy", "weakref", *_ONLY_LOOK,
)  # fmt: skip
"""The parts of Python and MindSpore that reach frames, source text or the import system, or run code later."""
_ARITHMETIC = frozenset(dir(int)) - frozenset(dir(object))
_PYTHONS = frozenset(name for kind in (type, int, list, dict, property, FunctionType) for name in dir(kind))
_SPECIAL = re.compile(r"__(?<!\w__)[a-z]\w*__\b")


def reflection_in(source: SourceFile, *, with_hooks: bool) -> Site | None:
    """The first use of any other special name, or of a frame or the like. A hook is one that the file defines."""
    known: dict[bool, Site | None] = memo(source, "reflection")
    if with_hooks not in known:
        words = {*_SPECIAL.findall(source.text), *(word for word in _WORDS if word in source.text)} - _ORDINARY
        words.difference_update(_ONLY_LOOK if with_hooks else ())
        known[with_hooks] = None
        with suppress(InvalidFile):
            known[with_hooks] = next(_uses(source, words, with_hooks), None)
    return known[with_hooks]


def _uses(source: SourceFile, words: set[str], with_hooks: bool) -> Iterator[Site]:
    for word in sorted(words):
        sites = [Site(source, node) for node in spelling(source, word)]
        if f"from {word} " in source.text:
            sites += [Site(source, node) for node in ast.walk(source.tree) if getattr(node, "module", None) == word]
        is_defined = any(type(site.node) is ast.FunctionDef for site in sites)
        if is_defined and word not in _PYTHONS and any(map(_is_called, sites)):
            continue  # an ordinary method with a fancy name
        if with_hooks if is_defined else word not in _ARITHMETIC:
            yield from (site for site in sites if _is_pythons(site, word) and not _sets_tuple_defaults(site))


def _is_called(site: Site) -> bool:
    """On a plain variable. A hook calls that of `super()`, of a base or of a member, to pass the work on."""
    receiver = getattr(site.node, "value", None)
    return call_of(site) is not None and type(receiver) is ast.Name and enclosing(site, ast.ClassDef) is None


def _sets_tuple_defaults(site: Site) -> bool:
    """`Point.__new__.__defaults__ = ...`, as for a named tuple. A class's own `__new__` is a hook anyway."""
    node = ancestors(site)[0] if getattr(site.node, "attr", None) == "__new__" else site.node
    return (dotted(node) or "").endswith(".__new__.__defaults__")


def _is_pythons(site: Site, word: str) -> bool:
    """Not a module's `__license__ = ...`, nor a name of the program's that is only spelled like one of `_WORDS`."""
    node = site.node
    if word in _WORDS:
        return type(node) in (ast.alias, ast.Attribute, ast.ImportFrom)
    return not (type(node) is ast.Name and type(node.ctx) is ast.Store and word != "__path__")
