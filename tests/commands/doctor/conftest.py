import json
import shutil
from pathlib import Path

import pytest
from commands.doctor.hardware import GPU, SOFTWARE
from commands.doctor.pe_files import binary
from commands.explain.conftest import run  # noqa: F401 (a fixture)
from support import ROOT


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that the worker's Python searches first."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path


@pytest.fixture
def pc(site, inject, monkeypatch):
    """Simulates a Windows PC with these faults. Returns a function that lists the device's sessions."""

    def simulate(*faults, dll="1.15.4", folder="capi", has_provider=True, **facts):
        library = site / folder / "DirectML.dll"
        library.parent.mkdir()
        library.write_bytes(binary("x64", dll))
        usual = {"adapters": (GPU, SOFTWARE), "machine": "AMD64", "interpreter": "win-amd64"}
        facts = {**usual, **facts, "dll": str(library), "tests": str(ROOT / "tests")}
        (site / "pc.json").write_text(json.dumps(facts))
        shutil.copy(Path(__file__).with_name("simulated_pc.py"), site / "sitecustomize.py")
        sessions = inject(*faults, pretend="1.24.4" if has_provider else None)
        monkeypatch.setenv("PYTHONPATH", str(site))
        return sessions

    return simulate
