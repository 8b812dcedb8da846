"""Expressions that might give a width in the author's own terms, best first."""

from __future__ import annotations

import ast
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from msfix.domain.scopes import Class, External, Function
from msfix.domain.values import DictValue, Instance, ListValue
from msfix.fixes.size_targets import Target, is_in_function_of, parsed, value_in
from msfix.index.bindings import api_of
from msfix.index.syntax import (
    COMPREHENSIONS,
    ancestors,
    block_of,
    dotted,
    is_bound_before,
    reads,
    scope_of,
    statement_of,
    writes,
)
from msfix.library.framework.cells import is_cell
from msfix.shapes.dims import Traced, Value, is_int, is_numpy_integer
from msfix.source.site import Site

_MULTIPLES = (2, 3, 4, 8)
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "//": 2}
MAX_ATOMS = 60


def leaves(value: Value) -> set[object]:
    """The literals, options and config entries that a number was computed from."""
    found: set[object] = set()
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if type(item) is Traced and id(item) not in seen:
            seen.add(id(item))
            if len(item.origin) == 2:
                found.add(item.origin[1])
            else:
                pending += item.origin[1:]
    return found


def is_configured(value: Value, depth: int = 0) -> bool:
    if type(value) is not Traced or depth > 20:
        return False
    return value.origin[0] in ("option", "config") or any(is_configured(part, depth + 1) for part in value.origin[1:])


def factors(value: int, stop: Sequence[Value]) -> list[int]:
    """A product's operands, without ones. It is not split below the values in `stop`."""
    if type(value) is Traced and value.origin[0] in ("*", "numpy") and not any(value is other for other in stop):
        return [factor for part in value.origin[1:] for factor in factors(part, stop)]
    return [] if value == 1 else [value]


def _is_size(value: Value) -> TypeGuard[int]:
    return is_int(value) and not is_numpy_integer(value)


def _written_factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [*_written_factors(node.left), *_written_factors(node.right)]
    return [node]


def _operand(text: str, symbol: str, is_right: bool = False) -> str:
    node = parsed(text).tree.body[0].value  # type: ignore[attr-defined]
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Constant):
        return text
    operator = type(getattr(node, "op", None))
    binds = (operator is ast.Mult and (symbol != "//" or not is_right)) or (symbol in "+-" and operator is ast.FloorDiv)
    return text if binds or (symbol == "+" and operator is ast.Add) else f"({text})"


def _terms(value: int, stop: Sequence[Value]) -> list[int]:
    if type(value) is Traced and value.origin[0] == "+" and not any(value is other for other in stop):
        return [term for part in value.origin[1:] for term in _terms(part, stop)]
    return [value]


class Candidates:
    """For one faulty instance. Whether a candidate is right for the others is for the caller to check."""

    def __init__(self, target: Target, width: int, layer_sizes: set[object]) -> None:
        self.target, self.width, self.layer_sizes = target, width, layer_sizes
        self.scope = target.scope()
        self.around = around = scope_of(target.site)
        start = around.source.start(target.site.node)
        is_module = isinstance(around.node, ast.Module)
        self.text = around.source.text[max(start - 4000, 0) : start + 1000] if is_module else around.text
        every = dict(itertools.islice(self._atoms(), MAX_ATOMS * 8))
        # Reaching into a child's fields or a nested list reads worse than a number, so it is a last resort.
        self.remote = {
            text: value
            for text, value in every.items()
            if ("][" in text or (text.count(".") > 1 and self._is_in_layer(text))) and text not in self.text
        }
        self.atoms = {text: value for text, value in every.items() if text not in self.remote}
        self.is_local = True  # no literal was copied from another class or function

    def _is_in_layer(self, text: str) -> bool:
        child = value_in(self.scope, parsed(text.rpartition(".")[0]))
        return type(child) is Instance and is_cell(child)

    def __iter__(self) -> Iterator[str]:
        width, origin = self.width, leaves(self.width)
        traced = self._from_origin()
        is_product = len(_written_factors(self.target.site.node)) > 1
        related = {text: value for text, value in self.atoms.items() if not origin.isdisjoint(leaves(value))}
        siblings = dict(self._siblings())
        equal = [text for text, value in self.atoms.items() if value == width]
        exact = [text for text in equal if origin and (self.atoms[text] is width or leaves(self.atoms[text]) == origin)]
        # A name that is assigned once says more than a running count.
        yield from sorted(exact, key=lambda text: len(writes(self.around, text)) > 1)
        if not is_product:
            yield from (
                text for text, value in siblings.items() if value == width and origin and leaves(value) == origin
            )
        is_plain = traced.count("+") + traced.count("-") <= 2 and "-" not in traced.replace("[-", "")
        if self.is_local and is_plain:
            yield traced
        yield from (text for text in equal if text in related)
        # With no shared origin, an equal value may be chance, unless it sizes another layer.
        yield from (text for text in equal if leaves(self.atoms[text]) & self.layer_sizes)
        yield from filter(self._is_set_just_before, equal)
        yield from filter(self._is_unused_parameter, equal)
        yield from filter(self._sizes_the_alternative, equal)
        yield from self._combined(
            {**related, **{t: v for t, v in siblings.items() if not origin.isdisjoint(leaves(v))}}
        )
        yield traced if is_plain else str(int(width))
        yield from self._combined({**self.atoms, **siblings, **self.remote})
        yield traced

    def _is_set_just_before(self, text: str) -> bool:
        """And for nothing else, so that it is evidently this layer's size."""
        statement = statement_of(self.target.site)
        block, stores = block_of(statement), writes(self.around, text)
        previous = block[: block.index(statement.node)][-1:]
        is_only_store = bool(stores) and [getattr(each, "targets", None) for each in previous] == [stores]
        return is_only_store and not reads(self.around, text)

    def _is_unused_parameter(self, text: str) -> bool:
        arguments = getattr(self.around.node, "args", None)
        return any(each.arg == text for each in getattr(arguments, "args", ())) and not reads(self.around, text)

    def _sizes_the_alternative(self, text: str) -> bool:
        """Whether it is the first argument of the layer that another arm of the same `if` makes."""
        site = self.target.site
        choices, own = [node for node in ancestors(site) if type(node) is ast.If], block_of(statement_of(site))
        for node in reads(Site(site.source, choices[-1]), text) if choices else ():
            other = Site(site.source, node)
            call = ancestors(other)[0]
            if type(call) is ast.Call and call.args[:1] == [node] and block_of(statement_of(other)) is not own:
                return api_of(Site(site.source, call.func)).startswith("nn.")
        return False

    def extensions(self) -> Iterator[str]:
        """The author's name, with the term or factor that it lacks and that another name in scope holds."""
        text, stop = self.target.site.text, list(self.atoms.values())
        for symbol, parts in (("+", _terms(self.width, stop)), ("*", factors(self.width, stop))):
            for own, other in itertools.permutations(parts) if len(parts) == 2 else ():
                name = next((name for name, value in self.atoms.items() if value is other and name != text), None)
                if name is not None and type(other) is Traced and self.atoms.get(text) == own:
                    yield f"{text} {symbol} {name}"

    def _atoms(self) -> Iterator[tuple[str, int]]:
        """Integers in scope. Parameters come first, then locals, attributes, items and globals."""
        site, scope = self.target.site, self.scope
        # A global that the function does not read may be defined later, or by a script only.
        words = dict.fromkeys(re.findall(r"[^\W\d]\w*", self.text))  # in the order of the text
        local = list(scope.vars)[-MAX_ATOMS:]
        names = {name: scope.vars[name] for name in local if name != "_" and is_bound_before(site, name)}
        outer = scope.parent
        while outer is not None:
            unseen = (name for name in words if name in outer.vars and name not in scope.vars and name not in names)
            names |= {name: outer.vars[name] for name in unseen if reads(self.around, name)}
            outer = outer.parent
        level = names
        for _ in range(3):
            yield from ((text, value) for text, value in level.items() if _is_size(value))
            level = {text: part for name, value in level.items() for text, part in self._parts(name, value)}

    def _parts(self, name: str, value: Value) -> Iterator[tuple[str, Value]]:
        if type(value) is Instance and value.made is None or value is self.scope.receiver and value is not None:
            attrs: dict[str, Value] = getattr(value, "attrs", {})
            bound = (key for key in attrs if is_bound_before(self.target.site, f"{name}.{key}"))
            yield from ((f"{name}.{key}", attrs[key]) for key in bound if key.isidentifier())
        if type(value) is Class or (type(value) is Instance and type(value.cls) is Class):
            shared = {key: item for base in reversed(value.mro) for key, item in getattr(base, "attrs", {}).items()}
            yield from ((f"{name}.{key}", item) for key, item in shared.items() if is_int(item))
        elif type(value) is DictValue:
            keys = (key for key in value.items if type(key) is str and key.isidentifier())
            yield from ((f"{name}.{key}" if value.dotted else f'{name}["{key}"]', value.items[key]) for key in keys)
        elif type(value) is tuple or type(value) is ListValue:
            items = value if isinstance(value, tuple) else value.items or ()
            if 0 < len(items) <= 24:
                places = {key: at for key, at in self.scope.vars.items() if is_int(at) and self._is_bound(key)}
                named = {f"{name}[{key}]": at for key, at in places.items() if 0 <= at < len(items)}
                numbered = {f"{name}[{at}]": at for at in (-1, *range(len(items)))}
                spelled = [text for text in (*named, *numbered) if text in self.text]
                likely = list(numbered)[: 5 if len(items) <= 4 else 2]
                yield from ((text, items[{**named, **numbered}[text]]) for text in (*spelled, *likely))

    def _is_bound(self, name: str) -> bool:
        return is_bound_before(self.target.site, name)

    def _siblings(self) -> Iterator[tuple[str, int]]:
        """The size arguments of calls earlier in the same function, nearest first."""
        site = self.target.site
        source, start, around = site.source, site.source.start(site.node), ancestors(site)
        calls = [node for node in ast.walk(scope_of(site).node) if isinstance(node, ast.Call) and node not in around]
        nearby = sorted(calls, key=lambda node: (source.start(node) > start, abs(start - source.start(node))))
        for call in nearby[:MAX_ATOMS]:
            if any(isinstance(node, COMPREHENSIONS) and node not in around for node in ancestors(Site(source, call))):
                continue
            for node in (*call.args, *(keyword.value for keyword in call.keywords)):
                text = source.segment(node)
                names = [name for part in ast.walk(node) if (name := dotted(part))]
                is_short = (
                    isinstance(node, ast.BinOp | ast.Subscript | ast.Call) and "\n" not in text and len(text) < 80
                )
                if is_short and names and all(map(self._is_bound, names)) and _is_size(value := self._value(node)):
                    yield text, value

    def _value(self, node: ast.AST) -> Value:
        """Evaluated on the file's own nodes where possible, so that its origins are the width's."""
        calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
        callees = [value_in(self.scope, self.target.site.source, callee) for callee in calls]
        if not all(
            type(callee) is Function or (type(callee) is External and not callee.framework) for callee in callees
        ):
            return None
        return value_in(self.scope, self.target.site.source, node)

    def _combined(self, terms: dict[str, int]) -> Iterator[str]:
        width = self.width
        items = [(text, value) for text, value in terms.items() if value > 0][:MAX_ATOMS]
        yield from (text for text, value in items if value == width)
        for (first, a), (second, b) in itertools.combinations_with_replacement(items, 2):
            if a * b == width and first != second:
                yield f"{_operand(first, '*')} * {_operand(second, '*', True)}"
        for multiple in _MULTIPLES:
            yield from (
                f"{multiple} * {_operand(text, '*', True)}" for text, value in items if value * multiple == width
            )
            yield from (f"{_operand(text, '//')} // {multiple}" for text, value in items if value == width * multiple)
        for (first, a), (second, b) in itertools.combinations(items, 2):
            if a + b == width:
                yield f"{_operand(first, '+')} + {_operand(second, '+', True)}"

    def _from_origin(self) -> str:
        """The width's own computation, with a name wherever one in scope holds that very value."""
        site = self.target.site
        parts = factors(self.width, list(self.atoms.values())) or [1]
        texts = [self._express(part, 0) for part in parts]
        written = _written_factors(site.node)
        if (
            len(written) == 1
            and all(text.replace(" + ", "").isdigit() for text in texts)
            and not isinstance(site.node, ast.BinOp)
        ):
            return str(int(self.width))
        # A factor that is right stays as the author wrote it, in its place.
        missing = list(zip(parts, texts, strict=True))
        kept: list[str | None] = []
        for node in written:
            value = value_in(self.scope, site.source, node)
            match = next((pair for pair in missing if is_int(value) and pair[0] == value), None)
            kept.append(match and (site.source.segment(node) if match[1].isdigit() else match[1]))
            if match:
                del missing[[pair is match for pair in missing].index(True)]
        if len(written) == len(parts):
            texts = [text or missing.pop(0)[1] for text in kept]
        elif (
            len(written) < len(parts)
            and kept.count(None) == 1
            and all(text.isdigit() for _, text in missing)
            and len(written) > 2
        ):
            texts = [text or str(math.prod(part for part, _ in missing)) for text in kept]
        elif len(texts) == 2 and texts[1].isdigit() and not texts[0].isdigit():
            texts.reverse()
        return texts[0] if len(texts) == 1 else " * ".join(_operand(text, "*") for text in texts)

    def _express(self, value: int, depth: int) -> str:
        if type(value) is not Traced:
            return str(int(value))
        name = next((text for text, atom in self.atoms.items() if atom is value), None)
        if name is not None:
            return name
        symbol, *operands = value.origin
        if symbol == "+" and depth < 6:
            return self._sum(value, depth)
        if symbol in _PRECEDENCE and depth < 6:
            left, right = operands
            while symbol == "//" and type(left) is Traced and left.origin[0] == "//" and not self._is_named(left):
                left, right = left.origin[1], left.origin[2] * right
            parts = factors(left, list(self.atoms.values()))
            if symbol == "//" and len(parts) == 2 and right in parts:
                return self._express(parts[1 - parts.index(right)], depth + 1)
            was_local = self.is_local
            first, second = self._express(left, depth + 1), self._express(right, depth + 1)
            if symbol == "*" and second.isdigit() and not first.isdigit():
                first, second = second, first
            if not (first.isdigit() and second.isdigit()):
                return f"{_operand(first, symbol)} {symbol} {_operand(second, symbol, True)}"
            self.is_local = was_local if symbol == "//" else self.is_local
        elif symbol != "literal" or not is_in_function_of(operands[0], self.target.site):
            self.is_local = False
        return str(int(value))

    def _sum(self, value: int, depth: int) -> str:
        """Like terms are collected."""
        counts: dict[str, int] = {}
        numbers = []
        for term in _terms(value, list(self.atoms.values())):
            text = self._express(term, depth + 1)
            multiple = re.fullmatch(r"(\d+) \* ([\w.]+)", text)
            if text.isdigit():
                numbers.append(text)
            else:
                name = multiple[2] if multiple else text
                counts[name] = counts.get(name, 0) + (int(multiple[1]) if multiple else 1)
        named = [
            _operand(text, "+") if count == 1 else f"{count} * {_operand(text, '*')}" for text, count in counts.items()
        ]
        return " + ".join(named + (numbers if len(numbers) <= 3 else [str(sum(map(int, numbers)))]))

    def _is_named(self, value: Value) -> bool:
        return any(atom is value for atom in self.atoms.values())
