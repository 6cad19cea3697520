"""What keeps a model from loading at all, or keeps nodes off DirectML."""

from collections.abc import Iterator

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import releases
from dmlcheck.model.graph import Node
from dmlcheck.model.validity import model_errors, node_errors
from dmlcheck.rules.rule import PROVIDER, RUNTIME, Example, Hit, Rule, model_rule

_NEGATE = "(float[2] x) => (y) { y = Neg(x) }"
_COMPATIBILITY = "https://onnxruntime.ai/docs/reference/compatibility.html"
_STATIC = {"static": True}


def _too_new(analysis: Analysis, what: str, version: int, limit_name: str) -> Iterator[Hit]:
    release = analysis.release
    if version > (limit := getattr(release, limit_name)):
        later = [other for other in releases() if getattr(other, limit_name) >= version]
        yield Hit(
            f"the maximum of onnxruntime {release} is {limit}",
            message=f"onnxruntime refuses {what} {version}",
            caveat=f"the limit of {release} is not known" if release.limits == "unknown" else "",
            advice=f"export with {what} {limit} or lower"
            + (f", or use onnxruntime {later[0]}" if later else ""),
        )


@model_rule(
    slug="ir-version",
    message="onnxruntime does not support the model's IR version",
    why="The onnx package writes its newest IR version into every model that it builds. The onnxruntime that "
    "has DirectML is often older. It checks this number, whatever the model contains.",
    advice="set ir_version to a lower number",
    effect="throws",
    severity="error",
    evidence="documented",
    source=_COMPATIBILITY,
    example=Example(13, _NEGATE, {"ir_version: 99": "ir_version: 8"}, ir=99, options=_STATIC),
)
def ir_version(analysis: Analysis) -> Iterator[Hit]:
    return _too_new(analysis, "IR version", analysis.model.proto.ir_version, "ir")


@model_rule(
    slug="opset-version",
    message="onnxruntime does not support the model's opset",
    why="Each release loads opsets only up to a limit. The limit also applies to a domain that the model "
    "imports but never uses.",
    advice="export at a lower opset",
    effect="throws",
    severity="error",
    evidence="documented",
    source=_COMPATIBILITY,
    example=Example(99, _NEGATE, {": 99": ": 13"}, options=_STATIC),
)
def opset_version(analysis: Analysis) -> Iterator[Hit]:
    yield from _too_new(analysis, "opset", analysis.model.opsets.get("", 0), "opset")
    yield from _too_new(analysis, "ai.onnx.ml opset", analysis.model.opsets.get("ai.onnx.ml", 0), "ml_opset")


def _by_reason(analysis: Analysis, where: str) -> list[list[Node]]:
    groups: dict[str, list[Node]] = {}
    for node, placed in analysis.placement.items():
        if placed.where == where:
            groups.setdefault(placed.reason, []).append(node)
    return list(groups.values())


@model_rule(
    slug="no-kernel",
    message="no execution provider can run this node",
    why='Creating the session fails with "Could not find an implementation". It fails on the CPU too, so '
    "DirectML is not the cause.",
    advice="change the type or the operator; for a custom operator of your own, pass --ignore no-kernel",
    effect="no-kernel",
    severity="error",
    evidence="source",
    source=f"{RUNTIME}/framework/kernel_registry.cc",
    example=Example(13, "(double[2] x) => (y) { y = Acosh(x) }", {"double": "float"}, options=_STATIC),
)
def no_kernel(analysis: Analysis) -> Iterator[Hit]:
    if analysis.model.opsets.get("", 0) > analysis.release.opset:  # Then that is the cause.
        return
    for nodes in _by_reason(analysis, "none"):
        yield Hit(nodes=tuple(nodes), message=analysis.placement[nodes[0]].reason)


@model_rule(
    slug="invalid-node",
    message="this node does not follow the ONNX specification",
    why="Its inputs, attributes, types or shapes do not match the operator or the model's declarations. "
    "onnxruntime rejects such a model on every execution provider, so DirectML is not the cause.",
    advice="export the model again, and check it with onnx.checker",
    effect="throws",
    severity="error",
    evidence="documented",
    source="https://onnx.ai/onnx/operators/",
    example=Example(13, "(float[2] x) => (y) { y = Add(x) }", {"(x) }": "(x, x) }"}, options=_STATIC),
)
def invalid_node(analysis: Analysis) -> Iterator[Hit]:
    if errors := node_errors(analysis.model, analysis.assumed):
        yield Hit(next(iter(errors.values())), nodes=tuple(errors))


@model_rule(
    slug="load-error",
    message="onnxruntime refuses to load the model",
    why="The installed onnxruntime loads the whole file on the CPU, and the finding quotes its error. "
    "Neither the inputs nor DirectML are the cause. With --static, only some of these errors are found.",
    advice="correct what the error names, or export the model again",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{RUNTIME}/graph/graph.cc",
    example=Example(13, "(x) => (y) { y = Neg(x) }", {"(x) =>": "(float[2] x) =>"}, options=_STATIC),
)
def load_error(analysis: Analysis) -> Iterator[Hit]:
    if errors := list(model_errors(analysis.model)):
        yield Hit(errors[0])


LOAD_UNCHECKED = Rule(
    slug="load-unchecked",
    message="the installed onnxruntime could not tell whether the model loads",
    why="The installed onnxruntime lacks a CPU kernel or a custom operator, or it is older than the model. "
    "The model may still be valid. This finding is a warning if loading ran out of time or memory.",
    advice="load the model once in your application, or pass its Python environment with --python",
    effect="unchecked",
    severity="note",
    evidence="observed",
)
MIXED_RUNTIMES = Rule(
    slug="mixed-runtimes",
    message="several builds of onnxruntime are installed in one environment",
    why="All builds install into the same folder and overwrite each other's files. pip does not notice this.",
    advice="uninstall all of them and install one; keep others in separate environments, and pass --python",
    effect="advice",
    severity="note",
    evidence="observed",
)


@model_rule(
    slug="cpu-fallback",
    message="this node falls back to the CPU",
    why="DirectML runs a node only if it has a kernel for that operator version, those types and those "
    "attributes. Every other node falls back to the CPU. The result is correct, but the GPU waits while data "
    "is copied. onnxruntime keeps shape computations on the CPU on purpose, and they are not reported.",
    advice="replace the operator, or accept the cost of the copies",
    effect="cpu-fallback",
    severity="warning",
    evidence="source",
    source=f"{PROVIDER}/Operators/OperatorRegistration.cpp",
    example=Example(
        20, "(float[1,1,4,4] x, float[1,2,2,2] grid) => (y) { y = GridSample(x, grid) }", {": 20": ": 16"}
    ),
)
def cpu_fallback(analysis: Analysis) -> Iterator[Hit]:
    placed, groups = analysis.placement, _by_reason(analysis, "cpu")
    too_new = [nodes for nodes in groups if placed[nodes[0]].opset and not nodes[0].bodies]
    if len(too_new) > 1:  # One cause, however many operators it hits.
        groups = [nodes for nodes in groups if nodes not in too_new]
        remedies = [placed[nodes[0]].remedy for nodes in too_new]
        opset = analysis.model.opsets[""]
        yield Hit(
            "; ".join(remedies[:4]) + ("; and so on" if len(remedies) > 4 else ""),
            nodes=tuple(node for nodes in too_new for node in nodes),
            message=f"these nodes fall back to the CPU at opset {opset}, but not at lower opsets",
            advice=f"export at opset {min(placed[nodes[0]].opset or 0 for nodes in too_new)}",
        )
    for nodes in groups:
        first = placed[nodes[0]]
        hit = Hit(nodes=tuple(nodes), message=f"falls back to the CPU: {first.reason}")
        if nodes[0].bodies:
            advice = first.remedy or "no change is needed; a short loop may be faster if you unroll it"
            message = f"{nodes[0].op_type} runs on the CPU; the nodes inside it can still run on DirectML"
            yield hit._replace(message=message, advice=advice, severity="note")
        elif first.opset:
            yield hit._replace(detail=first.remedy, advice=f"export at opset {first.opset}")
        else:
            yield hit._replace(advice=first.remedy or None)
