"""Changing the arguments of a call, and the parameters of a function. LibCST keeps their commas and comments right."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from typing import Any

from msfix.edits.layout import indentation, line_end
from msfix.edits.splices import CannotEdit, Edit, comments_in, replace, surround
from msfix.index.syntax import as_operand
from msfix.source.site import Site

MAX_SNIPPET = 4000
"""Characters given to LibCST, whose parser crashes the process on very long expressions."""


def _parse(text: str) -> tuple[Any, Any]:
    """The module, which prints nodes with their own line ends, and its first statement."""
    if len(text) > MAX_SNIPPET:
        raise CannotEdit
    import libcst

    try:
        module = libcst.parse_module(text)
    except libcst.ParserSyntaxError:
        raise CannotEdit from None
    return module, module.body[0]


class _Call:
    def __init__(self, site: Site) -> None:
        if not isinstance(site.node, ast.Call):
            raise CannotEdit
        self.site = site
        self.module, line = _parse(f"({site.text})")
        self.call = line.body[0].value.with_changes(lpar=(), rpar=())
        self.nodes: list[Any] = sorted([*site.node.args, *site.node.keywords], key=site.source.start)
        self.args = list(self.call.args)

    def edits(self) -> list[Edit]:
        return replace(self.site, self.module.code_for_node(self.call.with_changes(args=self.args)))

    def comments(self, *nodes: Any) -> bool:
        return any("#" in self.module.code_for_node(node) for node in nodes if hasattr(node, "deep_clone"))


def set_argument(call: Site, keyword: str, text: str, *, before: str = "") -> list[Edit]:
    """Add `keyword=text`, last or before another keyword, laid out like its neighbours."""
    import libcst

    spelled = next((item for item in getattr(call.node, "keywords", ()) if item.arg == keyword), None)
    if spelled is not None:
        return replace(Site(call.source, spelled.value), text)
    parsed = _Call(call)
    args, nodes = parsed.args, parsed.nodes
    if any(arg.star == "**" for arg in args) and before not in (getattr(node, "arg", None) for node in nodes):
        raise CannotEdit
    new = _parse(f"f({keyword}={text})")[1].body[0].value.args[0]
    place = next((at for at, node in enumerate(nodes) if before and getattr(node, "arg", "") == before), len(args))
    one_a_line = (
        len(nodes) > 1 and len({node.lineno for node in nodes[-2:]}) == 2 and nodes[-1].lineno > call.node.lineno
    )
    separator = libcst.Comma(whitespace_after=libcst.SimpleWhitespace(" "))
    if one_a_line:
        newline = libcst.Newline(line_end(call.source, nodes[0].lineno))
        indent = libcst.SimpleWhitespace(indentation(call.source, nodes[-1].lineno))
        gap = libcst.ParenthesizedWhitespace(libcst.TrailingWhitespace(newline=newline), last_line=indent)
        separator = libcst.Comma(whitespace_after=gap)
    if place < len(args):
        args.insert(place, new.with_changes(comma=separator))
    elif args:
        last = args[-1]
        args[-1] = last.with_changes(comma=separator, whitespace_after_arg=libcst.SimpleWhitespace(""))
        args.append(new.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg))
    else:
        args.append(new)
    return parsed.edits()


def remove_arguments(call: Site, values: Collection[ast.AST]) -> list[Edit]:
    """Remove the arguments whose value nodes are given. Their comments stay."""
    parsed = _Call(call)
    places = [
        at
        for at, node in enumerate(parsed.nodes)
        if node in values or getattr(node, "value", None) in values and isinstance(node, ast.keyword)
    ]
    gaps = (parsed.args[at].comma for place in places for at in {max(place - 1, 0), place})
    if parsed.comments(*gaps, *(parsed.args[place].whitespace_after_arg for place in places)):
        return [_without_comma_item(Site(call.source, parsed.nodes[place])) for place in places]
    for place in reversed(places):
        removed = parsed.args.pop(place)
        if place == len(parsed.args) and parsed.args:
            ending = {"comma": removed.comma, "whitespace_after_arg": removed.whitespace_after_arg}
            parsed.args[-1] = parsed.args[-1].with_changes(**ending)
    return parsed.edits()


def _without_comma_item(item: Site) -> Edit:
    """Remove an item and the comma after it, and its line if nothing else is on it."""
    source = item.source
    start, end = source.span(item.node)
    end += len(re.match(r"[ \t]*,?[ \t]*", source.text[end : end + 200])[0])  # type: ignore[index]
    line_start = source.line_starts[source.line_number(start) - 1]
    ending = re.match(r"\r\n|\r|\n", source.text[end : end + 2])
    if ending and not source.text[line_start:start].strip():
        start, end = line_start, end + len(ending[0])
    return Edit(source, start, end, "")


def rename_keyword(call: Site, old: str, new: str) -> list[Edit]:
    keyword = next((item for item in getattr(call.node, "keywords", ()) if item.arg == old), None)
    if keyword is None:
        raise CannotEdit
    start = call.source.start(keyword)
    return [Edit(call.source, start, start + len(old), new)]


def remove_parameter(function: Site, name: str) -> list[Edit]:
    """Remove a plain parameter that is not the first."""
    source, arguments = function.source, function.node.args
    defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
    place = [item.arg for item in arguments.args].index(name)
    previous, item = (defaults.get(node, node) for node in arguments.args[place - 1 : place + 1])
    start, end = source.span(previous)[1], source.span(item)[1]
    gap = source.text[start : source.start(arguments.args[place])]
    if not re.fullmatch(r"\s*,\s*", gap):
        if item is not arguments.args[place]:
            raise CannotEdit
        return [_without_comma_item(Site(source, item))]
    return [Edit(source, start, end, "")]


def call_method(receiver: Site, suffix: str) -> list[Edit]:
    """Put `.method(...)` after an expression."""
    bracketed = as_operand(receiver) != receiver.text
    return surround(receiver, "(" * bracketed, ")" * bracketed + suffix)


def replace_with_call(old: Site, callee: str, argument: Site) -> list[Edit]:
    """Replace an expression with a call on one of its parts. Comments in the rest move inside the brackets."""
    source = old.source
    (start, end), (first, last) = source.span(old.node), source.span(argument.node)
    comments = [text for offset, text in comments_in(old.text) if not first <= start + offset < last]
    opening, closing = f"{callee}(", ")"
    if comments:
        newline, indent = line_end(source, old.node.lineno), indentation(source, old.node.lineno)
        inner = indentation(source, old.node.lineno + 1)
        inner = newline + (inner if len(inner) > len(indent) else indent + "    ")
        opening += "".join(inner + text for text in comments) + inner
        closing = newline + indent + closing
    return [Edit(source, start, first, opening), Edit(source, last, end, closing)]


def call_as_subscript(call: Site, attribute: str, index: Site | None) -> list[Edit]:
    """Turn `x.method(index)` into `x.attribute[index]`, or `x.method()` into `x.attribute`."""
    source, callee = call.source, call.node.func
    name_end, end = source.span(callee)[1], source.span(call.node)[1]
    start = name_end - len(callee.attr)
    if index is None:
        return [Edit(source, start, end, attribute)]
    first, last = source.span(index.node)
    opening, closing = source.text[name_end:first], source.text[last:end]
    if "#" not in opening + closing:
        return [Edit(source, start, first, f"{attribute}["), Edit(source, last, end, "]")]
    if call.node.keywords or not opening.startswith("("):
        raise CannotEdit
    return [
        Edit(source, start, name_end + 1, f"{attribute}["),
        Edit(source, last, end, closing[:-1].removeprefix(",") + "]"),
    ]
