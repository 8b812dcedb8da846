"""Statistics, searches, segments, sparse products and sampling."""

from tests.library.oracle.cases_linalg import templates_into

ADD_MISTAKES = True

CASES = {}
cases = templates_into(CASES)

X = "f(*{s})"

cases("ops.histc mint.histc Tensor.histc", X, X + "; {n}")
cases("ops.Histogram", X, "{n} |" + X)
cases("ops.HistogramFixedWidth", "{n} | f(*{s}); Tensor([0, 5], ms.float32)")
cases("ops.cov Tensor.cov", "f({m}, {n})", "f({m}, {n}); correction=0")
cases("ops.trapz", "f(*{stack}, 3)", "f(3, *{s}); dim=0", "f(*{s}, 3); f(3)", "f(*{s}); f(*{s}); dim={axis}")
cases(
    """ops.cummax ops.cummin mint.cummax mint.cummin Tensor.cummax Tensor.cummin ops.logcumsumexp
    Tensor.logcumsumexp""",
    X + "; {axis}",
)
cases("ops.Cummax ops.Cummin", "{axis} |" + X)
cases("ops.CumulativeLogsumexp", "f({n}); i()", X + "; i()")
cases("ops.renorm Tensor.renorm", "f(*{s}, 2); 1; {axis}; 5.0")
cases("ops.Renorm", "1, {axis}, 5.0 | f(*{s}, 2)")
cases("ops.msort Tensor.msort", X)
cases("ops.lrn ops.LRN nn.LRN", "f(2, {m}, {n}, {k})")
cases("ops.diff mint.diff Tensor.diff", X, X + "; 1; {axis}", "f(*{stack}, 6); {n}")
cases("ops.cdist mint.cdist ops.Cdist", "f(*{stack}, {m}, {k}); f(*{stack}, {n}, {k})", "f({m}, 2); f({k}, {n}, 2)")
cases("ops.pdist ops.Pdist", "f({m}, {n})", "f(*{stack}, {m}, {n})")
cases("ops.searchsorted mint.searchsorted ops.SearchSorted", "f(*{stack}, {m}); f(*{stack}, {n})", "f({m});" + X)
cases("ops.LowerBound ops.UpperBound", "f({k}, {m}); f({k}, {n})")
cases("ops.bucketize", X + "; [1.0, 2.0]")
cases("ops.Bucketize", "[1.0, 2.0] |" + X)
cases("ops.intopk", "f({m}, {n}); i({m}); 1")
cases("ops.InTopK", "1 | f({m}, {n}); i({m})")
cases("ops.NthElement", X + "; 0")
cases("ops.EqualCount", "i({n}); i({n})", "f(*{s}); f(*{s})")
cases("ops.unique_with_pad Tensor.unique_with_pad ops.UniqueWithPad", "i({n}); 0", "i(*{s}); 0")
cases("ops.sequence_mask", "i(*{s}); {n}", "i(*{s}) + 1")
cases("ops.aminmax Tensor.aminmax", X, X + "; axis={axis}; keepdims={flag}", X + "; axis=None; keepdims={flag}")
cases("ops.ReduceStd", X, "{axis}, True, {flag} |" + X, "keep_dims={flag} |" + X)
cases("ops.NuclearNorm", "f({m}, {n})", "[0, -1], {flag} | f(2, *{s})", "None, {flag} | f(2, *{s})")
cases("Tensor.sum_to_size", "f(*{stack}, {m}, {n}); (1, {n})", "f(*{stack}, {m}, {n}); {m}; 1", "f(*{s}); {s}")

cases(
    """ops.unsorted_segment_sum ops.unsorted_segment_max ops.unsorted_segment_min ops.unsorted_segment_prod
    Tensor.unsorted_segment_max Tensor.unsorted_segment_min Tensor.unsorted_segment_prod ops.UnsortedSegmentSum
    ops.UnsortedSegmentMax ops.UnsortedSegmentMin ops.UnsortedSegmentProd""",
    "f({m}, *{stack}); i({m}); {k}",
    "f({m}, {n}, *{stack}); i({m}, {n}); {k}",
)
cases("ops.SparseToDense", "i(1, 2); f(1); ({m}, {n})")
cases("ops.SparseTensorDenseAdd", "i(1, 2); f(1); Tensor([{m}, {n}], ms.int32); f({m}, {n})")
cases(
    "ops.SparseTensorDenseMatmul nn.SparseTensorDenseMatmul",
    "i(1, 2); f(1); ({m}, {n}); f({n}, {k})",
    "True, True | i(1, 2); f(1); ({n}, {m}); f({k}, {n})",
)
cases("ops.SparseGatherV2", "f(*{s}); i(*{stack}); {axis}")

cases("ops.gamma ops.Gamma", "{s}; f(1); f(1)", "{s}; f({n}, 1); f(1)")
cases(
    "ops.uniform_candidate_sampler ops.log_uniform_candidate_sampler",
    "i({m}, {n}).astype(ms.int64); {n}; {k}; False; 6",
)
cases("ops.UniformCandidateSampler ops.LogUniformCandidateSampler", "{n}, {k}, False, 6 | i({m}, {n}).astype(ms.int64)")
cases("ops.logspace", "f(); f(); {n}", "1.0; 2.0; {n}; 2")
cases("ops.LogSpace", "f(); f()", "{n} | f(); f()")

SEQUENCES = "f(5, {m}, 4); i({m}, {n}) + 1; i({m}) + 5; i({m}) + 1"
cases("ops.ctc_greedy_decoder ops.CTCGreedyDecoder", "f({k}, {m}, 3); i({m}) + 1")
cases("ops.CTCLossV2", "0 |" + SEQUENCES)
cases("ops.ctc_loss", SEQUENCES, SEQUENCES + "; reduction='none'", SEQUENCES + "; 0; 'sum'")
cases("ops.NoRepeatNGram", "i({m}, {n}, 3); f({m}, {n}, {k})")
