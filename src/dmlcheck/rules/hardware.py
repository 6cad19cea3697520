"""The rules whose outcome depends on the adapter. Passing on one adapter does not refute them."""

DEPEND_ON_THE_ADAPTER = frozenset(
    ("float16-overflow", "float16-sum-overflow", "exp-overflow", "dft-float64", "matmul-batch-size")
)
