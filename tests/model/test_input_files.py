"""The user's own inputs, through the real command: every set runs, and each array feeds its own input."""

import json
import zipfile

import numpy as np
import onnx
import pytest
from support import check_json, dmlcheck, text_model

from dmlcheck import UsageError

SQUARE = "h = Cast<to=10>({0}) [square] y = Mul(h, h)"
SQUARES_X = f"(float[n] x, float[1] k) => (y, z) {{ {SQUARE.format('x')} z = Neg(k) }}"
RESHAPE = "(float[2,3,4] x, int64[2] shape{}) => (y) {{ [r] y = Reshape<allowzero=1>(x, shape) }}"
SMALL, LARGE, K = np.float32([1, 2]), np.float32([1000, 2, 3]), np.float32([7])


def save_pb(path, array, name=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save_tensor(onnx.numpy_helper.from_array(array, name), path)


def save_npy(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.save(file, array)


def save_sets(folder, sets):
    for number, arrays in sets.items():
        for index, array in enumerate(arrays):
            save_pb(folder / f"test_data_set_{number}" / f"input_{index}.pb", array)
        save_pb(folder / f"test_data_set_{number}" / "output_0.pb", K)
    return folder


def rules(report, severity=None):
    return {f["rule"] for f in report["findings"] if severity in (None, f["severity"])}


def renamed(folder, graph, **names):
    model = onnx.parser.parse_model(text_model(folder, graph).read_text())
    for info in model.graph.input:
        info.name = names.get(info.name, info.name)
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def test_every_set_is_run_in_order(tmp_path):
    data = save_sets(tmp_path / "data", {1: (SMALL, K), 10: (LARGE, K), 2: (SMALL, K)})
    _, report = check_json(text_model(tmp_path, SQUARES_X), "--inputs", data)
    assert "float16-overflow" in rules(report)
    assert report["inputs"][:3] == [
        "test_data_set_1: x float32[2], k float32[1]",
        "test_data_set_2: x float32[2], k float32[1]",
        "test_data_set_10: x float32[3], k float32[1]",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("failing", [0, 1])
def test_a_set_that_fails_is_reported_and_the_others_still_run(tmp_path, failing):
    sets = {n: (np.ones((2, 3, 4), "f"), np.int64([5, 5] if n == failing else [2, 12])) for n in (0, 1)}
    model = text_model(tmp_path, RESHAPE.format(""))
    code, report = check_json(model, "--inputs", save_sets(tmp_path / "data", sets), "--require", "trace")
    (finding,) = (f for f in report["findings"] if f["rule"] == "trace-incomplete")
    assert (code, len(report["inputs"])) == (3, 2)
    assert f"test_data_set_{failing}" in str(finding["details"])


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--static"]])
@pytest.mark.parametrize("faulty", [0, 1])
def test_a_fault_of_one_set_is_an_error(tmp_path, flags, faulty):
    sets = {n: (np.ones((2, 3, 4), "f"), np.int64([2, -1 if n == faulty else 12])) for n in (0, 1)}
    model = text_model(tmp_path, RESHAPE.format(""))
    code, report = check_json(model, "--inputs", save_sets(tmp_path / "data", sets), *flags)
    assert (code, rules(report, "error")) == (1, {"reshape-allowzero"})


def test_fix_compares_on_every_set(tmp_path):
    model = text_model(tmp_path, "(float[n,1,1,2,2] a, float[2,2] b) => (y) { y = MatMul(a, b) }")
    sets = {n: (np.ones((n + 2, 1, 1, 2, 2), "f"), np.eye(2, dtype="f")) for n in range(4)}
    result = dmlcheck("fix", model, "--dry-run", "--inputs", save_sets(tmp_path / "data", sets))
    assert result.returncode == 0
    assert all(f"test_data_set_{n}" in result.stdout for n in sets)


def test_each_archive_of_a_folder_is_a_set(check, tmp_path):
    np.savez(tmp_path / "a.npz", x=SMALL, k=K)
    np.savez(tmp_path / "b.npz", x=LARGE, k=K)
    report = check(text_model(tmp_path, SQUARES_X), inputs=tmp_path)
    assert [line.split(",")[0] for line in report.inputs[:2]] == [
        "a.npz: x float32[2]",
        "b.npz: x float32[3]",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "files"),
    [
        (("x.1", "x_1"), ("x.1.npy", "x_1.npy")),
        (("x_1", "x.1"), ("x_1.npy", "x.1.npy")),
        (("x", "k"), ("x.NPY", "k.npy")),
        (("a/b:0", "modèle"), ("a_b_0.npy", "mode\u0300le.npy")),
    ],
)
def test_each_file_feeds_its_own_input(tmp_path, names, files):
    for file, array in zip(files, (LARGE, K), strict=True):
        save_npy(tmp_path / "data" / file, array)
    (tmp_path / "data" / f"._{files[0]}").write_bytes(b"\0\5\26\7 as macOS leaves it")
    model = renamed(tmp_path, SQUARES_X, x=names[0], k=names[1])
    _, report = check_json(model, "--inputs", tmp_path / "data")
    assert report["inputs"][0] == f"{names[0]} float32[3], {names[1]} float32[1]"
    assert "float16-overflow" in rules(report)


def test_a_file_that_could_feed_either_input_is_refused(check, tmp_path):
    save_npy(tmp_path / "x_1.npy", K)
    with pytest.raises(UsageError, match=r"x_1\.npy could be for input 'x:1' or 'x/1'"):
        check(renamed(tmp_path, SQUARES_X, x="x:1", k="x/1"), inputs=tmp_path)


def test_numbered_files_go_by_position_unless_their_tensors_are_named(check, tmp_path):
    model = renamed(tmp_path, SQUARES_X, x="input_1", k="input_0")
    save_sets(tmp_path / "numbered", {0: (LARGE, K)})
    save_pb(tmp_path / "named" / "input_0.pb", K, "input_0")
    save_pb(tmp_path / "named" / "input_1.pb", LARGE, "input_1")
    for folder in ("numbered", "named"):
        assert check(model, inputs=tmp_path / folder).inputs[0] == "input_1 float32[3], input_0 float32[1]"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "write", "line"),
    [
        ("in.npz", lambda p: np.savez(p, LARGE, K), "x float32[3], k float32[1]"),
        ("in.npz", lambda p: np.savez(p, LARGE, k=K), "x float32[3], k float32[1]"),
        ("in.npz", lambda p: np.savez(p, x=LARGE, k=K, y=K, labels=[{}]), "x float32[3], k float32[1] (not used: 'y', 'labels')"),
        ("in.npz", lambda p: np.savez(p, x=LARGE), " (generated: k)"),
        ("input_0.pb", lambda p: save_pb(p, LARGE), " (generated: k)"),
        ("x.npy", lambda p: save_npy(p, LARGE.astype(">f8")), " (generated: k)"),
    ],
)  # fmt: skip
def test_the_report_names_what_was_generated_or_not_used(tmp_path, file, write, line):
    write(tmp_path / file)
    _, report = check_json(text_model(tmp_path, SQUARES_X), "--inputs", tmp_path / file)
    assert report["inputs"][0].startswith("x float32[3], k")
    assert report["inputs"][0].endswith(line)
    assert "float16-overflow" in rules(report)


def test_other_files_of_a_folder_are_named(check, tmp_path):
    for name, array in {"x": SMALL, "k": K, "labels": K}.items():
        save_npy(tmp_path / f"{name}.npy", array)
    np.savez(tmp_path / "more.npz", x=LARGE)
    report = check(text_model(tmp_path, SQUARES_X), inputs=tmp_path)
    assert report.inputs[0].endswith("(not used: labels.npy, more.npz)")


def as_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "write", "cause"),
    [
        ("in.json", lambda p: p.write_text(json.dumps({"lst": [], "polygraphy_class": "list"})), "this is JSON; pass an .npz"),
        ("in.csv", lambda p: p.write_text("1,2\n"), "this is a table of text; pass an .npz"),
        ("in.pt", as_zip, "this is a PyTorch file; pass an .npz"),
        ("in.npz", lambda p: np.savez(p, SMALL, K, K), "'arr_2' is one too many"),
        ("in.npz", lambda p: np.savez(p, SMALL, x=SMALL), "are both for input 'x'"),
        ("in.npz", lambda p: np.savez(p, x=SMALL, kk=K), "unknown input 'kk'; did you mean 'k'"),
        ("data/input_x.pb", lambda p: save_pb(p, SMALL), "input_x.pb: unknown input"),
        ("data/x.npy", lambda p: p.write_text("1,2,3,4,5,6\n"), "x.npy: cannot be read"),
        ("data/input_0.pb", lambda p: p.write_text("not a tensor"), "input_0.pb: cannot be read"),
    ],
)  # fmt: skip
def test_an_error_names_the_file_and_the_cause(tmp_path, file, write, cause):
    (tmp_path / "data").mkdir()
    write(tmp_path / file)
    path = tmp_path / file.split("/")[0]
    result = dmlcheck(text_model(tmp_path, SQUARES_X), "--inputs", path, "--static")
    output = " ".join((result.stdout + result.stderr).split())
    assert result.returncode == 2
    assert f"--inputs {path}" in output
    assert cause in output


@pytest.mark.slow
@pytest.mark.parametrize(("type_", "array"), [("float16", np.float32([1e6])), ("float", np.array([1 + 2j]))])
def test_values_that_do_not_fit_are_refused(tmp_path, type_, array):
    np.savez(tmp_path / "in.npz", x=array)
    model = text_model(tmp_path, f"({type_}[1] x) => (y) {{ y = Mul(x, x) }}")
    result = dmlcheck(model, "--inputs", tmp_path / "in.npz")
    assert result.returncode == 2
    assert "these values do not fit" in result.stdout + result.stderr
    assert "Warning" not in result.stderr


@pytest.mark.parametrize(
    ("type_", "fitting", "unfitting"),
    [
        ("float16", [65504, 1e-12, -np.inf, np.nan], [65520]),
        ("float", [3e38, 2 + 0j], [1e39]),
        ("bfloat16", [3e38, 0.1], [1e39]),
        ("float8e4m3fn", [448, 0.3], [1000]),
        ("int4", [-8, 7.0], [8]),
        ("uint8", [0, 255], [-1]),
        ("int64", [2**62 + 1], [2**64]),
        ("bool", [0, 1], [2]),
    ],
)
def test_only_the_precision_of_a_float_may_be_lost(check, tmp_path, type_, fitting, unfitting):
    model = text_model(tmp_path, f"({type_}[n] x) => (y) {{ y = Identity(x) }}", 21, ir=10)
    assert check(model, values={"x": fitting}, static=True).stages["static"] == "done"
    with pytest.raises(UsageError, match="these values do not fit"):
        check(model, values={"x": unfitting}, static=True)


@pytest.mark.slow
@pytest.mark.parametrize("declared", ["2,4", "n,4", "n,m", ""])
def test_nested_lists_give_the_shape(tmp_path, declared):
    model = text_model(tmp_path, f"(float[{declared}] x) => (y) {{ y = Neg(x) }}")
    code, report = check_json(model, "--value", "x=[[1,2,3,4], [5,6,7,8]]")
    assert (code, report["inputs"][0]) == (0, "x float32[2,4]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1,2],[3]]", "differ in length"),
        ("[[1,2],[3,4],[5,6]]", r"must be \[2,3\], not \[3,2\]"),
        ("[[1,2,3],[4,5,6]", "write the values of input 'x' as"),
        ("1 2 3 4 5 6", "write the values of input 'x' as"),
        ("", "write the values of input 'x' as"),
    ],
)
def test_wrong_lists_name_their_cause(check, tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        check(text_model(tmp_path, "(float[2,3] x) => (y) { y = Neg(x) }"), values={"x": text}, static=True)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--static"]])
def test_a_value_replaces_a_default(tmp_path, flags):
    model = text_model(tmp_path, RESHAPE.format("={2,12}"), 14)
    np.savez(tmp_path / "in.npz", shape=[2, -1])
    assert check_json(model, *flags)[0] == 0
    for replacement in (["--value", "shape=2,-1"], ["--inputs", tmp_path / "in.npz"]):
        code, report = check_json(model, *flags, *replacement)
        assert (code, rules(report, "error")) == (1, {"reshape-allowzero"})


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({"shapes": {"w": [5]}}, "w float32[5] (generated)"),
        ({"values": {"w": 3}}, "w float32[2]"),
        ({"values": {"w": "1,2,3"}}, "w float32[3]"),
    ],
)
def test_an_input_with_a_default_can_be_resized(check, tmp_path, options, line):
    model = onnx.parser.parse_model(text_model(tmp_path, "(float[n] w) => (y) { y = Neg(w) }").read_text())
    model.graph.initializer.append(onnx.numpy_helper.from_array(SMALL, "w"))
    onnx.save(model, tmp_path / "model.onnx")
    assert check(tmp_path / "model.onnx", **options).inputs[0] == line


def test_no_report_shows_the_users_data(tmp_path):
    model = text_model(tmp_path, "(int64[1] account, float[n] x) => (y, z) { y = Neg(account) z = Neg(x) }")
    np.savez(tmp_path / "in.npz", account=[424242])
    formats = ("json", "sarif", "markdown", "html")
    also = [flag for name in formats for flag in ("--also", f"{name}={tmp_path / name}")]
    result = dmlcheck(model, "--inputs", tmp_path / "in.npz", "-v", *also)
    assert "account int64[1]" in result.stdout
    assert "424242" not in result.stdout + "".join((tmp_path / name).read_text("utf-8") for name in formats)
