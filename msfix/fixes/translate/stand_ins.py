"""Small definitions with an old API's interface, where MindSpore has none or the calls cannot all be found."""

from __future__ import annotations

import ast
import re

from msfix.edits.calls import receiver_range, rewritten
from msfix.edits.splices import CannotEdit, replace
from msfix.edits.statements import define_above
from msfix.fixes.translate.rewrite import Rewrite, literal_of
from msfix.index.syntax import ancestors, free_name
from msfix.source.site import Site

FIXED_RESIZE = '''class FixedResize(<nn.Cell>):
    """Resizes as ops.ResizeBilinear did."""

    def __init__(self, size, align_corners=False, half_pixel_centers=False):
        super().__init__()
        self.size = tuple(size)
        self.resize = <ops.ResizeBilinearV2>(align_corners, half_pixel_centers)

    def construct(self, x):
        return self.resize(x, self.size)'''

BILINEAR_RESIZE = '''class BilinearResize(<nn.Cell>):
    """Resizes as nn.ResizeBilinear did."""

    def __init__(self, half_pixel_centers=False):
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(self, x, size=None, scale_factor=None, align_corners=False):
        if size is None:
            size = (x.shape[2] * scale_factor, x.shape[3] * scale_factor)
        return <ops.ResizeBilinearV2>(align_corners, self.half_pixel_centers)(x, size)'''

TUPLE_COMPOSE = '''class TupleCompose:
    """Runs transforms in turn and always gives a tuple, as py_transforms.Compose did."""

    def __init__(self, transforms):
        self.transforms = transforms

    def __call__(self, *data):
        for transform in self.transforms:
            data = transform(*data)
            data = data if isinstance(data, tuple) else (data,)
        return data'''

TYPED_TENSOR = '''def {name}_tensor(*data):
    """Takes data or sizes, as PyTorch's {kind}Tensor does."""
    if all(isinstance(each, int) for each in data):
        return <ops.zeros>(data, <{dtype}>)
    return <Tensor>(data[0], <{dtype}>)'''

PADDED_EMBEDDING = '''class PaddedEmbedding(<nn.Embedding>):
    """Leaves the padding row untrained, as PyTorch's Embedding does."""

    def construct(self, ids):
        rows = super().construct(ids)
        if self.padding_idx is None:
            return rows
        return <ops.where>((ids == self.padding_idx).unsqueeze(-1), <ops.stop_gradient>(rows), rows)'''

NESTING_DICT = '''class ModuleDict(<nn.CellDict>):
    """A CellDict that also holds containers of layers."""

    def _validate_cell_type(self, cell):
        pass'''

_OF_ROWS = {
    "nn.Softplus": '''class Softplus(<nn.Cell>):
    """ops.softplus as a layer."""

    def __init__(self, beta=1, threshold=20):
        super().__init__()
        self.beta, self.threshold = beta, threshold

    def construct(self, x):
        return <ops.softplus>(x, self.beta, self.threshold)''',
    "Cell.add_module": '''def add_module(parent, name, module):
    """Adds a named layer, which a SequentialCell then also runs."""
    setattr(parent, name, module)
    if isinstance(parent, <nn.SequentialCell>):
        parent.cell_list = list(parent)''',
    "ops.scaled_dot_product_attention": '''def scaled_dot_product_attention(
    query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, scale=None
):
    """Attends as PyTorch's function of this name does."""
    scores = query @ key.swapaxes(-2, -1) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        attn_mask = <ops.ones>(scores.shape[-2:]).tril() > 0
    if attn_mask is not None and attn_mask.dtype == <bool_>:
        scores = scores.masked_fill(~attn_mask, float("-inf"))
    elif attn_mask is not None:
        scores = scores + attn_mask
    weights = <ops.softmax>(scores, -1)
    return (<ops.dropout>(weights, dropout_p) if dropout_p else weights) @ value''',
    "nn.utils.rnn.pad_sequence": '''def pad_sequence(sequences, batch_first=False, padding_value=0.0):
    """Stacks sequences, each filled up to the length of the longest."""
    longest = max(len(each) for each in sequences)
    rows = []
    for each in sequences:
        filling = <ops.full>((longest - len(each), *each.shape[1:]), padding_value).astype(each.dtype)
        rows.append(<ops.cat>([each, filling]) if len(each) < longest else each)
    return <ops.stack>(rows, 0 if batch_first else 1)''',
    "nn.Embedding.from_pretrained": '''def pretrained_embedding(embeddings, freeze=True):
    """An Embedding that starts from the given rows."""
    layer = <nn.Embedding>(len(embeddings), embeddings.shape[1], embedding_table=embeddings.copy())
    layer.embedding_table.requires_grad = not freeze
    return layer''',
    "utils.data.Subset": '''class Subset(<dataset.dataloader.Dataset>):
    """The samples of a dataset at some indices."""

    def __init__(self, dataset, indices):
        self.dataset, self.indices = dataset, indices

    def __len__(self):
        return len(self.indices)

    def __getitem__(self, at):
        return self.dataset[int(self.indices[at])]''',
    "utils.data.random_split": '''def random_split(dataset, lengths):
    """Deals the samples of a dataset out at random, by counts or by fractions."""

    class Part(<dataset.dataloader.Dataset>):
        def __init__(self, indices):
            self.dataset, self.indices = dataset, indices

        def __len__(self):
            return len(self.indices)

        def __getitem__(self, at):
            return dataset[self.indices[at]]

    counts = [int(each * len(dataset)) if sum(lengths) < 1.001 else each for each in lengths]
    for at in range(len(dataset) - sum(counts)):
        counts[at % len(counts)] += 1
    order = <numpy.random.permutation>(len(dataset)).tolist()
    return [Part(order[sum(counts[:at]) :][:count]) for at, count in enumerate(counts)]''',
    "optim.lr_scheduler.OneCycleLR": '''class OneCycleLR:
    """Raises the learning rate and then anneals it, with the momentum going the other way."""

    def __init__(
        self, optimizer, max_lr, total_steps=None, epochs=None, steps_per_epoch=None, pct_start=0.3,
        *, div_factor=25.0, final_div_factor=1e4,
    ):
        self.groups, self.count = optimizer.param_groups, -1
        total = total_steps or epochs * steps_per_epoch
        self.ends = 0, pct_start * total - 1, total - 1
        self.rates = max_lr / div_factor, max_lr, max_lr / div_factor / final_div_factor
        self.step()

    def value_between(self, values):
        at = int(self.count > self.ends[1])
        done = (self.count - self.ends[at]) / (self.ends[at + 1] - self.ends[at])
        return values[at + 1] + (values[at] - values[at + 1]) * (<math.cos>(<math.pi> * done) + 1) / 2

    def get_last_lr(self):
        return [self.value_between(self.rates)] * len(self.groups)

    def step(self):
        self.count += 1
        momentum = self.value_between((0.95, 0.85, 0.95))
        for group in self.groups:
            <ops.assign>(group["lr"], self.value_between(self.rates))
            group.update({"betas": (momentum, group["betas"][1])} if "betas" in group else {"momentum": momentum})''',
    "Tensor.unfold": '''def unfold(x, dimension, size, step):
    """Gives the windows along an axis, as PyTorch's method does. MindSpore's unfolds an image."""
    starts = range(0, x.shape[dimension] - size + 1, step)
    return <ops.stack>([x.narrow(dimension, at, size).movedim(dimension, -1) for at in starts], dimension % x.ndim)''',
    "ops.layer_norm": '''def layer_norm(input, normalized_shape, weight=None, bias=None, eps=1e-5):
    """Normalises the last axes, because ops.layer_norm does not run on a CPU."""
    axes = tuple(range(-len(normalized_shape), 0))
    centred = input - input.mean(axes, True)
    result = centred / (centred.square().mean(axes, True) + eps).sqrt()
    return result * (1 if weight is None else weight) + (0 if bias is None else bias)''',
    "ops.einsum": '''def einsum(equation, *operands):
    """Multiplies and sums, because ops.einsum does not run on a CPU."""
    terms, output = equation.replace(" ", "").split("->")
    letters = output + "".join(sorted(set(terms) - set(output + ",")))
    product = 1
    for term, each in zip(terms.split(","), operands[0] if isinstance(operands[0], (list, tuple)) else operands):
        shape = [each.shape[term.index(x)] if x in term else 1 for x in letters]
        product = product * each.permute([term.index(x) for x in letters if x in term]).reshape(shape)
    return product if letters == output else product.sum(tuple(range(len(output), len(letters))))''',
}


def einsum(rewrite: Rewrite) -> None:
    equation = literal_of(rewrite.call.node.args[0]) if rewrite.call and rewrite.call.node.args else None
    if not isinstance(equation, str) or "->" not in equation or re.search(r"\.|(\w)[\w ]*\1", equation):
        raise CannotEdit("it has no CPU kernel, and its equation has no `->`, or has `...` or a repeated letter")
    stand_in(rewrite)


def stand_in(rewrite: Rewrite) -> None:
    use_stand_in(rewrite, _OF_ROWS[rewrite.row.old])


def purpose_of(definition: str) -> str:
    """Its docstring, by which it is known again."""
    return definition.split('"""')[1]


def use_stand_in(rewrite: Rewrite, definition: str) -> None:
    callee, changes = rewrite.callee, rewrite.changes
    source, body = callee.source, callee.source.tree.body
    top = [callee.node, *ancestors(callee)][-2]
    wanted, purpose = re.findall(r"\w+", definition)[1], purpose_of(definition)
    earlier = body[: body.index(top) + 1]
    definitions = (node for node in earlier if isinstance(node, ast.ClassDef | ast.FunctionDef))
    name = next((node.name for node in definitions if ast.get_docstring(node) == purpose), "")
    if not name:
        name = free_name(re.sub(r"\.\w+", "", source.text), wanted)  # an attribute hides nothing
        if callee.text == wanted:  # the import that bound it goes
            name = wanted
        # Above the first definition that follows all the imports so far, so that later uses find it.
        last_import = max((at for at, node in enumerate(earlier) if hasattr(node, "names")), default=-1)
        anchor = Site(source, next((node for node in earlier[last_import + 1 :] if hasattr(node, "name")), top))
        text = re.sub(r"<([\w.]+)>", lambda match: changes.spell(anchor, match[1]), definition)
        changes.edits += define_above(anchor, text.replace(wanted, name, 1))
        changes.claims.append((source, wanted))
    if not rewrite.row.is_method:
        changes.edits += replace(callee, name)
    elif rewrite.call is not None:
        slots, end = rewrite.arguments.slots, source.span(rewrite.call.node)[1]
        rest = (", ", (slots[0].span[0], end)) if slots else (")",)
        changes.edits += rewritten(rewrite.call, [f"{name}(", receiver_range(rewrite.call), *rest])
    else:
        raise CannotEdit
    changes.steps.append(f"use a small {'class' if definition.startswith('class') else 'function'}, {name}")
    rewrite.is_replaced = True
