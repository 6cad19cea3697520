"""Counts the sessions that a check makes on a device. The tests' stand-in for DirectML logs each one."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from measure import Rows
from tools import ROOT, real_model, tool


def sessions() -> Rows:
    for name in ("minilm", "piper"):
        opened, nodes = _count(real_model(name))
        ratio = f"{opened / nodes:.2f} sessions for each node"
        yield f"Device sessions, {name}", f"{opened:,} sessions", f"{nodes:,} nodes tried", ratio


def _count(model: Path) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "sessions.jsonl")
        plan = {"faults": [], "pretend": "1.24.4", "adapters": None, "log": str(log)}
        stand_in = {"PYTHONPATH": str(ROOT / "tests/injection"), "DMLCHECK_TEST_FAULTS": json.dumps(plan)}
        command = [tool("dmlcheck"), model, "--provider", "dml", "--format", "json"]
        output = subprocess.run(command, env=os.environ | stand_in, stdout=subprocess.PIPE).stdout
        (report,) = json.loads(output)["models"]
        assert report["stages"]["device"] == "done", report["stages"]
        return len(log.read_text().splitlines()), sum(node["device"] != "not-run" for node in report["nodes"])
