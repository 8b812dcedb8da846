"""Whether edits leave a name that no longer resolves."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from msfix.catalogue import lookup
from msfix.edits.splices import Edit
from msfix.index.attributes import uses_of, uses_on
from msfix.index.bindings import api_of, bound_in, canonical, home_of, module_of, star_imports, unbound_meaning
from msfix.index.project import Index
from msfix.index.syntax import spelling
from msfix.source.file import SourceFile
from msfix.source.site import Site


def loses_name(edits: Sequence[Edit], before: Index, after: Index) -> bool:
    """Only a word that an edit removes or writes can have changed its meaning."""
    words: dict[SourceFile, set[str]] = {}
    for source, start, end, content in edits:
        words.setdefault(source, set()).update(re.findall(r"[^\W\d]\w*", f"{source.text[start:end]} {content}"))
    for old, changed in words.items():
        new = after.source(str(old.path))
        assert new is not None
        for word in changed:
            if _unresolved(new, word) > _unresolved(old, word) or _is_global_lost(old, new, word, after):
                return True
            if _has_store(old, word) and _unstored_reads(word, after) > _unstored_reads(word, before):
                return True
    return False


def _unresolved(source: SourceFile, word: str) -> int:
    return sum(_is_unresolved(Site(source, node), word) for node in spelling(source, word))


def _is_unresolved(site: Site, word: str) -> bool:
    if type(site.node) is ast.Name:
        is_unbound = home_of(site, word) is None and not unbound_meaning(site.source, word)
        return is_unbound and all(canonical(each.module or "") for each in star_imports(site.source))
    owner = api_of(site).rpartition(".")[0] if type(site.node) is ast.Attribute else ""
    return owner in lookup.LISTED_IN_FULL and word[0] != "_" and lookup.kind(api_of(site)) is None


def _is_global_lost(old: SourceFile, new: SourceFile, word: str, after: Index) -> bool:
    if word in bound_in(module_of(new)) or word not in bound_in(module_of(old)):
        return False
    return any(type(site.node) is not ast.Constant for site in after.outside_readers(new, word))


def _has_store(source: SourceFile, word: str) -> bool:
    return any(type(node) is ast.Attribute and type(node.ctx) is ast.Store for node in spelling(source, word))


def _unstored_reads(word: str, index: Index) -> int:
    """The reads through `self`, in any file, of an attribute that nothing gives that object."""
    reads = [use for use in uses_of(index, word) if not use.stores and use.through is not None]
    classes = {use.through for use in reads if use.through is not None}
    bare = {cls for cls in classes if not any(use.stores for use in uses_on(index, word, cls))}
    return sum(use.through in bare for use in reads)
