"""The pre-commit hook, the GitHub Action and the CI snippets, each with the real tool where there is one."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from gate.kit import LFS_POINTER, broken, good, run, write
from gate.test_weights_files import with_weights
from support import ROOT, missing

pytestmark = pytest.mark.slow
SNIPPETS = ROOT / "examples" / "ci"


def call(*args, **env):
    program = shutil.which(args[0]) or missing(f"{args[0]} is not on PATH")
    # A test run from a commit hook must not reach the repository that is being committed to.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")} | env
    streams = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "encoding": "utf-8",
        "errors": "replace",
    }
    return subprocess.run([program, *map(str, args[1:])], env=env, **streams)


def commit():
    call("git", "add", ".")
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    return call("git", *identity, "commit", "--message", "test")


@pytest.mark.download
def test_the_hook_lets_a_good_model_through_and_blocks_the_others(project, monkeypatch):
    source = project / "dmlcheck"
    for folder in ("src", "opsets", "scripts"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / file, source)
    monkeypatch.chdir(source)
    call("git", "init")
    commit()
    config = yaml.safe_load((SNIPPETS / "pre-commit-config.yaml").read_text())
    config["repos"][0].update(repo=str(source), rev=call("git", "rev-parse", "HEAD").stdout.strip())

    write(project / "user" / ".pre-commit-config.yaml", yaml.safe_dump(config))
    monkeypatch.chdir(project / "user")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(project / "cache"))
    call("git", "init")
    installed = call(sys.executable, "-m", "pre_commit", "install", "--install-hooks")
    if installed.returncode:
        missing(f"pre-commit could not install the hook, which needs a package index:\n{installed.stdout}")

    good("a good one.onnx")
    accepted = commit()
    assert (accepted.returncode, "Passed" in accepted.stdout) == (0, True)

    weights = with_weights("large.onnx", "large.onnx.data")
    write("firmware.bin", b"\0")
    assert commit().returncode == 0
    write(weights, b"\0")
    assert "large.onnx: external data 'large.onnx.data' is too short" in commit().stdout
    call("git", "reset", "--hard")

    for number in range(9):
        good(f"{number}.onnx")
    broken()
    blocked = commit()
    assert blocked.returncode != 0
    assert "error[matmul-rank]" in blocked.stdout
    assert "10 models checked; 1 failed" in blocked.stdout  # In one process.
    assert "was not run (--static)" in blocked.stdout

    write("broken.onnx", LFS_POINTER)
    pointer = commit()
    assert (pointer.returncode != 0, "Git LFS pointer" in pointer.stdout) == (True, True)


@pytest.mark.skipif(sys.platform == "win32", reason="`bash` may be WSL's")
def test_the_action_annotates_summarises_and_fails():
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    models = f"{broken('my models/a.onnx')}\n\n{good('$(touch hacked).onnx')}\n"
    inputs = {"PYTHON": sys.executable, "MODELS": models, "ARGS": "--static --also json=out.json"}
    result = call("bash", "-eo", "pipefail", "-c", step["run"], GITHUB_STEP_SUMMARY="summary", **inputs)
    assert result.returncode == 1
    assert result.stdout.startswith("::error file=my models/a.onnx,title=error[matmul-rank]::")
    assert "no-known-issue" in Path("summary").read_text()
    assert (Path("out.json").exists(), Path("hacked").exists()) == (True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="`bash` may be WSL's")
def test_both_steps_start_a_python_that_needs_its_library_path(project):
    """The stand-in copies itself into the environment that it is asked for, and prints its arguments."""
    python = project / "tool cache" / "bin" / "python"
    script = f"""#!/bin/bash
    [ "$LD_LIBRARY_PATH" = "{project}/tool cache/lib:/theirs" ] || exit 127
    [ "$2" != venv ] || install -D "$0" "$3/bin/python"
    printf '[%s]' "$@"
    """
    write(python, script)
    python.chmod(0o755)
    _, install, check = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    runner = {"RUNNER_OS": "Linux", "RUNNER_TEMP": str(project), "GITHUB_OUTPUT": "outputs"}
    env = {**runner, "LD_LIBRARY_PATH": "/theirs"}
    assert call("bash", "-eo", "pipefail", "-c", install["run"], PYTHON=str(python), **env).returncode == 0

    outputs = (line.split("=", 1) for line in Path("outputs").read_text().splitlines())
    context = {f"steps.install.outputs.{name}": value for name, value in outputs}
    context |= {"inputs.adapter": "RTX 4090", "inputs.runtime": "my app", "inputs.models": "."}
    env |= {name: context.get(value.strip("${ }"), "") for name, value in check["env"].items()}
    result = call("bash", "-eo", "pipefail", "-c", check["run"], **env)
    assert result.returncode == 0
    assert "[--adapter=RTX 4090][--runtime=my app]" in result.stdout


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(project):
    # As a local action, the snippet's `with:` is checked against action.yml too.
    snippet = (SNIPPETS / "github.yml").read_text().replace("OWNER/dmlcheck@main", "./")
    shutil.copytree(ROOT / ".github", ".github")
    shutil.copy(ROOT / "action.yml", project)
    write(".github/workflows/snippet.yml", snippet)
    call("git", "init")
    result = call("actionlint")
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("github-actions", ROOT / "action.yml"),
        ("gitlab-ci", SNIPPETS / "gitlab.yml"),
        ("azure-pipelines", SNIPPETS / "azure-pipelines.yml"),
    ],
)
def test_a_file_follows_its_vendors_schema(schema, file):
    flags = f"--builtin-schema=vendor.{schema}", "--regex-variant=nonunicode"
    result = call(sys.executable, "-m", "check_jsonschema", *flags, file)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", ["gitlab.yml", "azure-pipelines.yml"])
def test_a_snippets_command_writes_the_file_that_it_publishes(name):
    (line,) = (line for line in (SNIPPETS / name).read_text().splitlines() if "dmlcheck models" in line)
    good("models/a.onnx")
    assert run(*shlex.split(line.partition("dmlcheck ")[2])).exit_code == 0
    assert "<testsuites" in Path("dmlcheck.xml").read_text()
