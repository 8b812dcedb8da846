"""Who uses what, across a project's files: globals through their imports, and classes through their bases."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msfix.index.bindings import (
    api_of,
    bound_in,
    canonical,
    home_of,
    meanings,
    occurrences,
    receiver_class,
    star_imports,
)
from msfix.index.syntax import ancestors, dotted, spelling, statements_in
from msfix.source.file import InvalidFile, SourceFile
from msfix.source.site import Site
from msfix.source.workspace import Workspace


class Elsewhere(NamedTuple):
    """What the rest of a project may do with the files of one part."""

    uses: tuple[str, ...] = ()
    """Paths."""
    derives_from: tuple[str, ...] = ()
    """The names of classes."""


class Index:
    """It reads only the statements that spell the word that it is asked about, so most of a project stays unread."""

    def __init__(self, workspace: Workspace, paths: Iterable[str], elsewhere: Elsewhere | None = None) -> None:
        self.elsewhere = elsewhere or Elsewhere()
        self._workspace = workspace
        self._paths = paths
        self.attribute_uses: dict[str, list[Use]] = {}  # as `uses_of` found them
        self._spelled: dict[str, list[Site]] = {}
        self._references: dict[tuple[Site, str], list[Site]] = {}
        self._subclasses: dict[Site, list[Site] | None] = {}
        self._facts: dict[object, bool] = {}

    def remembered(self, key: object, find: Callable[[], bool]) -> bool:
        """A fact about the whole project, found once."""
        if key not in self._facts:
            self._facts[key] = find()
        return self._facts[key]

    @cached_property
    def sources(self) -> list[SourceFile]:
        """The files that can be decoded."""
        found = []
        for source in filter(None, map(self._workspace.source, self._paths)):
            with suppress(InvalidFile):
                found += [source] if source.text else []
        return found

    def source(self, path: str) -> SourceFile | None:
        return self._workspace.source(path)

    def parses(self, source: SourceFile) -> bool:
        return self._workspace.parses(str(source.path))

    def folders_above(self, source: SourceFile) -> list[str]:
        return self._workspace.ancestors(str(source.path))

    def spelling(self, word: str) -> list[Site]:
        if word not in self._spelled:
            found = self._spelled[word] = []
            for source in self.sources:
                if word in source.text:
                    with suppress(InvalidFile):
                        found += [Site(source, node) for node in spelling(source, word)]
        return self._spelled[word]

    def references(self, home: Site, name: str) -> list[Site]:
        """All that may read a variable: its own names, and for a global what other files import, under any alias."""
        if (home, name) not in self._references:
            found = self._references[home, name] = []
            found += [Site(home.source, node) for node in occurrences(home, name) if type(node.ctx) is ast.Load]
            for site in self.outside_readers(home.source, name) if type(home.node) is ast.Module else ():
                found.append(site)
                if type(site.node) is ast.alias and (there := home_of(site, site.node.asname or name)):
                    found += self.references(there, site.node.asname or name)
            found[:] = dict.fromkeys(found)  # files that import one another by a star each lead to all the rest
        return self._references[home, name]

    def outside_readers(self, source: SourceFile, name: str) -> list[Site]:
        """The imports, attributes, star-imported names and strings that may mean a file's global."""
        return [site for site in self.spelling(name) if self._may_mean_global(site, source, name)]

    def _may_mean_global(self, site: Site, source: SourceFile, name: str) -> bool:
        node = site.node
        if type(node) is ast.alias:
            statement = ancestors(site)[0]
            module = "." * getattr(statement, "level", 0) + (getattr(statement, "module", None) or "")
            return type(statement) is ast.ImportFrom and self._may_export(site.source, module, source)
        if type(node) is ast.Attribute:
            owner = Site(site.source, node.value)
            modules = () if receiver_class(owner) else meanings(owner)
            return any(
                not module or "()" in module or self._may_export(site.source, module, source) for module in modules
            )
        if type(node) is ast.Name and site.source is not source and home_of(site, name) is None:
            return self._has_star_from_project(site.source)
        return type(node) is ast.Constant

    def _may_export(self, importer: SourceFile, module: str, source: SourceFile) -> bool:
        """Whether an imported module may be that file, or pass on its names by a star."""
        if canonical(module) or module.startswith(":"):
            return False
        found = self.imported_file(importer, module)
        if found is None:  # perhaps through `sys.path`
            return module.rpartition(".")[2] in (source.path.stem, source.path.parent.name)
        return found is source or self._has_star_from_project(found)

    def _has_star_from_project(self, source: SourceFile) -> bool:
        with suppress(InvalidFile):
            return any(each.level or not canonical(each.module or "") for each in star_imports(source))
        return True

    def imported_file(self, importer: SourceFile, module: str) -> SourceFile | None:
        dotted_name, workspace = module.lstrip("."), self._workspace
        if level := len(module) - len(dotted_name):
            folder = str(importer.path.parents[min(level, len(importer.path.parents)) - 1])
        else:
            folder = workspace.import_base(dotted_name, str(importer.path)) or ""
        path = folder and workspace.find(folder, dotted_name)
        return workspace.source(path) if path else None

    def classes_named(self, name: str) -> list[Site]:
        return [site for site in self.spelling(name) if type(site.node) is ast.ClassDef]

    def mentions(self, definition: Site) -> list[Site]:
        """The `references` to a class or function, apart from imports."""
        home = home_of(definition, definition.node.name)
        found = self.references(home, definition.node.name) if home else []
        if home is not None and type(home.node) is ast.ClassDef:
            found = [
                site for site in self.spelling(definition.node.name) if type(site.node) in (ast.Name, ast.Attribute)
            ]
        return [site for site in found if type(site.node) is not ast.alias]

    def subclasses(self, cls: Site) -> list[Site] | None:
        """At any depth. None if they cannot all be listed, as when the class is passed to code that makes classes."""
        if cls.node.name in self.elsewhere.derives_from and str(cls.source.path) in self.elsewhere.uses:
            return None
        if cls not in self._subclasses:
            self._subclasses[cls] = []  # in case the bases form a cycle
            self._subclasses[cls] = self._find_subclasses(cls)
        return self._subclasses[cls]

    def _find_subclasses(self, cls: Site) -> list[Site] | None:
        found: list[Site] = []
        for site in self.mentions(cls):
            parent = ancestors(site)[0]
            if type(parent) is ast.ClassDef and site.node in parent.bases:
                deeper = self.subclasses(Site(site.source, parent))
                if deeper is None:
                    return None
                found += [Site(site.source, parent), *deeper]
            elif _is_passed_on(site) and self._has_computed_bases:
                return None
        return found

    @cached_property
    def _has_computed_bases(self) -> bool:
        """Whether some class has a base that is a parameter, a variable or the result of a call."""
        for site in self.spelling("type"):
            call = ancestors(site)[0]
            if type(site.node) is ast.Name and type(call) is ast.Call and len(call.args) == 3:
                return True
        return any(_is_computed(Site(source, base)) for source in self.sources for base in _bases_in(source))


def _is_passed_on(site: Site) -> bool:
    """Whether a class is used as a value, not just called, tested for, or asked for a member."""
    parent = ancestors(site)[0]
    if type(parent) is ast.Call:
        return site.node is not parent.func and dotted(parent.func) not in ("super", "isinstance")
    return type(parent) is not ast.Attribute


def _bases_in(source: SourceFile) -> Iterator[ast.expr]:
    with suppress(InvalidFile):
        yield from (base for node in statements_in(source.tree) if type(node) is ast.ClassDef for base in node.bases)


def _is_computed(base: Site) -> bool:
    root = base.node
    while type(root) is ast.Attribute:
        root = root.value
    if type(root) is not ast.Name:
        return type(root) is not ast.Subscript or not api_of(Site(base.source, root.value))
    home = home_of(Site(base.source, root), root.id)
    return home is not None and any(type(node) not in (ast.alias, ast.ClassDef) for node, _ in bound_in(home)[root.id])


class Use(NamedTuple):
    site: Site
    stores: bool
    through: Site | None
    """The class, if the use is on `self` or in the class's own body."""
