"""Copied to sitecustomize.py, it makes a worker see the Windows PC of pc.json.

The CPU does the work of every adapter, and the injector plants the faults.
"""

import json
import platform
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

PC = json.loads(Path(__file__).with_name("pc.json").read_text())


class Library:
    """Stands in for the C API, through which WARP and NPUs are reached."""

    @classmethod
    def of_wheel(cls, package):
        return cls()

    def __getattr__(self, name):
        return getattr(sys.modules["dmlcheck_worker.wheel"].Wheel(), name)

    def load_directml(self):
        return PC["dll"]


def adapters(with_npus=True):
    return [adapter for adapter in PC["adapters"] if with_npus or adapter["kind"] != "npu"]


sys.path.append(PC["tests"])
import injection.sitecustomize  # noqa: E402, F401

platform.system, platform.machine = lambda: "Windows", lambda: PC["machine"]
sysconfig.get_platform = lambda: PC["interpreter"]
sys.modules["dmlcheck_worker.windows"] = SimpleNamespace(
    adapters=adapters, loaded_library=lambda _: PC["dll"]
)
sys.modules["dmlcheck_worker.library"] = SimpleNamespace(Library=Library)
sys.modules["dmlcheck_worker.direct3d"] = SimpleNamespace(Device=lambda adapter, dll: adapter)
