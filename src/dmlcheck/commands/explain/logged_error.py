"""What a log says about one error."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from dmlcheck.commands.explain.knowledge import Message, RuntimeStage

MOST_ITEMS = 8  # In each list of an error. A loop can log without end.
DEVICE_FACTORY = "dml_provider_factory.cc"


@dataclass(frozen=True)
class SourceLine:
    """A line of onnxruntime's source that a log names."""

    file: str
    line: int | None


class LoggedNode(NamedTuple):
    """A node as the log names it. It may be one that the runtime renamed or added."""

    op: str
    name: str

    @property
    def is_fused_group(self) -> bool:
        return self.op.startswith(("DmlFusedNode", "DmlRuntimeFusedNode"))

    @property
    def is_copy(self) -> bool:
        return self.op.startswith("Memcpy")

    @property
    def made_by(self) -> str:
        """The clue for a node that the runtime made. It is empty for a node of the model."""
        if self.is_fused_group or self.is_copy:
            return "copy" if self.is_copy else "fused-group"
        return "optimizer-node" if self.op.startswith(("Fused", "DmlFused")) else ""

    def __str__(self) -> str:
        return f"{self.op} '{self.name}'".strip() if self.name else f"{self.op} (no name)"


@dataclass(frozen=True, kw_only=True)
class LoggedError:
    """One error. Every field is optional, because any part of a message can be lost in a paste."""

    recorded_code: int | None = None  # From the record that DirectML's own code writes.
    mentioned_code: int | None = None  # From anywhere else: it may be a wrapper's, and then misleads.
    removal_reason: int | None = None
    stage: RuntimeStage | None = None
    nodes: tuple[LoggedNode, ...] = ()  # The outermost first; the last one failed.
    files: tuple[str, ...] = ()  # The source files that threw; the first is the origin.
    source: SourceLine | None = None  # The origin, with its line.
    module: str | None = None  # The DLL that threw, in lower case.
    counter: int | None = None  # How many exceptions the module had thrown, this one included.
    logged_at: SourceLine | None = None  # Where the runtime wrote it to its log.
    since: int | None = None  # The version of the node's operator.
    known_messages: tuple[Message, ...] = ()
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
        evidence = (self.code, self.files, self.known_messages, self.debug_layer)
        return any(evidence) and not self.other_provider

    @property
    def _stated_cause(self) -> Message | None:
        return next((known for known in self.known_messages if not known.weak), None)

    def has_other_origin(self, later: "LoggedError") -> bool:
        """Only whole messages tell: a debugger also shows each place that passes the error on."""
        are_whole = self.stage and self.source and later.stage
        return bool(are_whole and later.source and later.source.file not in self.files)

    def contradicts(self, other: "LoggedError") -> bool:
        pairs = [
            (self.recorded_code, other.recorded_code),
            (self.node, other.node),
            (self.stage, other.stage),
            (self._stated_cause, other._stated_cause),
            (self.other_provider, other.files),
            (self.files, other.other_provider),
        ]
        if not self.recorded_code and not other.recorded_code:
            pairs.append((self.mentioned_code, other.mentioned_code))
        return self.has_other_origin(other) or any(
            ours and theirs and ours != theirs for ours, theirs in pairs
        )

    def joined(self, later: "LoggedError") -> "LoggedError":
        """This error, completed by a later message about it."""
        fields = {name: _merged(value, getattr(later, name)) for name, value in vars(self).items()}
        fields["nodes"] = max(self.nodes, later.nodes, key=len)
        return LoggedError(**fields)


def _merged(first: Any, second: Any) -> Any:
    return tuple(dict.fromkeys(first + second))[:MOST_ITEMS] if isinstance(first, tuple) else first or second
