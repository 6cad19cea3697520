"""Runs tests in Windows Python under Wine, with the plain CPU onnxruntime. DirectML is never installed there."""

import os
import subprocess

import pytest
from support import ROOT, missing

SUITES = {
    "worker": ["tests/runtime/test_worker.py", "-k", "not older_runtime"],
    "device": [
        "tests/device/test_directml_failures.py",
        "-k",
        "verified or independent or (constructor and chinese) or lost_on_the_whole or (killed_once and node)",
    ],
    "repro": ["tests/device/test_repro.py", "-k", "plain"],
    "command line": ["tests/cli/test_check.py", "tests/cli/test_process.py", "tests/gate/test_config.py"],
}


@pytest.mark.wine
@pytest.mark.parametrize("arguments", SUITES.values(), ids=SUITES)
def test_under_wine(tmp_path, arguments):
    python = os.environ.get("DMLCHECK_TEST_WINDOWS_PYTHON") or missing("no Wine rig: see docs/testing.md")
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        f"--basetemp=Z:{tmp_path}/base",
        *arguments,
    ]
    env = {**os.environ, "PYTHONPATH": f"Z:{ROOT / 'src'}"}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-6000:]
