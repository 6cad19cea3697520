"""The fused operators of com.microsoft that optimised language models use."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite


@rewrite("matmulnbits-extra-inputs", "a MatMulNBits and an Add")
def matmulnbits_bias(d: NodeBuilder) -> str:
    if d.input(4):
        raise NoRewrite("its weights are reordered by g_idx")
    return d.op("Add", d.same(*d.inputs[:4]), d.input(5))


@rewrite("attention-packed-qkv", "a GroupQueryAttention of three slices")
def attention_packed_qkv(d: NodeBuilder) -> str:
    packed, heads, shared = d.input(0), d.node.attribute("num_heads"), d.node.attribute("kv_num_heads")
    head = d.fixed_size(packed, 2) // (heads + 2 * shared)
    edges = [head * count for count in (0, heads, heads + shared, heads + 2 * shared)]
    return d.same(*(d.crop(packed, [edges[i]], [edges[i + 1]], [2]) for i in range(3)), *d.inputs[3:])


@rewrite("attention-bias-broadcast", "an attention with its bias expanded")
def attention_bias(d: NodeBuilder) -> str:
    batch = d.size(d.input(0), 0, rank=3)
    bias = d.op("Expand", d.input(5), d.vector([batch, d.node.attribute("num_heads"), 1, 1]))
    return d.same(*d.inputs[:5], bias, *d.inputs[6:])


@rewrite("skiplayernorm-broadcast", "a normalisation with its skip input expanded")
def skip_layer_norm(d: NodeBuilder) -> str:
    data, skip, *weights = d.inputs
    if d.rank(skip) == 3 and d.shape(skip)[0] != 1:  # The CPU repeats a batch of any size.
        own, wanted = (d.squeeze(d.dimensions(name, 0, 1), [0]) for name in (skip, data))
        skip = d.op("Gather", skip, d.op("Mod", d.op("Range", d.constant(0), wanted, d.constant(1)), own))
    return d.same(data, d.op("Expand", skip, d.op("Shape", data)), *weights)
