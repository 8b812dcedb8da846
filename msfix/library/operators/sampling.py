"""Random tensors and arrays."""

from __future__ import annotations

from collections.abc import Callable

from msfix.library.operators.conversion import kind_of, of_shape, operand
from msfix.library.operators.spellings import within
from msfix.library.registry import function, layer, stateless
from msfix.shapes.axes import spread
from msfix.shapes.broadcast import broadcast
from msfix.shapes.dims import Unknown, Value, as_dim, is_int
from msfix.shapes.faults import Undecided
from msfix.shapes.tensor import Tensor, tensor


def _legacy(names: str) -> str:
    return f"{within('np.random', names)} {within('np.random.RandomState', names)}"


def _everywhere(names: str) -> str:
    return f"{_legacy(names)} {within('np.random.Generator', names)}"


@function(
    within("ops", "rand randn"),
    within("mint", "rand randn"),
    within("mnp", "rand randn"),
    "mint.empty",
    role="placeholder",
)
def rand(
    *shape: Value, dtype: Value = None, seed: Value = None, generator: Value = None, device: Value = None
) -> Tensor:
    kind = kind_of(dtype, "float")
    if not shape:
        return Tensor(None, kind)
    return of_shape(spread(shape), kind)


@function(
    within("ops", "rand_like randn_like randint_like bernoulli"),
    within("mint", "rand_like randn_like randint_like bernoulli"),
    "Tensor.bernoulli ops.bernoulli_ext Tensor.uniform Tensor.log_normal Tensor.cauchy",
    role="placeholder",
)
@stateless("ops.Bernoulli", role="placeholder")
def rand_like(x: Value, *_: Value, dtype: Value = None, **__: Value) -> Tensor:
    return tensor(x).like(kind_of(dtype))


@function("ops.standard_normal ops.standard_laplace", role="placeholder")
@stateless("ops.StandardNormal ops.StandardLaplace ops.UniformReal ops.TruncatedNormal", role="placeholder")
def standard_normal(shape: Value, seed: Value = None) -> Tensor:
    return of_shape(shape, "float")


@stateless("ops.UniformInt", role="placeholder")
def uniform_int(shape: Value, minval: Value, maxval: Value) -> Tensor:
    return of_shape(shape, "int")


@function("ops.normal", role="placeholder")
def normal(shape: Value, mean: Value, stddev: Value, seed: Value = None) -> Tensor:
    return broadcast(broadcast(of_shape(shape, None), tensor(mean)), tensor(stddev))


@function("ops.gamma", role="placeholder")
@stateless("ops.Gamma", role="placeholder")
def gamma(shape: Value, alpha: Value, beta: Value, seed: Value = None) -> Tensor:
    return normal(shape, alpha, beta)


function("ops.laplace", role="placeholder")(normal)


@function("ops.uniform", role="placeholder")
def uniform(shape: Value, minval: Value, maxval: Value, seed: Value = None, dtype: Value = None) -> Tensor:
    return normal(shape, minval, maxval).like(kind_of(dtype, "float"))


@function("mint.normal", role="placeholder")
def mint_normal(mean: Value = 0.0, std: Value = 1.0, shape: Value = None, generator: Value = None) -> Tensor:
    if isinstance(mean, int | float) and isinstance(std, int | float):
        return of_shape(shape, "float")
    return broadcast(tensor(mean), tensor(std)) if shape is None else Tensor()


@function("ops.randint", role="placeholder")
def randint(low: Value, high: Value, shape: Value, seed: Value = None, *, dtype: Value = None) -> Tensor:
    return of_shape(shape, kind_of(dtype, "int"))


@function("mint.randint", role="placeholder")
def mint_randint(low: Value = 0, high: Value = None, shape: Value = None, *, dtype: Value = None, **_: Value) -> Tensor:
    return of_shape(high if shape is None else shape, kind_of(dtype, "int"))


@function("mnp.randint", role="placeholder")
def mnp_randint(minval: Value, maxval: Value = None, shape: Value = None, dtype: Value = None) -> Tensor:
    return of_shape(1 if shape is None else shape, "int")


@function("ops.randperm mint.randperm", role="placeholder")
def randperm(n: Value, *_: Value, dtype: Value = None, **__: Value) -> Tensor:
    return Tensor((as_dim(n),), kind_of(dtype))


@function("ops.multinomial mint.multinomial Tensor.multinomial")
@stateless("ops.Multinomial")
def multinomial(x: Value, num_samples: Value, *_: Value, **__: Value) -> Tensor:
    return tensor(x).with_last(as_dim(num_samples))


@function("ops.uniform_candidate_sampler ops.log_uniform_candidate_sampler")
def sample_candidates(
    true_classes: Value, num_true: Value = 1, num_sampled: Value = 5, *_: Value, **__: Value
) -> tuple[Tensor, Tensor, Tensor]:
    sampled = (as_dim(num_sampled),)
    return Tensor(sampled, "int"), Tensor(tensor(true_classes).ranked(2), "float"), Tensor(sampled, "float")


@layer("ops.UniformCandidateSampler ops.LogUniformCandidateSampler")
def candidate_sampler(num_true: Value = 1, num_sampled: Value = 5, *_: Value, **__: Value) -> Callable[..., Value]:
    return lambda true_classes: sample_candidates(true_classes, num_true, num_sampled)


def _drawn(shape: Value, kind: str | None) -> Value:
    """Without a size, NumPy draws one Python number."""
    return Unknown() if shape is None else of_shape(shape, kind)


@function(_legacy("rand randn"), role="placeholder")
def numpy_rand(*shape: Value) -> Value:
    return _drawn(shape or None, "float")


@function(
    _everywhere("random standard_normal"),
    _legacy("random_sample"),
    "np.random.ranf np.random.sample",
    role="placeholder",
)
def numpy_random(shape: Value = None, dtype: Value = None) -> Value:
    return _drawn(shape, "float")


@function(_everywhere("exponential poisson"), role="placeholder")
def numpy_one_parameter(scale: Value = None, shape: Value = None, *, lam: Value = None) -> Value:
    return _drawn(shape, None)


@function(_everywhere("uniform normal lognormal laplace gumbel beta binomial"), role="placeholder")
def numpy_two_parameters(first: Value = None, second: Value = None, shape: Value = None, **_: Value) -> Value:
    return _drawn(shape, None)


@function(_legacy("randint"), "np.random.Generator.integers", role="placeholder")
def numpy_randint(
    low: Value, high: Value = None, shape: Value = None, dtype: Value = None, endpoint: Value = False
) -> Value:
    return _drawn(shape, kind_of(dtype, "int"))


@function(_legacy("choice"), role="placeholder")
def numpy_choice(x: Value, shape: Value = None, replace: Value = True, p: Value = None) -> Value:
    return _drawn(shape, "int" if is_int(x) else None)


@function("np.random.Generator.choice", role="placeholder")
def generator_choice(x: Value, shape: Value = None, replace: Value = True, p: Value = None) -> Value:
    population = operand(x).shape
    if population is None or len(population) > 1:
        raise Undecided  # it draws whole rows
    return numpy_choice(x, shape)


@function(_everywhere("permutation"))
def numpy_permutation(x: Value) -> Tensor:
    if is_int(x):
        return of_shape(x, "int")
    items = operand(x)
    return items.like(items.dtype) if items.tail else Tensor()
