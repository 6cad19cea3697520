"""What the stages found, before it is put into a Report."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.results import Finding, Stage, StageState

if TYPE_CHECKING:
    from dmlcheck.device.isolate import NodeResult


@dataclass
class Outcome:
    stages: dict[Stage, StageState] = field(default_factory=lambda: {"trace": "skipped", "device": "skipped"})
    reasons: dict[Stage, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    infos: dict[Value, TensorInfo] = field(default_factory=dict)
    results: "dict[Node, NodeResult]" = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    provider: str | None = None
    provider_error: str | None = None
    verified: bool = False
