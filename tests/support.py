"""Helpers that run the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"


def dmlcheck(*args, env=None, **kwargs):
    """Runs the command in a new process. Whatever the input, it must not show a traceback."""
    kwargs = {"capture_output": True, "encoding": "utf-8", "timeout": 600, **kwargs}
    env = {**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}
    result = subprocess.run([sys.executable, "-m", "dmlcheck", *map(str, args)], env=env, **kwargs)
    assert "Traceback (most recent call last)" not in str(result.stderr), result.stderr
    return result


def check_json(*args, **kwargs):
    """The exit code, and the JSON report of the only model."""
    result = dmlcheck(*args, "--format", "json", **kwargs)
    assert result.stdout, result.stderr
    (model,) = json.loads(result.stdout)["models"]
    return result.returncode, model


def missing(reason):
    """A missing test rig fails in CI, and is a skip anywhere else."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
