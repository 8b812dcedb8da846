"""Whatever a shape function is given, it answers quickly with a well-formed value, a Fault or Undecided."""

import os
import random
import time
from contextlib import suppress

import pytest

from msfix.catalogue.versions import NEWEST, OLDEST, TARGET
from msfix.library.externals import all_apis
from msfix.library.registry import DType
from msfix.library.shape_calls import apply, parameters_of, tensors_in
from msfix.shapes.dims import Unknown, mul, traced
from msfix.shapes.faults import Fault, Undecided
from msfix.shapes.tensor import Tensor

CALLS = int(os.environ.get("FUZZ_CALLS", "300"))
SMALL = (0, 1, 1, 2, 2, 3, 4, -1, -1, -2, traced(2, "option", "--size"))
HUGE = (10**12, -(10**12), 10**400, -(10**400))
WORDS = ("", "same", "valid", "pad", "mean", "none", "NHWC", "ij", "ij,jk->ik", "...i,i...->", "nearest", "?")
ODD = (
    None, None, True, False, 0.5, 2.0, -1.5, float("inf"), float("nan"), 1j, b"x", ..., object(), int, frozenset(),
    range(3), range(10**30), DType("dtype.int32", "int"), DType("?", None),
)  # fmt: skip

MODELS = {(api.handler, api.form): api for api in reversed(all_apis().values()) if api.form != "special"}


def size(chance):
    return chance.choice([1, 2, 2, 3, 4, 4, 0, Unknown(), mul(2, Unknown()), chance.choice([2, 10**12, 10**400])])


def some_tensor(chance):
    dims = tuple(size(chance) for _ in range(chance.randint(0, 5)))
    dtype = chance.choice([None, "float", "int", "bool"])
    return Tensor(dims if chance.random() < 0.7 else None, dtype, dims, numpy=chance.random() < 0.1)


def some_value(chance, depth=0):
    kind = chance.choice(["tensor", "small", "small", "tuple", "tuple", "unknown", "huge", "word", "odd", "slice"])
    if kind == "tensor":
        return some_tensor(chance)
    if kind == "tuple" and depth < 2:
        make = chance.choice([some_tensor, size, lambda c: c.choice(SMALL), lambda c: some_value(c, depth + 1)])
        return tuple(make(chance) for _ in range(chance.randint(0, 4)))
    if kind == "slice" and depth < 2:
        return slice(*(chance.choice([None, some_value(chance, 2)]) for _ in range(3)))
    if kind == "unknown":
        return Unknown()
    return chance.choice({"huge": HUGE, "word": WORDS, "odd": ODD}.get(kind, SMALL))


def some_call(chance, handler, usual):
    """Arguments that are often of the usual sort, so that calls get past the first check."""
    parameters = parameters_of(handler)
    count = chance.randint(parameters.required, len(parameters.positional) + 3 * parameters.takes_args)
    args = [usual(chance) if chance.random() < (0.3 if at else 0.8) else some_value(chance) for at in range(count)]
    return args, {name: some_value(chance) for name in parameters.names[count:] if chance.random() < 0.2}


def check(result):
    for x in tensors_in(result):
        assert x.dtype in (None, "bool", "int", "float")
        assert type(x.tail) is tuple and len(x.tail) < 200
        assert all(isinstance(dim, Unknown) or (isinstance(dim, int) and type(dim) is not bool) for dim in x.tail)


def exercise(api, chance, log):
    forward = api.handler
    try:
        if api.form == "layer":
            log.append(some_call(chance, forward, lambda chance: chance.choice([1, 2, 3, 4])))
            forward = apply(forward, *log[-1])
        log.append(some_call(chance, forward, some_tensor))
        check(apply(forward, *log[-1]))
    except Fault as fault:
        check(fault.result)


@pytest.mark.parametrize("api", MODELS.values(), ids=lambda api: api.name)
def test_any_arguments_are_survived(api):
    chance = random.Random(api.name)
    for _ in range(CALLS):
        log, started = [], time.process_time()
        token = TARGET.set(chance.choice([None, OLDEST, NEWEST]))
        try:
            with suppress(Undecided):
                exercise(api, chance, log)
        except Exception as error:
            raise AssertionError(f"{api.name} fails on {log}") from error
        finally:
            TARGET.reset(token)
        assert time.process_time() - started < 1, f"{api.name} is slow on {log}"
