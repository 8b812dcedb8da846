"""Code that is meant to fail, as tests are."""

from __future__ import annotations

import ast
import os
from typing import Any

from msfix.index.bindings import UNKNOWN, api_of, bound_in, canonical, meanings
from msfix.index.project import Index
from msfix.index.syntax import ancestors, memo, names_in, spelling
from msfix.source.file import SourceFile
from msfix.source.site import Site

SWALLOWS = (
    "contextlib.ExitStack", "contextlib.suppress", "np.testing.assert_raises", "pytest.Raises", "pytest.raises",
)  # fmt: skip
"""How the names of the APIs begin that let an exception of their block, or of the function that they call, pass."""
_MARKS = ("xfail", "expectedFailure", "skip", "skipIf", "skipUnless", "skipif", "skipTest")
_PYTEST_HOOKS = (b"autouse", b"def pytest_", b"def setup_", b"usefixtures")
_EXPECTATIONS = (*_MARKS, "assertRaises", "assertRaisesRegex", "assert_raises", "raises")


def is_assertion_of_failure(method: str) -> bool:
    """For the methods of `unittest.TestCase`."""
    return method.startswith("assertRaises")


def may_swallow(manager: Site) -> bool:
    """For a context manager of which nothing else is known. Only one that is plainly a library's is taken not to."""
    found = meanings(manager)
    return any(not name or name[0] in ".:" or canonical(name).startswith(SWALLOWS) for name in found)


def is_expected_to_fail(index: Index, definition: Site) -> bool:
    """Whether a test is marked so, or may be, or a helper or Cell serves tests in its file that expect a failure."""
    return (
        _is_marked(index, definition)
        or "Traceback (most recent call last):" in (ast.get_docstring(definition.node) or "")  # as doctest spells it
        or _is_prepared_by_pytest(index, definition.source)
        or (expects_failures(definition.source) and bool(index.mentions(definition)))
    )


def expects_failures(source: SourceFile) -> bool:
    known = memo(source, "expects_failures")
    if not known:
        known[None] = _has_expectation(source)
    return bool(known[None])


def _has_expectation(source: SourceFile) -> bool:
    sites = (Site(source, node) for word in _EXPECTATIONS if word in source.text for node in spelling(source, word))
    return any(
        type(site.node) is ast.alias or is_assertion_of_failure(getattr(site.node, "attr", "")) or api_of(site)
        for site in sites
    )


def _is_marked(index: Index, definition: Site) -> bool:
    """The test itself, its class, or its module."""
    tests = [source for source in index.sources if _may_hold_tests(source)]
    marks = [
        site for word in _MARKS if tests for site in index.spelling(word) if site.source in tests and _is_mark(site)
    ]
    if not marks:
        return False
    source = definition.source
    around = [definition.node, *ancestors(definition)[:-1]]
    around += getattr(definition.node, "body", ())
    code = [definition.node, *(each for node in around[1:] for each in getattr(node, "decorator_list", ()))]
    for scope in ancestors(definition):
        code += [binder.statement for binder in bound_in(Site(source, scope)).get("pytestmark", ()) if binder.statement]
    # A mark may be stored under any name, in any file.
    names = {name for node in code for name in names_in(node)}
    decorators = (Site(source, each) for node in around for each in getattr(node, "decorator_list", ()))
    return any(_applies(mark, source, code, names) for mark in marks) or any(map(_may_be_mark, decorators))


def _is_mark(site: Site) -> bool:
    if type(site.node) is ast.alias:
        return canonical(getattr(ancestors(site)[0], "module", None) or "") != UNKNOWN
    return getattr(site.node, "attr", "") == "skipTest" or api_of(site).startswith(("pytest.", "unittest."))


def _applies(mark: Site, source: SourceFile, code: list[Any], names: set[str]) -> bool:
    around = ancestors(mark)
    if mark.source is source and any(node in around for node in code):
        return True
    stored = getattr(around[-2], "targets", None) or [mark.node]
    return any(
        (getattr(node, "asname", None) or getattr(node, "id", None) or getattr(node, "name", "")) in names
        for node in stored
    )


def _is_prepared_by_pytest(index: Index, source: SourceFile) -> bool:
    """Whether hooks or fixtures that the tests do not name may mark them, or set things up for them."""
    if not (source.path.stem.startswith("test_") or source.path.stem.endswith("_test")):
        return False
    found = (index.source(os.path.join(folder, "conftest.py")) for folder in index.folders_above(source))
    return any(word in each.raw for each in (source, *filter(None, found)) for word in _PYTEST_HOOKS)


def _may_be_mark(decorator: Site) -> bool:
    """A test's decorator that the project defines."""
    return _may_hold_tests(decorator.source) and not api_of(decorator)


def _may_hold_tests(source: SourceFile) -> bool:
    known = memo(source, "may_hold_tests")
    if not known:
        known[None] = "unittest" in source.text or "pytest" in source.text
    return bool(known[None])
