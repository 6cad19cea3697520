"""What a log says about one failure."""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from dmlcheck.commands.explain.messages import KnownMessage, Stage

T = TypeVar("T")

DEVICE_FACTORY = "dml_provider_factory.cc"
FUSED_GROUP = "compiling or running a fused group of nodes"
ACTIVITIES = {
    DEVICE_FACTORY: "",
    "AbiCustomRegistry.cpp": "creating one node's kernel",
    "MLOperatorAuthorImpl.cpp": "preparing or executing one node",
    "DmlGraphFusionHelper.cpp": FUSED_GROUP,
    "FusedGraphKernel.cpp": FUSED_GROUP,
    "ExecutionProvider.cpp": "copying data or submitting work",
    "DmlCommandRecorder.cpp": "submitting work to the GPU",
    "CommandQueue.cpp": "submitting work to the GPU",
    "BucketizedBufferAllocator.cpp": "allocating memory",
    "DmlCommittedResourceAllocator.cpp": "allocating memory",
}


class LoggedNode(NamedTuple):
    op: str
    name: str

    @property
    def is_fused_group(self) -> bool:
        return self.op.startswith(("DmlFusedNode", "DmlRuntimeFusedNode"))

    @property
    def is_copy(self) -> bool:
        return self.op.startswith("Memcpy")

    def __str__(self) -> str:
        return f"{self.op} '{self.name}'".strip() if self.name else f"{self.op} (no name)"


@dataclass(frozen=True, kw_only=True)
class LoggedError:
    """Every field is optional, as any part of a message can be lost in a paste."""

    recorded_code: int | None = None  # From the record that DirectML's own code writes.
    mentioned_code: int | None = None  # From anywhere else: it may be a wrapper's, and then misleads.
    removal_reason: int | None = None
    stage: Stage | None = None
    nodes: tuple[LoggedNode, ...] = ()  # The outermost first; the last one failed.
    files: tuple[str, ...] = ()  # The source files that threw; the first is the origin.
    signs: tuple[KnownMessage, ...] = ()
    details: tuple[str, ...] = ()
    debug_layer: tuple[str, ...] = ()
    other_provider: str | None = None  # The provider that threw, if it is not DirectML.
    message: str = ""  # The runtime's own words after the node or the stage.

    @property
    def code(self) -> int | None:
        return self.recorded_code or self.mentioned_code

    @property
    def node(self) -> LoggedNode | None:
        return self.nodes[-1] if self.nodes else None

    @property
    def before_model(self) -> bool:
        return DEVICE_FACTORY in self.files or self.stage in ("install", "device")

    @property
    def concerns_directml(self) -> bool:
        """The words around a node's name are the same on every provider, so they do not count."""
        return not self.other_provider and bool(self.code or self.files or self.signs or self.debug_layer)

    def contradicts(self, other: "LoggedError") -> bool:
        pairs = [
            (self.recorded_code, other.recorded_code),
            (self.node, other.node),
            (self.stage, other.stage),
            (self.other_provider, other.files),
            (self.files, other.other_provider),
        ]
        if not self.recorded_code and not other.recorded_code:
            pairs.append((self.mentioned_code, other.mentioned_code))
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)

    def joined(self, later: "LoggedError") -> "LoggedError":
        return LoggedError(
            recorded_code=self.recorded_code or later.recorded_code,
            mentioned_code=self.mentioned_code or later.mentioned_code,
            removal_reason=self.removal_reason or later.removal_reason,
            stage=self.stage or later.stage,
            nodes=max(self.nodes, later.nodes, key=len),
            files=_union(self.files, later.files),
            signs=_union(self.signs, later.signs),
            details=_union(self.details, later.details),
            debug_layer=_union(self.debug_layer, later.debug_layer),
            other_provider=self.other_provider or later.other_provider,
            message=self.message or later.message,
        )


def _union(first: tuple[T, ...], second: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(first + second))[:8]  # Bounded, as a loop can log without end.
