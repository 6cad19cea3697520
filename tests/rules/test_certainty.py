"""A fault that no input avoids is an error. One that some input avoids is a warning, and never a pass."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from support import findings, text_model

LOWEST = -(2**63)
POOL = "y = MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>"
POOL_2D = "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>"
EINSUM = 'y = Einsum<equation="ij,ij->ij">(a, b)'
SAME = 'y = MaxPool<kernel_shape=[1,1], strides=[2,2], ceil_mode=1, auto_pad="SAME_UPPER">(x)'


def severities(report, rule):
    return [finding.severity for finding in findings(report, rule)]


@pytest.mark.parametrize(
    ("graph", "severity"),
    [
        (f"(float[n,1,w] x, float[2,3] m) => (y, z) {{ {POOL}(x) z = MatMul(x, m) }}", "error"),
        (f"(float[?,1,?] x) => (y, z) <int64[2] s={{0,2}}> {{ {POOL}(x) z = Reshape(x, s) }}", "error"),
        (f"(float[n,1,h,2] x) => (y) {{ {POOL_2D}(x) }}", "error"),
        (
            f"""(float[n,2,1] x) => (y) <int64[2] rest={{1,-1}}> {{
            b = Shape<end=1>(x) s = Concat<axis=0>(b, rest) r = Reshape(x, s) {POOL}(r) }}""",
            "error",
        ),
        (
            f"""(float[n,1,w] x) => (y) {{
            r = MaxPool<kernel_shape=[1], strides=[4096]>(x) p = Concat<axis=2>(r, r) {POOL}(p) }}""",
            "warning",
        ),
    ],
    ids=["weights", "reshape", "fixed-axis", "batch-cancels", "long-input-passes"],
)
def test_a_window_that_no_input_fills(check, tmp_path, graph, severity):
    assert severities(check(text_model(tmp_path, graph)), "pool-window-too-large") == [severity]


@pytest.mark.parametrize(
    ("inputs", "nodes", "severity"),
    [
        ("float[5,2] m", "z = MatMul(a, m)", "error"),
        ("float[5,2] m, float[n,v] u", "p = MatMul(u, m) z = Concat<axis=0>(a, u)", "error"),
        ("float[5,2] m, float[n,v] u", "z = Concat<axis=0>(a, u) p = MatMul(u, m)", "error"),
        ("float[5,2] m, float[n,v] u", "z = Concat<axis=0>(u, a) p = MatMul(a, m)", "error"),
        ("float[5] m", "z = Add(a, m)", "warning"),  # 1 fits too.
        ("float[v,2] m", "z = MatMul(a, m)", "warning"),
        ("int64[2] s={-1,5}", "z = Reshape(a, s)", "warning"),
    ],
)
def test_a_size_that_another_node_forces(check, tmp_path, inputs, nodes, severity):
    path = text_model(tmp_path, f"(float[n,k] a, float[n,1] b, {inputs}) => (y, z) {{ {EINSUM} {nodes} }}")
    report = check(path, ort="1.20,1.24")
    assert (severities(report, "einsum-broadcast"), report.stages["trace"]) == ([severity], "done")


@pytest.mark.parametrize(("other", "severity"), [("Trilu<upper=0>", "error"), ("Neg", "warning")])
@pytest.mark.parametrize("static", [True, False])
def test_a_fault_in_both_branches(check, tmp_path, other, severity, static):
    inner = f"If<then_branch=c() => (r) {{ r = Trilu(x) }}, else_branch=d() => (s) {{ s = {other}(x) }}>(v)"
    outer = f"If<then_branch=a() => (p) {{ p = Trilu(x) }}, else_branch=b() => (q) {{ q = {inner} }}>(u)"
    path = text_model(tmp_path, f"(float[2,2,2,3,3] x, bool u, bool v) => (y) {{ y = {outer} }}")
    assert severities(check(path, static=static), "trilu-rank") == [severity]


@pytest.mark.parametrize(("shapes", "severity"), [({}, "warning"), ({"x": [2, 3]}, "error")])
def test_a_rank_that_we_chose(check, tmp_path, shapes, severity):
    path = text_model(tmp_path, "(float[] x) => (y) <int64[2] at={0,0}> { y = GatherND(x, at) }")
    assert severities(check(path, shapes=shapes), "gathernd-scalar") == [severity]


def sliced(start, end, step=1):
    bounds = {"a": start, "b": end, "c": 0, "d": step}
    known = ", ".join(f"int64[1] {name}={{{n}}}" for name, n in bounds.items() if n is not None)
    computed = " ".join(f"{name} = Shape(u)" for name, n in bounds.items() if n is None)
    return f"(float[n] x, float[m] u) => (y) <{known}> {{ {computed} y = Slice(x, a, b, c, d) }}"


@pytest.mark.parametrize(
    ("graph", "found", "undecided"),
    [
        (sliced(LOWEST, -1), ["error"], 0),
        (sliced(LOWEST, None), [], 1),
        (sliced(None, LOWEST, -1), [], 1),
        (sliced(-5, LOWEST, -1), [], 1),
        (sliced(-1, LOWEST, -1), [], 0),
        (sliced(0, None), [], 0),
        (sliced(None, -1, 2), [], 0),
        (f"(float[n,1,h,4] x) => (y) {{ {SAME} }}", ["error"], 0),
        (f"(float[n,1,h,5] x) => (y) {{ {SAME} }}", [], 1),
    ],
)
def test_an_output_shape_that_may_be_wrong_is_undecided(check, tmp_path, graph, found, undecided):
    report = check(text_model(tmp_path, graph), static=True)
    assert (severities(report, "output-shape"), report.undecided) == (found, undecided)


def test_a_dynamic_batch_does_not_hide_too_many_matrices(check, tmp_path):
    graph = """(float[n,256,1,4096] x, uint8[4096,32,64] w, float[131072] s) => (y) {
        y = com.microsoft.MatMulNBits<K=4096, N=4096, bits=4, block_size=128>(x, w, s) }"""
    report = check(text_model(tmp_path, graph, domains=', "com.microsoft": 1'), static=True)
    assert severities(report, "matmulnbits-batch-size") == ["warning"]


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
def test_channels_last_pooling_is_flagged_where_the_providers_pads_change_the_result(check, tmp_path, mode):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4

    def pooled(data, settings):
        graph = f"""(uint8{list(data.shape)} x) => (uint8[?,?,?] y) <float s={{1}}, uint8 z={{0}}> {{
            y = com.microsoft.QLinearAveragePool<channels_last=1, {settings}>(x, s, z, s, z) }}"""
        path = text_model(tmp_path, graph, domains=', "com.microsoft": 1')
        model = onnx.parser.parse_model(path.read_text()).SerializeToString()
        return path, onnxruntime.InferenceSession(model, options).run(None, {"x": data})[0]

    only_values = 0
    for (kernel, stride), length, channels in itertools.product([(3, 1), (3, 2), (4, 3)], (7, 8), (1, 2, 3)):
        data = np.random.default_rng(0).integers(256, size=(1, length, channels), dtype=np.uint8)
        window = f"kernel_shape=[{kernel}], strides=[{stride}]"
        total = (channels - 1) // stride * stride + kernel - channels
        begin = (total + (mode == "SAME_LOWER")) // 2
        _, predicted = pooled(data, f"{window}, pads=[{begin},{total - begin}]")
        path, right = pooled(data, f'{window}, auto_pad="{mode}"')
        differs = not np.array_equal(predicted, right)
        expected = ["warning" if predicted.shape == right.shape else "error"] * differs
        assert severities(check(path, static=True), "output-shape") == expected, path.read_text()
        only_values += expected == ["warning"]
    assert only_values
