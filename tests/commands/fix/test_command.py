"""`dmlcheck fix` as a user runs it."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from real_models import real_model
from support import DATA, check_json, dmlcheck, text_model
from transforms.oracle import assert_same, session

from dmlcheck.commands.fix.command import fix_model
from dmlcheck.options import Options

RANK_5 = DATA / "cases" / "matmul-rank-5" / "model.onnxtxt"
MATCH = "Outputs match the original model on the CPU (2 sets of inputs, largest difference"


def with_weights(path, location="weights.bin"):
    """A model with metadata, a free size, and tensors both in the file and beside it."""
    rng = np.random.default_rng(0)
    weights = {"outside": (40, 40), "inside": (40, 8)}
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["x", "outside"], ["h"], "first", doc_string="a node's notes"),
            helper.make_node("MatMul", ["h", "inside"], ["y"], "second"),
        ],
        "net",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 2, 2, 3, 40], doc_string="pixels")],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["n", 2, 2, 3, 8])],
        [numpy_helper.from_array(rng.normal(size=s).astype("f4"), name) for name, s in weights.items()],
    )
    model = helper.make_model(
        graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)], doc_string="hi"
    )
    helper.set_model_props(model, {"licence": "MIT"})
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=4096)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_says_what_changed_and_the_result_checks_clean(tmp_path):
    out = tmp_path / "new folder" / "out.onnx"
    result = dmlcheck("fix", RANK_5, "-o", out)
    assert result.returncode == 0
    assert result.stdout.startswith("fixed[matmul-rank]: rewritten as a matrix product of rank 4 or less")
    assert MATCH in result.stdout
    assert "not run on DirectML" in result.stdout
    assert check_json(out)[1]["findings"] == []
    onnx.checker.check_model(out, full_check=True)


@pytest.mark.slow
def test_all_but_the_nodes_is_preserved_and_fixing_twice_changes_nothing(tmp_path):
    path = with_weights(tmp_path / "model.onnx")
    before, once, twice = contents(tmp_path), tmp_path / "a" / "out.onnx", tmp_path / "b" / "out.onnx"
    assert dmlcheck("fix", path, "-o", once).returncode == 0
    assert all((tmp_path / name).read_bytes() == data for name, data in before.items())
    assert contents(once.parent).keys() == {"out.onnx", "out.onnx.data"}
    assert_same(path, once, {"n": 5})

    old, new = (onnx.load(file, load_external_data=False) for file in (path, once))
    assert [tensor.data_location for tensor in new.graph.initializer] == [TensorProto.EXTERNAL, 0]
    assert next(node for node in new.graph.node if node.name == "first").doc_string == "a node's notes"
    for model in (old, new):
        model.graph.ClearField("node")
        model.graph.initializer[0].ClearField("external_data")
    assert new == old

    assert "no change" in dmlcheck("fix", once, "-o", twice).stdout
    assert contents(twice.parent) == contents(once.parent)


@pytest.mark.slow
def test_a_dry_run_writes_nothing(tmp_path):
    result = dmlcheck("fix", RANK_5, "--dry-run", "-o", tmp_path / "out.onnx")
    assert (result.returncode, contents(tmp_path)) == (0, {})
    assert "Nothing was written" in result.stdout


def test_the_function_returns_what_it_did_and_ignores_the_tolerances_of_a_gpu(tmp_path, capsys):
    path = text_model(tmp_path, "(float[n,5] x) => (y) { y = Gelu(x) }", 20)
    result = fix_model(str(path), tmp_path / "out.onnx", Options(atol=0, rtol=0))
    assert [applied.edit.description for applied in result.applied] == ["opset 19 (was 20)"]
    assert (result.written, result.not_compared, result.outputs.kind) == (tmp_path / "out.onnx", [], "equal")
    assert result.outputs.largest > 0
    assert capsys.readouterr().out == ""
    assert_same(path, result.written, {"n": 3})


def test_what_cannot_be_fixed_is_left_with_its_reason(tmp_path):
    path = text_model(
        tmp_path,
        """(float[3,1,2] x, float[1,2,2] w, float s) => (y, z) { z = Transpose(s)
        y = RNN<hidden_size=2, activations=["Affine"],
            activation_alpha=[1.0], activation_beta=[0.0]>(x, w, w) }""",
    )
    result = dmlcheck("fix", path, "-o", tmp_path / "out.onnx")
    assert result.returncode == 1
    assert "fixed[transpose-scalar]" in result.stdout
    assert "not fixed: DirectML has no Affine" in result.stdout
    assert (tmp_path / "out.onnx").exists()


@pytest.mark.slow
def test_an_unproved_rewrite_is_written_only_on_request(tmp_path):
    # It runs only on sizes that are far beyond any guess.
    graph = "(float[n] x) => (y) <int64[2] shape={-1,10000019}> { y = Reshape<allowzero=1>(x, shape) }"
    path, out = text_model(tmp_path, graph), tmp_path / "out.onnx"
    result = dmlcheck("fix", path, "-o", out)
    assert result.returncode == 1
    assert "1 rewritten node could not be compared" in result.stdout
    assert "match" not in result.stdout
    assert "--allow-unproved" in result.stderr
    assert contents(tmp_path).keys() == {path.name}
    assert dmlcheck("fix", path, "-o", out, "--allow-unproved").returncode == 0
    assert_same(path, out, {"n": 10000019})


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("model.onnx", "the model itself"),
        ("link.onnx", "the model itself"),
        ("taken.onnx.data", "also uses that file"),
        ("taken.onnx", "which is an input"),
        ("other.onnx", "does not belong to it"),
        ("out.onnxtxt", "text would round"),
    ],
)
@pytest.mark.slow
def test_nothing_of_the_users_is_overwritten(tmp_path, out, cause):
    path = with_weights(tmp_path / "model.onnx", location="taken.onnx.data")
    os.link(path, tmp_path / "link.onnx")
    (tmp_path / "other.onnx.data").write_bytes(b"precious")
    before = contents(tmp_path)
    result = dmlcheck("fix", path, "-o", tmp_path / out)
    assert (result.returncode, contents(tmp_path)) == (2, before)
    assert cause in result.stderr


@pytest.mark.slow
def test_out_and_its_data_replace_only_an_earlier_result(tmp_path):
    path, out = with_weights(tmp_path / "model.onnx"), tmp_path / "out.onnx"
    kept = with_weights(tmp_path / "kept.onnx", location="out.onnx.data")

    def assert_refused(out, cause):
        before = contents(tmp_path)
        result = dmlcheck("fix", path, "-o", out)
        assert (result.returncode, contents(tmp_path)) == (2, before)
        assert cause in result.stderr

    assert_refused(tmp_path / "out.onnx.data", "is not an ONNX model")
    out.write_bytes(path.read_bytes())
    assert_refused(out, "does not belong to it")
    out.write_bytes(kept.read_bytes())
    assert_refused(out, "kept.onnx also needs")
    kept.unlink()
    assert dmlcheck("fix", path, "-o", out).returncode == 0
    assert_same(path, out, {"n": 5})


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
@pytest.mark.slow
def test_sigterm_leaves_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "dmlcheck", "fix", RANK_5, "-o", tmp_path / "out.onnx"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("node", ["MatMul(x, x)", "Neg(x)"])
@pytest.mark.slow
def test_a_result_that_does_not_load_is_not_kept(tmp_path, node):
    path = text_model(tmp_path, f"(float[n,2,2,3,3] x) => (y, int64[] z) {{ y = {node} z = Abs(x) }}")
    result = dmlcheck("fix", path, "-o", tmp_path / "out.onnx")
    assert (result.returncode, contents(tmp_path).keys()) == (1, {path.name})
    assert "does not load" in result.stdout
    assert "Outputs match" not in result.stdout
    assert dmlcheck("fix", path, "-o", tmp_path / "out.onnx", "--allow-unproved").returncode == 1


def fixed(tmp_path, graph, opset, *flags):
    path, out = text_model(tmp_path, graph, opset, ir=10 if opset > 20 else 8), tmp_path / "out.onnx"
    return path, out, dmlcheck("fix", path, "-o", out, *flags)


@pytest.mark.slow
def test_a_model_that_is_too_new_to_run_is_not_said_to_match(tmp_path):
    _, out, result = fixed(tmp_path, "(float[n,3] x) => (y) { y = Neg(x) }", onnx.defs.onnx_opset_version())
    assert (result.returncode, out.exists()) == (0, True)
    assert "cannot load the original model" in result.stdout
    assert "Outputs match" not in result.stdout


@pytest.mark.slow
def test_a_lowered_average_pool_keeps_its_overhanging_window(tmp_path):
    graph = """(float[1,1,n] x) => (y) {
        y = AveragePool<kernel_shape=[4], strides=[2], count_include_pad=1>(x) }"""
    path, out, result = fixed(tmp_path, graph, 19, "--ort", "1.15")
    assert (result.returncode, "fixed[no-kernel]" in result.stdout) == (0, True)
    assert_same(path, out, {"n": 3}, {"n": 7})


@pytest.mark.slow
def test_an_average_pool_that_rounds_up_and_counts_pads_keeps_its_opset(tmp_path):
    window = "kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1"
    graph = f"(float[1,1,n] x) => (y) {{ y = AveragePool<{window}>(x) }}"
    _, out, result = fixed(tmp_path, graph, 19, "--ort", "1.15")
    assert "not fixed: in opset 18, AveragePool" in result.stdout
    assert onnx.load(out).opset_import[0].version == 19


@pytest.mark.slow
def test_a_lowered_layer_normalization_takes_empty_inputs_and_large_offsets(tmp_path):
    graph = "(float[b,n,4] x) => (y) <float[4] scale={1,1,1,1}> { y = LayerNormalization(x, scale) }"
    path, out, result = fixed(tmp_path, graph, 17, "--target", "winml-22000")
    assert (result.returncode, "fixed[winml-version]" in result.stdout) == (0, True)
    assert_same(path, out, {"b": 2, "n": 0}, {"b": 1, "n": 3})
    (y,) = session(out).run(None, {"x": np.arange(10_000, 10_004, dtype="f4").reshape(1, 1, 4)})
    np.testing.assert_allclose(y.ravel(), (np.arange(4) - 1.5) / 1.25**0.5, atol=1e-4)


@pytest.mark.parametrize(
    ("graph", "opset", "flags", "reason"),
    [
        (
            "(float[1,1,n,2] q, float[n,n] mask) => (y) { y = Attention<is_causal=1>(q, q, q, mask) }",
            23,
            ["--ort", "1.22"],
            "Attention with a mask",
        ),
        (
            "(float[1,1,m,2] q, float[1,1,n,2] k) => (y) { y = Attention<is_causal=1>(q, k, k) }",
            23,
            ["--ort", "1.22"],
            "Attention with a mask",
        ),
        (
            "(float[24] x, int64[k] shape) => (y) { r = Reshape(x, shape) y = Softmax<axis=1>(r) }",
            13,
            ["--target", "winml-22000", "--value", "shape=4,6"],
            "the rank of 'r' is not known",
        ),
    ],
)
@pytest.mark.slow
def test_the_opset_stays_where_no_lower_form_is_exact(tmp_path, graph, opset, flags, reason):
    _, out, result = fixed(tmp_path, graph, opset, *flags)
    assert (result.returncode, onnx.load(out).opset_import[0].version) == (1, opset)
    assert reason in result.stdout.partition("not fixed")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([RANK_5], "-o OUT"),
        ([__file__, "--dry-run"], "not an ONNX model"),
        ([RANK_5, "--dry-run", "--dim", "batch=2"], "unknown dimension"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    result = dmlcheck("fix", *arguments)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.slow
def test_external_data_above_2_gib(tmp_path):
    rows, width = 2**19 + 8, 1024
    last = np.arange(width, dtype="f4")
    with (tmp_path / "table.bin").open("wb") as file:  # Sparse, but for its last row.
        file.seek((rows - 1) * last.nbytes)
        file.write(last.tobytes())
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17]>
        g (float[{width}] x) => (float[n,2] y) <int64 at={{-1}}, int64[2] shape={{-1,2}}> {{
        row = Gather(table, at) sum = Add(row, x) y = Reshape<allowzero=1>(sum, shape) }}""")
    table = model.graph.initializer.add(name="table", data_type=TensorProto.FLOAT, dims=[rows, width])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table.bin")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())

    result = dmlcheck("fix", tmp_path / "model.onnx", "-o", tmp_path / "out.onnx")
    data = tmp_path / "out.onnx.data"
    size, copied = data.stat().st_size, np.fromfile(data, "f4", offset=(rows - 1) * last.nbytes)
    data.unlink()
    assert (result.returncode, size) == (0, rows * last.nbytes)
    assert MATCH in result.stdout
    np.testing.assert_array_equal(copied, last)


@pytest.mark.download
def test_kokoro_comes_out_clean_with_the_same_outputs(tmp_path):
    out = tmp_path / "kokoro.onnx"
    result = dmlcheck("fix", real_model("kokoro"), "-o", out, "--dim", "sequence_length=4")
    assert result.returncode == 0
    assert "rewritten as opset 17 (was 20)" in result.stdout
    assert "fixed[convtranspose-1d-output-padding]" in result.stdout
    assert MATCH in result.stdout
    assert {finding["severity"] for finding in check_json(out, "--static")[1]["findings"]} == {"note"}
