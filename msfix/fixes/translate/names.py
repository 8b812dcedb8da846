"""Repairing a name that does not resolve. For an import, one fix holds the import and all the uses of what it binds."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from msfix.analysis.trace import Trace
from msfix.catalogue import counterparts, lookup
from msfix.catalogue.counterparts import PYTORCH, Counterpart
from msfix.catalogue.modules import exists, is_module, missing_prefix
from msfix.catalogue.versions import FROM_PYTORCH, TARGET, show_releases
from msfix.edits.imports import add_to
from msfix.edits.moves import already_imported, best_name, move_alias, remove_alias, rename_module
from msfix.edits.splices import CannotEdit, replace
from msfix.edits.statements import insert_after, remove_statement
from msfix.fixes.cells import rename_attribute
from msfix.fixes.translate.rewrite import Changes, Rewrite, Translation
from msfix.fixes.translate.rows import apply_row, rename_callee, require
from msfix.index.bindings import Binder, bound_in, bound_name, canonical, home_of, imported_as, meanings
from msfix.index.flows import parent_of
from msfix.index.missing_names import Missing, imports_torch, is_below
from msfix.index.syntax import ancestors, spelling
from msfix.source.site import Site


def explain(missing: Missing, trace: Trace) -> Translation:
    target, changes = TARGET.get(), Changes()
    prefix = missing_prefix(missing.path, target) or missing.path
    shown = prefix.replace(
        "mindspore.", "ms." * (prefix.count(".") == 1 and not hasattr(missing.site.node, "names")), 1
    )
    message = f"{shown} does not exist in MindSpore {show_releases(lookup.releases_for(target))}"
    try:
        if type(missing.site.node) is ast.Attribute:
            rename_callee(_translate(missing.site, missing.path, trace, changes)[0])
        else:
            _Import(missing, trace, changes).repair()
    except CannotEdit as reason:
        successor = lookup.successor_of(canonical(missing.path), lookup.releases_for(target))
        notes = (
            [f"there is no fix, because {reason}"] if reason.args else [f"perhaps use {successor}"] * bool(successor)
        )
        return Translation(missing.site, shown, message, "error", None, tuple(notes))
    return Translation(missing.site, shown, message, "error", changes.proposal(_described(changes)))


def _described(changes: Changes) -> str:
    steps = list(dict.fromkeys(changes.steps))
    return ", ".join(steps[:4]) + ", and more" * (len(steps) > 4)


def _row(path: str) -> Counterpart | None:
    """Its own, or one made from that of a module whose members all keep their names."""
    if row := counterparts.for_path(path):
        return row
    owner, _, name = path.rpartition(".")
    if owner == "mindspore" and FROM_PYTORCH.get() and lookup.kind(f"ops.{name}") == "function":
        owner = "mindspore.nn.functional"  # what PyTorch has in `torch` is in `ops` too
    module = _row(owner) if "." in owner else None
    if module is None or module.signature != "*":
        return None
    new = f"{module.new}.{name}"
    if is_module(f"mindspore.{new}", TARGET.get()):
        return module._replace(new=new)
    return module._replace(
        new=new, signature=None, doubt=f"{new} was not compared with PyTorch's" * (module.origin == PYTORCH)
    )


def _chain(site: Site, path: str) -> list[tuple[Site, str]]:
    """The node and the attributes that are read from it, longest first."""
    found = [(site, path)]
    while getattr((parent := parent_of(site)).node, "attr", None) and type(parent.node.ctx) is ast.Load:
        site, path = parent, f"{path}.{parent.node.attr}"
        found.insert(0, (site, path))
    return found


def _translate(site: Site, path: str, trace: Trace, changes: Changes) -> tuple[Rewrite, str]:
    """The longest start of the chain that has a row, and its old path."""
    chain = _chain(site, path)
    for at, (callee, old) in enumerate(chain):
        if (row := _row(old)) is not None:
            if row.origin == PYTORCH and imports_torch(site.source):
                raise CannotEdit
            if row.signature == "*":
                row = row._replace(signature=None)
            if at and is_module(f"mindspore.{row.new}", TARGET.get()):
                member = f"{row.new}.{chain[at - 1][0].node.attr}"
                if exists(f"mindspore.{member}", TARGET.get()) and row.origin == PYTORCH:
                    changes.doubts.append(f"{member} was not compared with PyTorch's")
                elif not exists(f"mindspore.{member}", TARGET.get()):
                    changes.doubts.append(f"{member} does not exist either")
            return apply_row(callee, row, trace, changes, restores=row.origin != PYTORCH or _is_pytorchs(old)), old
    raise CannotEdit


def _is_pytorchs(path: str) -> bool:
    """A name that MindSpore never had can only have PyTorch's meaning."""
    return FROM_PYTORCH.get() or canonical(path) != "nn.Linear"


class _Import:
    def __init__(self, missing: Missing, trace: Trace, changes: Changes) -> None:
        self.missing, self.trace, self.changes = missing, trace, changes
        self.source = missing.site.source
        self.is_whole = type(missing.site.node) is ast.ImportFrom
        self.statement = missing.site if self.is_whole else parent_of(missing.site)

    def repair(self) -> None:
        aliases = self.statement.node.names if self.is_whole else [self.missing.site.node]
        moves = {alias: self._repair_uses(Site(self.source, alias)) for alias in aliases}
        kept = {alias: move for alias, move in moves.items() if move is not None}
        self.changes.claims += [(self.source, name) for _, name in kept.values()]
        self.changes.steps[:0] = [f"import {path}" for path, _ in kept.values()] or ["drop the import"]
        if not kept:
            removal = remove_statement(self.statement) if self.is_whole else remove_alias(self.missing.site)
            is_only_name = self.is_whole or len(self.statement.node.names) == 1
            if not removal and not is_only_name:
                raise CannotEdit
            self.changes.edits += removal or replace(self.statement, "pass")
        elif self.is_whole:
            self._move_statement(kept)
        else:
            self.changes.edits += move_alias(self.missing.site, *kept[aliases[0]])

    def _move_statement(self, kept: dict[Any, tuple[str, str]]) -> None:
        by_module: dict[str, dict[Any, str]] = {}
        for alias, (path, name) in kept.items():
            module, _, last = path.rpartition(".")
            by_module.setdefault(module, {})[alias] = last if last == name else f"{last} as {name}"
        (module, items), *others = by_module.items()
        body, edits = self.source.tree.body, self.changes.edits
        earlier: list[Any] = body[: body.index(self.statement.node)] if self.statement.node in body else []
        homes = [node for node in earlier if getattr(node, "module", "") == module and node.names[0].name != "*"]
        if homes and not others and "*" not in items.values() and (removal := remove_statement(self.statement)):
            edits += [
                *removal,
                *(edit for item in items.values() for edit in add_to(Site(self.source, homes[0]), item)),
            ]
        elif len(items) == len(self.statement.node.names):
            edits += rename_module(self.statement, module)
            edits += [edit for alias, item in items.items() for edit in replace(Site(self.source, alias), item)]
        else:
            edits += replace(self.statement, f"from {module} import {', '.join(items.values())}")
            for module, items in others:
                edits += insert_after(self.statement, f"from {module} import {', '.join(items.values())}")

    def _repair_uses(self, alias: Site) -> tuple[str, str] | None:
        """What the import must bind now, and under which name. None if nothing needs it any more."""
        old = imported_as(Binder(alias.node, self.statement.node))
        if alias.node.name == "*":
            return self._repair_star()
        is_bare = type(self.statement.node) is ast.Import and not alias.node.asname
        uses, is_exported = self._uses(alias, old)
        if is_bare:  # `import mindspore.a.b` binds only `mindspore`
            for use, path in (each for site in uses for each in _chain(site, old) if each[1] == self.missing.path):
                rename_callee(_translate(use, path, self.trace, self.changes)[0])
            new = _row(self.missing.path)
            return (f"mindspore.{new.new}" if new and new.signature == "*" else "mindspore"), "mindspore"
        row = _row(old)
        has_home = row is not None and not row.new.startswith("=") and bool(row.new)
        path = f"mindspore.{row.new}" if row and has_home else ""
        shared = already_imported(alias, path, uses) if path and not is_exported else None
        name = shared or (bound_name(alias.node) if is_exported or "._" in path else best_name(alias, path))
        is_needed = is_exported
        for use in uses:
            is_needed |= self._repair_use(use, old, path, name if use.source is self.source else "")
        if not is_needed or shared:
            return None
        if row is None or not has_home:
            raise CannotEdit
        require(row.new)
        return path, name

    def _repair_use(self, use: Site, old: str, home: str, name: str) -> bool:
        """Whether it still goes through the import."""
        rewrite, _ = _translate(use, old, self.trace, self.changes)
        new = f"mindspore.{rewrite.new}"
        if rewrite.is_replaced:
            return False
        is_member = parent_of(use) == rewrite.callee and new.rpartition(".")[0] == home
        if not is_member and (rewrite.callee != use or new != home) and not _keeps_tail(rewrite, use, home):
            rename_callee(rewrite)
            return False
        if not is_member:
            require(rewrite.new)
        elif not exists(new, TARGET.get()):  # the import works then, and this use is a finding of its own
            self.changes.doubts.append(f"{rewrite.new} does not exist either")
        self.changes.edits += replace(use, name) if name else []
        if is_member and rewrite.callee.node.attr != new.rpartition(".")[2]:
            self.changes.edits += rename_attribute(rewrite.callee, new.rpartition(".")[2])
        return True

    def _uses(self, alias: Site, old: str) -> tuple[list[Site], bool]:
        """And whether other code may count on the name that the import binds."""
        name = bound_name(alias.node)
        home = home_of(alias, name)
        if home is None:
            raise CannotEdit
        binders = bound_in(home)[name]
        if any(type(each.node) is not ast.alias or imported_as(each) != old for each in binders):
            raise CannotEdit(f"`{name}` is bound to other things too")
        readers = self.trace.index.references(home, name)
        own = [each for each in readers if each.source is self.source and type(each.node) is ast.Name]
        outside = [each for each in readers if each not in own]
        reached = [each for each in outside if type(each.node) is ast.Name or _is_of_project(each)]
        is_listed = any(each.source is self.source or type(each.node) is not ast.Constant for each in outside)
        return own + reached, is_listed or len(binders) > 1 or self.source.path.name == "__init__.py"

    def _repair_star(self) -> tuple[str, str]:
        module = _row(self.missing.path)
        if module is None or module.signature != "*":
            raise CannotEdit
        require(module.new)
        for name in lookup.exported(canonical(self.missing.path)) or ():
            for use in self._starred(name):
                rewrite, _ = _translate(use, f"{self.missing.path}.{name}", self.trace, self.changes)
                if rewrite.new != f"{module.new}.{name}":
                    rename_callee(rewrite)
        return f"mindspore.{module.new}.*", "*"

    def _starred(self, name: str) -> Iterator[Site]:
        for node in spelling(self.source, name) if name in self.source.text else ():
            site = Site(self.source, node)
            if type(node) is ast.Name and all(is_below(path, self.missing.path) for path in meanings(site)):
                yield site


def _keeps_tail(rewrite: Rewrite, use: Site, home: str) -> bool:
    """`optim.lr_scheduler.StepLR`, when only what `optim` is has changed."""
    tail = rewrite.callee.text.removeprefix(use.text)
    return bool(home) and f"mindspore.{rewrite.new}" == home + tail


def _is_of_project(reader: Site) -> bool:
    """`module.name`, where the module is one of the project's."""
    if type(reader.node) is not ast.Attribute or not ancestors(reader):
        return False
    return all(path and "()" not in path for path in meanings(Site(reader.source, reader.node.value)))
