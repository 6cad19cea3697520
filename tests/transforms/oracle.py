"""Tests a fixed model with the runtime alone, at sizes of the test's choice."""

import numpy as np
import onnx
import onnxruntime

OTHER_SIZES = [{"n": 1, "m": 3}, {"n": 3, "m": 1}, {"n": 3, "m": 3}]
WITH_EMPTY = [*OTHER_SIZES, {"n": 0, "m": 3}]


def session(path, optimised=False):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = read(path).SerializeToString() if path.suffix == ".onnxtxt" else str(path)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def read(path):
    return onnx.parser.parse_model(path.read_text()) if path.suffix == ".onnxtxt" else onnx.load(path)


def feeds_for(path, sizes, given):
    rng, feeds = np.random.default_rng(0), {}
    for info in read(path).graph.input:
        tensor = info.type.tensor_type
        shape = [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        generated = rng.normal(size=shape) if dtype.kind == "f" else rng.integers(-9, 9, shape)
        feeds[info.name] = np.asarray(given.get(info.name, generated)).astype(dtype)
    return feeds


def assert_same(original, fixed, *all_sizes, **given):
    """With the runtime's optimisations off and on: they fold declared shapes into the graph."""
    for optimised in (False, True):
        before, after = session(original, optimised), session(fixed, optimised)
        for sizes in all_sizes or [{}]:
            feeds = feeds_for(original, sizes, given)
            for expected, actual in zip(before.run(None, feeds), after.run(None, feeds), strict=True):
                assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), sizes
                np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4, err_msg=str(sizes))


def assert_cured(result, rule):
    assert not result.dropped, [(edit.key, why) for edit, why in result.dropped]
    assert rule in {applied.edit.rule for applied in result.applied}, result.refusals
    assert not result.not_compared, result.not_compared
    assert result.outputs.kind == "equal", result.outputs
    assert [f.rule for f in result.final.findings if f.severity == "error" or f.rule == rule] == []


def name_of(rewrite):
    return ":".join((rewrite.rule, *rewrite.ops[:1]))


def cases_for(*rewrites):
    """Names the rewrites that a test runs through `holds`, which checks that it does."""

    def mark(test):
        test.rewrites = set(rewrites)
        return test

    return mark


def listed(items):
    return ",".join(map(str, items))


def ints(name, numbers):
    return f"int64[{len(numbers)}] {name}={{{listed(numbers)}}}"


def some_dims(rng, count, names="n"):
    """Each name at most once, so that at most one axis is empty."""
    dims = [rng.choice([1, 2, 3]) for _ in range(count)]
    for name, axis in zip(names, rng.sample(range(count), min(count, len(names))), strict=False):
        dims[axis] = rng.choice([name, name, dims[axis]])
    return dims
