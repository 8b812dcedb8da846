"""Operators that rearrange axes, when ranks, sizes or arguments are not known."""

import itertools
from contextlib import contextmanager

import pytest

from msfix.analysis.snippet import evaluate
from msfix.catalogue.versions import NEWEST, OLDEST, TARGET
from msfix.library.operators import combine, gather, indexing, permute, repeat, reshape, split
from msfix.shapes.dims import Unknown, mul, product, same, traced
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

ALL = slice(None)


def t(*shape):
    return Tensor(shape)


def ints(*shape):
    return Tensor(shape, "int")


def ending(*tail):
    return Tensor(tail=tail)


@contextmanager
def targeting(version):
    token = TARGET.set(version)
    try:
        yield
    finally:
        TARGET.reset(token)


def vaguer(value):
    """Each way to know a little or a lot less about a value."""
    yield Unknown()
    if isinstance(value, Tensor):
        yield Tensor(value.shape)
        yield Tensor(tuple(Unknown() for _ in value.shape), value.dtype)
        for at in range(len(value.shape) + 1):
            yield Tensor(None, value.dtype, value.shape[at:])
        for at in range(len(value.shape)):
            yield Tensor((*value.shape[:at], Unknown(), *value.shape[at + 1 :]), value.dtype)
    elif isinstance(value, slice):
        yield slice(Unknown(), value.stop, value.step)
        yield slice(value.start, Unknown(), value.step)
    elif isinstance(value, tuple):
        for at, item in enumerate(value):
            if item != -1:  # an unknown in a shape is taken to be a size
                yield from ((*value[:at], other, *value[at + 1 :]) for other in vaguer(item))


def covers(vague, exact):
    if isinstance(exact, tuple):
        return len(vague) == len(exact) and all(map(covers, vague, exact))
    if len(vague.tail) > len(exact.tail) or (vague.shape is not None and len(vague.shape) != len(exact.shape)):
        return False
    pairs = zip(reversed(vague.tail), reversed(exact.tail), strict=False)
    return all(isinstance(claim, Unknown) or claim == size for claim, size in pairs)


X = t(2, 3, 4, 5)
AXES = range(-4, 4)
ITEMS = (0, ALL, slice(1, None), None, ..., ints(6), ints(6, 1))
CALLS = [
    (reshape.reshape, X, (2, -1)),
    (reshape.reshape, X, (6, 20)),
    (reshape.reshape_method, X, 120),
    (reshape.reshape_method, X, (-1, 5)),
    (reshape.reshape_as, X, t(6, 20)),
    (reshape.flatten, X),
    (reshape.flatten, t(3)),
    (reshape.flatten_primitive, X),
    (reshape.flatten_primitive, t(3)),
    *((reshape.flatten_method, X, *ends) for ends in [(0, -1), (1, -1), (1, 2), (1, -2), (-3, -2), (-3, 2), (3, 3)]),
    *((reshape.squeeze, t(1, 3, 1, 5), axis) for axis in [None, 0, 1, -1, -2, (0, 2), (0, -2), (-4, -2)]),
    *((reshape.expand_dims, X, axis) for axis in [0, 4, -1, -5, (0, -1), (1, 3), (-1, -3)]),
    (permute.permute, X, (0, 2, 3, 1)),
    (permute.transpose_method, X, 1, 2),
    (permute.transpose_method, t(2, 3), 1, 0),
    (permute.transpose_matrix, t(2, 3)),
    *((permute.swapaxes, X, *pair) for pair in itertools.combinations(AXES, 2)),
    *((permute.moveaxis, X, *pair) for pair in [(1, -1), (-1, -3), (-3, -2), ((0, 1), (2, 0))]),
    *((combine.concat, (X, X), axis) for axis in AXES),
    *((combine.stack, (X, X), axis) for axis in range(-5, 5)),
    (combine.concatenate, (X, X), None),
    (combine.vstack, (t(3), t(2, 3))),
    (combine.hstack, (t(2, 3), t(2, 4))),
    (combine.hstack, (t(3), t(4))),
    (combine.dstack, (t(3), t(3))),
    (combine.column_stack, (t(3), t(3, 2))),
    *((cut, X, 2, axis) for cut in (split.split, split.chunk, split.tensor_split) for axis in AXES),
    (split.split, X, (1, 4), -1),
    (split.split_numpy, X, (1, 4), -1),
    *((split.unstack, X, axis) for axis in AXES),
    (repeat.tile, t(2, 3), (2, 2, 2)),
    (repeat.tile, X, (2,)),
    *((repeat.repeat_each, X, 2, axis) for axis in (None, *AXES)),
    (repeat.repeat_each, X, (1, 2), 0),
    (repeat.repeat_method, X, 1, 2, 1, 2),
    (repeat.repeat_method, X, 2, 1),
    (repeat.broadcast_to, t(1, 3), (2, 4, -1)),
    (repeat.expand_as, t(1, 3), t(2, 4, 3)),
    (repeat.pad_numpy, t(2, 3), (1, 2)),
    (repeat.pad_numpy, t(2, 3), ((1, 2), (0, 1))),
    *((indexing.getitem, X, index) for index in itertools.product(ITEMS, repeat=3) if index.count(...) < 2),
    (indexing.getitem, X, Tensor((2, 3), "bool")),
    (indexing.getitem, X, (ALL, Tensor((3,), "bool"), ALL)),
    (indexing.getitem, X, ints(2, 3)),
    (indexing.slice_by_size, t(4, 5), (1, 1), (2, -1)),
    (indexing.strided_slice, X, (0, 1), (1, 3), (1, 1)),
    (indexing.diagonal, X, 1, 1, 2),
    (indexing.diag, t(2, 3)),
    *((gather.gather, X, ints(6, 7), axis) for axis in AXES),
    (gather.gather, X, ints(2, 7), 2, 1),
    (gather.gather_method, X, ints(6), 1),
    (gather.gather_method, X, 1, ints(2, 6, 4, 5)),
    (gather.gather_nd, X, ints(6, 2)),
    (gather.take, X, ints(6, 7), None),
    (gather.take, X, ints(6, 7), 1),
    (gather.one_hot, ints(2, 3), 7, 1, 0, 1),
]


@pytest.mark.parametrize("version", [None, NEWEST])
@pytest.mark.parametrize("operator", dict.fromkeys(call[0] for call in CALLS), ids=lambda operator: operator.__name__)
def test_knowing_less_never_gives_a_wrong_claim(operator, version):
    for _, *arguments in (call for call in CALLS if call[0] is operator):
        with targeting(version):
            try:
                exact = operator(*arguments)
            except Undecided:
                assert version is NEWEST and operator is repeat.repeat_method
                continue
            for first in (arguments[0], *vaguer(arguments[0])):
                for rest in (arguments[1:], *itertools.islice(vaguer(tuple(arguments[1:])), 1, None)):
                    try:
                        vague = operator(first, *rest)
                    except Undecided:
                        continue
                    assert covers(vague, exact), f"{first}, {rest} gives {vague}, but {arguments} gives {exact}"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (lambda: reshape.reshape(Unknown(), (Unknown(), 5, -1)), "(?, 5, ?)"),
        (lambda: reshape.reshape(t(2, 3, 4), (Unknown(), 4)), "(6, 4)"),
        (lambda: reshape.reshape_method(X, Unknown()), "unknown"),
        (lambda: reshape.flatten_cell()(Unknown()), "(?, ?)"),
        (lambda: reshape.flatten_cell()(t(Unknown(), 8, 2, 2)), "(?, 32)"),
        (lambda: reshape.flatten(Unknown()), "(..., ?)"),
        (lambda: reshape.squeeze(t(Unknown(), 8, 1, 1)), "(..., 8)"),
        (lambda: reshape.squeeze(t(Unknown(), 8, 1, 1), (2, 3)), "(?, 8)"),
        (lambda: reshape.unsqueeze(ending(8), 0), "(..., 8)"),
        (lambda: reshape.unsqueeze(ending(8), 1), "unknown"),
        (lambda: permute.permute(ending(8), (0, 2, 1)), "(?, 8, ?)"),
        (lambda: permute.swapaxes(ending(8), -1, -2), "(..., 8, ?)"),
        (lambda: combine.concat((t(2, 3, 4), Unknown()), 1), "(2, ?, 4)"),
        (lambda: combine.concat((ending(3), ending(4)), -1), "(..., 7)"),
        (lambda: combine.stack((t(2, 3), Unknown()), 1), "(2, 2, 3)"),
        (lambda: split.split_primitive(-1, 2)(ending(8)), "((..., 4), (..., 4))"),
        (lambda: repeat.repeat_method(Unknown(), 1, 1, 4), "(?, ?, 4*?)"),
        (lambda: indexing.getitem(ending(8), (ALL, -1, ALL)), "(..., 8)"),
        (lambda: indexing.getitem(ending(8), (ALL, 0)), "unknown"),
        (lambda: indexing.getitem(ending(8), (..., slice(None, 2))), "(..., 2)"),
        (lambda: indexing.getitem(X, (ALL, Unknown(), ALL)), "(..., 5)"),
        (lambda: indexing.getitem(X, [0, 1, 1]), "(3, 3, 4, 5)"),
        (lambda: indexing.getitem(X, t(2, 3)), "(..., ?, 4, 5)"),
        (lambda: indexing.getitem(X, t(7, 7)), "(7, 7, 3, 4, 5)"),
        (lambda: indexing.getitem(X, (ints(6), slice(None, None, -1))), "(6, ?, 4, 5)"),
        (lambda: indexing.diagonal(X, 9), "unknown"),
        (lambda: gather.gather(t(100, 8), Unknown(), 0), "(..., 8)"),
    ],
)
def test_what_is_provable_is_kept(result, expected):
    assert repr(result()) == expected


def test_a_list_of_rows_is_not_an_index_for_each_axis():
    setup = "from mindspore import ops\nx = ops.ones((2, 3, 4, 5))\n"
    assert repr(evaluate(setup + "x[0, 1]").value) == "(4, 5)"
    assert repr(evaluate(setup + "x[[0, 1]]").value) == "(2, 3, 4, 5)"


def test_reshape_cancels_unknown_factors():
    n, c, h, w = (Unknown() for _ in range(4))
    assert same(reshape.reshape(t(n, c, h, w), (n, -1)).shape[1], product((c, h, w)))
    assert same(reshape.reshape(t(n, c, h, w), (-1, c)).shape[0], product((n, h, w)))
    assert reshape.reshape(t(n, 64, h, w), (n, mul(h, w), -1)).shape[2] == 64


def test_reshape_keeps_the_origin_of_the_remaining_axis():
    width = traced(64, "literal", None)
    assert reshape.reshape(t(2, width, 1, 1), (2, 1, 1, -1)).shape[3] is width


def test_reshape_faults_need_no_batch_size():
    n = Unknown()
    with pytest.raises(Fault, match=r"cannot reshape \(\?, 3, 4\) to \(\?, 5\)") as raised:
        reshape.reshape(t(n, 3, 4), (n, 5))
    assert raised.value.result.shape == (n, 5)
    with pytest.raises(Fault, match="cannot reshape"):
        reshape.reshape(t(n, 3, 4), (n, 5, -1))
    assert repr(reshape.reshape(t(n, 3, 4), (-1, 5))) == "(?, 5)"


def test_a_faulty_concatenation_keeps_only_the_rank():
    with pytest.raises(Fault, match=r"cannot concatenate \(\?, 3, 4\) and \(\?, 3, 5\) along axis 1") as raised:
        combine.concat((t(Unknown(), 3, 4), t(Unknown(), 3, 5)), 1)
    assert repr(raised.value.result) == "(?, ?, ?)"


@pytest.mark.parametrize(
    ("result", "oldest", "newest", "either"),
    [
        (lambda: permute.transpose_method(t(2, 3), 0, 1), "(2, 3)", "(3, 2)", "(?, ?)"),
        (lambda: repeat.repeat_method(t(2, 3), 2, 1), "(2, 6)", "(4, 3)", "(?, ?)"),
        (lambda: reshape.squeeze(t(2, Unknown()), 1), "(2,)", "unknown", "unknown"),
    ],
)
def test_versions_that_disagree(result, oldest, newest, either):
    for version, expected in ((OLDEST, oldest), (NEWEST, newest), (None, either)):
        with targeting(version):
            assert repr(result()) == expected


def test_chunks_are_counted_only_when_the_size_divides():
    assert len(split.chunk(t(2, mul(3, Unknown())), 3, -1)) == 3
    with pytest.raises(Undecided):
        split.chunk(t(2, Unknown()), 3, -1)
