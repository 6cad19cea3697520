"""The worker as a process. test_on_windows.py runs this file under Wine as well."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import onnx
import psutil
import pytest
from support import check_json, dmlcheck, missing, text_model

from dmlcheck import check
from dmlcheck.runtime.client import Worker, WorkerDied, WorkerError
from dmlcheck.runtime.providers import Settings

SLOW = """(float[900,900] x) => (y) <int64 n={900000}> { y = Loop(n, "", x) <
    body = b (int64 i, bool go, float[900,900] v) => (bool more, float[900,900] w) { more = Identity(go) w = MatMul(v, v) }> }"""


@pytest.mark.slow
def test_a_crash_is_named_by_its_signal_or_windows_code(tmp_path):
    graph = "(float x) => (y) <int64 a={-9223372036854775808}, int64 b={-1}> { y = Div(a, b) }"
    _, report = check_json(text_model(tmp_path, graph), "--provider", "none")
    (cause, _) = report["findings"][0]["details"]
    assert ("C000009" if sys.platform == "win32" else "SIGFPE") in cause


def test_a_worker_that_was_killed_for_its_time_is_told_from_one_that_died():
    others = set(psutil.Process().children())  # Fixtures have workers too.
    with closing(Worker()) as worker:
        assert worker.environment["onnxruntime"]
        (process,) = set(psutil.Process().children()) - others
        process.kill()
        with pytest.raises(WorkerDied) as death:
            worker.call("environment", 30)
    assert not death.value.timed_out


@pytest.mark.slow
def test_a_run_that_takes_too_long_is_killed(tmp_path):
    report = check(text_model(tmp_path, SLOW), provider="none", timeout=1)
    assert "no answer within 1 s" in report.findings[0].details[0]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["kill", "interrupt"])
def test_no_worker_and_no_file_outlive_the_command(tmp_path, ending):
    if ending == "interrupt" and sys.platform == "win32":
        pytest.skip("Ctrl-C needs a console")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "dmlcheck", text_model(tmp_path, SLOW), "--provider", "none"]
    env = {**os.environ, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))}
    parent = psutil.Popen(command, env=env, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    # Until the worker is deep in native code, where it reads no pipe.
    while (
        parent.poll() is None and sum(child.cpu_times().user for child in parent.children(recursive=True)) < 3
    ):
        time.sleep(0.05)
    workers = parent.children(recursive=True)
    parent.kill() if ending == "kill" else parent.send_signal(signal.SIGINT)
    parent.communicate(timeout=60)
    _, lingering = psutil.wait_procs(workers, timeout=5)
    assert workers
    assert [worker for worker in lingering if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("external", [False, True])
def test_paths_outside_the_code_page_work_and_no_file_stays_locked(inject, tmp_path, external):
    inject()
    (folder := tmp_path / "모델 é").mkdir()
    model = onnx.load(text_model(tmp_path, '(float[2,900] x) => (y) { ["노드"] y = Mul(x, w) }'))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(900, np.float32), "w"))
    onnx.save(model, folder / "模型.onnx", save_as_external_data=external, location="重み.bin")
    np.save(folder / "x.npy", np.ones((2, 900), np.float32))
    report = check(folder / "模型.onnx", inputs=folder)
    assert (report.verdict, report.nodes[0].name) == ("verified", "노드")
    shutil.rmtree(folder)


@pytest.mark.slow
def test_a_folder_named_like_a_module_does_not_reach_the_worker(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise SystemExit('a checkout of the runtime')")
    model = text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }")
    assert dmlcheck(model, "--require", "trace", cwd=tmp_path).returncode == 0


def test_python_names_an_interpreter_that_does_not_work(tmp_path):
    model = text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }")
    result = dmlcheck(model, "--python", tmp_path / "absent")
    assert (result.returncode, "absent" in result.stderr) == (2, True)


@pytest.mark.slow
def test_python_tests_another_environments_older_runtime(tmp_path):
    """In CI this is also Python 3.8, the oldest that the worker supports."""
    python = os.environ.get("DMLCHECK_TEST_OLD_PYTHON") or missing("no onnxruntime 1.19: see docs/testing.md")
    graph = "(float[n,8] x) => (y) <float k={100}> { h = Cast<to=10>(x) f = Cast<to=1>(h) b = Add(f, k) y = ReduceLogSumExp(b) }"
    code, report = check_json(text_model(tmp_path, graph), "--python", python, "--require", "trace")
    assert (code, report["environment"]["onnxruntime"][:4]) == (0, "1.19")
    assert report["findings"][0]["rule"] == "exp-overflow"


@pytest.mark.slow
def test_an_error_keeps_its_text_on_the_python_of_an_older_runtime():
    """Before 3.11.5, Python drops a message that is not UTF-8, as those of a Chinese Windows are."""
    python = os.environ.get("DMLCHECK_TEST_OLD_PYTHON") or missing("no Python 3.8: see docs/testing.md")
    graph = "(float[2] x, int64 i) => (y) { [name] y = Gather(x, i) }"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}').SerializeToString()
    with closing(Worker(python)) as worker:
        worker.call("create", 60, model=[model.replace(b"name", "参数".encode("gbk"))], **vars(Settings()))
        for index in (887, 5):  # The text is that of this request, and not of the one before.
            with pytest.raises(WorkerError, match=f"idx={index} must be within") as failure:
                worker.call(
                    "run", 60, feeds=[("x", np.ones(2, np.float32)), ("i", np.array(index))], keep=False
                )
            assert failure.value.code == "failed"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "win32", reason="a batch file")
def test_a_timeout_ends_the_interpreter_behind_a_wrapper(tmp_path):
    (wrapper := tmp_path / "python.bat").write_text(f'@"{sys.executable}" %*\n')
    report = check(text_model(tmp_path, SLOW), provider="none", timeout=1, python=str(wrapper))
    assert "no answer within 1 s" in report.findings[0].details[0]
