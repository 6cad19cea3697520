"""What `--target` names: a GPU, an NPU, or the Windows ML that is built into a Windows build."""

import re
from typing import NamedTuple

from dmlcheck.errors import UsageError
from dmlcheck.results import Evidence
from dmlcheck.tables import table


class WindowsML(NamedTuple):
    """The limits of the Windows ML in one Windows build."""

    name: str
    opset: int | None = None
    opset_evidence: Evidence = "inferred"
    ir: int | None = None
    ir_evidence: Evidence = "inferred"
    refused_ir: int | None = None  # An IR version that a user saw refused.


class Target(NamedTuple):
    """The kind of device, or the Windows build, that a model is checked for."""

    name: str
    winml: WindowsML | None = None

    @property
    def is_npu(self) -> bool:
        return self.name == "npu"


def target(name: str) -> Target:
    name = name.strip().lower()
    if name in ("gpu", "npu"):
        return Target(name)
    builds = table("winml")
    match = re.fullmatch(r"winml-(\d{1,9})", name)
    if not match or int(match[1]) < min(builds):
        raise UsageError(
            f"unknown target '{name}'; choose gpu, npu, or winml-BUILD with a Windows build "
            f"from {min(builds)}, such as winml-19041"
        )
    return Target(name, WindowsML(**builds[max(build for build in builds if build <= int(match[1]))]))
