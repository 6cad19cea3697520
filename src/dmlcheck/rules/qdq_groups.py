"""Faults in quantized models, where DequantizeLinear, a node and QuantizeLinear become one operator."""

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.rules.fusions import INVALID_GRAPH, one_hit
from dmlcheck.rules.rule import ISSUES, RUNTIME, Example, Hit, kernel_source, model_rule

_NO_GROUPS = "set the session option session.disable_quant_qdq to 1"
_SELECTORS = f"{RUNTIME}/optimizer/qdq_transformer/selectors_actions/qdq_selectors.cc"
_CONV = """(uint8[1,1,2,2] x, uint8[1,1,1,1] w) => (y) <float scale={0.5}, uint8 zero={0}> {
    a = DequantizeLinear(x, scale, zero) b = DequantizeLinear(w, scale, zero)
    c = Conv(a, b) y = QuantizeLinear(c, scale, zero) }"""


@model_rule(
    slug="qdq-redundant-activation",
    message="onnxruntime breaks the graph around a Relu or Clip that QuantizeLinear makes redundant",
    why="The node before the activation becomes a quantized operator, as if the activation had been removed. "
    "But onnxruntime removes it only for the CPU. Quantization-aware training often gives this form.",
    advice=f"delete the activation, since QuantizeLinear clamps to the same range, or {_NO_GROUPS}",
    effect="throws",
    severity="error",
    evidence="source",
    source=_SELECTORS,
    releases="1.21-1.30",
    of_fusion=True,
    example=Example(17, _CONV.replace("c = Conv(a, b)", "r = Conv(a, b) c = Relu(r)"), {"{0}": "{100}"}),
)
def qdq_redundant_activation(analysis: Analysis) -> list[Hit]:
    places = ([group.clip, group.node] for group in analysis.fusions.groups if group.clip)
    return one_hit(
        places, 'creating the session fails, as with "two nodes with same node name" (read in the source)'
    )


@model_rule(
    slug="qdq-conv-3d",
    message="onnxruntime turns this 3-D Conv into a QLinearConv, which DirectML rejects",
    why="A Conv on uint8 data between DequantizeLinear and QuantizeLinear becomes a QLinearConv. That kernel "
    "takes at most two spatial dimensions.",
    advice=f"quantize the data to int8 (this does not help on ARM64), or {_NO_GROUPS}",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("QLinearConv"),
    releases="1.17+",
    of_fusion=True,
    example=Example(17, _CONV.replace("[1,1,", "[1,1,1,"), {"uint8": "int8"}),
)
def qdq_conv_3d(analysis: Analysis) -> list[Hit]:
    convs = (group.node for group in analysis.fusions.groups if group.node.op == "Conv")
    places = ([conv] for conv in convs if any(len(analysis.infos[v].shape or ()) > 4 for v in conv.reads))
    return one_hit(places, 'fails with 80070057 "The parameter is incorrect" (read in the source)')


@model_rule(
    slug="qdq-float16-scale",
    message="onnxruntime turns this node into a quantized operator that does not take float16 scales",
    why="A node between DequantizeLinear and QuantizeLinear becomes a quantized operator, whatever the type "
    "of the scales. Those operators take only float32 scales, except QLinearMatMul from opset 21.",
    advice=f"keep the quantized part of the model in float32, or {_NO_GROUPS}",
    effect="throws",
    severity="error",
    evidence="source",
    source=_SELECTORS,
    releases="1.18+",
    of_fusion=True,
    example=Example(
        19,
        _CONV.replace("float scale={0.5}", "float16 scale={14336}"),
        {"float16 scale={14336}": "float scale={0.5}"},
        ir=9,
    ),
)
def qdq_float16_scale(analysis: Analysis) -> list[Hit]:
    infos, opset = analysis.assumed.infos, analysis.model.opsets.get("", 0)
    groups = (group for group in analysis.fusions.groups if group.node.op != "MatMul" or opset < 21)
    places = ([group.node] for group in groups if infos[group.quantizer.reads[1]].type == "float16")
    return one_hit(places, INVALID_GRAPH)


@model_rule(
    slug="qdq-no-kernel",
    message="onnxruntime turns this node into a quantized operator that DirectML does not have",
    why="A LeakyRelu or Softmax between DequantizeLinear and QuantizeLinear becomes a quantized operator "
    "that only the CPU has. The node stays assigned to DirectML, and graph fusion follows a null pointer.",
    advice=f"use onnxruntime 1.24 or later, or {_NO_GROUPS}",
    effect="crash",
    severity="error",
    evidence="reported",
    source=f"{ISSUES}/26531",
    releases="1.21-1.23",
    of_fusion=True,
    example=Example(
        17,
        """(uint8[2,6] x) => (y) <float scale={0.5}, uint8 zero={128}> {
        a = DequantizeLinear(x, scale, zero) b = LeakyRelu(a) y = QuantizeLinear(b, scale, zero) }""",
        {"LeakyRelu": "Sigmoid"},
    ),
)
def qdq_no_kernel(analysis: Analysis) -> list[Hit]:
    places = ([group.node] for group in analysis.fusions.groups if group.node.op in ("LeakyRelu", "Softmax"))
    return one_hit(places, "creating the session crashes the process (reported)")
