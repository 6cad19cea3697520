import json
import os
import signal
from pathlib import Path

import pytest
from support import ROOT, missing

from dmlcheck.runtime import resets

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell's background jobs ignore Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def checker():
    """Its workers live on from test to test."""
    from dmlcheck.commands.check.checker import Checker

    with Checker() as checker:
        yield checker


@pytest.fixture(scope="session")
def check(checker):
    """Like dmlcheck.check, on the shared checker."""
    from dmlcheck.options import Options

    return lambda path, **options: checker.check(str(path), Options(**{"provider": "none", **options}))


@pytest.fixture(scope="session")
def webgpu():
    """The options that select the WebGPU rig."""
    python = os.environ.get("DMLCHECK_TEST_WEBGPU_PYTHON")
    if not python:
        missing("no WebGPU rig: docs/testing.md says how to set one up")
    return {"provider": "webgpu", "python": python}


@pytest.fixture(autouse=True)
def no_earlier_resets():
    """Those that other tests injected were not real, so none needs to be waited for."""
    resets.recent.clear()


@pytest.fixture
def inject(monkeypatch, tmp_path):
    """Plants faults in workers that start from now on. Returns a function that lists the device's sessions."""
    log = tmp_path / "sessions.jsonl"

    def plant(*faults, pretend="1.24.4", adapters=None):
        monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests" / "injection"), prepend=os.pathsep)
        plan = {"faults": faults, "pretend": pretend, "adapters": adapters, "log": str(log)}
        monkeypatch.setenv("DMLCHECK_TEST_FAULTS", json.dumps(plan))
        return lambda: [json.loads(line) for line in Path(log).read_text().splitlines()]

    return plant


def pytest_collection_modifyitems(items):
    """Whatever needs a rig or a download is slow."""
    for item in items:
        if "webgpu" in item.fixturenames or any(map(item.get_closest_marker, ("webgpu", "wine", "download"))):
            item.add_marker(pytest.mark.slow)
