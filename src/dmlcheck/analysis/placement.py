"""Predicts where the runtime puts each node, in the runtime's own order of steps."""

from dmlcheck.analysis.kernels import kernels
from dmlcheck.analysis.lookup import NodePlacement, cpu_has_kernel, directml_placement
from dmlcheck.analysis.optimizer import Optimizations, predict_optimizations
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.analysis.releases import Release
from dmlcheck.model.expand import function_body
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer import infer
from dmlcheck.model.tensor_info import ELEMENT_CODES, type_name

_SMALL_INITIALIZER = 100
_SHORT_FLOATS = {
    name for name in ELEMENT_CODES if name.startswith(("float16", "bfloat16", "float8", "float4"))
}
_EXTENSION_DOMAINS = ("ai.onnx.contrib::", "com.microsoft.extensions::")
_SHAPE_COMPUTATION = NodePlacement("cpu-shape", "shape computation, kept on the CPU on purpose")
_FUSED_GELU = NodePlacement(
    "cpu",
    "from opset 20, onnxruntime fuses these nodes into Gelu, which DirectML does not support",
    "the Gelu pattern runs on DirectML up to opset 19",
    opset=19,
)


def place(
    model: Model, infos: TensorInfos, release: Release
) -> tuple[dict[Node, NodePlacement], Optimizations]:
    optimizations = predict_optimizations(model, infos, release)
    finder = _Finder(model, infos, release)
    placed = {}
    for node in model.nodes:
        if node in optimizations.removed:
            placed[node] = NodePlacement("folded", optimizations.removed[node])
        else:
            placed[node] = _FUSED_GELU if node in optimizations.gelu else finder.provider_for(node)
    if release.version >= (1, 14):
        for graph in model.graphs:
            _keep_shapes_on_cpu(graph, infos, placed, optimizations)
    return placed, optimizations


class _Finder:
    """Finds a node's provider. It tries DirectML, the CPU, the function body, and the CPU with casts."""

    def __init__(self, model: Model, infos: TensorInfos, release: Release) -> None:
        self._model, self._infos, self._release = model, infos, release
        self._on_directml: dict[object, NodePlacement] = {}  # Where the operator and its types settle it.
        self._expansions: dict[object, NodePlacement | None] = {}

    def provider_for(self, node: Node) -> NodePlacement:
        infos = self._infos
        key = node.op, len(node.inputs), *[infos[v].type if v else "" for v in node.inputs + node.outputs]
        if placed := self._on_directml.get(key):
            return placed
        placed = self._search(node)
        if placed.where == "dml" and placed.kernel and not placed.kernel.query:
            self._on_directml[key] = placed
        return placed

    def _search(self, node: Node) -> NodePlacement:
        if node.op.startswith(_EXTENSION_DOMAINS):
            return NodePlacement(
                "cpu", f"{node.op_type} comes from onnxruntime-extensions, which runs on the CPU"
            )
        if not node.schema:
            domain = node.op.rpartition("::")[0]
            if domain == "com.microsoft.dml" and kernels("directml", node.op, 1, self._release.version):
                return NodePlacement(
                    "dml", "DirectML's own fused operator, from a model saved after optimization"
                )
            if domain not in self._model.opsets:
                return NodePlacement("none", f"the model does not import the domain {domain or 'ai.onnx'}")
            return self._nowhere(node, f"onnxruntime has no operator {node.op}")
        placed = directml_placement(node, self._infos, self._release)
        if placed.where != "cpu" or cpu_has_kernel(node, self._infos, self._release):
            return placed
        if expanded := self._expanded(node):
            return expanded
        if node.op == "SequenceMap":
            return placed  # It is expanded into a Loop.
        if cpu_has_kernel(node, self._infos, self._release, through_casts=True):
            return placed
        types = ", ".join(dict.fromkeys(type_name(self._infos[v].type) for v in node.reads + node.writes))
        reason = f"neither DirectML nor the CPU has {node.op_type}-{node.since} for {types}"
        return self._nowhere(node, reason)._replace(opset=placed.opset)

    def _nowhere(self, node: Node, reason: str) -> NodePlacement:
        if not self._release.cpu and (node.schema or node.op.startswith("com.microsoft::")):
            return NodePlacement(
                "unknown", f"not on DirectML; the CPU kernels of {self._release} are not known to dmlcheck"
            )
        return NodePlacement("none", reason)

    def _expanded(self, node: Node) -> NodePlacement | None:
        operands = tuple(value and self._infos[value] for value in node.inputs + node.outputs)
        if (key := (node.op, node.settings, operands)) not in self._expansions:
            body = function_body(self._model, node, self._infos)
            self._expansions[key] = self._summary(node, body) if body else None
        return self._expansions[key]

    def _summary(self, node: Node, body: Model) -> NodePlacement:
        parts = place(body, infer(body).infos, self._release)[0].values()
        for where in ("none", "cpu", "unknown"):
            if part := next((part for part in parts if part.where == where), None):
                return part._replace(reason=f"{node.op_type} is expanded, and {part.reason}", kernel=None)
        return NodePlacement("dml", "expanded into operators that DirectML supports")


def _keep_shapes_on_cpu(
    graph: Graph, infos: TensorInfos, placement: dict[Node, NodePlacement], optimizations: Optimizations
) -> None:
    """Follows CPU values from Shape and Size, as GetCpuPreferredNodes does in the runtime."""
    on_cpu: set[Value] = set()
    aliases, constants = optimizations.aliases, optimizations.constants

    def is_held(node: Node, cpu_inputs: tuple[int, ...]) -> bool:
        for index, operand in enumerate(node.inputs):
            value = operand and aliases.get(operand, operand)
            if not value or infos[value].type in _SHORT_FLOATS:
                return False
            if value in constants or value.initializer is not None:
                if (infos[value].count or 0) > _SMALL_INITIALIZER:
                    return False
            elif (value not in on_cpu or index in cpu_inputs) and not (
                value.is_input and value.graph is graph
            ):
                return False
        return True

    for node in graph.nodes:
        placed = placement[node]
        kernel = placed.kernel
        if placed.where != "folded" and not on_cpu.isdisjoint(map(aliases.get, node.reads, node.reads)):
            held = is_held(node, kernel.cpu_inputs if kernel else ())
            # Without a kernel it is on the CPU in any case. If it is arithmetic too, nothing is lost.
            if held and (kernel or (placed.where == "cpu" and _is_arithmetic(node, infos))):
                placement[node] = _SHAPE_COMPUTATION
            if held or not kernel:
                on_cpu.update(node.writes)
        if kernel and kernel.cpu_outputs:
            on_cpu.update(filter(None, map(node.output, kernel.cpu_outputs)))


def _is_arithmetic(node: Node, infos: TensorInfos) -> bool:
    counts = [infos[value].count for value in node.reads + node.writes]
    return all(count is not None and count <= _SMALL_INITIALIZER for count in counts)
