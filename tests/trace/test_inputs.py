import numpy as np
import onnx
import pytest
from support import check_json, dmlcheck, findings, text_model

from dmlcheck import UsageError

# Runs only if `shape` is a shape for x, which no guess of ours is.
NEEDS_SHAPE = "(float[n,7] x, int64[3] shape) => (y) { a = Neg(x) [needs] y = Reshape(a, shape) }"
ARRAYS = {"x": np.ones((11, 7), np.float32), "shape": np.int64([1, 7, 11])}


def as_npz(folder):
    np.savez(folder / "inputs.npz", **ARRAYS)
    return folder / "inputs.npz"


def as_npy_in_numpys_default_types(folder):
    np.save(folder / "x.npy", ARRAYS["x"].astype(np.float64))
    np.save(folder / "shape.npy", ARRAYS["shape"].astype(np.int32))
    return folder


def as_test_data_set(folder):
    (folder / "test_data_set_0").mkdir()
    for index, array in enumerate(ARRAYS.values()):
        onnx.save_tensor(
            onnx.numpy_helper.from_array(array), folder / "test_data_set_0" / f"input_{index}.pb"
        )
    return folder / "test_data_set_0"


@pytest.mark.slow
@pytest.mark.parametrize("write", [as_npz, as_npy_in_numpys_default_types, as_test_data_set])
def test_inputs_from_files(tmp_path, write):
    code, report = check_json(
        text_model(tmp_path, NEEDS_SHAPE), "--inputs", write(tmp_path), "--require", "trace"
    )
    assert (code, report["inputs"][0]) == (0, "x float32[11,7], shape int64[3]")


@pytest.mark.parametrize("size", [["--dim", "n=11"], ["--shape", "x=11x7"]])
def test_inputs_from_flags(tmp_path, size):
    code, report = check_json(
        text_model(tmp_path, NEEDS_SHAPE), *size, "--value", "shape=1,7,11", "--require", "trace"
    )
    assert (code, report["inputs"]) == (0, ["x float32[11,7], shape int64[3] (generated: x)"])


def test_where_no_inputs_are_found_the_message_names_the_input_and_the_flag(tmp_path):
    result = dmlcheck(text_model(tmp_path, NEEDS_SHAPE), "--require", "trace")
    assert result.returncode == 3
    assert all(
        words in result.stdout for words in ("trace-incomplete", "--> needs", "--value shape=", "--shape x=")
    )


def test_a_model_that_fails_on_the_users_inputs_is_not_directmls_fault(check, tmp_path):
    np.savez(tmp_path / "inputs.npz", x=ARRAYS["x"], shape=np.int64([5, 5, 5]))
    report = check(text_model(tmp_path, NEEDS_SHAPE), inputs=tmp_path / "inputs.npz")
    assert (report.verdict, report.stages["trace"]) == ("at-risk", "partial")
    assert "not DirectML's fault" in findings(report, "trace-incomplete")[0].message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dims": {"N": 1}}, "did you mean 'n'"),
        ({"values": {"shap": 1}}, "did you mean 'shape'"),
        ({"shapes": {"x": [2, 8]}}, r"must be \[n,7\], not \[2,8\]"),
        ({"shapes": {"x": [2, 7]}, "dims": {"n": 3}}, r"must be \[3,7\]"),
        ({"values": {"shape": "1.5"}}, "takes int64"),
        ({"values": {"shape": "1,2"}}, "2 values do not fill"),
        ({"values": {"x": "lots"}}, "'lots' is not a number"),
    ],
)
def test_wrong_flags_name_their_cause(check, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        check(text_model(tmp_path, NEEDS_SHAPE), **options)


def test_wrong_input_files_name_their_cause(check, tmp_path):
    np.savez(tmp_path / "pickled.npz", x=np.array([{}], object))
    np.savez(tmp_path / "misnamed.npz", xx=ARRAYS["x"])
    (tmp_path / "cut.npz").write_bytes(as_npz(tmp_path).read_bytes()[:90])
    (tmp_path / "empty").mkdir()
    causes = {"pickled.npz": "pickled", "misnamed.npz": "did you mean 'x'", "cut.npz": "cannot be read"}
    for name, cause in {**causes, "empty": "no arrays", "absent": "no such file"}.items():
        with pytest.raises(UsageError, match=cause):
            check(text_model(tmp_path, NEEDS_SHAPE), inputs=tmp_path / name)


@pytest.mark.parametrize(
    ("graph", "first"),
    [
        ("(float[b,c,t] x, float[4,37,3] w) => (y) { y = Conv(x, w) }", "x float32[2,37,"),
        ("(float[b,t] x, float[777] table) => (y) { y = Add(x, table) }", "x float32[2,777]"),
        ("(float[1,1,t] x, float[1,1,4] w, float[50] p) => (y) { c = Conv<strides=[4]>(x, w) y = Add(c, p) }", "x float32[1,1,200]"),
        ("(float[1,1,h,w] x, float[1,1,45,51] p) => (y) { y = Add(x, p) }", "x float32[1,1,45,51]"),
        ("(float[b,past] k, float[b,now] q, float[b,all] m) => (y) { c = Concat<axis=1>(k, q) y = Mul(c, m) }", "k float32[2,16], q float32[2,12], m float32[2,28]"),
        ("(float[b,t] x) => (y) <int64[3] s={0,-1,35}> { y = Reshape(x, s) }", "x float32[2,35]"),
        ("(int64[b,t] ids, float[3,4] table) => (y) { y = Gather(table, ids) }", "ids int64[2,16]"),
        ("(int32[4] a, int32[4] b) => (y) { y = Div(a, b) }", "a int32[4]"),
        ("(string[n] s) => (y) { y = Identity(s) }", "s string[16]"),
        ("(seq(float[2,n]) s) => (y) { y = ConcatFromSequence<axis=0>(s) }", "s seq(float32)"),
        ("(optional(float[2]) o) => (y) { y = OptionalGetElement(o) }", "o optional(float32)"),
        ("(bfloat16[4] x) => (y) { f = Cast<to=1>(x) e = Cast<to=17>(f) y = Cast<to=16>(e) }", "x bfloat16[4]"),
        ("(int4[5] x) => (y) <float s={2}> { f = DequantizeLinear(x, s) y = QuantizeLinear<output_dtype=22>(f, s) }", "x int4[5]"),
        ("(float[] x, float[2,3,1,1] w) => (y) { y = Conv(x, w) }", "x float32[2,3,"),
    ],
)  # fmt: skip
def test_inputs_are_found_from_what_the_graph_demands(check, tmp_path, graph, first):
    report = check(text_model(tmp_path, graph, 21, ir=10))
    assert report.stages["trace"] == "done"
    assert report.inputs[0].startswith(first)


def test_a_batch_size_that_is_baked_in_is_found_and_noted(check, tmp_path):
    report = check(text_model(tmp_path, "(float[batch,6] x) => (y) <int64[2] s={1,6}> { y = Reshape(x, s) }"))
    assert report.inputs == ("x float32[1,6] (generated)",)
    assert len(findings(report, "other-sizes-fail")) == 1
