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


def text_model(folder, graph, opset=17, ir=8, name="model", domains=""):
    """Writes a model in ONNX text. `graph` starts at the list of inputs."""
    path = folder / f"{name}.onnxtxt"
    path.write_text(f'<ir_version: {ir}, opset_import: ["": {opset}{domains}]>\ng {graph}', "utf-8")
    return path


def named(report, rule=None, **fields):
    """The names of the nodes in the findings of a Report that match."""
    wanted = {"rule": rule, **fields} if rule else fields
    matching = (f for f in report.findings if all(getattr(f, key) == value for key, value in wanted.items()))
    return {node.name for finding in matching for node in finding.nodes}


def findings(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


def placements(report):
    return {node.name: node.placement for node in report.nodes}
