"""Write the same call in every spelling that shares a shape function."""

from hypothesis import strategies as st

from msfix.library.registry import APIS

SIZES = st.sampled_from([2, 3, 1, 4])

_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "and": "&",
    "or": "|", "xor": "^", "matmul": "@", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=",
    "neg": "-", "pos": "+", "invert": "~", "abs": "abs",
}  # fmt: skip


def shapes(lowest=1, highest=4):
    return st.lists(SIZES, min_size=lowest, max_size=highest).map(tuple)


def axes(rank):
    return st.integers(-rank, rank - 1)


def is_numpy(name):
    return name.startswith(("np.", "ndarray."))


def short(name):
    return name.rpartition(".")[2]


def data(name, shape, kind="f"):
    """An input of the sort that the API takes. `kind` is "f", "i" or "b"."""
    if is_numpy(name):
        return f"np.ones({shape}, { {'f': 'float', 'i': 'int', 'b': 'bool'}[kind] })"
    return f"{kind}({', '.join(map(str, shape))})"


def call(name, *arguments, made_with=""):
    """A call of a function, method, operator or layer. Empty arguments are left out."""
    arguments = [str(argument) for argument in arguments if argument != ""]
    owner, _, member = name.rpartition(".")
    if APIS[name].form != "function":
        return f"{name}({made_with})({', '.join(arguments)})"
    if member.startswith("__"):
        symbol = _SYMBOLS[member.strip("_")]
        return f"{symbol}({arguments[0]})" if len(arguments) == 1 else f" {symbol} ".join(arguments)
    if owner in ("Tensor", "ndarray") and member != "from_numpy":
        return f"{arguments[0]}.{member}({', '.join(arguments[1:])})"
    generators = {
        "np.random.RandomState": "np.random.RandomState(0)",
        "np.random.Generator": "np.random.default_rng(0)",
    }
    return f"{generators.get(owner, owner)}.{member}({', '.join(arguments)})"


def each(strategy, *handlers):
    """`strategy(name)` for every name that is modelled by one of the handlers."""
    return {name: strategy(name) for name, api in APIS.items() if api.handler in handlers}


def one_of(*templates, **fields):
    """One of the templates, with its fields drawn from strategies."""
    return st.builds(lambda template, **drawn: template.format(**drawn), st.sampled_from(templates), **fields)


def calls(name, *argument_lists, **fields):
    """Calls of a function or stateless layer, from templates of their arguments."""
    return one_of(*argument_lists, **fields).map(lambda arguments: call(name, arguments))


@st.composite
def partner(draw, shape):
    """A shape that mostly broadcasts with the given one."""
    sizes = [draw(st.sampled_from([size, 1, size, size, size, 5])) for size in shape]
    return tuple(sizes[draw(st.integers(0, len(shape))) :])


def reasons(reason, names):
    return dict.fromkeys(names.split(), reason)


def without(cases, not_compared):
    return {name: strategy for name, strategy in cases.items() if name not in not_compared}
