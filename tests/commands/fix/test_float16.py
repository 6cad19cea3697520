"""`fix --float16`. ONNX's reference evaluator is the oracle: like a GPU, it really computes in float16."""

import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from real_models import real_model
from support import check_json, dmlcheck, text_model

from dmlcheck.commands.fix.convert import convert
from dmlcheck.errors import UsageError
from dmlcheck.model.load import load
from dmlcheck.options import Options

# As in T5, the residual stream grows beyond 65504, and each layer reads it through a norm.
T5 = """(float[n,64] x) => (float[n,64] y) <float two={2}, float eps={1e-6}> {
  [up] a = MatMul(x, wi)  [relu] b = Relu(a)  [down] c = MatMul(b, wo)  [residual] h = Add(x, c)
  [square] s = Pow(h, two)  [mean] v = ReduceMean<axes=[-1]>(s)  [eps] e = Add(v, eps)  [root] r = Sqrt(e)
  [norm] n = Div(h, r)  [head] y = MatMul(n, head)
}"""
ON_WEBGPU = """
import sys, numpy as np, onnxruntime as ort, onnxruntime_ep_webgpu as webgpu
ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
options = ort.SessionOptions()
options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == webgpu.get_ep_name()], {})
for path in sys.argv[2:]:
    np.save(path + ".npy", ort.InferenceSession(path, options).run(None, {"x": np.load(sys.argv[1])})[0])
"""


def normal(*shape, scale=1.0):
    return (np.random.default_rng(sum(shape)).normal(size=shape) * scale).astype("f")


def saved(folder, graph, name="model", weights=(), **how):
    model = onnx.parser.parse_model(text_model(folder, graph).read_text())
    model.graph.initializer.extend(numpy_helper.from_array(w, key) for key, w in dict(weights).items())
    onnx.save(model, path := folder / f"{name}.onnx", **how)
    return path


def t5(folder, **how):
    weights = {
        "wi": normal(64, 96, scale=5),
        "wo": normal(96, 64, scale=400),
        "head": normal(64, 64, scale=0.1),
    }
    return saved(folder, T5, weights=weights, **how)


def plain_float16(path):
    model = convert_float_to_float16(onnx.load(path), keep_io_types=True)
    OnnxModel(model).topological_sort()
    onnx.save(model, out := path.with_name("plain.onnx"))
    return out


def run(path, **feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(onnx.load(path)).run(None, feeds)[0]


def is_close(actual, expected):
    return actual.dtype == expected.dtype and np.abs(actual - expected).max() < 0.02 * np.abs(expected).max()


@pytest.fixture
def in_float16(checker, tmp_path):
    """The converted file, and the paths of the nodes that were kept in float32."""

    def converted(path, **options):
        model, _, (conversion,) = convert(
            load(path), checker, Options(**options), lambda *_: None, tmp_path, float16=True
        )
        assert conversion.changed == (model.path != path)
        return model.path, {node["path"] for node in conversion.facts.get("float32_nodes", ())}

    return converted


@pytest.mark.parametrize("is_float16_already", [False, True])
def test_what_would_overflow_is_float32(tmp_path, in_float16, is_float16_already):
    original, x = t5(tmp_path), normal(5, 64)
    plain = plain_float16(original)
    assert not is_close(run(plain, x=x), run(original, x=x))
    out, kept = in_float16(plain if is_float16_already else original)
    assert is_close(run(out, x=x), run(original, x=x))
    assert {"down", "residual", "square", "norm"} <= kept
    assert "head" not in kept
    assert in_float16(out)[0] == out


def test_the_right_results_come_from_a_device_too(tmp_path, in_float16, webgpu):
    original, x = t5(tmp_path), normal(5, 64)
    np.save(tmp_path / "x.npy", x)
    paths = [plain := plain_float16(original), in_float16(original)[0], in_float16(plain)[0]]
    subprocess.run([webgpu["python"], "-c", ON_WEBGPU, tmp_path / "x.npy", *paths], check=True)
    assert [is_close(np.load(f"{path}.npy"), run(original, x=x)) for path in paths] == [False, True, True]


def test_an_output_that_is_too_large_for_its_type_is_not_called_mended(tmp_path, in_float16):
    graph = "(float16[4] x) => (y) <float far={300}> { c = Cast<to=10>(far)  a = Add(x, c)  y = Mul(a, a) }"
    path = saved(tmp_path, graph)
    assert in_float16(path) == (path, set())


def test_a_mask_that_masked_nothing_in_the_run_is_still_float32(tmp_path, in_float16):
    graph = """(float[2,8] x, float[2,8] hide) => (y) <float low={-3.4e38}> {
      scores = Tanh(x)  mask = Mul(hide, low)  masked = Add(scores, mask)  y = Softmax(masked) }"""
    path, x = saved(tmp_path, graph), normal(2, 8)
    out, _ = in_float16(path, values={"hide": 0})
    assert is_close(run(out, x=x, hide=np.ones_like(x)), run(path, x=x, hide=np.ones_like(x)))


def test_angles_stay_exact_at_positions_that_the_run_did_not_have(tmp_path, in_float16):
    graph = """(int64[3,1] at, float[3,2] x) => (y) <float[2] speed={1, 0.31}> {
      position = Cast<to=1>(at)  angle = Mul(position, speed)  sine = Sin(angle)  y = Mul(x, sine) }"""
    path, feeds = saved(tmp_path, graph), {"at": np.array([[3001], [9999], [70001]]), "x": normal(3, 2)}
    assert is_close(run(in_float16(path, values={"at": 1})[0], **feeds), run(path, **feeds))


def test_nodes_that_lose_too_much_are_found_by_measuring(tmp_path, in_float16):
    graph = """(float[4,64] x) => (y) <float far={250}> {
      a = MatMul(x, w)  [out] b = Add(a, far)  [back] c = Sub(b, far)  y = Tanh(c) }"""
    path, x = saved(tmp_path, graph, weights={"w": normal(64, 64, scale=0.1)}), normal(4, 64)
    out, kept = in_float16(path)
    assert kept == {"out", "back"}
    assert is_close(run(out, x=x), run(path, x=x))


def test_the_ranges_come_from_the_users_inputs(tmp_path, in_float16):
    path = saved(tmp_path, "(float[8] x) => (y) { [mul] a = Mul(x, x)  b = Sqrt(a)  [neg] y = Sigmoid(b) }")
    np.savez(tmp_path / "real.npz", x=normal(8, scale=500))
    assert in_float16(path)[1] == set()
    assert in_float16(path, inputs=tmp_path / "real.npz")[1] == {"mul", "Sqrt(b)"}


def test_generated_inputs_leave_room_for_much_larger_real_ones(tmp_path, in_float16):
    graph = "(float[4,64] x) => (y) { a = MatMul(x, w)  y = LayerNormalization(a, scale) }"
    path = saved(tmp_path, graph, weights={"w": normal(64, 64, scale=50), "scale": np.ones(64, "f")})
    x = normal(4, 64, scale=200)
    assert is_close(run(in_float16(path)[0], x=x), run(path, x=x))


def test_the_large_values_of_an_end_token_are_found_without_real_inputs(tmp_path, in_float16):
    table = normal(5000, 64)
    table[1] *= 3000
    graph = "(int64[1,8] ids) => (y) { e = Gather(table, ids)  a = MatMul(e, w)  y = LayerNormalization(a, scale) }"
    weights = {"table": table, "w": normal(64, 64, scale=3), "scale": np.ones(64, "f")}
    path, ids = saved(tmp_path, graph, weights=weights), np.array([[70, 80, 90, 99, 88, 77, 66, 1]])
    assert is_close(run(in_float16(path)[0], ids=ids), run(path, ids=ids))


def test_a_loop_body_and_a_function_are_converted(tmp_path, in_float16):
    graph = """(float[2,64] x) => (y) <int64 three={3}> {
      y = Loop(three, "", x) <body = b (int64 i, bool c, float[2,64] h) => (bool d, float[2,64] o) {
        d = Identity(c)  m = MatMul(h, w)  o = local.Act(m) }> }
    <domain: "local", opset_import: ["": 17]> Act (a) => (b) { t = Tanh(a)  b = Neg(t) }"""
    model = onnx.parser.parse_model(text_model(tmp_path, graph, domains=', "local": 1').read_text())
    model.graph.initializer.append(numpy_helper.from_array(normal(64, 64, scale=0.1), "w"))
    onnx.save(model, path := tmp_path / "loop.onnx")
    out, _ = in_float16(path)
    expected, actual = (
        onnxruntime.InferenceSession(p).run(None, {"x": normal(2, 64)})[0] for p in (path, out)
    )
    assert is_close(actual, expected)
    assert out.stat().st_size < 0.6 * path.stat().st_size


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[3] x) => (y) <int64[1] four={4}> { a = Tanh(x)  y = Reshape(a, four) }", "has to run"),
        ("(float[3] x) => (y) { zero = Sub(x, x)  y = Div(zero, zero) }", "all NaN"),
    ],
)
def test_a_model_that_cannot_be_measured_is_not_converted(tmp_path, in_float16, graph, message):
    with pytest.raises(UsageError, match=message):
        in_float16(saved(tmp_path, graph))


@pytest.mark.slow
def test_external_weights_are_converted_beside_the_output(tmp_path):
    path, x = t5(tmp_path, save_as_external_data=True, location="weights.bin"), normal(5, 64)
    out = tmp_path / "out" / "half.onnx"
    result = dmlcheck("fix", path, "-o", out, "--float16")
    assert result.returncode == 0, result.stderr
    assert "generated inputs" in result.stdout
    assert sorted(file.name for file in out.parent.iterdir()) == ["half.onnx", "half.onnx.data"]
    types = {tensor.name: numpy_helper.to_array(tensor).dtype for tensor in onnx.load(out).graph.initializer}
    assert [types[name] for name in ("wi", "wo", "head")] == [np.float16, np.float32, np.float16]
    assert is_close(run(out, x=x), run(path, x=x))


@pytest.mark.slow
def test_the_npu_form_has_two_dimensional_convolutions_in_float16(tmp_path):
    graph = "(float[n,4,t] x) => (float[n,8,?] y) { c = Conv<pads=[1,1]>(x, w)  y = Relu(c) }"
    path, x = saved(tmp_path, graph, weights={"w": normal(8, 4, 3)}), normal(1, 4, 20)
    flags = ["--target", "npu", "--float16", "--freeze", "--shape", "x=1x4x20"]
    out, again = tmp_path / "out.onnx", tmp_path / "again.onnx"
    assert "no errors or warnings" in dmlcheck("fix", path, "-o", out, *flags).stdout
    assert is_close(run(out, x=x), run(path, x=x))
    graph = onnx.shape_inference.infer_shapes(onnx.load(out)).graph
    (conv,) = (node for node in graph.node if node.op_type == "Conv")
    (data,) = (info.type.tensor_type for info in graph.value_info if info.name == conv.input[0])
    assert (data.elem_type, len(data.shape.dim)) == (onnx.TensorProto.FLOAT16, 4)
    dmlcheck("fix", out, "-o", again, *flags)
    assert again.read_bytes() == out.read_bytes()


@pytest.mark.slow
def test_a_node_that_was_kept_on_the_cpu_stays_there(tmp_path):
    graph = "(float[n,4,6,6] x) => (y) { a = Tanh(x)  [conv] c = Conv(a, w)  y = Sigmoid(c) }"
    path, kept, out = saved(tmp_path, graph, weights={"w": normal(8, 4, 3, 3)}), "kept.onnx", "out.onnx"
    dmlcheck("fix", path, "-o", kept, "--on-cpu", "conv", cwd=tmp_path)
    result = dmlcheck("fix", kept, "-o", out, "--freeze", "--dim", "n=1", "--float16", cwd=tmp_path)
    assert "converted[float16]" in result.stdout
    _, report = check_json(tmp_path / out, "--static")
    assert [node["placement"] for node in report["nodes"] if node["name"] == "conv"] == ["cpu-shape"]


TOKENS = np.random.default_rng(7).integers(1000, 20000, (2, 40))
TEXT = {"input_ids": TOKENS, "attention_mask": np.tri(2, 40, 30, np.int64), "token_type_ids": TOKENS * 0}


@pytest.mark.download
@pytest.mark.parametrize(
    ("name", "flags", "feeds", "share"),
    [
        ("minilm", "--float16", TEXT, 0.6),
        ("minilm", "--freeze --dim batch_size=2 --dim sequence_length=40", TEXT, 1),
        (
            "ocr-cls",
            "--float16 --freeze --shape x=1x3x48x192 --target npu",
            {"x": normal(1, 3, 48, 192)},
            0.6,
        ),
    ],
)
def test_a_real_model_agrees_on_new_inputs_and_has_nothing_left_to_fix(tmp_path, name, flags, feeds, share):
    path, out, again = real_model(name), tmp_path / "out.onnx", tmp_path / "again.onnx"
    assert dmlcheck("fix", path, "-o", out, *flags.split()).returncode == 0
    assert out.stat().st_size < share * path.stat().st_size
    expected, actual = (onnxruntime.InferenceSession(p).run(None, feeds)[0] for p in (path, out))
    assert is_close(actual, expected)
    _, report = check_json(out, "--provider", "none", "--target", "npu" if "npu" in flags else "gpu")
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert "with no change" in dmlcheck("fix", out, "-o", again, *flags.split(" --dim")[0].split()).stdout
    assert again.read_bytes() == out.read_bytes()
