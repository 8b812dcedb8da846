"""Questions about where a node stands, and which names its scope reads and binds."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from msfix.source.file import SourceFile
from msfix.source.site import Site

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


def _memo(source: SourceFile, name: str) -> dict[Any, Any]:
    return vars(source).setdefault(name, {})  # type: ignore[no-any-return]


def _descendants(top: ast.AST) -> dict[Any, Any]:
    """Each with its parent, in the order of `ast.walk`, which takes three times as long."""
    parents, nodes = {}, [top]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            for child in value if type(value) is list else (value,):
                if isinstance(child, ast.AST):
                    parents[child] = node
                    nodes.append(child)
    return parents


def ancestors(site: Site) -> list[Any]:
    """The nodes around one, nearest first, ending with the module."""
    parents = _memo(site.source, "parents")
    if not parents:
        parents.update(_descendants(site.source.tree))
    found, node = [], site.node
    while node in parents:
        node = parents[node]
        found.append(node)
    return found


def enclosing(site: Site, *kinds: type) -> Any:
    return next((node for node in ancestors(site) if isinstance(node, kinds)), None)


def statement_of(site: Site) -> Site:
    return site if isinstance(site.node, ast.stmt) else Site(site.source, enclosing(site, ast.stmt))


def scope_of(site: Site) -> Site:
    """The function or module whose variables the node sees first."""
    return Site(site.source, enclosing(site, *FUNCTIONS) or site.source.tree)


def block_of(statement: Site) -> list[ast.stmt]:
    parent = ancestors(statement)[0]
    return next(value for _, value in ast.iter_fields(parent) if isinstance(value, list) and statement.node in value)


def dotted(node: Any) -> str | None:
    """`a.b.c` for a name or a chain of attributes."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def uses(scope: Site, name: str) -> list[Any]:
    """Every read and write of a name, or of a chain such as `self.fc`, inside a node."""
    memo = _memo(scope.source, "uses")
    if scope.node not in memo:
        found = memo[scope.node] = {}
        for node in (scope.node, *_descendants(scope.node)):
            if type(node) is ast.Name or type(node) is ast.Attribute:
                found.setdefault(dotted(node), []).append(node)
    return memo[scope.node].get(name, [])  # type: ignore[no-any-return]


def reads(scope: Site, name: str) -> list[Any]:
    return [node for node in uses(scope, name) if isinstance(node.ctx, ast.Load)]


def writes(scope: Site, name: str) -> list[Any]:
    return [node for node in uses(scope, name) if not isinstance(node.ctx, ast.Load)]


def has_no_effect(node: ast.AST) -> bool:
    """Whether evaluating it is sure to change nothing, so that it can be dropped or repeated."""
    return not any(isinstance(part, ast.Call | ast.NamedExpr | ast.Yield | ast.Await) for part in ast.walk(node))


def can_be_dropped(site: Site) -> bool:
    """Whether a size expression only computes. It may call functions such as `int`, but not `sizes.pop()`."""
    calls = (node.func for node in ast.walk(site.node) if isinstance(node, ast.Call))
    names = [getattr(callee, "attr", None) or getattr(callee, "id", "") for callee in calls]
    return ":=" not in site.text and not any(re.search("pop|next|read|rand|input|send|choice", name) for name in names)


def as_operand(site: Site) -> str:
    """The node's text, in brackets if `.method()` could not follow it."""
    return site.text if isinstance(site.node, _ATOMS) else f"({site.text})"


def free_name(text: str, wanted: str, taken: frozenset[str] = frozenset()) -> str:
    """`wanted`, with a number if the text already has that word."""
    names = (wanted if number == 1 else f"{wanted}{number}" for number in range(1, 10_000))
    return next(name for name in names if name not in taken and not re.search(rf"\b{re.escape(name)}\b", text))


def is_bound_before(site: Site, name: str) -> bool:
    """Whether every path to the node has assigned a name that its function assigns at all."""
    scope = scope_of(site)
    arguments = getattr(scope.node, "args", None)
    if not writes(scope, name) or (
        arguments and any(getattr(node, "arg", None) == name for node in ast.walk(arguments))
    ):
        return True
    for child, parent in zip([site.node, *ancestors(site)], ancestors(site), strict=False):
        targets = (
            [parent.target] if isinstance(parent, ast.For) else [g.target for g in getattr(parent, "generators", ())]
        )
        if any(name in _targets(target) for target in targets):
            return True
        if isinstance(child, ast.stmt):
            block = block_of(Site(site.source, child))
            if _binds(block[: block.index(child)], name):
                return True
        if parent is scope.node:
            break
    return False


def _targets(target: ast.AST) -> Iterator[str | None]:
    return (dotted(node) for node in ast.walk(target) if isinstance(getattr(node, "ctx", None), ast.Store))


def _binds(block: list[ast.stmt], name: str) -> bool:
    for statement in block:
        if isinstance(statement, ast.Assign | ast.AugAssign) or (
            isinstance(statement, ast.AnnAssign) and statement.value
        ):
            if any(
                name in _targets(target)
                for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
            ):
                return True
        elif isinstance(statement, ast.If):
            if all(
                _binds(arm, name) or (arm and isinstance(arm[-1], ast.Raise | ast.Return))
                for arm in (statement.body, statement.orelse)
            ):
                return True
        elif isinstance(statement, ast.With) and _binds(statement.body, name):
            return True
    return False
