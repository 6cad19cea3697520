"""Inputs that `fix` never saw, and models that hide their shapes from it."""

import itertools

import numpy as np
import onnx
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from transforms.oracle import feeds_for, read, session

REFUSALS = (runtime.Fail, runtime.InvalidArgument, runtime.RuntimeException, runtime.NotImplemented)
SIZES = (0, 1, 2, 5)


def disguised(path, shapes, hides_ranks):
    """The model with inputs of any size or rank, behind declarations that hold for `shapes` alone."""
    model, out = read(path), path.with_name(f"disguised-{hides_ranks}.onnx")
    graph = model.graph
    for info in graph.input:
        tensor, inner = info.type.tensor_type, f"{info.name}_declared"
        for node in graph.node:
            node.input[:] = [inner if name == info.name else name for name in node.input]
        graph.node.insert(0, onnx.helper.make_node("Identity", [info.name], [inner]))
        graph.value_info.append(
            onnx.helper.make_tensor_value_info(inner, tensor.elem_type, shapes[info.name])
        )
        for dim, size in zip(tensor.shape.dim, shapes[info.name], strict=True):
            dim.dim_param = f"size_{size}"  # A shared name, which the runtime does not enforce.
        if hides_ranks and shapes[info.name]:
            tensor.ClearField("shape")
    onnx.save(model, out)
    return out


def at_every_size(path, sizes, given):
    """Feeds for each combination of sizes of the named dimensions, and the same with edge values."""
    for combination in itertools.product(*({*SIZES, size} for size in sizes.values())):
        feeds = feeds_for(path, dict(zip(sizes, combination, strict=True)), given)
        yield feeds
        yield {name: np.asarray(np.sign(array.round()), array.dtype) for name, array in feeds.items()}


def at_other_shapes(feeds, rng):
    """The feeds with one size or the rank changed: in every input, and in one alone."""
    numbers = np.random.default_rng(rng.getrandbits(32))

    def reshaped(change, names):
        return feeds | {
            name: np.asarray(numbers.choice(feeds[name].ravel(), change(feeds[name].shape))) for name in names
        }

    for names in [list(feeds), *([name] for name in feeds)]:
        for old, new in itertools.product({n for name in names for n in feeds[name].shape}, SIZES):
            yield reshaped(lambda shape: [new if size == old else size for size in shape], names)  # noqa: B023
        for axis, new in itertools.product(range(max(feeds[name].ndim for name in names)), SIZES):
            yield reshaped(lambda shape: [new if i == axis else n for i, n in enumerate(shape)], names)  # noqa: B023
        for change in (
            lambda s: (1, *s),
            lambda s: (2, *s),
            lambda s: (*s, 2),
            lambda s: s[1:],
            lambda s: s[-2:],
        ):
            yield reshaped(change, names)


def not_empty(feeds):
    return all(array.size for array in feeds.values())


def assert_same_where_accepted(original, fixed, all_feeds):
    """With the runtime's optimisations off and on. An input counts if the original runs on it."""
    pairs = [(session(original, optimised), session(fixed, optimised)) for optimised in (False, True)]
    # With an inner size of 0, some of the CPU's products leave their result unwritten.
    accepted, is_product = 0, any("MatMul" in node.op_type for node in read(original).graph.node)
    for feeds in all_feeds:
        where, plain = {name: array.shape for name, array in feeds.items()}, None
        for before, after in pairs:
            try:
                expected = before.run(None, feeds)
            except REFUSALS:
                break
            # The optimiser may build a stale declaration into the original too.
            if plain is not None and [array.shape for array in expected] != [array.shape for array in plain]:
                break
            plain, accepted = expected, accepted + 1
            try:
                actual = after.run(None, feeds)
            except REFUSALS as error:
                raise AssertionError(f"only the fixed model refuses {where}: {error}") from None
            for want, got in zip(expected, actual, strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape), where
                if not_empty(feeds) or not is_product:
                    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, err_msg=str(where))
    assert accepted
