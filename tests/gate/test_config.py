import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gate.kit import broken, good, model, refusal, run, run_json, slow, write

from dmlcheck.gate import windows_toml

FROZEN = Path(__file__).parent / "frozen"


def test_the_first_releases_configuration_still_means_the_same():
    shutil.copy(FROZEN / "config-v1.toml", "dmlcheck.toml")
    shutil.copy(FROZEN / "baseline-v1.json", ".")
    Path("data").mkdir()
    np.savez("data/recorded.npz", x=np.ones((37, 4), np.float32))
    paths = [
        good("models/vision/a.onnx", "images"),
        good("recorded.onnx"),
        good("plain.onnx"),
        broken("models/broken.onnx"),
        broken("ignored.onnx", ["/decoder/linear"]),
        slow("three.onnx", "abc"),
        slow("four.onnx", "abcd"),
    ]
    code, models = run_json("--provider=none", *paths)
    vision, recorded, plain, accepted, ignored, three, four = models
    assert (code, [one["error"] for one in models if one["error"]]) == (1, [])
    assert {one["ort"] for one in models} == {"1.20"}
    assert (vision["target"], plain["target"]) == ("npu", "gpu")
    assert "[41,4]" in vision["inputs"][0]
    assert "[37,4]" in plain["inputs"][0]
    assert len(recorded["inputs"]) == 1
    assert [one["findings"][0]["waived"] for one in (accepted, ignored)] == ["baseline", "ignore"]
    assert (three["passed"], three["problems"]) == (
        False,
        [],
    )  # A warning fails, and three nodes are allowed.
    assert [problem["kind"] for problem in four["problems"]] == ["max-cpu-nodes"]

    Path("data/recorded.npz").unlink()
    assert "recorded.npz" in refusal("--provider=none", "recorded.onnx")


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
        *((glob, True) for glob in ["**/c.onnx", "a/b/**/c.onnx", "A/B/*.ONNX", "[bc].onnx", "a/../a/b/*"]),
        *((glob, False) for glob in ["a/*.onnx", "b/c.onnx", "c", "a/b/c.onnx/d", "./c.onnx"]),
        *((glob, False) for glob in ["as/b/c.onnx", "*.{onnx,onnxtxt}"]),
    ],
)
def test_which_globs_match(glob, applies):
    write("dmlcheck.toml", f'[models."{glob}"]\nmax-cpu-nodes = 0')
    result = run("--static", slow("a/b/c.onnx"))
    assert (result.exit_code == 1, "matches no model" in result.stderr) == (applies, not applies)


@pytest.mark.parametrize(
    ("glob", "path"),
    [
        ("*.onnx", "ENC.ONNX"),
        ("mod\u00e8le.onnx", "mode\u0300le.onnx"),
        ("mode\u0300le*", "MOD\u00c8LE.onnx"),
        ("d [x]/*.onnx", "d [x]/a.onnx"),
        ("a[1]*.onnx", "a[1]-fp16.onnx"),
    ],
)
def test_a_section_matches_a_name_however_it_is_stored(glob, path):
    write("dmlcheck.toml", f'[models."{glob}"]\nmax-cpu-nodes = 0')
    assert run("--static", slow(path)).exit_code == 1
    assert run("--static", good()).stderr == ""


def test_a_section_that_matches_nothing_is_named_even_when_quiet():
    write("dmlcheck.toml", '[models.enc]\n[models."b.onnx"]\n[models.".old/*.bin"]\n[models."*/b.onnx"]')
    good("unchanged/b.onnx")
    good(".old/model.bin")
    result = run("--static", "--quiet", good("enc.onnx"))
    assert (result.exit_code, result.stderr.splitlines()) == (
        0,
        ['warning: dmlcheck.toml: models."enc": this section matches no model, so its settings are not used'],
    )


def test_sections_apply_in_the_order_of_the_file():
    write(
        "dmlcheck.toml",
        '[models."a.onnx"]\nort = "1.18"\n[models."*"]\nort = "1.19"\n[models."b*"]\nort = "1.20"',
    )
    assert [one["ort"] for one in run_json("--static", good("a.onnx"), good("b.onnx"))[1]] == ["1.19", "1.20"]


@pytest.mark.parametrize(
    "table", ["tools.dmlcheck", "dmlcheck", "tool.DmlCheck", "tool.dml-check", '"tool.dmlcheck"']
)
def test_a_misspelt_table_in_pyproject_is_named(table):
    write("pyproject.toml", f'[{table}]\nfail-on = "warning"')
    result = run("--static", slow())
    assert result.exit_code == 0
    assert result.stderr == f"warning: pyproject.toml: [{table}] is not read; write [tool.dmlcheck]\n"


@pytest.mark.parametrize(
    ("file", "text", "advice"),
    [
        ("pyproject.toml", '[tool.dmlcheck]\n[models."*"]\nseed = 1', "write [tool.dmlcheck.models]"),
        ("dmlcheck.toml.txt", "seed = 1", "rename it to dmlcheck.toml"),
    ],
)
def test_other_settings_that_are_not_read_are_named(file, text, advice):
    write(file, text)
    assert advice in run("--static", good()).stderr


def test_depending_on_dmlcheck_is_no_misspelt_table():
    text = (
        '[dependency-groups]\ndmlcheck = ["dmlcheck"]\n[tool.uv.sources.dmlcheck]\n[tool.doccheck]\n[models]'
    )
    write("pyproject.toml", text)
    assert run("--static", good()).stderr == ""


def test_a_tilde_is_the_home_folder(project, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(project / "home"))
    write("dmlcheck.toml", 'baseline = "~/b.json"\n[models."~/store/*.onnx"]\nort = "1.20"')
    broken("home/store/a.onnx")
    code, (checked,) = run_json("--static", "~/store/*.onnx", "--update-baseline")
    assert (code, checked["ort"]) == (0, "1.20")
    assert list(json.loads(Path("home/b.json").read_text())["models"]) == ["store/a.onnx"]
    assert not Path("~").exists()


def test_a_code_page_in_a_setting_is_not_guessed():
    write("dmlcheck.toml", '[models."mod\u00e8le.onnx"]\nseed = 1', "cp1252")
    assert "save the file as UTF-8" in refusal("--static", good())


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
    write("dmlcheck.toml", 'shape = { input.1 = "37x3" }')
    path = model("dotted.onnx", 'float[n,3] "input.1"', {"relu": 'Relu("input.1")'})
    assert "input.1 float32[37,3]" in run_json(path, "--provider=none")[1][0]["inputs"][0]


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
        ('runtime = "evil.dll"', "pass --runtime"),
        ('adapter = "warp"', "pass --adapter"),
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
