import shutil
from pathlib import Path

import numpy as np
import pytest
from gate.kit import broken, good, refusal, run, run_json, write

from dmlcheck.gate import config, windows_toml
from dmlcheck.gate.policy import Ignore, Policy
from dmlcheck.gate.settings import Layer, plan
from dmlcheck.options import Options

FROZEN = Path(__file__).parent / "frozen"


def test_the_first_releases_configuration_still_means_the_same():
    shutil.copy(FROZEN / "config-v1.toml", "dmlcheck.toml")
    loaded = config.load(None)
    vision, recorded = plan([good("models/vision/a.onnx"), good("recorded.onnx")], loaded.layers).values()
    shared = {"ort": "1.20", "seed": 7, "atol": 1e-4, "rtol": 1e-3, "timeout": 60, "dims": {"batch": 37}}
    assert vision.options == Options(**shared, target="npu", shapes={"x": (41, 4)}, values={"x": 0.5})
    assert recorded.options == Options(**shared, inputs=Path("data/recorded.npz"))
    assert vision.policy == Policy(
        fail_on="warning", max_cpu_nodes=3, ignore=(Ignore("matmul-rank", "/decoder/*"),)
    )
    assert loaded.baseline == Path("baseline-v1.json")


@pytest.mark.parametrize(
    ("file", "heading"),
    [("dmlcheck.toml", ""), ("dmlcheck.toml", "[tool.dmlcheck]"), ("pyproject.toml", "[tool.dmlcheck]")],
)
def test_the_nearest_file_above_applies(file, heading, monkeypatch):
    write(file, f'{heading}\nfail-on = "never"')
    write("sub/pyproject.toml", "[this is not even TOML")
    monkeypatch.chdir("sub")
    assert run("--static", broken()).exit_code == 0


def test_a_section_wins_over_the_top_and_a_flag_over_both():
    write("ci.toml", 'ort = "1.18"\n[models."new/*"]\nort = "1.20"')
    arguments = "--static", "--config", "ci.toml", good(), good("new/a.onnx")
    assert [model["ort"] for model in run_json(*arguments)[1]] == ["1.18", "1.20"]
    assert [model["ort"] for model in run_json(*arguments, "--ort", "1.22")[1]] == ["1.22", "1.22"]


@pytest.mark.parametrize(
    ("glob", "applies"),
    [
        *((glob, True) for glob in ["*.onnx", "c.onnx", "a/b/c.onnx", "./a/*/*.onnx", "a", "a/", "a/**"]),
        *((glob, True) for glob in ["**/c.onnx", "a/b/**/c.onnx"]),
        *((glob, False) for glob in ["a/*.onnx", "b/c.onnx", "c", "a/b/c.onnx/d", "./c.onnx"]),
    ],
)
def test_which_globs_match(glob, applies):
    assert Layer({}, root=Path(), glob=glob).applies_to("a/b/c.onnx") is applies


def test_checking_only_the_changed_model_makes_no_name_wrong():
    write("dmlcheck.toml", "dim = { time = 37 }")
    good("speech/asr.onnx", "time")
    assert run("--static", good()).exit_code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("slash", ["\\", "\\\\", "/"])
def test_a_file_saved_on_windows_works(encoding, slash):
    text = f'# modèles\r\n[models."models{slash}tts.onnx"]\r\nignore = ["matmul-rank"]\r\n'
    write("dmlcheck.toml", text, encoding)
    code, models = run_json("--static", broken("models/tts.onnx"), broken())
    assert (code, [model["passed"] for model in models]) == (1, [True, False])


@pytest.mark.parametrize(
    ("toml", "meaning"),
    [
        (r'"data\test\new\users"', r"data\test\new\users"),
        (r'"data\set_0\" # a folder', "data\\set_0\\"),
        (r'"\\server\share\in.npz"', r"\\server\share\in.npz"),
        (r'"\\\\server\\share\\in.npz"', r"\\server\share\in.npz"),
        (r"'a\\b'", r"a\\b"),
        (r'"\"caf\u00e9\""', '"café"'),
        ('"""a\\\n  b"""', "ab"),
    ],
)
def test_a_backslash_is_itself_unless_it_has_to_be_an_escape(toml, meaning):
    assert windows_toml.loads(f"# it's \"odd\\\nkey = {toml}") == {"key": meaning}


def test_paths_are_relative_to_the_file(monkeypatch):
    write("dmlcheck.toml", r'inputs = "data\real.npz"')
    Path("data").mkdir()
    np.savez("data/real.npz", x=np.ones((37, 4), np.float32))
    monkeypatch.chdir("data")
    assert "37" in str(run_json(good(), "--provider=none")[1][0]["inputs"])


def test_a_dotted_input_name_needs_no_quotes():
    write("dmlcheck.toml", 'shape = { input.1 = "1x3" }')
    assert config.load(None).layers[0].settings == {"shapes": {"input.1": (1, 3)}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('fail_on = "note"', "did you mean 'fail-on'?"),
        ('fail-on = "warnings"', "did you mean 'warning'?"),
        ('ignore = ["matmul-rnak"]', "did you mean 'matmul-rank'?"),
        ("dim = { btach = 2 }", "did you mean 'batch'?"),
        ('[models."*"]\nshape = { xx = [1] }', "models.\"*\": unknown input 'xx'; did you mean 'x'?"),
        ('[models."elsewhere"]\ntraget = "npu"', "did you mean 'target'?"),
        ("[models.good.onnx]\nseed = 1", "needs quotes"),
        ('[models."*"]\nbaseline = "b.json"', "belongs at the top"),
        ('python = "evil"', "pass --python"),
        ("ort = 1.20", "text in quotes"),
        ("dim = { batch = true }", "whole number"),
        ("timeout = 0", "above zero"),
        ('models = ["a.onnx"]', "tables such as"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(text, words):
    write("dmlcheck.toml", text)
    line = refusal("--static", good())
    assert line.startswith("error: dmlcheck.toml: ")
    assert words in line
