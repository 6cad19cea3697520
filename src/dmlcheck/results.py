"""What a check found. Plain data: every output format is a function of these classes alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
Stage = Literal["static", "trace", "device"]
StageState = Literal["done", "partial", "skipped"]
Effect = Literal[
    "throws", "crash", "hang", "wrong-result", "cpu-fallback", "no-kernel", "unchecked", "advice"
]
Evidence = Literal["observed", "reported", "documented", "source", "inferred"]
Placement = Literal["dml", "cpu", "cpu-shape", "folded", "none", "unknown"]
DeviceResult = Literal["passed", "failed", "on-cpu", "not-run"]
Verdict = Literal["fails", "at-risk", "no-known-issue", "verified", "unreadable"]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
PROVIDER_TITLES = {"dml": "DirectML", "webgpu": "WebGPU"}


class NodeRef(NamedTuple):
    """A node that a finding names."""

    name: str  # Empty for a node without one.
    op: str
    path: str  # Unique in the model, and the same when the nodes are re-ordered.


class SourceLine(NamedTuple):
    """The line of the user's code that made a node, as the exporter recorded it."""

    file: str  # Untrusted text, often a path of another machine.
    line: int

    @property
    def posix_file(self) -> str:
        return self.file.replace("\\", "/")


class Cost(NamedTuple):
    """What a fallback costs in one run, at the traced sizes. Nothing here is measured on a device."""

    cpu_seconds: float
    bytes_crossed: int  # Between CPU and GPU memory, in both directions.
    is_complete: bool = True  # False if some of its nodes, or some rounds of a loop, were not traced.

    @property
    def weight(self) -> float:
        """Ranks fallbacks. It takes a copy to move 10 GB in a second, which is about what PCIe 3.0 does."""
        return self.cpu_seconds + self.bytes_crossed / 10e9

    @property
    def is_trivial(self) -> bool:
        return self.is_complete and self.cpu_seconds < 0.001 and self.bytes_crossed < 2**16


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One cause, with every node that has it."""

    rule: str
    severity: Severity
    stage: Stage
    effect: Effect
    evidence: Evidence
    message: str
    help: str
    source: str | None = None
    nodes: tuple[NodeRef, ...] = ()
    details: tuple[str, ...] = ()  # Short lines: what was seen at the first node, and what happens.
    fixable: bool = False  # `dmlcheck fix` has a rewrite for it.
    provider: str = "dml"  # That it is about. Only the device stage can find anything about another.
    releases: tuple[str, ...] = ()  # Those of the releases asked for on which it holds, the oldest first.
    cost: Cost | None = field(default=None, compare=False)  # Of a fallback that was traced.
    locations: Mapping[str, SourceLine] = field(default_factory=dict, compare=False)  # By a node's path.
    # By path, for each node of a fallback that holds on only some of `releases`.
    node_releases: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)

    def releases_at(self, path: str | None) -> tuple[str, ...]:
        """The releases on which it holds at that node."""
        return self.node_releases.get(path or "", self.releases)


class ValueReport(NamedTuple):
    """An input or output of a node."""

    name: str  # Unique in the model, so it joins a producer to its consumers.
    type: str  # Such as "float32[batch,3]".


class NodeReport(NamedTuple):
    """One node: where it is predicted to run, and what the device did with it."""

    name: str
    op: str
    path: str
    placement: Placement  # Always the prediction for DirectML, whichever provider ran.
    reason: str  # Why it is placed there; may be empty for "dml".
    device: DeviceResult
    inputs: tuple[ValueReport, ...] = ()
    outputs: tuple[ValueReport, ...] = ()
    attributes: str = ""  # Such as "group=4, pads=[1,1]". Only for nodes that a finding names.
    copies: int = 0  # How many of its inputs are copied between CPU and GPU memory.
    error: float | None = None  # The worst difference on the device over its tolerance; above 1 fails.
    alive_bytes: int | None = None  # Of the values that are alive while it runs.


class Resources(NamedTuple):
    """What the model needs, estimated from the file and from the trace."""

    weight_bytes: int
    peak_activation_bytes: int | None  # Of the values that are alive at once. None if a size is unknown.
    fused_share: float | None  # Of the nodes on DirectML, if there are any: those that graph fusion can take.


class Freezing(NamedTuple):
    """What fixed sizes would gain."""

    fused_share: float
    command: str  # That writes such a model.


class ReleaseReport(NamedTuple):
    """The result for one of the releases asked for."""

    ort: str
    verdict: Verdict  # On DirectML.
    cpu_nodes: int  # How many nodes are predicted to fall back.
    assumed: bool  # DirectML's kernels were not read for it, and are taken to be those of an earlier one.


class AdapterReport(NamedTuple):
    """An adapter that ran the model, or a GPU of the same machine that did not."""

    name: str
    kind: Literal["gpu", "npu", "warp"]
    device_id: int | None  # Only GPUs have one.
    driver: str | None
    tried: bool

    @property
    def label(self) -> str:
        return self.name if self.device_id is None else f"{self.name} (device {self.device_id})"


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result for one model."""

    path: str
    verdict: Verdict  # Takes in every finding, those of a WebGPU run too.
    directml_verdict: Verdict  # Leaves out what another provider showed.
    provider: str | None = None  # "dml" or "webgpu", if a device ran.
    stages: Mapping[Stage, StageState]
    stage_reasons: Mapping[Stage, str] = field(default_factory=dict)  # Why a stage is not done.
    findings: tuple[Finding, ...] = ()  # The most severe first.
    nodes: tuple[NodeReport, ...] = ()  # In execution order; a body follows the node that owns it.
    ort: str | None = None  # The release that the placement is for: one of `releases`.
    releases: tuple[ReleaseReport, ...] = ()  # The oldest first.
    target: str | None = None
    partitions: int = 0
    crossings: int = 0
    resources: Resources | None = None  # None for an unreadable model.
    freezing: Freezing | None = None  # If fixed sizes would raise the fused share.
    # By node path: what it took in the trace. Times vary, so two reports are equal without them.
    cpu_seconds: Mapping[str, float] = field(default_factory=dict, compare=False)
    undecided: int = 0  # Nodes that could not be fully checked or placed.
    inputs: tuple[str, ...] = ()  # One line for each set of inputs that was traced.
    environment: Mapping[str, str] = field(default_factory=dict)  # Versions, adapter and driver.
    adapters: tuple[AdapterReport, ...] = ()  # Empty if no device ran.
    provider_error: str | None = None  # Why a provider that was named could not be used.
    error: str | None = None  # Why the model is unreadable.

    @classmethod
    def unreadable(cls, path: str, cause: str) -> "Report":
        return cls(
            path=path,
            verdict="unreadable",
            directml_verdict="unreadable",
            stages={"static": "skipped", "trace": "skipped", "device": "skipped"},
            error=cause,
        )


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    severities = {finding.severity for finding in findings}
    if "error" in severities:
        return "fails"
    return "at-risk" if "warning" in severities else "no-known-issue"
