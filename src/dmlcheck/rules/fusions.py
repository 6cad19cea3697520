"""Faults in what onnxruntime fuses for DirectML. Each of the nodes works when it runs alone."""

from collections.abc import Iterable, Iterator, Sequence

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.fusions import Pair
from dmlcheck.model.graph import Node
from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import ISSUES, PROVIDER, RUNTIME, Example, Hit, model_rule, node_rule

_BASIC = "set the graph optimization level to ORT_ENABLE_BASIC"
_BASIC_FROM_1_14 = f"{_BASIC} (onnxruntime 1.14 or later)"
_NO_GRAPH_FUSION = "set the session option ep.dml.disable_graph_fusion to 1 (onnxruntime 1.15 or later)"
_SCHEMAS = f"{RUNTIME}/graph/dml_ops/dml_defs.cc"
_UTILITY = f"{PROVIDER}/Operators/OperatorUtility.cpp"
INVALID_GRAPH = "creating the session fails with INVALID_GRAPH (read in the source)"


def one_hit(places: Iterable[Sequence[Node]], detail: str, caveat: str = "") -> list[Hit]:
    """One hit for all the places that have a fault. The first node of each is the one at fault."""
    if not (found := list(places)):
        return []
    first, *others = dict.fromkeys(found[0])
    if others:
        detail = f"{first.op_type} with {' and '.join(node.path for node in others)}: {detail}"
    return [Hit(detail, caveat, tuple(dict.fromkeys(node for place in found for node in place)))]


@model_rule(
    slug="fused-gemm-without-bias",
    message="onnxruntime fuses a Gemm without a bias and its activation into an invalid node",
    why="For DirectML, a Gemm absorbs the activation after it. The fused operator requires a third input.",
    advice=f"give the Gemm a bias of zeros, or {_BASIC_FROM_1_14}",
    effect="throws",
    severity="error",
    evidence="source",
    source=_SCHEMAS,
    of_fusion=True,
    example=Example(
        13,
        "(float[2,4] x, float[4,3] w, float[3] b) => (y) { product = Gemm(x, w) y = Relu(product) }",
        {"Gemm(x, w)": "Gemm(x, w, b)"},
    ),
)
def fused_gemm_without_bias(analysis: Analysis) -> list[Hit]:
    pairs = (pair for pair in analysis.fusions.pairs if pair.first.op == "Gemm" and not pair.first.input(2))
    return one_hit(pairs, INVALID_GRAPH)


@model_rule(
    slug="fused-meanvariance",
    message="onnxruntime fuses a MeanVarianceNormalization and its activation into an invalid node",
    why="For DirectML, the node absorbs the activation after it. The fused operator has no axes attribute. "
    "From opset 9 the node always has one, because onnxruntime fills in the default.",
    advice=f"write the normalization with ReduceMean, or {_BASIC_FROM_1_14}",
    effect="throws",
    severity="error",
    evidence="source",
    source=_SCHEMAS,
    of_fusion=True,
    example=Example(
        13, "(float[2,3,4,4] x) => (y) { n = MeanVarianceNormalization(x) y = Relu(n) }", {"Relu": "Abs"}
    ),
)
def fused_meanvariance(analysis: Analysis) -> list[Hit]:
    pairs = (pair for pair in analysis.fusions.pairs if pair.first.op == "MeanVarianceNormalization")
    return one_hit((pair for pair in pairs if pair.first.since >= 9), INVALID_GRAPH)


@model_rule(
    slug="fused-integer-add",
    message="onnxruntime fuses an integer Add and its Relu into a node that DirectML cannot run",
    why="For DirectML, an Add absorbs the Relu after it, whatever the type. The fused operator has kernels "
    "only for floats. With int32 the process crashes. With int8 and int16 the graph is invalid.",
    advice=f"use Max with 0 in place of the Relu, or {_BASIC_FROM_1_14}",
    effect="crash",
    severity="error",
    evidence="source",
    source=_UTILITY,
    of_fusion=True,
    example=Example(
        14, "(int32[2,3] a, int32[2,3] b) => (y) { sum = Add(a, b) y = Relu(sum) }", {"int32": "float"}
    ),
)
def fused_integer_add(analysis: Analysis) -> list[Hit]:
    infos = analysis.assumed.infos
    pairs = (pair for pair in analysis.fusions.pairs if "int" in (infos[pair.last.writes[0]].type or ""))
    return one_hit(pairs, "creating the session crashes the process or fails (read in the source)")


@model_rule(
    slug="fused-output-lost",
    message="a model output is lost when onnxruntime fuses its node with the activation after it",
    why="For DirectML, a node absorbs its activation even if its own result is a model output. Nothing "
    "computes that output then. Up to onnxruntime 1.23, Python returns None for it. From 1.24, creating the "
    "session fails, and Python tries again on the CPU.",
    advice=f"take the output from an Identity of the value, or {_BASIC_FROM_1_14}",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PROVIDER}/GraphTransformer.cpp",
    of_fusion=True,
    example=Example(
        13,
        "(float[2,4] x, float[4,3] w) => (logits, y) { logits = MatMul(x, w) y = Sigmoid(logits) }",
        {"(logits, y)": "(y)"},
    ),
)
def fused_output_lost(analysis: Analysis) -> list[Hit]:
    sure: list[tuple[Node, Node]] = []
    likely: list[tuple[Node, Node]] = []
    for pair in analysis.fusions.pairs:
        if pair.last.writes[0].is_output and not pair.last.graph.owner:
            (likely if _may_be_replaced(analysis, pair) else sure).append((pair.last, pair.activation))
    detail = "the output is None up to onnxruntime 1.23; from 1.24, the session fails (read in the source)"
    return one_hit(sure, detail) + one_hit(
        likely, detail, "onnxruntime's optimizer may replace the node first"
    )


def _may_be_replaced(analysis: Analysis, pair: Pair) -> bool:
    """A Transpose may be pushed through an Add. A Mul and an Add may end a LayerNorm or an integer MatMul."""
    graph, node = analysis.fusions.graph, pair.first
    if node.op not in ("Add", "Sum"):
        return False
    scales = filter(None, (graph.producer(node, index, "Mul") for index in (0, 1)))
    return any(graph.producer(node, index, "Transpose") for index in (0, 1)) or any(
        graph.producer(scale, index, "Cast", "Div") for scale in scales for index in (0, 1)
    )


@node_rule(
    "Softmax",
    slug="fused-softmax-axes",
    message="DirectML normalizes over too few axes when this Softmax is fused with a matrix product",
    why="Up to opset 12, Softmax covers its axis and all later axes. For DirectML, a scaled or transposed "
    "MatMul absorbs the Softmax after it, and then covers only that axis.",
    advice=f"Flatten before the Softmax and Reshape after it, or {_BASIC}",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=f"{RUNTIME}/optimizer/matmul_activation_fusion.cc",
    releases="1.15+",
    of_fusion=True,
    example=Example(
        11,
        """(float[2,3,4] q, float[2,4,5] k) => (y) <float root={2}> {
        scores = MatMul(q, k) scaled = Div(scores, root) y = Softmax<axis=1>(scaled) }""",
        {"axis=1": "axis=2"},
    ),
)
def fused_softmax_axes(ctx: NodeContext) -> str | None:
    if ctx.node.since >= 13 or not (product := ctx.analysis.fusions.softmax_products.get(ctx.node)):
        return None
    data, axis = ctx.input(), ctx.attribute("axis")
    # A dynamic size counts, since it is rarely 1 in every run.
    inferred = ctx.analysis.infos[data.value].shape or data.shape
    return f"axis={axis}, fused with {product.path}" if set(inferred[axis:][1:]) - {1} else None


@model_rule(
    slug="fused-softmax-rank",
    message="DirectML takes the wrong axis when this Softmax is fused with a matrix product",
    why="For DirectML, a scaled or transposed MatMul absorbs the Softmax after it. The axis is then counted "
    "in the rank of the first operand, which is lower than the rank of the result.",
    advice=f"Unsqueeze the first operand to the rank of the result, or {_BASIC}",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=_UTILITY,
    releases="1.15+",
    of_fusion=True,
    example=Example(
        17,
        """(float[3,4] q, float[2,4,5] k) => (y) <float root={2}> {
        scores = MatMul(q, k) scaled = Div(scores, root) y = Softmax(scaled) }""",
        {"[3,4]": "[1,3,4]"},
    ),
)
def fused_softmax_rank(analysis: Analysis) -> list[Hit]:
    places = []
    for softmax, product in analysis.fusions.softmax_products.items():
        operand, result = (analysis.infos[value].shape for value in (product.reads[0], product.writes[0]))
        axis = softmax.attribute("axis")
        if operand and result and len(operand) < len(result) and not 0 <= axis < len(operand):
            places.append((softmax, product))
    return one_hit(
        places, "a negative axis gives wrong values, and one beyond the operand's rank fails (inferred)"
    )


@model_rule(
    slug="fused-glu",
    message="DirectML gives wrong values for a gated linear unit in a fused graph",
    why="One output of a Split is multiplied by the Sigmoid of another. In a fused graph, users saw one half "
    "used for both, on onnxruntime 1.18 and 1.24. The cause is not known, nor which other releases have it.",
    advice=f"take the halves with two Slice nodes, or {_NO_GRAPH_FUSION}",
    effect="wrong-result",
    severity="warning",
    evidence="reported",
    source=f"{ISSUES}/32146",
    of_fusion=True,
    example=Example(
        13,
        "(float[1,8] x) => (y) { a, b = Split<axis=1>(x) gate = Sigmoid(b) y = Mul(a, gate) }",
        {"Sigmoid": "Tanh"},
    ),
)
def fused_glu(analysis: Analysis) -> list[Hit]:
    places = (nodes for nodes in _gated_units(analysis) if all(map(analysis.graph_fusion.takes, nodes)))
    return one_hit(places, "gives x * sigmoid(x) without an error (reported on onnxruntime 1.18 and 1.24)")


def _gated_units(analysis: Analysis) -> Iterator[tuple[Node, Node, Node]]:
    graph, source = analysis.fusions.graph, analysis.optimizations.source
    for gate in graph.nodes_on_directml("Sigmoid"):
        if split := graph.producer(gate, 0, "Split"):
            others = set(split.writes) - {source(gate.reads[0])}
            for reader in graph.readers(gate.writes[0]):
                if reader.op == "Mul" and not others.isdisjoint(map(source, reader.reads)):
                    yield split, gate, reader


@model_rule(
    slug="unused-nodes",
    message="DirectML may fail to compile nodes whose results are never used",
    why="onnxruntime keeps unused nodes. If they join no used node, graph fusion gives them a graph of their "
    "own. That graph has no output, so it is pruned to nothing, and is still compiled.",
    advice=f"remove these nodes, or {_NO_GRAPH_FUSION}",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=f"{PROVIDER}/GraphDescBuilder.cpp",
    releases="1.14+",
    of_fusion=True,
    example=Example(13, "(float[2,3] x) => (y) { y = Relu(x) unused = Neg(x) }", {"Neg(x)": "Neg(y)"}),
)
def unused_nodes(analysis: Analysis) -> list[Hit]:
    places = ([node] for node in reversed(analysis.graph_fusion.without_output))
    return one_hit(places, 'creating the session fails with 80070057 "The parameter is incorrect" (inferred)')
