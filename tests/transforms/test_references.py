"""Each reference, against NumPy code that follows the operator's documentation."""

import itertools
import math

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator
from transforms.oracle import session

from dmlcheck.model.load import load
from dmlcheck.runtime.providers import WEBGPU
from dmlcheck.runtime.runner import Runner, Settings
from dmlcheck.transforms.references import with_references

OPSETS = (7, 9, 12, 13, 18, 21)
HIDDEN = ("nothing", "sizes", "ranks")
NUMBERS = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return NUMBERS.normal(size=shape).astype(dtype)


def one_node(op, inputs, attributes, opset=17, hidden="nothing", outputs=1):
    domain, _, op_type = op.rpartition("::")
    feeds = {f"x{index}": array for index, array in enumerate(inputs) if array is not None}
    names = [f"x{index}" if array is not None else "" for index, array in enumerate(inputs)]
    node = helper.make_node(op_type, names, ["y", "z"][:outputs], domain=domain, **attributes)
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            {"nothing": array.shape, "sizes": [None] * array.ndim, "ranks": None}[hidden],
        )
        for name, array in feeds.items()
    ]
    graph = helper.make_graph([node], "g", declared, [onnx.ValueInfoProto(name=name) for name in node.output])
    imports = [helper.make_opsetid(*entry) for entry in ({domain: 1} | {"": opset}).items() if entry[1]]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds


@pytest.fixture
def agrees(tmp_path):
    """Asserts that the reference gives `expected`, in several opsets and with less and less declared."""

    def check(op, inputs, expected, opsets=OPSETS, **attributes):
        for opset, hidden in zip(opsets, itertools.cycle(HIDDEN), strict=False):
            proto, feeds = one_node(op, inputs, attributes, opset, hidden, len(expected))
            onnx.save(proto, path := tmp_path / "model.onnx")
            model = load(path)
            changed = with_references(model)
            assert changed is not model
            onnx.save(changed.proto, path)
            for want, got in zip(expected, session(path).run(None, feeds), strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape), (opset, hidden)
                if want.dtype.kind == "f":
                    tolerance = 2e-3 if want.dtype == np.float16 else 1e-5
                    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
                else:
                    np.testing.assert_array_equal(got, want)

    return check


def group_norm(x, gamma, beta, groups, activation, epsilon=1e-5):
    """Channels last."""
    y, each = np.zeros(x.shape), x.shape[-1] // groups
    for image, group in itertools.product(range(len(x) if x.size else 0), range(groups)):
        where = image, ..., slice(group * each, (group + 1) * each)
        part = x[where].astype(float)
        y[where] = (part - part.mean()) / np.sqrt(part.var() + epsilon)
    y = y * gamma + beta
    return y / (1 + np.exp(-y)) if activation else y


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@pytest.mark.parametrize(("dtype", "weights"), [("f4", "f4"), ("f2", "f4"), ("f2", "f2")])
@pytest.mark.parametrize(("shape", "groups", "activation"), [((2, 3, 5, 6), 3, 1), ((0, 1, 2, 6), 1, 0)])
def test_group_norm(dtype, weights, shape, groups, activation, agrees):
    x, gamma, beta = normal(*shape, dtype=dtype) + 3, normal(6, dtype=weights), normal(6, dtype=weights)
    y = group_norm(x, gamma, beta, groups, activation, 0.1).astype(dtype)
    given = {"groups": groups, "activation": activation, "epsilon": 0.1}
    agrees("com.microsoft::GroupNorm", [x, gamma, beta], [y], **given)
    x, y = (np.moveaxis(image, 3, 1).copy() for image in (x, y))
    agrees("com.microsoft::GroupNorm", [x, gamma, beta], [y], (17, 11, 22), channels_last=0, **given)


def test_group_norm_keeps_its_digits_on_a_large_image(agrees):
    x, gamma, beta = normal(1, 256, 256, 8) + 3, np.ones(8, "f4"), np.zeros(8, "f4")
    y = group_norm(x, gamma, beta, 2, 0).astype("f4")
    agrees("com.microsoft::GroupNorm", [x, gamma, beta], [y], (17,), groups=2, activation=0)


@pytest.mark.parametrize("shape", [(2, 3, 5, 4), (2, 1, 1, 4), (2, 4)])
@pytest.mark.parametrize("has_bias", [False, True])
def test_skip_group_norm(shape, has_bias, agrees):
    x, gamma, beta, skip, bias = normal(2, 3, 5, 4), normal(4), normal(4), normal(*shape), normal(4)
    total = x + (skip[:, None, None] if skip.ndim == 2 else skip) + bias * has_bias
    expected = [group_norm(total, gamma, beta, 2, 1).astype("f4"), total][: 1 + has_bias]
    op, given = "com.microsoft::SkipGroupNorm", {"groups": 2, "activation": 1}
    agrees(op, [x, gamma, beta, skip, bias if has_bias else None], expected, **given)
    x, skip, *expected = (np.moveaxis(image, -1, 1).copy() for image in (x, skip, *expected))
    agrees(op, [x, gamma, beta, skip, *[bias] * has_bias], expected, (11, 13, 18), channels_last=0, **given)


def test_nhwc_conv(agrees):
    x, w, bias = normal(2, 7, 6, 4), normal(6, 3, 2, 2), normal(6)
    padded, y = np.pad(x, [(0, 0), (1, 0), (2, 1), (0, 0)]), np.zeros((2, 3, 7, 6), "f4")
    for n, row, column, m in np.ndindex(y.shape):
        window = padded[n, 2 * row : 2 * row + 3, column : column + 3 : 2, m // 3 * 2 : m // 3 * 2 + 2]
        y[n, row, column, m] = (window * w[m]).sum()
    given = {"group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 2, 0, 1]}
    agrees("com.microsoft::NhwcConv", [x, w, bias], [y + bias], **given)
    agrees("com.microsoft::NhwcConv", [x, w, None], [y], (17, 0), **given)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize("length", [0, 3])
def test_bias_add_and_bias_split_gelu(dtype, length, agrees):
    x, bias, skip = (normal(*shape, dtype=dtype) for shape in ((2, length, 6), (6,), (2, length, 6)))
    biased = x.astype(float) + bias
    agrees("com.microsoft::BiasAdd", [x, bias, skip], [(biased + skip).astype(dtype)])
    left, right = biased[..., :3], biased[..., 3:]
    gelu = right * (1 + np.vectorize(math.erf, otypes=[float])(right / math.sqrt(2))) / 2
    agrees("com.microsoft::BiasSplitGelu", [x, bias], [(left * gelu).astype(dtype)])


@pytest.mark.parametrize("axis", [-1, 1, -2])
def test_fused_matmul_activation(axis, agrees):
    a, b = normal(4, 2, 3, 5), normal(2, 3, 6, 5)
    y = softmax(0.5 * a.transpose(1, 2, 0, 3) @ b.swapaxes(2, 3), axis)
    given = {"alpha": 0.5, "transBatchA": 1, "transB": 1, "activation": "Softmax", "activation_axis": axis}
    agrees("com.microsoft::FusedMatMulActivation", [a, b], [y], **given)


def test_attention_with_packed_inputs(agrees):
    def attention(q, k, v):
        weights = softmax(np.einsum("bsnh,btnh->bnst", q, k) / 2)
        return np.einsum("bnst,btnh->bsnh", weights, v).reshape(2, 3, 8)

    op, qkv, kv = "com.microsoft::MultiHeadAttention", normal(2, 3, 2, 3, 4), normal(2, 5, 2, 2, 4)
    q, k, v = np.moveaxis(qkv, 3, 0)
    agrees(op, [qkv], [attention(q, k, v)], num_heads=2)
    agrees(op, [q.reshape(2, 3, 8), kv], [attention(q, *np.moveaxis(kv, 3, 0))], num_heads=2)


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ({"activation": "Relu"}, lambda x: np.maximum(x, 0)),
        ({"activation": "LeakyRelu", "alpha": 0.5}, lambda x: np.maximum(x, x / 2)),
        ({"activation": "HardSigmoid", "alpha": 0.5, "beta": 0.25}, lambda x: np.clip(x / 2 + 0.25, 0, 1)),
        ({"activation": "ScaledTanh", "alpha": 2.0, "beta": 0.5}, lambda x: 2 * np.tanh(x / 2)),
        ({"activation": "Dropout"}, lambda x: x),
    ],
)
def test_what_directml_fuses(activation, function, agrees):
    fused = {f"fused_{name}": value for name, value in activation.items()}
    a, b, x, one = normal(3, 3), normal(3, 3), normal(2, 3, 4, 4), np.ones(3, "f4")
    centred = x - x.mean((0, 2, 3), keepdims=True)
    for op, inputs, y, given in [
        ("Add", [a, b], a + b, {}),
        ("Gemm", [a, b, one], a @ b.T + 1, {"transB": 1}),
        ("Conv", [x, a.reshape(3, 3, 1, 1)], np.einsum("nchw,mc->nmhw", x, a), {}),
        ("BatchNormalization", [x, one, one, one, one], (x - 1) / 2 + 1, {"epsilon": 3.0, "spatial": 1}),
        ("MeanVarianceNormalization", [x], centred / x.std((0, 2, 3), keepdims=True), {}),
    ]:
        agrees(f"com.microsoft.dml::DmlFused{op}", inputs, [function(y)], (11, 18), **given, **fused)


@pytest.mark.parametrize("has_mask", [False, True])
def test_deform_conv(has_mask, agrees):
    given = {"kernel_shape": [2, 3], "strides": [2, 1], "dilations": [1, 2], "pads": [1, 2, 0, 1]}
    given |= {"group": 2, "offset_group": 2} if has_mask else {}
    taps = 6 * (1 + has_mask)
    inputs = [normal(2, 4, 5, 4), normal(6, 4 - 2 * has_mask, 2, 3), normal(2, 2 * taps, 3, 3) * 2]
    inputs += [normal(6), normal(2, taps, 3, 3)] * has_mask
    proto, feeds = one_node("DeformConv", inputs, given, 19)
    agrees("DeformConv", inputs, ReferenceEvaluator(proto).run(None, feeds), (19, 22, 20), **given)


def pairs(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype("f4")


def test_complex_stft(agrees):
    signal, window = normal(2, 11) + 1j * normal(2, 11), normal(4)
    frames = np.stack([signal[:, start : start + 4] * window for start in (0, 3, 6)], 1)
    agrees("STFT", [pairs(signal), np.array(3), window], [pairs(np.fft.fft(frames))], (17,), onesided=0)


@pytest.mark.parametrize("length", [None, 4, 7, 8, 12])
def test_inverse_real_dft(length, agrees):
    spectrum, given = normal(2, 5, 3) + 1j * normal(2, 5, 3), {"inverse": 1, "onesided": 1}
    inputs = [pairs(spectrum), length and np.array(length)]
    for axis, opsets in ((1, (17, 19)), (2, (20, 21))):  # The default of each version.
        agrees("DFT", inputs, [np.fft.irfft(spectrum, length, axis)[..., None].astype("f4")], opsets, **given)


@pytest.mark.parametrize("dtype", ["int16", "uint16", "uint32", "uint64"])
def test_types_that_the_cpu_lacks(dtype, agrees):
    most = np.iinfo(dtype).max
    x = np.array([[most, 0, 1], [most - 1, np.iinfo(dtype).min, 7]], dtype)
    agrees("Trilu", [x], [np.triu(x)], (14, 17, 21))
    agrees("Where", [x > 1, x, x[::-1].copy()], [np.where(x > 1, x, x[::-1])], (16, 21))
    agrees("EyeLike", [x], [np.eye(2, 3, dtype="uint8")], (9, 21), dtype=onnx.TensorProto.UINT8)
    if dtype != "uint64":
        agrees("ArgMax", [x], [x.argmax(0, keepdims=True)], (11, 13))
        agrees("TopK", [x, np.array([1])], [x[:, :1], np.zeros((2, 1), "int64")], (11, 21))
        agrees("DepthToSpace", [x[:, :2].reshape(1, 4, 1, 1)], [x[None, None, :, :2]], (13,), blocksize=2)
    if "16" in dtype:
        agrees("Clip", [x, None, np.array(5, dtype)], [np.minimum(x, 5)], (12, 13))
    else:
        agrees("CumSum", [x, np.array(0)], [x.cumsum(0, dtype)], (11, 14))


@pytest.mark.parametrize(("op", "dtype"), [("ArgMax", "uint64"), ("Trilu", "float16"), ("Relu", "float32")])
def test_a_node_stays_if_no_cast_is_exact_or_none_is_needed(op, dtype, tmp_path):
    onnx.save(one_node(op, [np.ones((2, 2), dtype)], {})[0], path := tmp_path / "model.onnx")
    model = load(path)
    assert with_references(model) is model


def test_a_node_in_a_subgraph_gets_its_reference(tmp_path):
    (
        path := tmp_path / "model.onnxtxt"
    ).write_text("""<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        g (bool c, float[1,2,3] x, float[3] b) => (float[1,2,3] y) { y = If(c) <
            then_branch = t () => (float[1,2,3] u) { u = com.microsoft.BiasAdd(x, b, x) },
            else_branch = e () => (float[1,2,3] v) { v = Identity(x) }> }""")
    cpu = onnxruntime.InferenceSession(with_references(load(path)).proto.SerializeToString())
    x, b = normal(1, 2, 3), normal(3)
    np.testing.assert_allclose(cpu.run(None, {"c": np.array(True), "x": x, "b": b})[0], x + b + x)


def test_a_newer_runtime_with_webgpu_agrees(webgpu, tmp_path):
    """It has kernels for these. It has none for the other references."""
    x, rows = normal(2, 3, 4, 4), normal(2, 3, 2560)
    with Runner(WEBGPU, webgpu["python"]) as device:
        device.open()
        for op, inputs, given in [
            ("com.microsoft::BiasAdd", [rows, normal(2560), rows], {}),
            ("com.microsoft::BiasSplitGelu", [rows, normal(2560)], {}),
            ("DeformConv", [x, normal(2, 3, 2, 1), normal(2, 4, 3, 4)], {}),
            ("DFT", [normal(2, 5, 2)], {"inverse": 1, "onesided": 1}),
            ("STFT", [normal(2, 11, 2), np.array(3), normal(4)], {"onesided": 0}),
        ]:
            proto, feeds = one_node(op, inputs, given, 19)
            device.create([proto.SerializeToString()], Settings())
            onnx.save(proto, path := tmp_path / "model.onnx")
            onnx.save(with_references(load(path)).proto, path)
            np.testing.assert_allclose(session(path).run(None, feeds)[0], device.run(feeds)[0], atol=1e-4)
