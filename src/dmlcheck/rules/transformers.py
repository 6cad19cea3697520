"""The fused operators of com.microsoft that optimised language models use."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import HELPER, Example, kernel_source, node_rule

_GROUP_QUERY = "com.microsoft::GroupQueryAttention"
_MULTI_HEAD = "com.microsoft::MultiHeadAttention"
# Attributes that the provider never reads, with the highest value at which that does no harm.
_IGNORED: dict[str, dict[str, float]] = {
    _GROUP_QUERY: {"do_rotary": 0, "local_window_size": -1, "softcap": 0.0, "smooth_softmax": 0},
    _MULTI_HEAD: {"unidirectional": 0},
}


@node_rule(
    _GROUP_QUERY,
    slug="attention-packed-qkv",
    message="DirectML rejects a GroupQueryAttention with packed query, key and value",
    why="The execution provider requires three separate 3-D inputs.",
    advice="separate the packed input with Split, or export the model for DirectML",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        17,
        """(float[1,2,48] qkv, float[1,2,16] q) => (y, keys, values) <int32[1] past={1}, int32 total={2}> {
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>
        (qkv, "", "", "", "", past, total) }""",
        {'qkv, "", ""': "q, q, q"},
    ),
)
def attention_packed_qkv(ctx: NodeContext) -> bool:
    return not ctx.has(1) or not ctx.has(2)


@node_rule(
    *_IGNORED,
    slug="attention-ignored-attribute",
    message="DirectML ignores an attribute of this attention node",
    why="The execution provider ignores do_rotary, local_window_size, softcap and smooth_softmax of "
    "GroupQueryAttention. It also ignores unidirectional of MultiHeadAttention.",
    advice="build the model for DirectML, with separate rotary embeddings and an explicit mask",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("GroupQueryAttention"),
    example=Example(
        17,
        """(float[1,3,16] q) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, q, q) }""",
        {"unidirectional=1": "unidirectional=0"},
    ),
)
def attention_ignored_attribute(ctx: NodeContext) -> str:
    harmless = _IGNORED[ctx.node.op]
    changed = [name for name in harmless if ctx.attribute(name, harmless[name]) > harmless[name]]
    return ", ".join(f"{name}={ctx.attribute(name)}" for name in changed)


@node_rule(
    _GROUP_QUERY,
    slug="attention-ignored-input",
    message="DirectML ignores an input of this GroupQueryAttention",
    why="The execution provider never reads attention_bias or head_sink, and does not check for them.",
    advice="write the attention with MatMul, Add and Softmax",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("GroupQueryAttention"),
    example=Example(
        17,
        """(float[1,2,16] q, float[1,1,2,2] bias) => (y, keys, values) <int32[1] past={1}, int32 total={2}> {
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>
        (q, q, q, "", "", past, total, "", "", "", bias) }""",
        {', "", "", "", bias': ""},
    ),
)
def attention_ignored_input(ctx: NodeContext) -> str:
    ignored = {10: "attention_bias", 11: "head_sink"}
    return " and ".join(f"{name} is ignored" for index, name in ignored.items() if ctx.has(index))


@node_rule(
    "com.microsoft::QAttention",
    slug="attention-present-without-past",
    message="DirectML rejects a QAttention that has a present output and no past",
    why="The execution provider computes present only from a past input.",
    advice="remove the present output if nothing uses it",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        17,
        """(uint8[1,2,4] x, uint8[4,12] w, float[12] b) => (y, present) <float scale={0.5}, uint8 zero={0}> {
        y, present = com.microsoft.QAttention<num_heads=1>(x, w, b, scale, scale, "", zero, zero) }""",
        {", present": ""},
    ),
)
def attention_present_without_past(ctx: NodeContext) -> bool:
    return ctx.node.output(1) is not None and not ctx.has(8)


@node_rule(
    "com.microsoft::SkipLayerNormalization",
    "com.microsoft::SkipSimplifiedLayerNormalization",
    slug="skiplayernorm-broadcast",
    message="DirectML gives wrong values if the skip input is broadcast",
    why="The execution provider assumes that skip has the same shape as the input.",
    advice="Expand skip to the input's shape",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=kernel_source("SkipLayerNormalization"),
    example=Example(
        17,
        """(float[2,3,4] x, float[1,3,4] skip, float[4] gamma) => (y) {
        y = com.microsoft.SkipLayerNormalization(x, skip, gamma) }""",
        {"[1,3,4]": "[2,3,4]"},
    ),
)
def skiplayernorm_broadcast(ctx: NodeContext) -> bool:
    data, skip = ctx.input(0), ctx.input(1)
    if data.rank != 3 or (skip.rank == 3 and data.shape[0] is not None and data.shape[0] == skip.shape[0]):
        return False
    return data.size(0) > 1 and (skip.rank == 2 or skip.size(0) == 1)
