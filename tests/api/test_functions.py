"""The Python API, as an export script or a test suite uses it."""

import copy
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx.external_data_helper import convert_model_to_external_data
from support import ROOT

import dmlcheck
from dmlcheck.api import in_memory

THROWS = ROOT / "examples" / "throws.onnxtxt"
X = np.linspace(-1, 1, 64, dtype=np.float32).reshape(2, 32)
WEIGHT = np.random.default_rng(0).standard_normal((32, 32), np.float32)


def dense(op="Relu"):
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        g (float[n,32] x) => (float[n,32] y) {{ s = MatMul(x, w) [act] y = {op}(s) }}"""
    )
    model.graph.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    return model


def throws():
    return onnx.parser.parse_model(THROWS.read_text("utf-8"))


def test_a_path_bytes_and_a_proto_give_the_same_findings():
    reports = [
        dmlcheck.check(path=each, static=True) for each in (THROWS, throws(), throws().SerializeToString())
    ]
    assert [report.path for report in reports] == [str(THROWS), "<model>", "<model>"]
    assert reports[0].findings == reports[1].findings == reports[2].findings != ()


def test_each_set_of_arrays_is_traced_and_no_argument_changes():
    model, sets, dims = dense(), [{"x": X.astype(">f8")[::-1]}, {"x": X[:1].tolist()}], {}
    before = copy.deepcopy((model, sets))
    report = dmlcheck.check(model, inputs=sets, dims=dims, provider="none")
    assert report.inputs[:2] == ("set 1: x float32[2,32]", "set 2: x float32[1,32]")
    assert (model, dims) == (before[0], {})
    np.testing.assert_equal(sets, before[1])


@pytest.mark.parametrize("is_marked", [False, True])
def test_large_weights_leave_the_file_but_not_the_callers_model(monkeypatch, is_marked):
    monkeypatch.setattr(in_memory, "_LARGEST_FILE", 100)
    model = dense()
    if is_marked:
        convert_model_to_external_data(model, location="weights")
    before = model.SerializeToString()
    with in_memory.as_file(model, "model") as path:
        (stored,) = onnx.load(path, load_external_data=False).graph.initializer
        assert not stored.raw_data
        np.testing.assert_equal(numpy_helper.to_array(onnx.load(path).graph.initializer[0]), WEIGHT)
    assert model.SerializeToString() == before


def test_a_model_whose_weights_are_not_in_memory_is_refused(tmp_path):
    model = dense()
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    for each in (model, model.SerializeToString()):
        with pytest.raises(dmlcheck.UnreadableModel, match=r"'w' is in another file.*pass the model's path"):
            dmlcheck.check(each, static=True)


def test_raise_for_findings_reads_like_the_report():
    with pytest.raises(
        AssertionError, match=r"(?s)expected to fail on DirectML.*error\[matmul-rank\].*--> scores"
    ):
        dmlcheck.check(THROWS, static=True).raise_for_findings()
    report = dmlcheck.check(ROOT / "examples" / "falls-back.onnxtxt", static=True)
    report.raise_for_findings()
    with pytest.raises(AssertionError, match="cpu-fallback"):
        report.raise_for_findings(fail_on="warning")
    with pytest.raises(dmlcheck.UsageError, match="did you mean 'warning'"):
        report.raise_for_findings("warnings")


@pytest.mark.slow
def test_fix_gives_a_model_in_memory_or_a_file(tmp_path):
    original = throws()
    fixed, saved = dmlcheck.fix(original), dmlcheck.fix(THROWS, output=tmp_path / "fixed.onnx")
    assert original == throws()
    assert [(change.rule, change.nodes) for change in fixed.changes] == [("matmul-rank", ("scores",))]
    assert (fixed.output, saved.output, fixed.passed) == (None, tmp_path / "fixed.onnx", True)
    assert fixed.model == saved.model
    fixed.report.raise_for_findings()
    assert dmlcheck.compare(original, fixed.model, saved.output).equal


@pytest.mark.slow
def test_fix_converts_to_float16_and_freezes():
    fixed = dmlcheck.fix(dense(), float16=True, freeze=True, dims={"n": 2})
    assert onnx.TensorProto.FLOAT16 in {tensor.data_type for tensor in fixed.model.graph.initializer}
    session = onnxruntime.InferenceSession(fixed.model.SerializeToString())
    assert session.get_inputs()[0].shape == [2, 32]
    np.testing.assert_allclose(session.run(None, {"x": X})[0], np.maximum(X @ WEIGHT, 0), atol=0.02)


@pytest.mark.slow
def test_a_dry_run_writes_nothing(tmp_path):
    fixed = dmlcheck.fix(THROWS, tmp_path / "fixed.onnx", dry_run=True)
    assert (len(fixed.changes), list(tmp_path.iterdir())) == (1, [])
    with pytest.raises(dmlcheck.UsageError, match="dry run"):
        _ = fixed.model


@pytest.mark.slow
def test_fix_raises_where_the_command_writes_nothing():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "own": 1]> g (float[2] x) => (float[2] y) { y = own.Op(x) }'
    )
    with pytest.raises(dmlcheck.FixRefused, match="does not load"):
        dmlcheck.fix(model)


@pytest.mark.slow
def test_compare_takes_models_and_arrays_in_memory():
    comparison = dmlcheck.compare(dense(), dense("Tanh"), inputs={"x": X})
    assert not comparison
    assert comparison.models[0].first_difference.b == ("act", "Tanh", "act")
    assert "<model 2> differs from <model 1> (1 set of inputs" in str(comparison)
    assert dmlcheck.compare(dense("Tanh"), inputs={"x": X}, expect={"y": np.tanh(X @ WEIGHT)}).equal


@pytest.mark.parametrize("function", [dmlcheck.check, dmlcheck.fix, dmlcheck.compare])
@pytest.mark.parametrize(
    "model", [None, 3, "", "a\0b", "none.onnx", b"", b"\xff" * 9, onnx.ModelProto(), dense().graph, [THROWS]]
)
def test_a_bad_model_raises_our_own_error(function, model):
    with pytest.raises((dmlcheck.UsageError, dmlcheck.UnreadableModel)):
        function(model, *([dense()] if function is dmlcheck.compare else []))


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        *(("dims", value) for value in (3, [("n", 2)], {"n": "2"}, {"n": 2.5}, {"n": True}, {1: 2})),
        *(("shapes", {"x": value}) for value in (3, "2x32", [2, None], np.array(3))),
        *(("values", {"x": value}) for value in (None, object(), {"a": 1}, [1, None])),
        *(("inputs", value) for value in (X, [X], [], 3, b"a.npz", {0: X}, {"z": X})),
        *(("inputs", {"x": value}) for value in (None, "text", object(), [[1], [1, 2]], X[0], {"a": 1})),
        ("seed", "1"),
        ("atol", "0.1"),
        ("timeout", float("nan")),
        ("ort", 1.2),
        ("provider", ["dml"]),
        ("python", 3),
        ("static", "no"),
    ],
)
def test_a_bad_keyword_raises_a_usage_error_that_names_it(keyword, value):
    with pytest.raises(dmlcheck.UsageError, match=keyword.rstrip("s")):
        dmlcheck.check(dense(), **{"static": True, keyword: value})


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(dmlcheck.UsageError, match="did you mean 'dims'"):
        dmlcheck.fix(THROWS, dim={"n": 1})


def test_importing_the_package_imports_nothing_heavy():
    program = "import sys, dmlcheck; print(sorted({'numpy', 'onnx', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
