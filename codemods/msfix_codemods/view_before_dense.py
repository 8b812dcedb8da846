from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

from msfix.codemod import (
    Diagnostic,
    Dim,
    Event,
    Leftovers,
    Proposal,
    Site,
    Tensor,
    Trace,
    Unknown,
    can_be_dropped,
    flatten_at,
    is_int,
    is_reached_blindly,
    is_written_through,
    may_be_rounded,
    producer,
    product,
    replace_with_call,
    reshape_target,
    resize,
    rule,
    same,
    show_shape,
    target_sites,
)
from msfix_codemods._common import CHECKPOINTS, called, is_feature_map

_PEERS: WeakKeyDictionary[Trace, dict[object, tuple[bool, bool]]] = WeakKeyDictionary()


@rule(roles="dense")
def view_before_dense(event: Event, trace: Trace) -> Diagnostic | None:
    """A `view` or `reshape` flattens the input of a Dense by hand.

    `nn.Flatten` says what is meant, and has no size that can go stale. When the reshape is provably a flatten, this is
    a warning, and the default fix uses `self.flatten`, which it adds if need be. Outside a Cell, or where
    other code could see a new child, it writes `nn.Flatten()(x)`. The fix is unsafe if the view's memory is written
    through, or if the Flatten may round what `to_float` or AMP keeps in float32. A reshape that merges batch and time,
    keeps an axis, is handed its whole shape, calls the project's code for a size, or cannot be proved is no finding.

    `view(-1, K)` of a feature map with a stale `K` becomes Flatten and a recomputed Dense. That is a default fix if
    the view crashes, and an unsafe one if it silently changes the batch.

    ```python
    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.fc = nn.Dense(48, 2)

        def construct(self, x):
            return self.fc(x.view(x.shape[0], -1))

    Net()(Tensor(np.ones((2, 3, 4, 4), np.float32)))
    ```

    becomes

    ```python
    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.flatten = nn.Flatten()
            self.fc = nn.Dense(48, 2)

        def construct(self, x):
            return self.fc(self.flatten(x))

    Net()(Tensor(np.ones((2, 3, 4, 4), np.float32)))
    ```
    """
    view = producer(event.inputs[0]) if event.inputs and not event.constructs else None
    if view is None or view.role != "reshape" or not view.api.startswith(("Tensor.", "ops.", "mint.", "mnp.")):
        return None
    if view.argument(0).site is None or type(view.result) is not Tensor or view.result.foreign:
        return None
    if trace.has_other_callee(view) or _takes_callers_shape(view):
        return None
    if not all(can_be_dropped(site, trace) for site in _other_arguments(view)):
        return None
    if _is_stale(view):
        return _stale(view, event, trace)
    if view.fault is not None or not _flattens(view, event):
        return None
    agree, keep_any_batch = _peers(view, event, trace)
    if not agree:
        return None
    return Diagnostic(
        view.site,
        f"this reshape only flattens the input of {called(event)}; nn.Flatten says so",
        "warning",
        lambda: _as_flatten(view, trace),
        holds_for_any_input=_reads_own_batch(view) or keep_any_batch,
        traced=False,
    )


def _peers(view: Event, dense: Event, trace: Trace) -> tuple[bool, bool]:
    """Whether all runs of the reshape flatten, and whether one does for any batch. Each run asks, so it is kept."""
    known = _PEERS.setdefault(trace, {})
    key = view.node, view.api, dense.node, dense.root.alone, _takes_many_features(dense)
    if key not in known:
        peers = trace.at(view)
        readers = {producer(call.inputs[0]): call for call in trace.at(dense) if call.inputs}
        agree = all(_agrees(other, readers.get(other, dense), dense.root.alone) for other in peers)
        known[key] = agree, any(map(_keeps_any_batch, peers))
    return known[key]


def _takes_callers_shape(view: Event) -> bool:
    """A helper that passes its parameter on as the whole shape is meant for other shapes too."""
    given, function = [site.node for site in _other_arguments(view)], view.frame.function
    if len(given) != 1 or function is None:
        return False
    shape = given[0].value if isinstance(given[0], ast.Starred) else given[0]
    return isinstance(shape, ast.Name) and any(
        isinstance(node, ast.arg) and node.arg == shape.id for node in ast.walk(function.node.args)
    )


def _takes_many_features(dense: Event) -> bool:
    return dense.made is not None and dense.made.argument("in_channels").value != 1


def _operand(view: Event) -> Tensor:
    x = view.args[0]
    return x if type(x) is Tensor else getattr(x, "as_tensor", None) or Tensor()


def _keeps_any_batch(view: Event) -> bool:
    x, target = _operand(view), reshape_target(view)
    return (
        x.shape != ()
        and target is not None
        and len(target) == 2
        and isinstance(target[0], Unknown)
        and target[0] is x.axis(0)
    )


def _reads_own_batch(view: Event) -> bool:
    operand, sizes = view.argument(0).site, target_sites(view)
    return operand is not None and len(sizes) == 2 and sizes[0].text == f"{operand.text}.shape[0]"


def _flattens(view: Event, dense: Event) -> bool:
    x, target = _operand(view), reshape_target(view)
    sizes = [size for size in target or () if is_int(size) or isinstance(size, Unknown)]
    if target is None or not len(target) == len(sizes) == 2:
        return False
    if x.shape is None:
        # Flatten rejects a vector, but then a single feature would arrive.
        return _keeps_any_batch(view) and (len(x.tail) > 1 or _takes_many_features(dense))
    if len(x.shape) < 3:
        return False
    if len(x.shape) == 3 and x.shape[1] == 1 and target[0] == -1:
        return False  # with a longer sequence it would merge batch and time
    return same(sizes[0], x.shape[0]) if sizes[0] != -1 else same(sizes[1], product(x.shape[1:]))


def _agrees(view: Event, dense: Event, has_no_caller: bool) -> bool:
    """What a class alone leaves unknown does not count against what real callers prove."""
    x = _operand(view)
    if view.fault is not None:
        return not view.proven
    is_vague = x.shape is None or not all(map(is_int, (*x.shape, *(reshape_target(view) or [None]))))
    return (
        _flattens(view, dense)
        or (x.shape is not None and len(x.shape) == 2 and _keeps_rows(view))
        or (view.root.alone and is_vague and (x.shape is None or len(x.shape) > 2) and not has_no_caller)
    )


def _keeps_rows(view: Event) -> bool:
    return (
        type(view.result) is Tensor and len(view.result.tail) == 2 and same(view.result.tail[0], _operand(view).axis(0))
    )


def _is_stale(view: Event) -> bool:
    x, target = _operand(view), reshape_target(view)
    if (
        target is None
        or len(target) != 2
        or target[0] != -1
        or not is_int(target[1])
        or x.shape is None
        or len(x.shape) < 3
    ):
        return False
    if view.conditional or view.tolerated or not all(map(is_int, x.shape[1:])) or not is_feature_map(x):
        return False
    return target[1] not in [product(x.shape[start:]) for start in range(len(x.shape))]


def _stale(view: Event, dense: Event, trace: Trace) -> Diagnostic:
    x, crashes = _operand(view), view.failed is not None
    width = product(x.tail[1:])
    result = view.result if type(view.result) is Tensor else Tensor()
    effect = "fails" if crashes else f"silently changes the batch, to {show_shape(result.tail)}"

    def flattened_width(call: Event) -> Dim:
        shaper = producer(call.inputs[0])
        if shaper is None or shaper.node is not view.node:
            return call.inputs[0].axis(-1)
        shape = _operand(shaper).shape
        return product(shape[1:]) if shape else Unknown()

    def fixes() -> Iterator[Proposal]:
        flatten = next(_as_flatten(view, trace))
        flatten = replace(flatten, unsafe=flatten.unsafe or not crashes)
        if dense.made is not None and dense.made.argument("in_channels").value == width:
            yield flatten
            return
        for resized in resize(dense, trace, "in_channels", flattened_width):
            yield Proposal(
                f"{flatten.description}, and {resized.description}",
                [*flatten.edits, *resized.edits],
                flatten.unsafe or resized.unsafe or is_reached_blindly(dense, trace, flattened_width),
                (*resized.notes, CHECKPOINTS),
                flatten.claims + resized.claims,
            )

    message = f"each sample of {x} has {width} values, so this reshape {effect}"
    return Diagnostic(view.site, message, "error" if crashes else "warning", fixes, explains=(view, dense))


def _as_flatten(view: Event, trace: Trace) -> Iterator[Proposal]:
    operand = view.argument(0).site
    assert operand is not None and isinstance(view.node, ast.Call)
    parts = (view.node.func, *view.node.args, *(keyword.value for keyword in view.node.keywords))
    dropped = [node for node in parts if operand.node not in (node, getattr(node, "value", None))]
    is_shared = any(map(is_written_through, trace.at(view)))
    notes: tuple[str, ...] = (
        "the view and its source share memory that may be changed in place, and a Flatten may copy it",
    ) * is_shared
    if view.fault is None and (reshape_target(view) or [None])[0] == -1 and trace.has_unseen_calls(view):
        notes += ("a call that msfix cannot follow may give this reshape other axes",)
    if view.fault is None and any(map(may_be_rounded, trace.at(view))):
        notes += ("the network is given another precision, and a Flatten casts its input where a reshape does not",)
    if view.fault is None and any(_operand(other).dtype_name == "bfloat16" for other in trace.at(view)):
        notes += ("nn.Flatten has no CPU kernel for bfloat16",)
    if any(getattr(other.result, "foreign", False) and not other.root.alone for other in trace.at(view)):
        notes += ("another call gives this reshape a value that may not be a MindSpore tensor",)
    for flatten in flatten_at(view, trace):
        leftovers = Leftovers(trace, view.site, dropped, f"{flatten.spelling} {operand.text}")
        edits = [*flatten.edits, *replace_with_call(view.site, flatten.callee, operand), *leftovers.edits]
        is_eager = flatten.imports_sooner and view.fault is None
        doubts = notes + ("it imports MindSpore at the top of a file that does so only on demand",) * is_eager
        yield Proposal(f"use {flatten.callee}", edits, bool(doubts), doubts, tuple(leftovers.claims))


def _other_arguments(view: Event) -> list[Site]:
    operand = view.argument(0).site
    nodes = (*view.node.args, *(keyword.value for keyword in view.node.keywords))
    return [Site(view.site.source, node) for node in nodes if operand is None or node is not operand.node]
