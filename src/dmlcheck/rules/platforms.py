"""Rules for `--target npu` and `--target winml-BUILD`, and advice where no node is at fault."""

from collections.abc import Iterator

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Value
from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import PROVIDER, Example, Hit, model_rule, node_rule

_REPORTS = "https://github.com/microsoft/DirectML/issues"
_NO_LIST = "what NPUs support is not published, so test the model on the NPU"
_NPU = {"target": "npu"}
_DYNAMIC_BATCH = "(float[n,3] x) => (y) { y = Neg(x) }"
_HEAVY = ("Conv", "Gemm", "MatMul", "Pool", "Normalization", "Attention", "Einsum", "GRU", "LSTM", "RNN")
_MOVES_DATA = frozenset(
    "Cast Concat DequantizeLinear Expand Flatten Gather Identity If Pad QuantizeLinear Reshape Shape Size "
    "Slice Split Squeeze Tile Transpose Unsqueeze".split()
)
_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split()


def _listed(analysis: Analysis, values: list[Value]) -> str:
    more = f", and {len(values) - 1} more" if len(values) > 1 else ""
    return f"'{values[0].name}' is {analysis.assumed.infos[values[0]]}{more}"


def _has_dynamic_dim(analysis: Analysis, value: Value) -> bool:
    """Much quicker than `is_static`, and settles most outputs."""
    return not analysis.dynamic_dims.isdisjoint(analysis.assumed.infos[value].shape or ())


def _dynamic_inputs(analysis: Analysis) -> list[Value]:
    return [
        value for value in analysis.model.inputs if value.declared.is_tensor and value.declared.sizes is None
    ]


@model_rule(
    slug="npu-float32",
    message="an NPU may refuse float32 arithmetic",
    why="On an Intel NPU, float32 models with one convolution, pooling or dense layer failed to compile with "
    "887A0004. The same models ran in float16. There is no CPU fallback when an NPU refuses a model.",
    advice="run `dmlcheck fix --float16 --target npu`, or quantize the model",
    effect="throws",
    severity="warning",
    evidence="reported",
    source=f"{_REPORTS}/611",
    example=Example(13, "(float[2,2] x) => (y) { y = MatMul(x, x) }", {"float": "float16"}, options=_NPU),
)
def npu_float32(analysis: Analysis) -> Iterator[Hit]:
    nodes = [
        node
        for node in (analysis.model.nodes if analysis.target.is_npu else ())
        if analysis.on_directml(node) and node.op not in _MOVES_DATA
        if node.reads and analysis.infos[node.reads[0]].type == "float"
        if not (node.reads[0].producer and node.reads[0].producer.op_type == "DequantizeLinear")
    ]
    heavy = [node for node in nodes if any(word in node.op for word in _HEAVY)]
    if nodes:  # The reports are of the heavy operators, so name those where there are any.
        yield Hit(_NO_LIST, nodes=tuple(heavy or nodes))


@node_rule(
    "Conv",
    "DepthToSpace",
    *(f"Reduce{name}" for name in _REDUCTIONS),
    slug="npu-operator",
    message="users report that an NPU refuses this operator",
    why="1-D Conv and DepthToSpace failed to compile on Intel NPUs. A reduction failed on a Qualcomm NPU. "
    "The error was 887A0004. Support depends on the driver, and may depend on the whole graph.",
    advice="write it with 2-D convolutions, Reshape and Transpose, and try it on the NPU",
    effect="throws",
    severity="warning",
    evidence="reported",
    source=f"{_REPORTS}/611",
    of_npu=True,
    example=Example(
        13,
        "(float16[1,2,8] x, float16[2,2,3] w) => (y) { y = Conv(x, w) }",
        {",8]": ",1,8]", ",3]": ",1,3]"},
        options=_NPU,
    ),
)
def npu_operator(ctx: NodeContext) -> Hit | None:
    op = ctx.node.op
    if not ctx.analysis.target.is_npu or (op == "Conv" and ctx.input(1).rank != 3):
        return None
    what, report = {"Conv": ("1-D Conv", 611), "DepthToSpace": (op, 655)}.get(op, ("reductions", 666))
    return Hit(_NO_LIST, message=f"users report that an NPU refuses {what}", source=f"{_REPORTS}/{report}")


@model_rule(
    slug="npu-dynamic-shape",
    message="an NPU may refuse a model with dynamic shapes",
    why="DirectML compiles for fixed sizes, and an NPU runs only what its driver accepts. This limit is not "
    "documented.",
    advice="run `dmlcheck fix --freeze` with the sizes in --dim or --shape",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=f"{PROVIDER}/GraphPartitioner.cpp",
    example=Example(13, _DYNAMIC_BATCH.replace("float", "float16"), {"[n,": "[1,"}, options=_NPU),
)
def npu_dynamic_shape(analysis: Analysis) -> Iterator[Hit]:
    if analysis.target.is_npu and (dynamic := _dynamic_inputs(analysis)):
        yield Hit(f"{_listed(analysis, dynamic)}; {_NO_LIST}")


@model_rule(
    slug="winml-version",
    message="the Windows ML in this Windows build does not support the model's opset or IR version",
    why="Each Windows build has one fixed version of Windows ML. It checks the opset and the IR version "
    "separately, so an old opset with a new IR version fails too.",
    advice="export at a lower opset and IR version, or ship a current onnxruntime with the application",
    effect="throws",
    severity="error",
    evidence="documented",
    source="https://learn.microsoft.com/windows/ai/windows-ml/onnx-versions",
    example=Example(13, _DYNAMIC_BATCH, {": 13": ": 9"}, ir=4, options={"target": "winml-19041"}),
)
def winml_version(analysis: Analysis) -> Iterator[Hit]:
    if not (winml := analysis.target.winml):
        return
    ir = analysis.model.proto.ir_version
    for what, version, limit, evidence in (
        ("opset", analysis.model.opsets.get("", 0), winml.opset, winml.opset_evidence),
        ("IR version", ir, winml.ir, "reported" if ir >= (winml.refused_ir or ir + 1) else winml.ir_evidence),
    ):
        if limit is not None and version > limit:
            yield Hit(
                message=f"the Windows ML of {winml.name} refuses {what} {version}; its maximum is {limit}",
                caveat="the limit is not documented" if evidence == "inferred" else "",
                evidence=evidence,
            )


@model_rule(
    slug="winml-limits-unknown",
    message="the opset and IR limits of this build's Windows ML are not known",
    why="Microsoft has not documented them for every Windows build.",
    advice="check an older build, such as --target winml-22000; a model that loads there should load here",
    effect="unchecked",
    severity="warning",
    evidence="documented",
    source="https://learn.microsoft.com/windows/ai/windows-ml/onnx-versions",
    example=Example(13, _DYNAMIC_BATCH, {": 13": ": 9"}, ir=4, options={"target": "winml-22621"}),
)
def winml_limits_unknown(analysis: Analysis) -> Iterator[Hit]:
    winml, model = analysis.target.winml, analysis.model
    # Every build without known limits is newer than Windows 11 21H2, which loads these.
    if winml and winml.opset is None and (model.opsets.get("", 0) > 12 or model.proto.ir_version > 7):
        yield Hit(message=f"the opset and IR limits of the Windows ML in {winml.name} are not known")


@model_rule(
    slug="dynamic-output",
    message="the size of an output depends on the input",
    why="An application may bind this output to a buffer before the run. If the size is wrong, the run fails "
    "with 80070057. The error names the node that writes the output, but that node is not the cause.",
    advice="do not pre-bind this output to a buffer of a guessed size; let onnxruntime allocate it",
    effect="advice",
    severity="note",
    evidence="reported",
    source=f"{_REPORTS}/276",
    example=Example(13, _DYNAMIC_BATCH, {"[n,": "[1,"}),
)
def dynamic_output(analysis: Analysis) -> Iterator[Hit]:
    tensors = [value for value in analysis.model.graph.outputs if analysis.assumed.infos[value].is_tensor]
    if dynamic := [
        value for value in tensors if _has_dynamic_dim(analysis, value) or not analysis.is_static(value)
    ]:
        yield Hit(_listed(analysis, dynamic))


@model_rule(
    slug="dynamic-shapes",
    message="dynamic dimensions turn off DirectML's graph fusion",
    why="DirectML compiles nodes into one graph only if their shapes are known at load time. It builds the "
    "other nodes one by one in the first run, and again whenever the sizes change.",
    advice="for more speed, set their sizes with SessionOptions.add_free_dimension_override_by_name",
    effect="advice",
    severity="note",
    evidence="source",
    source=f"{PROVIDER}/GraphPartitioner.cpp",
    example=Example(13, _DYNAMIC_BATCH, {"[n,": "[1,"}),
)
def dynamic_shapes(analysis: Analysis) -> Iterator[Hit]:
    dynamic = _dynamic_inputs(analysis)
    if dynamic and not analysis.target.is_npu and any(map(analysis.on_directml, analysis.model.nodes)):
        yield Hit(_listed(analysis, dynamic))
