"""The fused operators of com.microsoft that optimised language models use."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import HELPER, Example, kernel_source, node_rule

_GROUP_QUERY = "com.microsoft::GroupQueryAttention"
_MULTI_HEAD = "com.microsoft::MultiHeadAttention"
# Attributes that the provider never reads, with the value at which that does no harm.
_IGNORED: dict[str, dict[str, int]] = {
    _GROUP_QUERY: {"do_rotary": 0, "local_window_size": -1, "softcap": 0},
    _MULTI_HEAD: {"unidirectional": 0},
}


@node_rule(
    "com.microsoft::MatMulNBits",
    slug="matmulnbits-extra-inputs",
    message="DirectML rejects a MatMulNBits that has g_idx or a bias",
    why="The execution provider accepts the node, and then fails if input 4 or 5 is present.",
    advice="add the bias with a separate Add; to remove g_idx, quantize without reordering",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MatMulNBits"),
    releases="1.18+",
    example=Example(
        17,
        """(float[1,32] a, uint8[2,1,16] b, float[2] scales, float[2] bias) => (y) {
        y = com.microsoft.MatMulNBits<K=32, N=2, bits=4, block_size=32>(a, b, scales, "", "", bias) }""",
        {', "", "", bias': ""},
    ),
)
def matmulnbits_extra_inputs(ctx: NodeContext) -> bool:
    return ctx.has(4) or ctx.has(5)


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
    "com.microsoft::Attention",
    _MULTI_HEAD,
    slug="attention-bias-broadcast",
    message="DirectML rejects an attention bias that is broadcast over batch or heads",
    why="The execution provider requires the bias at its full size.",
    advice="Expand the bias to [batch, heads, sequence, total sequence]",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MultiHeadAttention"),
    example=Example(
        17,
        """(float[1,3,16] q, float[1,1,3,3] bias) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, "", "", bias) }""",
        {"[1,1,3,3]": "[1,2,3,3]"},
    ),
)
def attention_bias_broadcast(ctx: NodeContext) -> str | None:
    if not ctx.has(5):
        return None
    bias = ctx.input(5)
    over_heads = ctx.required("num_heads") > 1 and bias.size(1) == 1
    over_batch = not over_heads and bias.size(0) == 1 and ctx.input().size(0) > 1
    return f"the bias is {bias}" if over_heads or over_batch else None


@node_rule(
    *_IGNORED,
    slug="attention-ignored-attribute",
    message="DirectML ignores an attribute of this attention node",
    why="The execution provider ignores do_rotary, local_window_size and softcap of GroupQueryAttention. It "
    "also ignores unidirectional of MultiHeadAttention.",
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
    changed = [name for name in harmless if ctx.attribute(name, harmless[name]) != harmless[name]]
    return ", ".join(f"{name}={ctx.attribute(name)}" for name in changed)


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
