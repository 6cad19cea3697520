"""What only a real process shows: its streams, its signals and what it imports."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from gate.kit import broken, good, write
from support import dmlcheck

from dmlcheck import files
from dmlcheck.cli.main import main
from dmlcheck.commands.check.checker import Checker
from dmlcheck.errors import UsageError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX terminals, signals or devices")
COMMAND = [sys.executable, "-m", "dmlcheck"]
ENDLESS = """<ir_version: 9, opset_import: ["": 17]> g (float[2] x) => (float[2] y) {
    forever = Constant<value = int64 {9000000000000000000}>()
    y = Loop(forever, "", x) <body = body (int64 i, bool go, float[2] a) => (bool again, float[2] b) {
        again = Identity(go)
        b = Neg(a)
    }>
}"""


def imported(*args):
    result = dmlcheck(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("args", ["--help", "--version", "check --help"])
def test_help_imports_nothing_heavy(args):
    modules = imported(*args.split())
    assert "click" in modules
    assert not modules & {"onnx", "numpy", "onnxruntime", "rich"}


def test_a_static_check_into_a_pipe_imports_neither_rich_nor_a_runtime():
    modules = imported("--static", good())
    assert "onnx" in modules
    assert not modules & {"onnxruntime", "rich", "dmlcheck.report.html.payload"}


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", r"\ub178é\u2713"), ("cp949", r"노\xe9\u2713")])
def test_a_pipe_in_a_windows_code_page_spells_out_what_it_lacks(encoding, shown):
    arguments = "--static", broken(names=["노é✓"]), "노é✓.onnx"
    result = dmlcheck(*arguments, env={"PYTHONIOENCODING": encoding}, encoding=encoding)
    assert shown in result.stdout
    assert shown in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_works_in_every_format():
    others = [f"--also={name}={name}" for name in ("json", "sarif", "junit", "github", "markdown", "html")]
    result = dmlcheck("--static", broken(os.fsdecode(b"\xff.onnx")), *others)
    assert (result.returncode, result.stderr) == (1, "")
    assert r"\udcff.onnx is expected to fail" in result.stdout


@pytest.mark.slow
@posix
def test_sections_and_baselines_match_accents_under_an_ascii_locale():
    write("dmlcheck.toml", 'baseline = "b.json"\n[models."modèles/*.onnx"]\nort = "1.20"')
    broken("modèles/é.onnx")
    assert dmlcheck("--static", ".", "--update-baseline").returncode == 0
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = dmlcheck("--static", ".", env=ascii_locale)
    assert (result.returncode, result.stderr, "onnxruntime 1.20" in result.stdout) == (0, "", True)


def test_a_closed_pipe_is_silent_and_keeps_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    result = dmlcheck("--static", broken(), capture_output=False, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("args", ["--version", "--static good.onnx"])
def test_a_full_disk_is_one_line(args):
    good()
    with Path("/dev/full").open("w") as full:
        result = dmlcheck(*args.split(), capture_output=False, stdout=full, stderr=subprocess.PIPE)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, line.endswith("No space left on device")) == (2, True)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(project):
    write("report.txt", "old")

    def write_half():
        with files.replacing(Path("report.txt")) as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(UsageError, match="No space left"):
        write_half()
    assert [path.read_text() for path in project.iterdir()] == ["old"]


def test_a_bug_is_one_line_and_costs_only_its_own_model(monkeypatch):
    real = Checker.check
    monkeypatch.setattr(Checker, "check", lambda self, path, *rest: real(self, {"b.onnx": path}[path], *rest))
    result = CliRunner().invoke(main, ["--static", "--format=json", good("a.onnx"), broken("b.onnx")])
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, "a bug in dmlcheck (KeyError" in line) == (2, True)
    assert json.loads(result.stdout)["models"][1]["verdict"] == "fails"


def on_a_terminal(*args, interrupt_at=None, **env):
    """The exit code, and all that the terminal received."""
    ours, theirs = os.openpty()
    env = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", **env}
    process = subprocess.Popen(
        [*COMMAND, *args], stdout=theirs, stderr=theirs, env=env, start_new_session=True
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # How Linux says that the other end has closed.
        while chunk := os.read(ours, 4096):
            screen += chunk
            if interrupt_at and interrupt_at.encode() in screen:
                os.killpg(process.pid, signal.SIGINT)
                interrupt_at = None
    os.close(ours)
    return process.wait(), screen.decode()


@pytest.mark.slow
@posix
def test_a_terminal_gets_colour_unless_no_color_is_set():
    path = broken(names=["[bold]x[/oops]"])
    assert "\x1b[1;31merror[matmul-rank]" in on_a_terminal("--static", path)[1]
    _, screen = on_a_terminal("--static", path, NO_COLOR="1")
    assert "\x1b" not in screen
    assert "[bold]x[/oops]" in screen


@pytest.mark.slow
@posix
def test_ctrl_c_at_the_progress_bar_exits_130_and_restores_the_cursor():
    path = write("endless.onnxtxt", ENDLESS)
    code, screen = on_a_terminal(path, "--provider=none", "--timeout=20", interrupt_at="\x1b[?25l")
    assert code == 130
    assert "\x1b[?25h" in screen
    assert "Traceback" not in screen


@pytest.mark.slow
@posix
def test_long_work_shows_its_model_and_step_and_quiet_shows_nothing():
    paths = good("first.onnx"), write("endless.onnxtxt", ENDLESS)
    _, screen = on_a_terminal(*paths, "--provider=none", "--timeout=20", interrupt_at="(2 of 2): tracing")
    assert "endless.onnxtxt (2 of 2): tracing on the CPU" in screen
    assert "\x1b[?25l" not in on_a_terminal(*paths, "--provider=none", "--timeout=1", "--quiet")[1]
