"""Seeded random shapes and attributes for quantised operators, attention, and what the CPU lacks."""

import itertools

import numpy as np
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator
from support import text_model
from transforms.oracle import assert_cured, cases_for, feeds_for, listed, read, session, some_dims
from transforms.unseen import at_every_size, not_empty

from dmlcheck.model.load import load
from dmlcheck.transforms.references import with_references

pytestmark = pytest.mark.slow  # test_catalogue.py runs each rewrite once in the quick set.


@cases_for("quantize-one-element-scale", "qlinearsigmoid-one-element-scale")
def test_scales_of_one_element(rng, holds):
    weights = f"<float[1] s={{0.25}}, {rng.choice(['int8[1]', 'int8'])} z={{3}}>"
    head = rng.choice(["(float[n] x) => (y)", "(int8[n] x) => (y)"])
    op = "QuantizeLinear" if "float" in head else "DequantizeLinear"
    holds(
        "quantize-one-element-scale", f"{head} {weights} {{ y = {op}(x, s, z) }}", opset=rng.choice([13, 19])
    )
    graph = """(int8[3,n] x, float[1] s) => (y) <int8[1] z={3}, float[1] t={0.01}> {
        y = com.microsoft.QLinearSigmoid(x, s, z, t, z) }"""
    holds("qlinearsigmoid-one-element-scale", graph, given={"s": [0.5]}, hide=())


@cases_for("zero-point-omitted")
def test_zero_points_that_are_left_out(rng, holds):
    node = rng.choice(["QLinearAdd(x, s, z, x, s, z, s)", 'QLinearSigmoid(x, s, "", s, z)'])
    element = rng.choice(["int8", "uint8"])
    graph = f"({element}[n,m] x) => (y) <float s={{0.1}}, {element} z={{3}}> {{ y = com.microsoft.{node} }}"
    holds("zero-point-omitted", graph)


@cases_for("matmul-quantized-vector")
def test_quantised_products_of_vectors(rng, holds):
    matrices = some_dims(rng, rng.randint(0, 2))
    a, b = rng.choice([([4], [*matrices, 4, 3]), ([*matrices, "m", 4], [4]), ([4], [4])])
    graph = f"""(float[{listed(a)}] a, uint8[{listed(b)}] b) => (y) <float s={{0.1}}> {{
        y = com.microsoft.DynamicQuantizeMatMul(a, b, s) }}"""

    def fit(feeds):
        """The CPU does not compare the lengths of two vectors."""
        return not_empty(feeds) and (feeds["b"].ndim > 1 or feeds["a"].shape[-1:] == feeds["b"].shape)

    holds("matmul-quantized-vector", graph, opset=rng.choice([10, 17]), only=fit, hide=["sizes"])


@cases_for("matmulnbits-batch-size")
def test_matmulnbits_of_many_matrices(holds):
    graph = """(float[n,m,256] a, uint8[4096,8,16] b, float[32768] s) => (y) <float small={0.001}> {
        quiet = Mul(a, small)
        y = com.microsoft.MatMulNBits<K=256, N=4096, bits=4, block_size=32>(quiet, b, s) }"""
    holds("matmulnbits-batch-size", graph, hide=(), dims={"n": 4096, "m": 1})


@cases_for(
    "attention-mask-with-past",
    "attention-4d-key",
    "attention-ignored-attribute:com.microsoft::MultiHeadAttention",
)
def test_multi_head_attention(rng, holds):
    past = rng.randint(1, 3)
    attention = "y, keys, values = com.microsoft.MultiHeadAttention"
    graph = f"""(float[n,m,8] q, float[n,2,8] k, int32[n,{past + 2}] mask, float[n,2,{past},4] past)
        => (y, keys, values) {{ {attention}<num_heads=2>(q, k, k, "", mask, "", past, past) }}"""
    holds("attention-mask-with-past", graph, only=not_empty, hide=())
    causal = graph.replace("num_heads=2", "num_heads=2, unidirectional=1").replace('"", mask', '"", ""')
    holds("attention-ignored-attribute", causal, only=not_empty, hide=())
    graph = f"""(float[n,m,8] q, float[n,2,3,4] k, float[n,2,3,4] v, float[24] b, float[n,2,m,3] bias)
        => (y, keys, values) {{ {attention}<num_heads=2>(q, k, v, {rng.choice(["b", '""'])}, "", bias) }}"""
    holds("attention-4d-key", graph, only=not_empty, hide=())


@cases_for("attention-ignored-attribute:com.microsoft::GroupQueryAttention")
def test_rotary_embedding_apart(rng, rewritten, tmp_path):
    width = rng.choice([8, 16])
    graph = f"""(float[n,m,64] q, float[n,m,32] k, float[n,1,past,32] cache, int32[n] last, int32 total,
        float[9,{width}] cos, float[9,{width}] sin) => (y, keys, values) {{
        y, keys, values = com.microsoft.GroupQueryAttention
            <num_heads=2, kv_num_heads=1, do_rotary=1, rotary_interleaved={rng.randint(0, 1)}>
            (q, k, k, cache, cache, last, total, cos, sin) }}"""
    path = text_model(tmp_path, graph, domains=', "com.microsoft": 1')
    out = rewritten(path, dims={"n": 1, "m": 2, "past": 0}, values={"last": [1], "total": 2})
    assert [node.op_type for node in read(out).graph.node].count("RotaryEmbedding") == 2
    # A prompt, a padded prompt, a step, and a further prompt.
    for length, past, last in ((3, 0, [2]), (4, 0, [3, 1]), (1, 4, [4, 2]), (3, 2, [4])):
        sizes = {"n": len(last), "m": length, "past": past}
        feeds = feeds_for(path, sizes, {"last": last, "total": past + length})
        (y, keys, _), (new_y, new_keys, _) = (session(p).run(None, feeds) for p in (path, out))
        np.testing.assert_allclose(new_keys, keys, atol=1e-5)
        for item, end in enumerate(last):  # The CPU's result for the padding is undefined.
            np.testing.assert_allclose(new_y[item, : end + 1], y[item, : end + 1], atol=1e-5)


@cases_for("attention-mask-length")
def test_a_mask_of_lengths_and_offsets(rng, rewritten, tmp_path):
    graph = f"""(float[n,3,4] x, float[4,12] w, float[12] b, int32[{rng.choice(["m", 8])}] mask) => (y) {{
        y = com.microsoft.Attention<num_heads=2>(x, w, b, mask) }}"""
    path, mask = text_model(tmp_path, graph, domains=', "com.microsoft": 1'), [2, 3, 1, 1, 0, 2, 1, 0]
    out = rewritten(path, dims={"n": 2}, shapes={"mask": (8,)}, values={"mask": mask})
    for batch, length in ((2, 8), (4, 8), (8, 8), *[(2, 4), (1, 5)] * ("[m]" in graph)):
        feeds = feeds_for(path, {"n": batch, "m": length}, {"mask": mask[:length]})
        np.testing.assert_array_equal(*(session(p).run(None, feeds) for p in (path, out)))


@cases_for("attention-present-without-past")
def test_an_unused_present(holds):
    graph = """(uint8[n,m,4] x, uint8[4,12] w, float[12] b) => (y) <float s={0.1}, uint8 z={1}> {
        y, present = com.microsoft.QAttention<num_heads=2>(x, w, b, s, s, "", z, z) }"""
    holds("attention-present-without-past", graph, only=not_empty, hide=())


@cases_for("no-kernel")
def test_skip_group_norm_becomes_what_directml_has(rng, run_fixer, tmp_path):
    """The references are tested apart, against NumPy. Here they let the CPU run both models."""
    skip, bias = rng.choice(["n,m,3,4", "n,1,1,4", "n,4"]), rng.choice(["", ", b"])
    element, ort = rng.choice(["float", "float16"]), rng.choice(["1.14", "1.24"])
    graph = f"""({element}[n,m,3,4] x, {element}[{skip}] skip, float[4] g, {element}[4] b) => (y, sum) {{
        y, sum = com.microsoft.SkipGroupNorm<groups=2, activation=1>(x, g, g, skip{bias}) }}"""
    path = text_model(tmp_path, graph, domains=', "com.microsoft": 1')
    result, out = run_fixer(path, ort=ort)
    assert_cured(result, "no-kernel")
    assert ("GroupNorm" in [node.op_type for node in read(out).graph.node]) == (ort == "1.24")
    before, after = (with_references(load(p)).proto.SerializeToString() for p in (path, out))
    for n, m in itertools.product([0, 1, 5], [1, 2]):
        feeds = feeds_for(path, {"n": n, "m": m}, {})
        results = (onnxruntime.InferenceSession(model).run(None, feeds) for model in (before, after))
        for expected, actual in zip(*results, strict=True):
            np.testing.assert_allclose(
                actual, expected, atol=1e-5 if element == "float" else 2e-2, strict=True
            )


@cases_for("stft-complex", "dft-inverse-onesided")
def test_fourier_transforms_that_the_cpu_lacks(rng, run_fixer, tmp_path):
    stft = 'y = STFT<onesided=0>(x, step, "", length)'

    def frames(signal):
        return np.lib.stride_tricks.sliding_window_view(signal, 4, axis=1)[:, ::2]

    for rule, node, function in (
        ("stft-complex", stft, lambda z: np.fft.fft(frames(z).copy()).view(float).reshape(len(z), -1, 4, 2)),
        ("dft-inverse-onesided", "y = DFT<inverse=1, onesided=1>(x)", lambda z: np.fft.irfft(z)[..., None]),
    ):
        graph = f"(float[n,m,2] x) => (y) <int64 step={{2}}, int64 length={{4}}> {{ {node} }}"
        result, out = run_fixer(path := text_model(tmp_path, graph), dims={"m": 9})
        assert_cured(result, rule)
        feeds = feeds_for(path, {"n": rng.randint(1, 3), "m": rng.randint(4, 12)}, {})
        expected = function(feeds["x"].astype(float).view(complex)[..., 0])
        np.testing.assert_allclose(session(out).run(None, feeds)[0], expected, atol=1e-4)


@cases_for("qdq-no-kernel")
def test_an_activation_that_stays_a_float_node(rng, run_fixer, tmp_path):
    op = rng.choice(["LeakyRelu", "Softmax"])
    graph = f"""(uint8[n,m] x) => (y) <float s={{0.03}}, uint8 z={{{rng.randint(0, 128)}}}> {{
        a = DequantizeLinear(x, s, z) b = {op}(a) y = QuantizeLinear(b, s, z) }}"""
    result, out = run_fixer(path := text_model(tmp_path, graph, rng.choice([11, 17])), ort="1.23")
    assert_cured(result, "qdq-no-kernel")
    before, after = session(path), session(out, optimised=True)  # Which would fuse the nodes, if it could.
    for feeds in at_every_size(path, {"n": 3, "m": 40}, {}):
        np.testing.assert_array_equal(after.run(None, feeds)[0], before.run(None, feeds)[0], strict=True)


def test_decoder_attention_on_a_release_that_lacks_it(rng, holds):
    graph = f"""(float[n,1,8] q, float[n,2,m,4] k, float[n,2,m,4] v) => (y) {{
        y = com.microsoft.DecoderMaskedMultiHeadAttention<num_heads=2{rng.choice(["", ", scale=0.3"])}>(q, k, v) }}"""
    holds("no-kernel", graph, only=not_empty, hide=(), ort="1.18")


@cases_for("cpu-fallback:DeformConv")
def test_deform_conv_moves_to_directml(rng, run_fixer, tmp_path):
    graph = """(float[n,2,m,4] x, float[3,2,3,3] w, float[n,18,m,4] offsets) => (y) {
        y = DeformConv<pads=[1,1,1,1]>(x, w, offsets) }"""
    result, out = run_fixer(path := text_model(tmp_path, graph, rng.choice([19, 22]), ir=10), ort="1.25")
    assert_cured(result, "cpu-fallback")
    feeds = feeds_for(path, {"n": rng.randint(1, 2), "m": rng.randint(2, 4)}, {})
    expected = ReferenceEvaluator(read(path)).run(None, feeds)[0]
    np.testing.assert_allclose(session(out).run(None, feeds)[0], expected, atol=1e-4)
