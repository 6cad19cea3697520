"""The ranks that follow from an operator's definition, for the cases in which ONNX infers none."""

from dmlcheck.model.graph import Node
from dmlcheck.model.infer_node import Inputs
from dmlcheck.model.tensor_info import UNKNOWN


def _ops(standard: str, contrib: str = "") -> list[str]:
    return standard.split() + [f"com.microsoft::{name}" for name in contrib.split()]


# The rank of each output, whatever the inputs are.
_FIXED: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_ops("Range Shape"), (1,)),
    **dict.fromkeys(_ops("Flatten Gemm NonMaxSuppression NonZero", "FusedGemm QGemm"), (2,)),
    **dict.fromkeys(_ops("DepthToSpace RoiAlign SpaceToDepth STFT"), (4,)),
    **dict.fromkeys(_ops("GRU LSTM RNN", "DynamicQuantizeLSTM"), (4, 3, 3)),
    **dict.fromkeys(_ops("", "Attention QAttention"), (3, 5)),
    **dict.fromkeys(_ops("", "GroupQueryAttention MultiHeadAttention"), (3, 4, 4)),
    **dict.fromkeys(_ops("", "EmbedLayerNormalization"), (3, 1, 3)),
}
# The inputs that have the rank of the first output. Any one of them will do.
_LIKE_INPUT: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_ops("AveragePool Compress DFT LpPool MaxPool Pad Resize Slice Tile Upsample"), (0,)),
    **dict.fromkeys(_ops("", "BiasSplitGelu QLinearAveragePool QLinearGlobalAveragePool"), (0,)),
    **dict.fromkeys(_ops("", "MoE QMoE"), (0,)),
    **dict.fromkeys(_ops("Conv ConvInteger ConvTranspose GridSample", "FusedConv NhwcConv"), (0, 1)),
    "QLinearConv": (0, 3),
    "com.microsoft::QLinearConcat": (2,),
}
# The inputs that are broadcast to the first output.
_BROADCAST: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_ops("GreaterOrEqual LessOrEqual"), (0, 1)),
    **dict.fromkeys(_ops("", "QLinearAdd QLinearMul"), (0, 3)),
}
_SKIP_NORMS = _ops("", "SkipLayerNormalization SkipSimplifiedLayerNormalization")


def output_rank(node: Node, inputs: Inputs, index: int) -> int | None:
    """The rank of the node's output of that index, if it is the same for every input."""
    infos = dict(enumerate(info or UNKNOWN for info in inputs))
    ranks = {position: len(info.shape) for position, info in infos.items() if info.shape is not None}
    if index < len(_FIXED.get(node.op, ())):
        return _FIXED[node.op][index]
    if node.op in _ops("Split TopK", "SkipGroupNorm") or (node.op in _SKIP_NORMS and index == 3):
        return ranks.get(0)
    if index or (node.op == "Compress" and not node.has_attribute("axis")):
        return None
    if node.op in _LIKE_INPUT:
        return next((ranks[position] for position in _LIKE_INPUT[node.op] if position in ranks), None)
    if node.op == "Concat":
        return next(iter(ranks.values()), None)
    if node.op.startswith("Reduce") and node.attribute("keepdims"):
        return ranks.get(0)
    if node.op == "Unsqueeze" and 0 in ranks and (added := infos.get(1, UNKNOWN).count):
        return ranks[0] + added
    if node.op in _BROADCAST and ranks.keys() >= set(_BROADCAST[node.op]):
        return max(ranks[position] for position in _BROADCAST[node.op])
    if node.op == "com.microsoft::GatherBlockQuantized" and ranks.keys() >= {0, 1}:
        return ranks[0] + ranks[1] - 1
    return None
