"""The masks and biases of the fused attention operators of com.microsoft."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.output_shapes import head_size
from dmlcheck.rules.rule import PULLS, Example, Hit, kernel_source, node_rule

_MULTI_HEAD = "com.microsoft::MultiHeadAttention"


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
    over_heads = ctx.attribute("num_heads", 0) > 1 and bias.size(1) == 1
    over_batch = not over_heads and bias.size(0) == 1 and ctx.input().size(0) > 1
    return f"the bias is {bias}" if over_heads or over_batch else None


@node_rule(
    _MULTI_HEAD,
    slug="attention-mask-with-past",
    message="DirectML rejects a MultiHeadAttention that has both a 2-D mask and a past",
    why="On the CPU, the mask covers the past and the new keys. The execution provider requires it to cover "
    "only the new keys. So the first decoding step works, because its past is empty, and the second fails.",
    advice="Expand the mask to [batch, sequence, total sequence]",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MultiHeadAttention"),
    example=Example(
        17,
        """(float[1,1,8] q, int32[1,4] mask, float[1,2,3,4] past) => (y, keys, values) {
        y, keys, values = com.microsoft.MultiHeadAttention<num_heads=2>
        (q, q, q, "", mask, "", past, past) }""",
        {"[1,4]": "[1,1,4]"},
    ),
)
def attention_mask_with_past(ctx: NodeContext) -> Hit | None:
    if not ctx.has(4) or not ctx.has(6) or ctx.input(4).rank != 2:
        return None
    past = ctx.input(6)
    if past.info.shape and isinstance(past.dim(2), int) and past.size(2):
        masked, keys = ctx.input(4).dim(1), (ctx.input(1).info.shape or ())[1:2]
        return None if masked and keys == (masked,) else Hit(f"the past is {past}")
    # An empty past in one run says nothing of the next step.
    always_empty = (ctx.analysis.assumed.infos[past.value].shape or ())[2:3] == (0,)
    return None if always_empty else Hit(caveat="it works while the past is empty")


@node_rule(
    _MULTI_HEAD,
    slug="attention-mask-rank",
    message="DirectML rejects a MultiHeadAttention whose mask has more than two dimensions",
    why="The execution provider accepts only a mask that is the same for all queries.",
    advice="use onnxruntime 1.17 or later, or pass the mask as an attention bias",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PULLS}/17882",
    releases="1.15-1.16",
    example=Example(
        17,
        """(float[1,3,8] q, int32[1,3,3] mask) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, "", mask) }""",
        {"[1,3,3]": "[1,3]"},
    ),
)
def attention_mask_rank(ctx: NodeContext) -> bool:
    return ctx.has(4) and ctx.input(4).rank > 2


@node_rule(
    _MULTI_HEAD,
    slug="attention-4d-key",
    message="DirectML rejects this MultiHeadAttention with a 4-D key and value",
    why="The execution provider treats a 4-D key as the past, and counts its length twice. A 3-D mask or an "
    "attention bias then seems too short. It also requires the value to have the head size of the query.",
    advice="pass key and value as [batch, sequence, hidden], with zeros for their parts of the bias",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MultiHeadAttention"),
    example=Example(
        17,
        """(float[1,1,8] q, float[1,2,3,4] k, float[1,2,1,3] bias) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k, "", "", bias) }""",
        {"[1,2,3,4]": "[1,3,8]"},
    ),
)
def attention_4d_key(ctx: NodeContext) -> str | None:
    if not ctx.has(1) or (key := ctx.input(1)).rank != 4 or key.dim(2) == 0:
        return None
    if ctx.has(5) or (ctx.has(4) and ctx.input(4).rank > 2):
        return f"the key is {key}"
    return f"the value is {ctx.input(2)}" if head_size(ctx, 2) != head_size(ctx, 1) else None


@node_rule(
    "com.microsoft::Attention",
    "com.microsoft::QAttention",
    slug="attention-mask-length",
    message="DirectML rejects a 1-D attention mask of 3 * batch + 2 entries",
    why="The execution provider accepts a 1-D mask only with one or two entries for each batch item.",
    advice="pass only the key lengths, one for each batch item",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("Attention"),
    releases="1.15+",
    example=Example(
        17,
        """(float[1,2,4] x, float[4,12] w, float[12] b) => (y) <int32[5] mask={2,0,2,0,2}> {
        y = com.microsoft.Attention<num_heads=1>(x, w, b, mask) }""",
        {"[5] mask={2,0,2,0,2}": "[1] mask={2}"},
    ),
)
def attention_mask_length(ctx: NodeContext) -> str | None:
    index = 3 if ctx.node.op_type == "Attention" else 5
    if not ctx.has(index) or (mask := ctx.input(index)).rank != 1:
        return None
    if mask.dim(0) is not None and mask.dim(0) == ctx.input().dim(0):
        return None
    return f"the mask is {mask}" if mask.size(0) >= 3 * ctx.input().size(0) > 0 else None
