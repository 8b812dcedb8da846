"""Adding and removing whole statements."""

from __future__ import annotations

import ast
import re

from msfix.edits.layout import indent_unit, indentation, line_end, quoted
from msfix.edits.splices import CannotEdit, Edit
from msfix.index.bindings import api_of
from msfix.index.syntax import (
    COMPREHENSIONS,
    ancestors,
    block_of,
    enclosing,
    first_line,
    free_name,
    scope_of,
    statement_of,
)
from msfix.source.file import SourceFile
from msfix.source.site import Site


def _starts_its_line(statement: Site) -> bool:
    source, node = statement
    return not source.text[source.line_starts[node.lineno - 1] : source.start(node)].strip(" \t\f")


def _above_comments(source: SourceFile, statement: Site) -> int:
    """The first line of a statement, counting the comments directly above it, which belong to it."""
    block = block_of(statement)
    place = block.index(statement.node)
    floor = (block[place - 1].end_lineno or 0) if place else first_line(statement.node) - 1
    line = first_line(statement.node)
    while line - 1 > floor and source.line(line - 1).lstrip().startswith("#"):
        line -= 1
    return line


def insert_before(statement: Site, text: str) -> list[Edit]:
    source, node = statement
    if not _starts_its_line(statement):
        return [Edit(source, source.start(node), source.start(node), f"{text}; ")]
    at = source.line_starts[_above_comments(source, statement) - 1]
    return [Edit(source, at, at, indentation(source, node.lineno) + text + line_end(source, node.lineno))]


def insert_after(statement: Site, text: str) -> list[Edit]:
    source, node = statement
    end = source.span(node)[1]
    line = source.line(node.end_lineno).rstrip("\r\n")
    at = source.line_starts[node.end_lineno - 1] + len(line)
    if not hasattr(node, "body") and (not _starts_its_line(statement) or source.text[end:at].strip()[:1] == ";"):
        return [Edit(source, end, end, f"; {text}")]
    return [Edit(source, at, at, line_end(source, node.end_lineno) + indentation(source, node.lineno) + text)]


def remove_statement(statement: Site) -> list[Edit]:
    """Remove a simple statement that has its lines to itself, and no comment. Otherwise it stays."""
    source, node = statement
    start, end = (
        source.line_starts[node.lineno - 1],
        source.line_starts[node.end_lineno - 1] + len(source.line(node.end_lineno)),
    )
    is_alone = _starts_its_line(statement) and not source.text[source.span(node)[1] : end].strip()
    if not is_alone or "#" in source.text[start:end] or len(block_of(statement)) < 2:
        return []
    return [Edit(source, start, end, "")]


def define_above(site: Site, definition: str) -> list[Edit]:
    """Add a top-level class or function above the definition that holds the node, or else below the imports."""
    source = site.source
    body = source.tree.body
    top = next(node for node in (site.node, *ancestors(site)) if node in body)
    earlier = body[: body.index(top)]
    imports = [at for at, node in enumerate(earlier) if isinstance(node, ast.Import | ast.ImportFrom)]
    if imports and not hasattr(top, "decorator_list") and source.path.suffix == ".py":
        top = body[imports[-1] + 1]  # rather than in the middle of a script
    if not _starts_its_line(Site(source, top)):
        raise CannotEdit
    line = _above_comments(source, Site(source, top))
    newline = line_end(source, line)
    blank = 0
    while blank < 2 and line - blank > 1 and not source.line(line - blank - 1).strip():
        blank += 1
    lines = re.sub(r"(?m)^(?:    )+", lambda indent: indent_unit(source) * (len(indent[0]) // 4), definition).split(
        "\n"
    )
    at = source.line_starts[line - 1]
    return [Edit(source, at, at, newline * (2 - blank) * (line > 1) + newline.join(lines) + newline * 3)]


def hoist(expression: Site, wanted: str) -> tuple[str, list[Edit]]:
    """Evaluate an expression into a new variable just before its statement. The caller replaces the expression."""
    statement = statement_of(expression)
    around = ancestors(expression)
    between = around[: around.index(statement.node)]
    is_plain = isinstance(statement.node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return | ast.Expr)
    if not is_plain or any(isinstance(node, (ast.Lambda, ast.IfExp, ast.BoolOp, *COMPREHENSIONS)) for node in between):
        raise CannotEdit
    source, start = expression.source, expression.source.start(expression.node)
    # A call that ends earlier in the statement would now run after this one.
    if any(isinstance(node, ast.Call) and source.span(node)[1] <= start for node in ast.walk(statement.node)):
        raise CannotEdit
    scope = scope_of(expression)
    taken = (getattr(node, "id", None) or getattr(node, "name", None) for node in ast.walk(scope.node))
    parameters = (node.arg for node in ast.walk(scope.node) if isinstance(node, ast.arg))
    name = free_name("", wanted, frozenset(filter(None, (*taken, *parameters))))
    text = (
        expression.text
        if "\n" not in expression.text or isinstance(expression.node, ast.Call)
        else f"({expression.text})"
    )
    return name, insert_before(statement, f"{name} = {text}")


def insert_item_before(item: Site, text: str, name: str) -> list[Edit]:
    """Add a layer before one that stands in a list, in a list of (name, layer) pairs, or in a SequentialCell's call."""
    source, parent = item.source, ancestors(item)[0]
    if isinstance(parent, ast.Tuple) and len(parent.elts) == 2 and isinstance(parent.elts[0], ast.Constant):
        item, parent = Site(source, parent), ancestors(item)[1]
        text = f"({quoted(source, free_name(source.segment(parent), name), parent)}, {text})"
    statement = statement_of(item)
    if (
        isinstance(parent, ast.Call)
        and getattr(parent.func, "attr", "") == "append"
        and getattr(statement.node, "value", None) is parent
    ):
        if enclosing(item, ast.For, ast.While) is not None:
            raise CannotEdit
        return insert_before(statement, f"{source.segment(statement.node.value.func)}({text})")
    is_argument = (
        isinstance(parent, ast.Call)
        and item.node in parent.args
        and api_of(Site(source, parent.func)) == "nn.SequentialCell"
    )
    if not (is_argument or isinstance(parent, ast.List)):
        raise CannotEdit
    line = item.node.lineno
    gap = line_end(source, line) + indentation(source, line) if _starts_its_line(item) else " "
    return [Edit(source, source.start(item.node), source.start(item.node), f"{text},{gap}")]
