"""The imports and attributes of a file that do not resolve in MindSpore, whether or not the analysis reaches them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from msfix.catalogue import counterparts
from msfix.catalogue.lookup import MEASURED, is_bounded
from msfix.catalogue.modules import is_module, missing_prefix
from msfix.catalogue.versions import Version
from msfix.index.attributes import is_stored_from_outside
from msfix.index.bindings import Binder, api_of, bound_name, imported_as, meanings
from msfix.index.expectations import expects_failures
from msfix.index.flows import call_of
from msfix.index.optional_modules import is_optional
from msfix.index.project import Index
from msfix.index.syntax import FUNCTIONS, ancestors, memo, spelling, statements_in
from msfix.source.file import SourceFile
from msfix.source.site import Site

_INNER_IMPORT = re.compile(r" mindspore(?:(?<=[ \t]from mindspore)|(?<=[ \t]import mindspore)|(?<=  mindspore))")
_TORCH = re.compile(r"^[ \t]*(?:from|import) +torch\b", re.MULTILINE)
_ADAPTERS = re.compile(r"\b(?:from|import) +(?:mindnlp|mindhf|mindtorch|msadapter|ms_adapter|x2ms_adapter)\b")
_CONDITIONS = (ast.If, ast.IfExp, ast.BoolOp, ast.While, ast.Match, *FUNCTIONS)


class Missing(NamedTuple):
    """`site` is an attribute, a name in an import, or a whole `from` import whose module is what fails."""

    site: Site
    path: str

    @property
    def is_module(self) -> bool:
        is_imported = type(self.site.node) is ast.ImportFrom or type(ancestors(self.site)[0]) is ast.Import
        return is_imported or any(is_module(self.path, each) for each in MEASURED)


def imports_torch(source: SourceFile) -> bool:
    return "torch" in source.text and _TORCH.search(source.text) is not None


def has_adapter(index: Index) -> bool:
    """Whether the project uses a package that gives MindSpore's classes PyTorch's methods."""
    return index.remembered(has_adapter, lambda: any(_ADAPTERS.search(each.text) for each in index.sources))


def imports_of_mindspore(source: SourceFile) -> list[Binder]:
    known = memo(source, "imports_of_mindspore")
    if not known:
        nodes: Any = statements_in(source.tree) if _INNER_IMPORT.search(source.text) else source.tree.body
        imports = (node for node in nodes if type(node) in (ast.Import, ast.ImportFrom))
        binders = (Binder(alias, node) for node in imports for alias in node.names)
        known[None] = [each for each in binders if imported_as(each).partition(".")[0] == "mindspore"]
    return known[None]  # type: ignore[no-any-return]


def paths_spelled(source: SourceFile) -> set[str]:
    """What the dotted names of the text may mean. It is quick, and only says where to look in the tree."""
    known = memo(source, "paths_spelled")
    if not known:
        roots = {(bound_name(binder.node), imported_as(binder)) for binder in imports_of_mindspore(source)}
        used = ((name, path) for name, path in roots if f"{name}." in source.text)
        known[None] = {f"{path}.{rest}" for name, path in used for rest in _chains_from(name).findall(source.text)}
    return known[None]  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def _chains_from(name: str) -> re.Pattern[str]:
    """The name comes before the look-behind, since a search for a literal start is many times faster."""
    start = re.escape(f"{name}.")
    return re.compile(rf"{start}(?<![\w.]{start})(\w+(?:\.\w+)*)")


def _failing(path: str, target: Version | None, modules: int = 1) -> str | None:
    """If the release is not known, one that was not measured may have the name, unless it is known to be foreign."""
    prefix = missing_prefix(path, target, modules)
    return prefix if prefix and (is_bounded(target) or _has_row(path, prefix)) else None


def _has_row(path: str, prefix: str) -> bool:
    ends = (at for at in range(len(prefix), len(path) + 1) if path[at : at + 1] in (".", ""))
    return any(counterparts.for_path(path[:end]) for end in ends)


def failing_imports(source: SourceFile, target: Version | None) -> list[Missing]:
    found = []
    for alias, statement in imports_of_mindspore(source):
        module = getattr(statement, "module", None) or alias.name
        path = module if module is alias.name or alias.name == "*" else f"{module}.{alias.name}"
        if prefix := _failing(path, target, module.count(".") + 1):
            is_whole = type(statement) is ast.ImportFrom and len(prefix) <= len(module)
            found.append(Missing(Site(source, statement), module) if is_whole else Missing(Site(source, alias), path))
    return list(dict.fromkeys(found))


def is_below(path: str, start: str) -> bool:
    return f"{path}.".startswith(f"{start}.")


def missing_names(source: SourceFile, target: Version | None) -> Iterator[Missing]:
    """The uses of what a failing import binds are part of its finding."""
    if "mindspore" not in source.text:
        return
    imports = failing_imports(source, target)
    yield from imports
    for prefix in sorted({prefix for path in paths_spelled(source) if (prefix := _failing(path, target))}):
        if not any(is_below(prefix, each.path) or is_below(each.path, prefix) for each in imports):
            for node in spelling(source, prefix.rpartition(".")[2]):
                site = Site(source, node)
                if type(node) is ast.Attribute and type(node.ctx) is ast.Load and meanings(site) == {prefix}:
                    yield Missing(site, prefix)


def missing_at(site: Site, target: Version | None) -> Missing | None:
    """The name that fails at a node, or the import that has failed before it."""
    paths = meanings(site)
    for missing in failing_imports(site.source, target):
        is_here = site.node in (missing.site.node, *ancestors(missing.site)[:1]) or missing.site.node in ancestors(site)
        if is_here or all(is_below(path, missing.path) for path in paths):
            return missing
    is_spelled = type(site.node) is ast.Attribute and len(paths) == 1 and min(paths).startswith("mindspore.")
    return Missing(site, min(paths)) if is_spelled else None


def may_be_avoided(missing: Missing, index: Index) -> bool:
    """Whether the program may make that name, or expect it to fail, or use it only on a release that has it."""
    return is_guarded(missing.site, index) or (
        has_adapter(index) or is_stored_from_outside(index, missing.path.rpartition(".")[2])
    )


def is_guarded(site: Site, index: Index) -> bool:
    around = ancestors(site)
    for inner, outer in zip([site.node, *around], around, strict=False):
        if getattr(outer, "handlers", None) and (type(inner) is ast.ExceptHandler or _may_catch(site, outer)):
            return True
        if type(outer) is ast.With:
            managers = (api_of(Site(site.source, each.context_expr)) for each in outer.items)
            if any(name.startswith("contextlib.suppress") for name in managers):
                return True
        if type(outer) is ast.If and _is_never_true(Site(site.source, outer.test)) and inner in outer.body:
            return True
    if expects_failures(site.source) or is_optional(site.source, index):
        return True
    is_conditional = any(isinstance(node, _CONDITIONS) for node in around)
    return index.remembered(_probes, lambda: _probes(index)) and (is_conditional or not _is_among_imports(site, around))


def _is_among_imports(site: Site, around: list[Any]) -> bool:
    """Then nothing before it can have ended the program, or made a module."""
    if type(site.node) is ast.Attribute:
        return False
    body = site.source.tree.body
    earlier = body[: body.index([site.node, *around][-2])]
    return all(type(node) in (ast.Import, ast.ImportFrom, ast.Expr) for node in earlier)


def _may_catch(site: Site, statement: Any) -> bool:
    caught = (node for each in statement.handlers for node in getattr(each.type, "elts", [each.type]))
    others = ("builtins.KeyboardInterrupt", "builtins.OSError", "builtins.RuntimeError", "builtins.ValueError")
    return any(node is None or api_of(Site(site.source, node)) not in others for node in caught)


def _is_never_true(test: Site) -> bool:
    return api_of(test) == "typing.TYPE_CHECKING" or (type(test.node) is ast.Constant and not test.node.value)


def _probes(index: Index) -> bool:
    """Whether any code asks what is installed. Only the analysis can then tell which code a release runs."""
    for site in (*index.spelling("__version__"), *index.spelling("version")):
        statement = ancestors(site)[0]
        module = getattr(statement, "module", None) or ""
        if api_of(site).startswith("ms.") or module.startswith(("mindspore", "importlib")):
            return True
    for word in ("hasattr", "getattr", "dir", "getmembers", "getattr_static"):
        for site in index.spelling(word):
            given = getattr(ancestors(site)[0], "args", None) if call_of(site) else None
            is_lookup = word == "getattr" and type(given) is list and len(given) < 3
            if type(given) is list and given and not is_lookup and _is_mindspores(Site(site.source, given[0])):
                return True
    caught = (ancestors(site)[:2] for word in ("AttributeError", "ImportError") for site in index.spelling(word))
    handlers = (node for nodes in caught for node in nodes if type(node) is ast.ExceptHandler)
    texts = (source.text for source in index.sources)
    return any(map(_is_fallback, handlers)) or any(
        re.search(r"sys\.modules\[|pkg_resources|importlib.metadata", text) for text in texts
    )


def _is_mindspores(site: Site) -> bool:
    return any(name.partition(".")[0] == "mindspore" and "()" not in name for name in meanings(site))


def _is_fallback(handler: Any) -> bool:
    return type(handler.body[-1]) is not ast.Raise
