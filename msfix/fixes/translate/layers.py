"""PyTorch's layers and functions whose arguments depend on one another."""

from __future__ import annotations

import ast
import re

from msfix.analysis.trace import Trace
from msfix.edits.calls import CallEdit, rewritten
from msfix.edits.layout import indent_unit
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.fixes.translate.gradients import replace_with_lines
from msfix.fixes.translate.input_gradients import is_grad_read
from msfix.fixes.translate.receivers import is_layer
from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite, literal_of
from msfix.fixes.translate.stand_ins import FLOAT_TENSOR, NESTING_DICT, PADDED_EMBEDDING, use_stand_in
from msfix.index.attributes import uses_of
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins, parent_of, uses_of_value
from msfix.index.project import Index
from msfix.index.syntax import as_operand, free_name, has_no_effect, scope_of
from msfix.source.site import Site


def convolution(rewrite: Rewrite) -> None:
    """MindSpore pads to keep the size unless told otherwise, and takes a padding for each side."""
    padding, value = rewrite.given.get("padding"), rewrite.literal("padding", 0)
    if value == "pad" or (
        isinstance(value, str) and padding and padding.written is None and "dilation" in rewrite.given
    ):
        raise NotThisDialect
    if rewrite.has_keyword("pad_mode"):
        return
    if padding is not None and isinstance(value, str):
        if padding.written:
            padding.keyword = "pad_mode"
        else:
            padding.keyword = None  # where MindSpore has its mode
        rewrite.changes.steps += ["padding -> pad_mode"] * bool(padding.written)
        return
    if padding is not None or (rewrite.restores and "Transpose" in rewrite.new):
        rewrite.add("pad_mode", '"pad"')
    elif rewrite.restores and rewrite.literal("kernel_size") not in (1, (1, 1)):
        rewrite.add("pad_mode", '"valid"')
    items = getattr(padding and padding.value.node, "elts", ())
    if rewrite.literal("output_padding", 0) != 0:
        _pad_output(rewrite)
    elif padding is not None and items and f"{len(items)}d" in rewrite.new and all(map(has_no_effect, items)):
        sides = [Site(padding.value.source, item).text for item in items for _ in range(2)]
        padding.content = sides[0] if len(items) == 1 else f"({', '.join(sides)})"


def padding_layer(rewrite: Rewrite) -> None:
    """MindSpore's convolutions pad only with zeros."""
    mode = {"reflect": "Reflection", "replicate": "Replication"}.get(rewrite.literal("padding_mode"))
    padding, size = rewrite.given.get("padding"), rewrite.literal("padding")
    if mode is None or padding is None or type(size) not in (int, type(...)) or rewrite.call is None:
        return
    if size is ... and not _is_size(padding.value, rewrite.trace.index):
        return
    for name in ("padding", "padding_mode"):
        rewrite.given.pop(name).is_dropped = True
    changes, call = rewrite.changes, rewrite.call
    sequence, pad = (changes.spell(call, f"nn.{name}") for name in ("SequentialCell", f"{mode}Pad{rewrite.new[-2:]}"))
    changes.edits += surround(call, f"{sequence}({pad}({padding.text}), ", "")
    rewrite.closing = ")"
    changes.steps.append(f"pad with {pad}")
    changes.doubts.append("it becomes a SequentialCell, so its weights have other names")


def _pad_output(rewrite: Rewrite) -> None:
    """MindSpore's `output_padding` adds zeros. PyTorch's crops less from the far sides."""
    given = [rewrite.literal(name, 0) for name in ("padding", "output_padding")]
    pairs = [(each, each) if type(each) is int else each for each in given]
    if not all(type(each) is tuple and len(each) == 2 for each in pairs):
        raise CannotEdit("MindSpore fills `output_padding` with zeros, and the paddings are not spelled out")
    sides = tuple(side for crop, extra in zip(*pairs, strict=True) for side in (crop, crop - extra))
    if min(sides) < 0:
        raise CannotEdit("MindSpore fills `output_padding` with zeros")
    rewrite.given["padding"].content, rewrite.given["output_padding"].is_dropped = str(sides), True
    rewrite.changes.steps.append("crop less, in place of output_padding")


def pooling(rewrite: Rewrite) -> None:
    """Without this mode MindSpore refuses all but the kernel and the stride."""
    if isinstance(rewrite.literal("padding"), str):
        raise NotThisDialect
    if rewrite.given.keys() - {"kernel_size", "stride"}:
        rewrite.add("pad_mode", '"pad"')


def layer_norm(rewrite: Rewrite) -> None:
    shape = rewrite.given.get("normalized_shape")
    found = origins(shape.value, rewrite.trace.index) if shape and rewrite.restores else ()
    if (count := max((len(getattr(each and each.node, "elts", ())) for each in found), default=0)) > 1:
        if rewrite.has_keyword("begin_norm_axis") or rewrite.call is None:
            return
        # MindSpore counts only the last axis from the end.
        calls = (call for made in rewrite.trace.events_at(rewrite.call.node) for call in rewrite.trace.calls_of(made))
        ranks = {len(x.shape) for call in calls for x in call.inputs if x.shape is not None}
        if len(ranks) > 1:
            raise CannotEdit("it is given inputs of several ranks")
        if not ranks:
            rewrite.changes.doubts.append("its input is taken to have one axis before those that it normalises")
        for name in ("begin_norm_axis", "begin_params_axis"):
            rewrite.add(name, str(max(ranks, default=count + 1) - count))


def upsampling(rewrite: Rewrite) -> None:
    """MindSpore takes a scale only as a float, and only to work out the size from it."""
    scale, value = rewrite.given.get("scale_factor"), rewrite.literal("scale_factor")
    if scale is None or value is None or rewrite.has_keyword("recompute_scale_factor"):
        return
    factors = value if isinstance(value, tuple | list) else [value]
    if value is ...:
        scale.before, scale.after = "float(", ")"
    elif any(type(each) is int for each in factors):
        scale.content = str(tuple(map(float, factors)) if factors is value else float(value))
    if value is not ... and any(each % 1 for each in factors):
        rewrite.changes.doubts.append("where the scaled size is not whole, MindSpore samples at other places")
    rewrite.add("recompute_scale_factor", "True")


def gelu(rewrite: Rewrite) -> None:
    if isinstance(value := rewrite.literal("approximate"), str):
        rewrite.given["approximate"].content = str(value == "tanh")
        rewrite.changes.steps.append("convert approximate")


def extremum(rewrite: Rewrite) -> None:
    """`max` is three functions in PyTorch: of all the elements, along an axis, and of two tensors."""
    name, axis = rewrite.row.old.rpartition(".")[2], rewrite.given.get("dim")
    if axis is None and not rewrite.row.is_method:
        if rewrite.call is None or len(rewrite.arguments.slots) > 1 or _is_unpacked(rewrite.call):
            raise NotThisDialect
        rewrite.new = f"={{input}}.{name}()"
    elif axis is not None and not axis.written and not _is_number(axis.value, rewrite.trace.index):
        if rewrite.call is not None and not _is_unpacked(rewrite.call):
            first = "self" if rewrite.row.is_method else "input"
            rewrite.new = f"=<ops.{name}imum>({{{first}}}, {{dim}})"
    elif axis is not None:
        pair(rewrite)


def _is_unpacked(call: Site) -> bool:
    parent = parent_of(call).node
    return type(parent) is ast.Subscript or any(hasattr(each, "elts") for each in getattr(parent, "targets", ()))


def _is_number(site: Site, index: Index) -> bool:
    return any(each and type(literal_of(each.node)) is int for each in origins(site, index))


def pair(rewrite: Rewrite) -> None:
    """MindSpore's pairs of values and indices have no field names."""
    for use in uses_of_value(rewrite.call, rewrite.trace.index) if rewrite.call else ():
        field = parent_of(use)
        if (name := getattr(field.node, "attr", "")) in ("values", "indices"):
            span = field.source.start(field.node), field.source.span(use.node)[1]
            if field.source.start(use.node) != span[0]:
                raise CannotEdit
            rewrite.changes.edits += rewritten(field, [span, f"[{int(name == 'indices')}]"])
            rewrite.changes.steps.append(f"take {name} by position")


def to_device(rewrite: Rewrite) -> None:
    """The context, not the tensor, decides where MindSpore runs. A dtype stays."""
    device = rewrite.given.get("device")
    if device is None or not all(map(_is_device, origins(device.value, rewrite.trace.index))):
        raise NotThisDialect
    if rewrite.literal("device") in ("CPU", "GPU", "Ascend"):
        raise NotThisDialect
    rewrite.new = "={self}.astype({dtype})" if "dtype" in rewrite.given else "={self}"


def _is_device(site: Site | None) -> bool:
    node = site and site.node
    if site is None or type(node) is ast.Constant:
        return site is not None and isinstance(site.node.value, str)
    return getattr(node, "attr", "") == "device" or api_of(site) == "ms.device()"


def size(rewrite: Rewrite) -> None:
    rewrite.new = "={self}.shape[{dim}]" if rewrite.given else "={self}.shape"


def tensor_of(rewrite: Rewrite) -> None:
    """`FloatTensor` and its kin take data or sizes, and also name a dtype."""
    dtype = "".join(re.findall(r"<(\w+)>\)$", rewrite.row.new)) or "float32"
    call, callee, changes = rewrite.call, rewrite.callee, rewrite.changes
    if call is not None and call.node.keywords and rewrite.row.old == "Tensor":
        raise NotThisDialect
    if call is None and rewrite.row.new.startswith("="):
        _passed_on(rewrite, dtype)
    elif call is not None and rewrite.restores and call.node.args and _has_sizes(call, rewrite.trace):
        slots = rewrite.arguments.slots
        is_one = len(slots) == 1 and type(slots[0].value.node) is not ast.Starred
        ending = f"{',' * (len(slots) == 1 and not is_one)}{')' * (not is_one)}, {changes.spell(callee, dtype)})"
        sizes = slots[0].span[0], slots[-1].span[1]
        changes.edits += rewritten(call, [f"{changes.spell(callee, 'ops.zeros')}({'(' * (not is_one)}", sizes, ending])
        changes.steps.append("use ops.zeros")
        changes.doubts += ["in PyTorch a lone integer is a size, and in MindSpore a value"] * is_one
        rewrite.is_replaced = True


def _has_sizes(call: Site, trace: Trace) -> bool:
    if call.node.keywords or any(
        api_of(Site(call.source, each)).startswith(("ms.", "dtype.")) for each in call.node.args
    ):
        return False
    seen = [event.args[-1] for event in trace.events_at(call.node) if event.args]
    last = Site(call.source, call.node.args[-1])
    is_many = len(call.node.args) > 2 or type(last.node) is ast.Starred
    return is_many or (bool(seen) and all(type(x) is int for x in seen)) or _is_size(last, trace.index)


def _is_size(site: Site, index: Index, depth: int = 4) -> bool:
    def is_one(made: Site) -> bool:
        sides = (Site(made.source, getattr(made.node, side)) for side in ("left", "right"))
        if type(made.node) is ast.BinOp and type(made.node.op) is not ast.Div:
            return depth > 0 and all(_is_size(each, index, depth - 1) for each in sides)
        return type(literal_of(made.node)) is int or bool(re.fullmatch(r"len\(\w+\)|[\w.]+\.shape\[-?\d\]", made.text))

    return all(each and is_one(each) for each in origins(site, index))


def _passed_on(rewrite: Rewrite, dtype: str) -> None:
    """As in `x.type(FloatTensor)`, or `Tensor = cuda.FloatTensor if cuda else FloatTensor`."""
    value, changes = rewrite.callee, rewrite.changes
    uses = uses_of_value(parent_of(value) if type(parent_of(value).node) is ast.IfExp else value, rewrite.trace.index)
    casts = [each for each in uses if getattr(getattr(parent_of(each).node, "func", None), "attr", "") == "type"]
    if len(casts) == len(uses):
        casts = [value]
    elif dtype == "float32" and all(each in casts or call_of(each) for each in uses):
        use_stand_in(rewrite, FLOAT_TENSOR)
    else:
        return
    changes.edits += [edit for each in casts for edit in replace(each, changes.spell(each, dtype))]
    changes.steps += [f"use {dtype}"] * bool(casts)
    rewrite.is_replaced = True


def loose_sizes(rewrite: Rewrite) -> None:
    """These take their sizes one by one, as PyTorch's do."""
    for slot in rewrite.arguments.slots:
        slot.before = slot.after = ""


def _calls_of_layer(made: Site, trace: Trace) -> list[Site]:
    """Those of its variable, and those that the analysis saw in functions that it is passed to."""
    seen = (call for event in trace.events_at(made.node) for call in trace.calls_of(event))
    passed = (
        call.site for call in seen if call.direct and type(call.node) is ast.Call and not trace.has_other_callee(call)
    )
    return list(dict.fromkeys([*filter(None, map(call_of, uses_of_value(made, trace.index))), *passed]))


def in_place(rewrite: Rewrite) -> None:
    """Dropping `inplace` is the same only where the result is used."""
    if rewrite.literal("inplace", False) is not False and rewrite.call is not None:
        is_function = rewrite.row.old.startswith("ops.")
        calls = [rewrite.call] if is_function else _calls_of_layer(rewrite.call, rewrite.trace)
        if any(type(parent_of(call).node) is ast.Expr for call in calls):
            raise CannotEdit("its result is not used, so the input is meant to change")


def attention(rewrite: Rewrite) -> None:
    """MindSpore's layer takes its inputs only by position, and gives no pair if the weights are not wanted."""
    for call in _calls_of_layer(rewrite.call, rewrite.trace) if rewrite.call and rewrite.restores else ():
        given = CallEdit(call)
        for slot, name in zip(given.slots, ("query", "key", "value"), strict=False):
            if slot.written not in (None, name):
                break
            slot.keyword = None
        is_unpacked = any(hasattr(each, "elts") for each in getattr(parent_of(call).node, "targets", ()))
        for slot in given.slots:
            if slot.written == "need_weights" and slot.text == "False" and is_unpacked:
                slot.content = "True"
                rewrite.changes.doubts.append("the attention weights are now given, in place of None")
        rewrite.changes.edits += (edits := given.edits())
        rewrite.changes.steps += ["adapt its calls"] * bool(edits)


def embedding(rewrite: Rewrite) -> None:
    """MindSpore zeroes the padding row at the start, but also trains it."""
    if rewrite.literal("padding_idx") is not None and rewrite.restores:
        use_stand_in(rewrite, PADDED_EMBEDDING)


def nesting(rewrite: Rewrite) -> None:
    """A CellDict refuses containers. A function of the project's may give one, and so may a later store."""
    if rewrite.call is None:
        return
    source, node = rewrite.call
    made = [Site(source, each.func) for each in ast.walk(node) if type(each) is ast.Call and each is not node]
    if not made or any(re.search(r"Sequential|List$|(Module|Cell)Dict$|^$", api_of(each)) for each in made):
        use_stand_in(rewrite, NESTING_DICT)


def tracked(rewrite: Rewrite) -> None:
    """MindSpore's gives None. What is differentiated is named at `value_and_grad` anyway."""
    is_statement = rewrite.call is None or type(parent_of(rewrite.call).node) is ast.Expr
    if is_statement or rewrite.literal("requires_grad", True) is not True:
        raise NotThisDialect
    if rewrite.call is not None and any(map(is_grad_read, uses_of_value(rewrite.call, rewrite.trace.index))):
        rewrite.new = "=<Parameter>({self})"
    rewrite.given.clear()


def frozen_cell(rewrite: Rewrite) -> None:
    call, cell = rewrite.call, Site(rewrite.callee.source, rewrite.callee.node.value)
    is_cell = all(each and is_layer(each, rewrite.trace.index) for each in origins(cell, rewrite.trace.index))
    is_cell = is_cell or any(f"{cell.text}.{word}(" in cell.source.text for word in ("parameters", "trainable_params"))
    if call is None or not is_cell or type(parent_of(call).node) is not ast.Expr:
        raise NotThisDialect
    flag = next((slot.text for slot in rewrite.arguments.slots), "True")
    name, each = (free_name(scope_of(call).text, word) for word in ("name", "param"))
    flag = flag if flag == "False" else f'{flag} and "moving_" not in {name}'.removeprefix("True and ")
    head = f"for {name}, {each} in {as_operand(cell)}.parameters_and_names():"
    lines = [head, f"{indent_unit(call.source)}{each}.requires_grad = {flag}"]
    rewrite.changes.edits += replace_with_lines(parent_of(call), lines)
    rewrite.changes.steps.append("set each parameter's requires_grad")
    rewrite.is_replaced = True


def frozen_parameters(rewrite: Rewrite) -> None:
    """A loop must see the frozen ones too, to count or thaw them. A norm's statistics are no parameters in PyTorch."""
    if rewrite.call is not None and api_of(parent_of(rewrite.call)) == "builtins.next()" and rewrite.new[0] == ".":
        rewrite.new = ".get_parameters"  # an iterator
        return
    if rewrite.call is None or not any(use.stores for use in uses_of(rewrite.trace.index, "requires_grad")):
        return
    loop, is_named = parent_of(rewrite.call), "named" in rewrite.row.old
    counts = type(loop.node) is ast.comprehension and not loop.node.ifs
    flags = set(re.findall(r"\.requires_grad *= *(\w+)", loop.text)) if type(loop.node) is ast.For else {"False"}
    if counts or flags != {"False"}:  # all but a loop that only freezes
        item = "(name, each)" if is_named else "each"
        rewrite.new = f'=[{item} for name, each in {{self}}.parameters_and_names() if "moving_" not in name]'
        rewrite.changes.doubts.append("a norm that is not affine also lists its constants")
    else:
        rewrite.changes.doubts.append("trainable_params() leaves out the parameters that are frozen")


def class_loss(rewrite: Rewrite) -> None:
    """PyTorch wants its class indices as int64, and MindSpore as int32."""
    if rewrite.call is None or not rewrite.restores:
        return
    is_function = rewrite.row.old.startswith("ops.")
    for call in [rewrite.call] if is_function else _calls_of_layer(rewrite.call, rewrite.trace):
        target = Site(call.source, call.node.args[1]) if len(call.node.args) > 1 else None
        if target is None or target.text.endswith(".int()"):
            continue
        seen = (each.args[1] for each in rewrite.trace.events_at(call.node) if len(each.args) > 1)
        if not any(getattr(each, "dtype_name", None) not in (None, "", "int64") for each in seen):
            is_bare = as_operand(target) == target.text
            rewrite.changes.edits += surround(target, "(" * (not is_bare), ")" * (not is_bare) + ".int()")
            rewrite.changes.steps.append("give the labels as int32")


def filled(rewrite: Rewrite) -> None:
    """MindSpore's `full` makes integers, whatever it is filled with."""
    value = rewrite.literal("fill_value")
    if rewrite.restores and rewrite.call is not None and "dtype" not in rewrite.given and type(value) is not int:
        rewrite.add("dtype", rewrite.changes.spell(rewrite.call, "bool_" if type(value) is bool else "float32"))
        rewrite.changes.doubts += ["the value is taken to be a float"] * (value is ...)


def listed(rewrite: Rewrite) -> None:
    """A CellList takes no generator."""
    given = rewrite.call.node.args if rewrite.call else []
    if len(given) == 1 and type(given[0]) is ast.GeneratorExp:
        source = rewrite.callee.source
        start, end = source.span(given[0])
        is_shared = rewrite.call is not None and end == source.span(rewrite.call.node)[1]
        brackets = ("([", "])") if is_shared else ("[", "]")
        rewrite.changes.edits += [Edit(source, start, start + 1, brackets[0]), Edit(source, end - 1, end, brackets[1])]


def where(rewrite: Rewrite) -> None:
    if rewrite.given.keys() == {"condition"}:
        rewrite.new = "=tuple(<ops.nonzero>({condition}).T)"


def as_tuple(rewrite: Rewrite) -> None:
    """`nonzero` has no CPU kernel with this option."""
    if rewrite.literal("as_tuple") is not True:
        raise NotThisDialect


def single_precision(rewrite: Rewrite) -> None:
    """PyTorch's `Tensor` makes float32 of NumPy's float64. Integers may be meant to stay, as they do in MindSpore."""
    events = rewrite.trace.events_at(rewrite.call.node) if rewrite.call else []
    data = rewrite.given.get("data")
    is_drawn = data and re.fullmatch(r"np\.random\..*(rand|randn|random|normal|uniform)\(\)", api_of(data.value))
    is_double = {getattr(each.result, "dtype_name", "") for each in events} == {"float64"}
    if rewrite.call is None or not rewrite.restores or not (is_double or is_drawn):
        raise NotThisDialect
    if len(rewrite.arguments.slots) == 1:
        rewrite.add("dtype", rewrite.changes.spell(rewrite.call, "float32"))
