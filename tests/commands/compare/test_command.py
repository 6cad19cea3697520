"""`dmlcheck compare` as users run it."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from real_models import real_model
from support import dmlcheck, text_model

pytestmark = pytest.mark.slow

X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(4, 3)
TWO = "(float[n,3] x) => (float[n,3] y, int64[n,1] z) { [act] y = %s(x) z = ArgMax<axis=1>(x) }"
Z = np.full((4, 1), 2)


def compare_json(*args):
    result = dmlcheck("compare", *args, "--format", "json")
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def test_each_model_is_compared_with_the_first(tmp_path):
    a, b, c = (
        text_model(tmp_path, TWO % op, name=name)
        for name, op in zip("abc", ("Sin", "Sin", "Cos"), strict=True)
    )
    code, document = compare_json(a, b, c)
    assert (code, document["schema"], document["equal"]) == (1, 1, False)
    same, other = document["models"]
    assert (same["path"], same["equal"], same["first_difference"]) == (str(b), True, None)
    assert other["first_difference"]["b"] == {"name": "act", "op": "Cos", "path": "act"}
    assert [(output["name"], output["equal"]) for output in other["outputs"]] == [("y", False), ("z", True)]


@pytest.fixture
def saved(tmp_path):
    model = text_model(tmp_path, TWO % "Sin")
    np.savez(tmp_path / "in.npz", x=X)

    def run(*unnamed, **named):
        np.savez(tmp_path / "out.npz", *unnamed, **named)
        return dmlcheck("compare", model, "--inputs", tmp_path / "in.npz", "--expect", tmp_path / "out.npz")

    return run


@pytest.mark.parametrize(
    ("outputs", "code", "words"),
    [
        ({"y": np.sin(X.astype(np.float64)), "z": Z.astype(np.int32)}, 0, "agrees with"),
        ({"arr_0": np.sin(X), "arr_1": Z}, 0, "agrees with"),
        ({"y": np.sin(X) + 0.25, "z": Z}, 1, "Output 'y' differs (largest difference 0.25)"),
        ({"y": np.where(X > 1, np.nan, np.sin(X)), "z": Z}, 1, "NaN"),
        ({"y": np.sin(X), "z": Z + 0.5}, 1, "Output 'z' differs"),
        ({"y": np.sin(X)}, 3, "Output 'z' cannot be judged: --expect has no values for it"),
        (
            {"y": np.sin(X).T, "z": Z},
            2,
            "gives float32[4,3] for output 'y', and the saved values are float32[3,4]",
        ),
        ({"logits": np.sin(X), "z": Z}, 2, "unknown output 'logits'"),
    ],
)
def test_saved_outputs(saved, outputs, code, words):
    result = saved(**outputs)
    assert result.returncode == code
    assert words in result.stdout + result.stderr


def test_onnx_test_data_holds_both_inputs_and_outputs(tmp_path):
    for index, x in enumerate((X, X[:2])):
        (folder := tmp_path / "data" / f"test_data_set_{index}").mkdir(parents=True)
        for name, array in {"input_0": x, "output_0": np.sin(x), "output_1": Z[: len(x)]}.items():
            onnx.save_tensor(numpy_helper.from_array(array), folder / f"{name}.pb")
    code, document = compare_json(
        text_model(tmp_path, TWO % "Sin"), "--inputs", folder.parent, "--expect", folder.parent
    )
    assert (code, len(document["models"][0]["inputs"])) == (0, 2)


def test_bad_usage_is_one_line(tmp_path):
    a = text_model(tmp_path, TWO % "Sin")
    np.savez(tmp_path / "out.npz", y=X)
    for args, words in (
        ([a], "pass a second model"),
        ([a, "none.onnx"], "none.onnx: no such file"),
        ([a, "--expect", tmp_path / "out.npz"], "pass 'x' with --inputs"),
    ):
        result = dmlcheck("compare", *args)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert words in result.stderr


def test_a_named_provider_runs_b(tmp_path, webgpu):
    a, b = (text_model(tmp_path, TWO % op, name=op) for op in ("Sin", "Cos"))
    code, document = compare_json(a, a, b, "--provider", "webgpu", "--python", webgpu["python"])
    assert (code, [(m["ran_on"], m["equal"]) for m in document["models"]]) == (
        1,
        [("WebGPU", True), ("WebGPU", False)],
    )


@pytest.mark.download
def test_the_one_changed_operator_in_a_renamed_minilm_with_external_data(tmp_path):
    model, names = onnx.load(real_model("minilm")), {"": ""}
    graph, changed = model.graph, [node for node in model.graph.node if node.op_type == "Erf"][3]
    original, changed.op_type = changed.name, "Tanh"

    def renamed(name):
        return names.setdefault(name, f"v{len(names)}")

    for each in (*graph.input, *graph.output, *graph.value_info, *graph.initializer, *graph.node):
        each.name = renamed(each.name)
    for node in graph.node:
        node.input[:], node.output[:] = map(renamed, node.input), map(renamed, node.output)
    onnx.save(model, tmp_path / "b.onnx", save_as_external_data=True)
    code, document = compare_json(real_model("minilm"), tmp_path / "b.onnx")
    found = document["models"][0]["first_difference"]
    assert (code, found["a"]["name"], found["b"]["name"]) == (1, original, changed.name)


@pytest.mark.download
def test_a_float16_model_that_the_cpu_cannot_optimise_is_still_judged():
    code, document = compare_json(real_model("minilm"), real_model("minilm-float16"))
    assert (code, document["models"][0]["untested"]) == (0, [])
    assert not [
        note for note in document["models"][0]["notes"] if "differs" in note
    ]  # Rounding is no change.
