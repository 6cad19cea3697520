"""A rule is one declaration. Findings, `explain`, the docs, the tests and the self-test all read it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import VersionRange
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.results import Effect, Evidence, Finding, NodeRef, Severity, Stage
from dmlcheck.rules.context import NodeContext

ISSUES = "https://github.com/microsoft/onnxruntime/issues"
PULLS = "https://github.com/microsoft/onnxruntime/pull"
RUNTIME = "https://github.com/microsoft/onnxruntime/blob/v1.24.4/onnxruntime/core"
HELPER = f"{RUNTIME}/providers/dml/OperatorAuthorHelper/OperatorHelper.cpp"
PROVIDER = f"{RUNTIME}/providers/dml/DmlExecutionProvider/src"


def kernel_source(name: str) -> str:
    return f"{PROVIDER}/Operators/DmlOperator{name}.cpp"


class Hit(NamedTuple):
    """What a check saw. The fields after `caveat` replace the rule's own."""

    detail: str = ""
    caveat: str = ""  # Why it may not happen. Turns an error into a warning.
    nodes: tuple[Node, ...] = ()  # Only for checks of the whole model.
    message: str | None = None
    advice: str | None = None
    severity: Severity | None = None
    evidence: Evidence | None = None
    source: str | None = None


# What finds it: a check of each node, a check of the model, a fault on the device, or a stage itself.
RuleKind = Literal["node", "model", "device-fault", "stage"]
NodeCheck = Callable[[NodeContext], Hit | str | bool | None]
ModelCheck = Callable[[Analysis], Iterable[Hit]]


class Example(NamedTuple):
    """A tiny model, in ONNX text, that triggers a rule; and the edits that make it a harmless twin."""

    opset: int
    graph: str
    edits: Mapping[str, str]
    ir: int = 8
    options: Mapping[str, Any] = MappingProxyType({})  # For `check`.

    @property
    def trigger(self) -> str:
        contrib = ', "com.microsoft": 1' if "com.microsoft" in self.graph else ""
        graph = "\n".join(line.strip() for line in self.graph.strip().splitlines())
        return f'<ir_version: {self.ir}, opset_import: ["": {self.opset}{contrib}]>\nexample {graph}\n'

    @property
    def twin(self) -> str:
        text = self.trigger
        for old, new in self.edits.items():
            text = text.replace(old, new)
        return text


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """One kind of finding: its words, its evidence, and the check that finds it."""

    slug: str
    kind: RuleKind = "stage"
    message: str
    why: str
    advice: str
    effect: Effect
    severity: Severity
    evidence: Evidence
    source: str | None = None
    releases: VersionRange = field(default_factory=VersionRange)
    example: Example | None = None
    ops: tuple[str, ...] = ()  # Whose nodes `check_node` is given. Empty: all.
    # True of some value of any node that triggers it. A rule of all operators skips the other nodes.
    only_with: Callable[[TensorInfo], bool] | None = None
    by_value: bool = False  # Nearly any node may trigger it for some input, so it is never undecided.
    of_npu: bool = False  # A node rule about NPU drivers, which no run on a GPU can settle.
    of_fusion: bool = False  # It takes several nodes, so only a run of the whole model can settle it.
    check_node: NodeCheck | None = None
    check_model: ModelCheck | None = None

    def finding(self, stage: Stage, nodes: Iterable[Node] = (), **fields: Any) -> Finding:
        own = {name: getattr(self, name) for name in ("severity", "effect", "evidence", "message", "source")}
        overrides = {name: value for name, value in fields.items() if value is not None}
        refs = tuple(NodeRef(node.name, node.op_type, node.path) for node in nodes)
        return Finding(rule=self.slug, stage=stage, nodes=refs, **{**own, "help": self.advice, **overrides})


def node_rule(*ops: str, releases: str = "1.12+", **fields: Any) -> Callable[[NodeCheck], Rule]:
    """Declares a rule that looks at each node of `ops` that reaches DirectML."""
    versions = VersionRange.parse(releases)
    return lambda check: Rule(kind="node", ops=ops, releases=versions, check_node=check, **fields)


def model_rule(releases: str = "1.12+", **fields: Any) -> Callable[[ModelCheck], Rule]:
    """Declares a rule that looks at the whole model."""
    versions = VersionRange.parse(releases)
    return lambda check: Rule(kind="model", releases=versions, check_model=check, **fields)
