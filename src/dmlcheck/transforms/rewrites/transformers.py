"""Rewrites of the fused operators of com.microsoft that optimised language models use."""

import numpy as np

from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_GROUP_QUERY, _MULTI_HEAD = "com.microsoft::GroupQueryAttention", "com.microsoft::MultiHeadAttention"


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


@rewrite("attention-mask-with-past", "an attention node with one row of its mask for each query")
def mask_for_each_query(g: NodeBuilder) -> str:
    if g.rank(g.input(4)) != 2:
        raise NoRewrite("its mask is not a matrix")
    mask = g.op("Expand", g.unsqueeze(g.input(4), [1]), g.vector([g.size(g.input(0), 1, rank=3), 1]))
    return g.copy(*g.inputs[:4], mask, *g.inputs[5:])


@rewrite("attention-4d-key", "an attention node with a 3-D key and value")
def key_with_merged_heads(g: NodeBuilder) -> str:
    query, key, value, bias = map(g.input, range(4))
    if g.rank(key) != 4:
        raise NoRewrite("its key does not have rank 4")

    def merged(name: str) -> str:
        width = g.product([g.size(name, axis, rank=4) for axis in (1, 3)])
        return g.op("Reshape", g.op("Transpose", name, perm=[0, 2, 1, 3]), g.vector([0, 0, width]))

    if bias:  # The CPU adds none of it to a 4-D key and value.
        query = g.op("Add", query, g.crop(bias, [0], [g.size(query, 2, rank=3)], [0]))
    return g.copy(query, merged(key), merged(value), "", *g.inputs[4:])


@rewrite("attention-mask-length", "an attention node with one length for each item of the batch")
def mask_of_lengths(g: NodeBuilder) -> str:
    """Of a mask with 3 * batch + 2 entries, the CPU reads no more. One with 2 * batch stays whole."""
    index = 5 if g.node.op_type == "QAttention" else 3
    mask, batch = g.input(index), g.size(g.input(0), 0, rank=3)
    if g.rank(mask) != 1:
        raise NoRewrite("its mask is not a vector")
    length, twice = g.size(mask, 0), g.calculate("Mul", batch, 2)
    is_long = g.calculate("Div", length, g.calculate("Add", g.calculate("Add", twice, batch), 2))  # 1 or 0.
    kept = g.calculate("Sub", length, g.calculate("Mul", is_long, g.calculate("Add", twice, 2)))
    return g.copy(*g.inputs[:index], g.crop(mask, [0], [kept], [0]), *g.inputs[index + 1 :])


@rewrite("attention-present-without-past", "an attention node without its unused output", deletes=True)
def without_present(g: NodeBuilder) -> str:
    if any(value.consumers or value.is_output for value in g.node.writes[1:]):
        raise NoRewrite("its present output is used")
    result = g.copy(*g.inputs)
    del g.nodes[-1].output[1:]
    return result


@rewrite("attention-ignored-attribute", "an attention node with a causal bias", _MULTI_HEAD)
def causal_bias(g: NodeBuilder) -> str:
    query, key, _, _, _, bias, past = map(g.input, range(7))
    if not key or g.rank(key) != 3 or any(g.inputs[8:]):
        raise NoRewrite("the rewrite needs a 3-D key, and a past that shares no buffer")
    batch, queries = (g.size(query, axis, rank=3) for axis in (0, 1))
    before = g.size(past, 2, rank=4) if past else 0
    total = g.calculate("Add", before, g.size(key, 1))
    # The CPU masks nothing for the last query, even if there are more keys than queries.
    rows = g.unsqueeze(g.positions(queries), [1])
    is_early = g.op("Less", rows, g.vector([g.calculate("Sub", queries, 1)]))
    is_future = g.op("Greater", g.positions(total), g.op("Add", rows, g.vector([before])))
    lowest = g.constant(np.finfo(dtype_of(g.type(query))).min, like=query)
    bias = g.op("Where", g.op("And", is_early, is_future), lowest, bias or g.constant(0, like=query))
    bias = g.op("Expand", bias, g.vector([batch, g.node.attribute("num_heads"), 1, 1]))
    return g.copy(*map(g.input, range(5)), bias, *g.inputs[6:], unidirectional=None)


@rewrite("attention-ignored-attribute", "RotaryEmbedding nodes, and an attention node", _GROUP_QUERY)
def separate_rotation(g: NodeBuilder) -> str:
    query, key, _, _, _, last, total, cos, sin, positions = map(g.input, range(10))
    if g.node.attribute("softcap") or g.node.attribute("local_window_size", -1) != -1:
        raise NoRewrite("DirectML has no form of a soft cap or a local window")
    if not key or positions:
        raise NoRewrite("it has packed inputs, or positions of its own")
    length = g.size(query, 1, rank=3)
    lengths = g.op("Add", g.op("Reshape", g.cast(last, "int64"), g.constant([-1, 1])), g.constant(1))
    # A first prompt starts at 0, even if it is padded. Later tokens end at the length of their sequence.
    has_past = g.count(g.op("Greater", g.cast(total, "int64"), g.vector([length])))
    start = g.op("Mul", has_past, g.op("Sub", lengths, g.vector([length])))
    positions = g.op("Add", start, g.positions(length))
    settings = {
        "interleaved": g.node.attribute("rotary_interleaved", 0),
        "rotary_embedding_dim": 2 * g.fixed_size(cos, 1),
    }
    rotated = (
        g.op("com.microsoft::RotaryEmbedding", name, positions, cos, sin, num_heads=count, **settings)
        for name, count in ((query, g.node.attribute("num_heads")), (key, g.node.attribute("kv_num_heads")))
    )
    return g.copy(*rotated, *g.inputs[2:7], "", "", *g.inputs[9:], do_rotary=None, rotary_interleaved=None)


@rewrite("skiplayernorm-broadcast", "a normalisation node with its skip input expanded")
def skip_layer_norm(g: NodeBuilder) -> str:
    data, skip, *weights = g.inputs
    if g.rank(skip) == 3 and g.shape(skip)[0] != 1:  # The CPU repeats a batch of any size.
        own, wanted = (g.dimensions(name, 0, 1) for name in (skip, data))
        skip = g.op("Gather", skip, g.op("Mod", g.positions(wanted), own))
    return g.copy(data, g.op("Expand", skip, g.op("Shape", data)), *weights)
