"""Counts the sessions that a check makes on a device. The tests' stand-in for DirectML logs each one."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.append(str(TESTS))
from real_models import real_model  # noqa: E402


def device_sessions() -> Iterator[tuple[str, object, object, str]]:
    for name in ("minilm", "piper"):
        sessions, nodes = _count(real_model(name))
        ratio = f"{sessions / nodes:.2f} sessions for each node"
        yield f"Device sessions, {name}", f"{sessions:,} sessions", f"{nodes:,} nodes tried", ratio


def _count(model: Path) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "sessions.jsonl")
        plan = {"faults": [], "pretend": "1.24.4", "adapters": None, "log": str(log)}
        paths = os.pathsep.join(filter(None, [str(TESTS / "injection"), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "PYTHONPATH": paths, "DMLCHECK_TEST_FAULTS": json.dumps(plan)}
        command = [sys.executable, "-m", "dmlcheck", str(model), "--provider", "dml", "--format", "json"]
        (report,) = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE).stdout)[
            "models"
        ]
        assert report["stages"]["device"] == "done", report["stages"]
        return len(log.read_text().splitlines()), sum(node["device"] != "not-run" for node in report["nodes"])


if __name__ == "__main__":
    for row in device_sessions():
        print(*row, sep=" | ")
