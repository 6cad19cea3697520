"""Folders, globs and links: no model is passed over without a word."""

import json
import os
import sys
from pathlib import Path

import pytest
from gate.kit import broken, good, run, run_json, slow, write

links = pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
TEXT_MODEL = '<ir_version: 9, opset_import: ["": 17]> g (float[2] x) => (float[2] y) { y = Neg(x) }'


def found(*arguments):
    return [Path(model["path"]).as_posix() for model in run_json("--static", *arguments)[1]]


@pytest.mark.parametrize("argument", ["models", "models/*"])
def test_every_suffix_of_a_model_is_found(argument):
    paths = [
        good("models/a.onnx"),
        *(write(f"models/b.{end}", TEXT_MODEL) for end in ("onnxtext", "onnxtxt")),
    ]
    assert found(argument) == [Path(path).as_posix() for path in paths]


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("models/*.onnx", "models/M.ONNX"),
        ("**/mod\u00e8le*.onnx", "a/b/mode\u0300le.onnx"),
        ("d [x]/*.onnx", "d [x]/a.onnx"),
        ("a/**/d [x]/*", "a/b/d [x]/a.onnx"),
        ("*/a[1]*.onnx", "m/a[1]-fp16.onnx"),
        ("m/[ab].onnx", "m/a.onnx"),
        ("m/*.bin", "m/a.bin"),
        (".cache/*/", ".cache/m/a.onnx"),
    ],
)
def test_a_glob_means_the_same_on_every_system(pattern, path, project):
    good(path)
    good("d x/other.onnx")
    assert found(pattern) == [path]
    assert found(f"{project}/{pattern}") == [(project / path).as_posix()]


@links
@pytest.mark.parametrize("argument", ["models", "models/*", "models/**/*.onnx"])
def test_a_linked_folder_is_checked_once_and_no_link_loops(argument):
    good("models/a.onnx")
    broken("store/b.onnx")
    Path("models/vendor").symlink_to("../store")
    Path("store/again").symlink_to(".")
    Path("store/back").symlink_to("../models")
    assert found(argument) == ["models/a.onnx", "models/vendor/b.onnx"]
    assert run("--static", argument).exit_code == 1


@links
def test_a_folder_keeps_its_own_name_beside_a_link_to_it():
    good("models/v2/a.onnx")
    Path("models/latest").symlink_to("v2")
    assert found("models") == ["models/v2/a.onnx"]


@links
@pytest.mark.parametrize(("target", "argument"), [("..", "models"), ("gone", "models"), ("gone", "models/*")])
def test_a_link_that_is_not_followed_is_named(target, argument):
    good("models/a.onnx")
    broken()
    Path("models/vendor").symlink_to(target)
    result = run("--static", "--quiet", argument)
    assert (result.exit_code, result.stderr.startswith("warning: models/vendor was skipped")) == (0, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("argument", ["models", "models/*", "models/**/*.onnx", "models/*/b.onnx"])
def test_a_folder_that_cannot_be_read_is_an_error(argument, project):
    good("models/open/b.onnx")
    broken("models/private/b.onnx")
    assert run("--static", argument).exit_code == 1  # This also imports what another user may not read.
    user = os.geteuid()
    project.chmod(0o755)
    Path("models/private").chmod(0)
    os.seteuid(user or 65534)  # Root can read everything.
    try:
        result = run("--static", argument)
    finally:
        os.seteuid(user)
        Path("models/private").chmod(0o755)
    assert result.exit_code == 2
    assert "error: models/private: cannot read this folder: Permission denied" in result.stderr


@pytest.fixture
def linked(project, monkeypatch):
    """Works in `repo`, where `linked` is a link to a store outside it, and `alias` a link to `repo`."""
    (project / "store").mkdir()
    (project / "repo").mkdir()
    (project / "repo/linked").symlink_to("../store")
    (project / "alias").symlink_to("repo")
    monkeypatch.chdir("repo")


@links
@pytest.mark.usefixtures("linked")
@pytest.mark.parametrize("glob", ["linked/*.onnx", "linked", "linked/a.onnx", "../store/*.onnx"])
@pytest.mark.parametrize("argument", ["linked", ".", "../store", "../alias/linked/a.onnx"])
def test_a_section_applies_through_a_link(glob, argument):
    write("dmlcheck.toml", f'[models."{glob}"]\nmax-cpu-nodes = 0')
    slow("linked/a.onnx")
    assert run("--static", argument).exit_code == 1


@links
@pytest.mark.usefixtures("linked")
@pytest.mark.parametrize(("file", "key"), [("b.json", "linked/a.onnx"), ("ci/b.json", "../linked/a.onnx")])
@pytest.mark.parametrize("argument", ["linked", "{project}/alias/linked"])
def test_a_baseline_key_keeps_the_name_of_a_link(file, key, argument, project):
    broken("linked/a.onnx")
    run("--static", argument.format(project=project), "--baseline", file, "--update-baseline")
    assert list(json.loads(Path(file).read_text())["models"]) == [key]
    assert run("--static", "../store", "--baseline", file).exit_code == 0


@links
@pytest.mark.usefixtures("linked")
def test_a_key_that_names_the_target_of_a_link_still_matches_and_is_renamed():
    frozen = Path(__file__).parent / "frozen" / "baseline-v1.json"
    write("b.json", frozen.read_text().replace("models/", "../store/"))
    arguments = "--static", broken("linked/broken.onnx"), "--baseline", "b.json"
    assert run(*arguments).exit_code == 0
    run(*arguments, "--update-baseline")
    assert list(json.loads(Path("b.json").read_text())["models"]) == ["linked/broken.onnx"]
