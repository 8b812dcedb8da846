"""Helpers that build the snippets for operators that rearrange axes."""

from hypothesis import strategies as st


class Dice:
    """Draws small shapes and axes. The simplest draw of each is a valid one."""

    def __init__(self, draw):
        self.draw = draw

    def number(self, low, high):
        return self.draw(st.integers(low, high))

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def rarely(self):
        return self.number(0, 5) == 3

    def shape(self, low=1, high=4):
        return tuple(self.pick(2, 3, 1, 4, 6) for _ in range(self.number(low, high)))

    def axis(self, rank):
        return self.number(0, rank - 1) - self.pick(0, rank)

    def order(self, rank):
        return tuple(self.draw(st.permutations(range(rank))))


def operand(name, shape, maker="f"):
    """Source for an operand of the API `name`."""
    if name.startswith(("np.", "ndarray.")):
        return f"np.zeros({shape}, np.{ {'f': 'float32', 'i': 'int32', 'b': 'bool_'}[maker] })"
    return f"{maker}({listed(shape)})"


def listed(items):
    return ", ".join(map(str, items))


def call(name, first, *arguments, init=()):
    """Source that calls a function, method or class. `first` is a shape, or source."""
    first = first if isinstance(first, str) else operand(name, first)
    owner, _, last = name.rpartition(".")
    if owner in ("Tensor", "ndarray"):
        return f"{first}.{last}({listed(arguments)})"
    callee = f"{name}({listed(init)})" if last[0].isupper() else name
    return f"{callee}({listed((first, *arguments))})"


def cases_into(table):
    """A decorator that files `build(dice, name) -> snippet` in the table under each of some names."""

    def cases(*names):
        def decorate(build):
            for name in " ".join(names).split():
                table[name] = st.composite(lambda draw, name=name: build(Dice(draw), name))()
            return build

        return decorate

    return cases
