"""Seeded random shapes and attributes for products, and the operators built on them."""

import itertools
from functools import partial

import numpy as np
import pytest
from support import text_model
from transforms.oracle import OTHER_SIZES, assert_same, cases_for, feeds_for, ints, listed, session, some_dims
from transforms.unseen import not_empty

pytestmark = pytest.mark.slow  # test_catalogue.py runs each rewrite once in the quick set.


@cases_for("matmul-rank:MatMul")
def test_matmul_with_broadcasting(rng, holds):
    batch = some_dims(rng, rng.randint(3, 5))
    a, b = ([rng.choice([size, size, 1]) for size in batch] for _ in "ab")
    a, b = [*a, rng.choice(["m", 2]), 4], [*b, 4, 2]
    shorter = rng.randint(0, len(batch) + 1)
    a, b = rng.choice([(a, b[shorter:] if shorter <= len(batch) else [4]), (a[shorter:], b)])
    graph = f"(float[{listed(a)}] a, float[{listed(b)}] b) => (y) {{ y = MatMul(a, b) }}"
    empty = [{"n": 2, "m": 0}] * (len(b) > 1)  # The CPU does not multiply nothing by a vector.
    holds("matmul-rank", graph, OTHER_SIZES + empty, opset=rng.choice([9, 13, 14, 21]))


def test_matmul_whose_free_sizes_broadcast_either_way(rng, holds):
    a, b, axis = [2, 3, 2, 2, 4], [2, 1, 2, 4, 3], rng.randrange(3)
    a[axis], b[axis] = "n", "m"
    graph = f"(float[{listed(a)}] a, float[{listed(b)}] b) => (y) {{ y = MatMul(a, b) }}"
    holds("matmul-rank", graph, opset=rng.choice([11, 17]), dims={"n": 2, "m": 2})


@cases_for("operator-rank:MatMul")
def test_quantised_and_fused_products(rng, holds):
    a, b = listed([*some_dims(rng, 3), 4, 4]), rng.choice(["4,4", "1,1,4,4"])
    element, node = rng.choice(
        [
            ("uint8", "MatMulInteger(a, b)"),
            ("float", f"com.microsoft.FusedMatMul<alpha=0.5, transA={rng.randint(0, 1)}, transB=1>(a, b)"),
        ]
    )
    holds("operator-rank", f"({element}[{a}] a, {element}[{b}] b) => (y) {{ y = {node} }}")


@cases_for("matmul-vector")
def test_matmul_with_a_vector(rng, holds):
    a = listed([*some_dims(rng, rng.randint(0, 3)), 4])
    holds(
        "matmul-vector",
        f"(float[{a}] a, float[4] b) => (y) {{ y = MatMul(a, b) }}",
        opset=rng.choice([9, 13]),
    )


@cases_for("cpu-fallback:Einsum", "einsum-broadcast")
def test_einsum(rng, holds):
    size = {"i": "n", "j": 3, "k": 2, "l": "m"}

    def graph(terms, output, shapes=None):
        shapes = shapes or [[size[label] for label in term] for term in terms]
        inputs = listed(f"float[{listed(shape)}] x{i}" for i, shape in enumerate(shapes))
        names = listed(f"x{i}" for i in range(len(terms)))
        return f'({inputs}) => (y) {{ y = Einsum<equation="{listed(terms)}->{output}">({names}) }}'

    def mixed(labels):
        return "".join(rng.sample(labels, len(labels)))

    # The Einsum of onnxruntime 1.24 throws or crashes on most empty tensors, and on a wrong rank.
    holds = partial(holds, only=not_empty, hide=["sizes"])
    three = graph([mixed("ij"), mixed("jk"), mixed("klj")], mixed("il"))
    holds("cpu-fallback", three)
    holds(
        "cpu-fallback", three.replace("n,", "2,").replace("n]", "2]").replace("m,", "4,").replace("m]", "4]")
    )
    holds("cpu-fallback", graph([mixed("ijk"), mixed("klj")], "lji"), ort="1.18")
    holds("cpu-fallback", graph(["...j", "...jk"], "...k", [["n", "m", 3], ["n", "m", 3, 2]]))
    a, b = mixed("ij"), mixed("ijk")
    holds(
        "einsum-broadcast", graph([a, b], mixed("ik"), [[1 if c == "i" else 3 for c in a], map(size.get, b)])
    )


@cases_for("exp-overflow:ReduceLogSumExp")
def test_log_sum_exp_of_large_and_infinite_values(rng, holds):
    axes, keep, opset = rng.sample(range(-3, 0), rng.randint(1, 2)), rng.randint(0, 1), rng.choice([13, 18])
    node = f"<keepdims={keep}>(large, axes)" if opset == 18 else f"<keepdims={keep}, axes={axes}>(large)"
    path, out = holds(
        "exp-overflow",
        f"""(float[n,2,m] x) => (y) <float offset={{200}}, {ints("axes", axes)}> {{
        large = Add(x, offset) y = ReduceLogSumExp{node} }}""",
        opset=opset,
    )
    assert_same(path, out, {"n": 1, "m": 1}, x=[[[-float("inf")], [1]]])


@cases_for("rnn-activation")
def test_activations_are_respelt(holds):
    graph = """(float[3,n,2] x, float[1,6,2] w) => (y) {
        y = GRU<hidden_size=2, activations=["hardsigmoid", "TANH"]>(x, w, w) }"""
    holds("rnn-activation", graph, only=not_empty, hide=(), ort="1.20")


@cases_for(
    "attention-bias-broadcast", "skiplayernorm-broadcast", "attention-packed-qkv", "matmulnbits-extra-inputs"
)
def test_fused_attention_and_normalisation(rng, holds):
    heads, bias = rng.choice([2, 4]), rng.choice(["1,1", "n,1", "1,HEADS"])
    graph = f"""(float[n,m,16] q, float[{bias},m,m] bias) => (y) {{
        y = com.microsoft.MultiHeadAttention<num_heads=HEADS>(q, q, q, "", "", bias) }}"""
    holds("attention-bias-broadcast", graph.replace("HEADS", str(heads)), only=not_empty)
    op = rng.choice(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
    graph = f"""(float[n,m,4] x, float[{rng.choice(["1,m,4", "m,4"])}] skip, float[4] gain) => (y, sum) {{
        y, "", "", sum = com.microsoft.{op}(x, skip, gain) }}"""
    holds("skiplayernorm-broadcast", graph, only=not_empty)
    graph = f"""(float[1,3,{16 * (heads + 4)}] qkv) => (y, k, v) <int32[1] past={{2}}, int32 total={{3}}> {{
        y, k, v = com.microsoft.GroupQueryAttention<num_heads={heads}, kv_num_heads=2>
            (qkv, "", "", "", "", past, total) }}"""
    holds("attention-packed-qkv", graph, only=not_empty)
    graph = f"""(float[{listed(some_dims(rng, rng.randint(1, 4)))},32] a, uint8[2,1,16] b,
        float[2] s) => (y) {{
        y = com.microsoft.MatMulNBits<K=32, N=2, bits=4, block_size=32>(a, b, s, "", "", s) }}"""
    holds("matmulnbits-extra-inputs", graph, hide=())  # The CPU wants a bias of fixed size.


@cases_for("matmul-batch-size")
def test_matmul_of_many_matrices(holds):
    graph = "(float[65536,n,1] a, float[1,2] b) => (y) { y = MatMul(a, b) }"
    holds("matmul-batch-size", graph, [{"n": 1}], 13, hide=["ranks"], dims={"n": 1})


def test_einsum_of_one_tensor_with_itself(holds):
    graph = '(float[n,m] x) => (y) { y = Einsum<equation="ij,jk->ki">(x, x) }'
    holds("cpu-fallback", graph, only=not_empty, hide=["sizes"], ort="1.18", dims={"n": 3, "m": 3})


@cases_for("einsum-labels", "einsum-expanded-product")
def test_einsum_with_many_labels(rng, holds):
    size = dict(zip("abcdefghi", rng.sample(["n", "m", 1, 2, 2, 2, 3, 1, 2], 9), strict=True))
    for rule, left, right, output in (
        ("einsum-labels", "abcde", "efghi", rng.sample("abcdfghi", rng.randint(0, 4))),
        ("einsum-expanded-product", "abcde", "abcfe", rng.sample("abcdf", 5)),
    ):
        a, b = (listed(size[label] for label in term) for term in (left, right))
        node = f'Einsum<equation="{left},{right}->{"".join(output)}">(a, b)'
        graph = f"(float[{a}] a, float[{b}] b) => (y) {{ y = {node} }}"
        holds(rule, graph, opset=rng.choice([12, 18]), only=not_empty, hide=["sizes"])


@pytest.mark.parametrize("equation", ["ij,jk,kl->il", "ij,kj,l->lki", "ij,jk,ik->", "i,j,ij->j"])
def test_einsum_in_pairs_of_empty_tensors(equation, rewritten, tmp_path):
    terms, _, output = equation.partition("->")
    inputs = listed(
        f"float[{listed(term)}] {name}" for name, term in zip("abc", terms.split(","), strict=True)
    )
    path = text_model(tmp_path, f'({inputs}) => (y) {{ y = Einsum<equation="{equation}">(a, b, c) }}')
    cpu = session(rewritten(path))
    for sizes in itertools.product([0, 2], repeat=4):
        feeds = feeds_for(path, dict(zip("ijkl", sizes, strict=True)), {})
        expected = np.einsum(f"{terms}->{output}", *feeds.values())
        np.testing.assert_allclose(cpu.run(None, feeds)[0], expected, atol=1e-5, strict=True)


@cases_for("float16-sum-overflow")
def test_a_float16_sum_in_float32(rng, holds):
    node = rng.choice(["ReduceL2<axes=[1]>(large)", "LayerNormalization(large, s)", "LpNormalization(large)"])
    # A power of two, so that the product is exact whether or not the CPU rounds it to float16.
    graph = f"""(float16[n,64] x, float16[64] s) => (y) <float factor={{256}}> {{
        narrow = Cast<to=10>(factor) large = Mul(x, narrow) y = {node} }}"""
    holds("float16-sum-overflow", graph, hide=["sizes"])


@cases_for("dft-without-axis")
def test_dft_without_axis(rng, holds):
    graph = f"(float[n,3,m,{rng.randint(1, 2)}] x) => (y) {{ y = DFT<inverse={rng.randint(0, 1)}>(x) }}"
    holds("dft-without-axis", graph, opset=20, only=not_empty, hide=())
