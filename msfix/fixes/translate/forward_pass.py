"""Which statements before `loss.backward()` work out the loss, and which variables go in and out of them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msfix.edits.splices import CannotEdit
from msfix.fixes.translate.indices import is_numpys
from msfix.fixes.translate.receivers import is_made_as_parameter
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of, bound_in, home_of, occurrences
from msfix.index.project import Index
from msfix.index.syntax import COMPREHENSIONS, ancestors, block_of, dotted, scope_of
from msfix.source.site import Site

_PARAMETERS = ("weight", "bias", "parameters", "trainable_params")
_NUMBERS = ("item", "tolist", "numpy", "asnumpy", "shape", "size", "len", "float", "int")
_LEAVES = (ast.Break, ast.Continue, ast.Return, ast.Yield, ast.YieldFrom, ast.Await, ast.Global, ast.Nonlocal)


def _names(nodes: Iterable[Any], context: type) -> list[str]:
    """In the order of the text. The variables of comprehensions and lambdas are their own."""
    parts = [part for node in nodes for part in ast.walk(node)]
    loops = (each.target for part in parts if isinstance(part, COMPREHENSIONS) for each in part.generators)
    own = {part.id for target in loops for part in ast.walk(target) if type(part) is ast.Name}
    updated = [part.target for part in parts if type(part) is ast.AugAssign]
    found = [part for part in parts if type(part) is ast.Name and (type(part.ctx) is context or part in updated)]
    ordered = sorted(found, key=lambda part: (part.lineno, part.col_offset))
    return list(dict.fromkeys(part.id for part in ordered if part.id not in own))


def _written(statement: Any) -> set[str]:
    """With the objects that it stores into or appends to."""
    found = set(_names([statement], ast.Store))
    for node in ast.walk(statement):
        is_store = type(node) in (ast.Subscript, ast.Attribute) and type(node.ctx) is ast.Store  # type: ignore[attr-defined]
        if is_store or getattr(node, "attr", "") in ("append", "extend"):
            found.update(_names([node.value], ast.Load)[:1])  # type: ignore[attr-defined]
    return found


def _read_first(block: list[Any]) -> Iterator[str]:
    """The names that may be read before the block has assigned them."""
    assigned: set[str] = set()
    for statement in block:
        if type(statement) is ast.For:
            inner = set(_names([statement.target], ast.Store))
            reads = [*_names([statement.iter], ast.Load), *(x for x in _read_first(statement.body) if x not in inner)]
        elif type(statement) is ast.If:
            reads = [*_names([statement.test], ast.Load), *_read_first(statement.body), *_read_first(statement.orelse)]
        elif type(statement) is ast.With:
            reads = [*_names(statement.items, ast.Load), *_read_first(statement.body)]
        else:
            reads = _names([statement], ast.Load)
        yield from (name for name in reads if name not in assigned)
        assigned.update(_names([statement], ast.Store))


def _is_number(node: Any) -> bool:
    if type(node) is ast.BinOp:
        return _is_number(node.left) or _is_number(node.right)
    inner = getattr(node, "func", node.value if type(node) is ast.Subscript else node)
    return (getattr(inner, "attr", None) or getattr(inner, "id", "")) in _NUMBERS


class WorkedOutTwice(CannotEdit):
    """A statement that is run again holds a call, such as one that draws noise, which needs a name first."""

    def __init__(self, call: Site) -> None:
        super().__init__(f"`{call.text}` would be worked out twice")
        self.call = call


class ForwardPass:
    """`first` is the place in the block after any earlier step. `networks` is empty if they are not known.

    `dropped` are the `zero_grad()` statements that go.
    `wanted` are the names that a later step will read when it runs a statement again.
    """

    def __init__(
        self,
        backward: Site,
        loss: Site,
        first: int,
        networks: set[str],
        dropped: list[Any],
        wanted: set[str],
        index: Index,
    ) -> None:
        self._source, self._backward, self._networks, self._index = backward.source, backward, networks, index
        self.doubts: list[str] = []
        block = block_of(backward)
        end = block.index(backward.node)
        needed = self._needed = self._after_set_up(self._slice(block[:end], loss.node), block[:end])
        own = (each for each in needed if block.index(each) >= first and not self._only_prepares_data(each))
        self.start = min(map(block.index, own), default=end)
        if self.start == end and type(loss.node) is ast.Name:
            raise CannotEdit("the loss is worked out in another block")
        self.body = [each for each in block[self.start : end] if each not in dropped]
        if any(isinstance(node, _LEAVES) for each in self.body for node in ast.walk(each)):
            raise CannotEdit("the forward pass leaves its loop or function early")
        # A GAN's generator is run before the critic's step, and again here so that its gradients can be taken.
        live = [each for each in needed if self._may_use_parameters(each)]
        again = [each for each in needed if block.index(each) < first and self._is_live(each, needed, live)]
        if again and (
            not networks or any(type(each) is not ast.Assign or each.lineno != each.end_lineno for each in again)
        ):
            raise CannotEdit("the loss depends on what was worked out before an earlier step")
        self.repeated = [self._source.segment(each) for each in again]
        self.doubts += [f"`{text}` now runs twice" for text in self.repeated]
        for node in (node for each in again for node in ast.walk(each) if type(node) is ast.Call):
            is_derived = not set(_names(again, ast.Store)).isdisjoint(_names([node], ast.Load))
            if not is_derived and not self._may_use_parameters(node):
                raise WorkedOutTwice(Site(self._source, node))
        statements = [*again, *self.body, ast.Expr(loss.node)]
        stored = _names(statements, ast.Store)
        self.inputs = [name for name in dict.fromkeys(_read_first(statements)) if name in stored or self._varies(name)]
        self.read_again = _names(again, ast.Load)
        result = loss.node.id if type(loss.node) is ast.Name else "_"
        kept = (name for name in _names(self.body, ast.Store) if name != result)
        self.outputs = [
            result,
            *(name for name in kept if name in (*self.inputs, *wanted) or self._is_read_outside(name)),
        ]
        self._lay_out(block[self.start], dropped)

    def changes(self, node: Any) -> bool:
        return any(not _written(each).isdisjoint(_names([node], ast.Load)) for each in self.body)

    def gives_only_numbers(self) -> bool:
        """Besides the loss. `has_aux` raises unless there is a second tensor."""
        parts = (node for each in self.body for node in ast.walk(each) if isinstance(node, ast.Assign | ast.AugAssign))
        counts = [each for each in parts if _is_number(each.value) or type(each.value) is ast.Constant]
        names = (Site(self._source, node) for each in self.body for node in ast.walk(each) if type(node) is ast.Name)
        drawn = {each.text for each in names if each.text in self.outputs and is_numpys(each, self._index, set())}
        return len(self.outputs) > 1 and set(self.outputs[1:]) <= {*_names(counts, ast.Store), *drawn}

    def carries_over(self) -> bool:
        """Whether it builds on what it made in an earlier pass of its loop, as a sum of losses does."""
        loops = [node for node in ancestors(self._backward) if isinstance(node, ast.For | ast.While)]
        renewed = set(_names([each.target for each in loops[:1] if type(each) is ast.For], ast.Store))
        first = set(_read_first(loops[0].body)) - renewed if loops else set()
        return any(not first.isdisjoint(_written(each)) for each in self._needed)

    def _after_set_up(self, needed: list[Any], block: list[Any]) -> list[Any]:
        """In a script with no loop, the same block also makes the network and its optimizer."""
        listings = (at for at, each in enumerate(block) if type(each) is ast.Assign and self._sets_up(each))
        set_up = block[: max(listings, default=-1) + 1]
        parts = [
            node for each in set_up if each in needed and not self._makes_parameter(each) for node in ast.walk(each)
        ]
        used = (getattr(node, "func", node if self._is_lone_parameter(node) else None) for node in parts)
        if any(dotted(node) in self._networks for node in used):
            raise CannotEdit("the network is run before its optimizer is made")
        return [each for each in needed if each not in set_up]

    def _makes_parameter(self, statement: Any) -> bool:
        return api_of(Site(self._source, getattr(statement, "value", None))) == "ms.Parameter()"

    def _is_lone_parameter(self, node: Any) -> bool:
        is_read = type(node) is ast.Name and type(node.ctx) is ast.Load
        return is_read and is_made_as_parameter(Site(self._source, node), self._index)

    def _sets_up(self, assignment: Any) -> bool:
        callee = Site(self._source, getattr(assignment.value, "func", None))
        listings = (node for node in ast.walk(assignment.value) if getattr(node, "attr", "") in _PARAMETERS[2:])
        is_optimizer = "optim" in api_of(callee) or (api_of(callee).startswith("nn.") and any(listings))
        return is_optimizer or api_of(callee) == "ms.Parameter"

    def _slice(self, block: list[Any], loss: Any) -> list[Any]:
        wanted, found = set(self._tracked(loss)), []
        for statement in reversed(block):
            if not wanted.isdisjoint(_written(statement)) and not hasattr(statement, "decorator_list"):
                found.append(statement)
                wanted -= set(_names([statement], ast.Store)) if type(statement) is ast.Assign else set()
                wanted |= set(self._tracked(statement))
        return found[::-1]

    def _followed(self, node: Any) -> Iterator[Any]:
        """The nodes that gradients may flow back through."""
        callee = getattr(node, "func", None)
        managers = [each.context_expr for each in getattr(node, "items", ())]
        apis = [api_of(Site(self._source, each)) for each in (*managers, *([node] if callee else []))]
        if getattr(callee, "attr", "") not in ("detach", "item") and not any(
            x.endswith(("no_grad()", "stop_gradient()")) for x in apis
        ):
            yield node
            for child in ast.iter_child_nodes(node):
                yield from self._followed(child)

    def _tracked(self, node: Any) -> Iterator[str]:
        updated = [each.target for each in ast.walk(node) if type(each) is ast.AugAssign]
        names = (each for each in self._followed(node) if type(each) is ast.Name)
        return (each.id for each in names if type(each.ctx) is ast.Load or each in updated)

    def _only_prepares_data(self, statement: Any) -> bool:
        return not any(self._may_be_trained(Site(self._source, node)) for node in self._followed(statement))

    def _may_be_trained(self, part: Site) -> bool:
        """Anything but NumPy, an outside function, or a tensor's method on a value that is no parameter."""
        node = part.node
        if type(node) is ast.Call:
            api = api_of(Site(self._source, node.func))
            if api.startswith("np.") or (api and "()" not in api):
                return False
            return type(node.func) is not ast.Attribute or any(
                use.stores for use in uses_of(self._index, node.func.attr)
            )
        if type(node) is ast.Name:
            return node.id in self._networks or self._is_lone_parameter(node)
        return type(node) is ast.MatMult or getattr(node, "attr", "") in _PARAMETERS or dotted(node) in self._networks

    def _may_use_parameters(self, statement: Any) -> bool:
        if not self._networks:
            return not self._only_prepares_data(statement)
        nodes = list(self._followed(statement))
        callees = (node.func for node in nodes if type(node) is ast.Call)
        words = (getattr(callee, "id", None) or getattr(callee, "attr", "") for callee in callees)
        helpers = (
            each.node for word in words for each in self._index.spelling(word) if type(each.node) is ast.FunctionDef
        )
        return any(dotted(node) in self._networks for node in chain(nodes, *map(ast.walk, helpers)))

    def _is_live(self, statement: Any, needed: list[Any], live: list[Any]) -> bool:
        """It uses the parameters, or what an earlier statement made from them."""
        earlier = (
            each
            for each in needed[: needed.index(statement)]
            if not _written(each).isdisjoint(self._tracked(statement))
        )
        return statement in live or any(self._is_live(each, needed, live) for each in earlier)

    def _varies(self, name: str) -> bool:
        """Whether the loop around the step gives it a new value each time."""
        scope = scope_of(self._backward)
        around = ancestors(self._backward)
        loops = [node for node in around[: around.index(scope.node)] if isinstance(node, ast.For | ast.While)]
        return name in bound_in(scope) and name in _names(loops[:1], ast.Store)

    def _is_read_outside(self, name: str) -> bool:
        home = home_of(self._backward, name)
        if home is None or home != scope_of(self._backward):
            raise CannotEdit(f"`{name}` belongs to another scope")
        inside = {node for each in self.body for node in ast.walk(each)}
        reads = [node for node in occurrences(home, name) if node not in inside and type(node.ctx) is ast.Load]
        return any(not self._has_own_value(Site(self._source, node), name) for node in reads)

    def _has_own_value(self, read: Site, name: str) -> bool:
        """Whether a statement before the read, and not before the step as well, has assigned the name again."""
        around = [read.node, *ancestors(read)]
        for node, parent in zip(around, around[1:], strict=False):
            if type(parent) is ast.For and node in parent.body and name in _names([parent.target], ast.Store):
                return parent not in ancestors(self._backward)
            block = block_of(Site(read.source, node)) if isinstance(node, ast.stmt) else [node]
            for earlier in reversed(block[: block.index(node)]):
                if earlier is self._backward.node or earlier in ancestors(self._backward):
                    return False
                if type(earlier) is ast.Assign and name in _names([earlier], ast.Store):
                    return True
        return False

    def _lay_out(self, opening: Any, dropped: list[Any]) -> None:
        source = self._source
        self.first_line = opening.lineno
        strings = (
            node for each in self.body for node in ast.walk(each) if isinstance(node, ast.Constant | ast.JoinedStr)
        )
        if any(node.lineno != node.end_lineno for node in strings):
            raise CannotEdit
        gone = {each.lineno for each in dropped if "#" not in source.line(each.lineno)}
        above = next(line for line in range(self.first_line - 1, -1, -1) if line not in gone)
        is_first = all(each in dropped for each in block_of(self._backward)[: self.start])
        self.needs_gap = not is_first and source.line(above).strip()[:1] not in "#"
        self.lines = [line for line in range(self.first_line, self._backward.node.lineno) if line not in gone]
