"""Concatenation and stacking."""

from tests.library.oracle.axes import call, cases_into, listed, operand

ADD_MISTAKES = True

CASES = {}
cases = cases_into(CASES)


def operands(dice, name, shape, axis=None):
    shapes = [list(shape) for _ in range(dice.pick(2, 3, 1))]
    if axis is not None:
        shapes[-1][axis] = dice.number(1, 4)
    if dice.rarely():
        shapes[0] = dice.shape(1, 3)
    return f"[{listed(operand(name, tuple(each)) for each in shapes)}]"


@cases("ops.concat ops.cat mint.cat mint.concat ops.Concat np.concatenate mnp.concatenate")
def concat(dice, name):
    shape = dice.shape()
    axis = dice.axis(len(shape))
    parts = operands(dice, name, shape, axis)
    if name == "ops.Concat":
        return call(name, parts, init=(axis,))
    return call(name, parts, *dice.pick((axis,), (axis,), (), (None,)))


@cases("np.append mnp.append")
def append(dice, name):
    shape = dice.shape()
    return call(name, shape, operand(name, (3, *shape[1:])), *dice.pick((), (0,), (-1,)))


@cases("ops.stack mint.stack mnp.stack np.stack ops.Stack")
def stack(dice, name):
    shape = dice.shape(0, 3)
    parts, axis = operands(dice, name, shape), dice.axis(len(shape) + 1)
    return call(name, parts, init=(axis,)) if name == "ops.Stack" else call(name, parts, axis)


@cases(
    "ops.vstack mnp.vstack np.vstack ops.hstack mint.hstack mnp.hstack np.hstack",
    "ops.column_stack mnp.column_stack np.column_stack ops.dstack mint.dstack mnp.dstack np.dstack",
)
def promoting_stack(dice, name):
    shape = dice.pick((2, 3), dice.shape(0))
    return call(name, operands(dice, name, shape, dice.pick(None, *range(len(shape)))))
