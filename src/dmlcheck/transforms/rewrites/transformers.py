"""Rewrites of the fused operators of com.microsoft that optimised language models use."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite


@rewrite("matmulnbits-extra-inputs", "a MatMulNBits and an Add")
def matmulnbits_bias(g: NodeBuilder) -> str:
    if g.input(4):
        raise NoRewrite("its weights are reordered by g_idx")
    return g.op("Add", g.copy(*g.inputs[:4]), g.input(5))


@rewrite("attention-packed-qkv", "a GroupQueryAttention with separate query, key and value")
def attention_packed_qkv(g: NodeBuilder) -> str:
    packed, heads, shared = g.input(0), g.node.attribute("num_heads"), g.node.attribute("kv_num_heads")
    head = g.fixed_size(packed, 2) // (heads + 2 * shared)
    edges = [head * count for count in (0, heads, heads + shared, heads + 2 * shared)]
    return g.copy(*(g.crop(packed, [edges[i]], [edges[i + 1]], [2]) for i in range(3)), *g.inputs[3:])


@rewrite("attention-bias-broadcast", "an attention node with its bias expanded")
def attention_bias(g: NodeBuilder) -> str:
    batch = g.size(g.input(0), 0, rank=3)
    bias = g.op("Expand", g.input(5), g.vector([batch, g.node.attribute("num_heads"), 1, 1]))
    return g.copy(*g.inputs[:5], bias, *g.inputs[6:])


@rewrite("skiplayernorm-broadcast", "a normalisation node with its skip input expanded")
def skip_layer_norm(g: NodeBuilder) -> str:
    data, skip, *weights = g.inputs
    if g.rank(skip) == 3 and g.shape(skip)[0] != 1:  # The CPU repeats a batch of any size.
        own, wanted = (g.squeeze(g.dimensions(name, 0, 1), [0]) for name in (skip, data))
        skip = g.op("Gather", skip, g.op("Mod", g.op("Range", g.constant(0), wanted, g.constant(1)), own))
    return g.copy(data, g.op("Expand", skip, g.op("Shape", data)), *weights)
