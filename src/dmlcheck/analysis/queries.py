"""Support queries: the provider's own reasons to refuse a node that it has a kernel for.

Each is named as in the `query` column of opsets/directml.yaml, and reads attributes only.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dmlcheck.analysis.releases import Version
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo

TensorInfos = Mapping[Value, TensorInfo]


class Refusal(NamedTuple):
    """Why DirectML leaves a node to the CPU, and what would avoid that."""

    what: str  # Completes "DirectML does not support Resize with ...".
    remedy: str = ""


def _any_set(node: Node, *names: str) -> Refusal | None:
    return next((Refusal(f"{n}={node.attribute(n)}") for n in names if node.attribute(n)), None)


def _batch_normalization(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    if node.attribute("training_mode"):
        return Refusal("training_mode=1", "export the model in inference mode")
    if len({infos[value].type for value in node.reads} - {None}) > 1:
        return Refusal("inputs of different types", "give scale, bias, mean and variance the input's type")
    return None


def _layer_normalization(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    if len(node.outputs) != 1:
        return Refusal("more than one output", "remove the Mean and InvStdDev outputs")
    return Refusal("no bias", "add a bias of zeros") if version == (1, 13) and len(node.inputs) < 3 else None


def _resize(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    if node.attribute("mode") == "cubic":
        return Refusal("mode=cubic", "resize in linear or nearest mode")
    return _any_set(node, "exclude_outside", "extrapolation_value")


def _scatter(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    reduction = node.attribute("reduction", "none")
    return None if reduction == "none" else Refusal(f"reduction={reduction}")


def einsum_terms(equation: str) -> tuple[list[str], str]:
    """The labels of each input, and of the output."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    once = sorted(label for label, count in Counter(left).items() if label.isalpha() and count == 1)
    return left.split(","), output if arrow else "".join(once)


def _canonical(equation: str) -> str:
    inputs, output = einsum_terms(equation)
    order = list(dict.fromkeys(re.findall("[a-zA-Z]", equation)))
    return re.sub("[a-zA-Z]", lambda label: str(order.index(label[0])), f"{','.join(inputs)}->{output}")


_PRODUCTS = ("{0}ij,{0}jk->{0}ik", "{0}ji,{0}jk->{0}ik", "{0}ij,{0}kj->{0}ik")
# Before 1.19 the provider knew a list of equations. Each is here with the release that added it.
_LISTED_EQUATIONS = {
    **{product.format(batch): (1, 12) for product in _PRODUCTS for batch in ("", "a", "ab")},
    **dict.fromkeys(("i,i->", "ij->i", "ij->j"), (1, 12)),
    **dict.fromkeys(("aibj,ajbk->aibk", "ajbi,ajbk->aibk", "aibj,akbj->aibk"), (1, 14)),
    "i,j->ij": (1, 15),
}


def _einsum(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    equation = node.attribute("equation", "")
    inputs, output = einsum_terms(equation)
    if "." in equation:
        return Refusal("an ellipsis", "give every dimension a label")
    if len(inputs) > 2:
        return Refusal("more than two inputs", "split it into Einsum nodes with two inputs each")
    listed = {_canonical(known) for known, added in _LISTED_EQUATIONS.items() if added <= version}
    simple = len(output) in (0, len(inputs[0])) if len(inputs) == 1 else inputs == [output, output]
    if version >= (1, 19) or simple or _canonical(equation) in listed:
        return None
    return Refusal(f"the equation {equation}", "use onnxruntime 1.19, or write it as Transpose and MatMul")


def _attention(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    if version <= (1, 14):
        if len(node.inputs) > 4 or len(node.outputs) > 1:
            return Refusal("a past input, a present output or an attention bias")
        return _any_set(node, "qkv_hidden_sizes", "unidirectional")
    if node.input(4) or node.input(6) or node.output(1):
        return Refusal("a past input or a present output", "use MultiHeadAttention or GroupQueryAttention")
    shared = ("past_present_share_buffer",) if version >= (1, 17) else ()
    return _any_set(node, "unidirectional", "do_rotary", *shared)


def _quantized_attention(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    if node.attribute("unidirectional") and node.input(5):
        return Refusal("both unidirectional and a mask")
    return _any_set(node, "do_rotary", "past_present_share_buffer")


def _matmul_nbits(node: Node, infos: TensorInfos, version: Version) -> Refusal | None:
    bits, depth, block = node.attribute("bits", 4), node.attribute("K"), node.attribute("block_size")
    if bits not in (4, 8):
        return Refusal(f"bits={bits}", "quantize to 4 or 8 bits")
    if isinstance(depth, int) and isinstance(block, int) and block > 0 and depth % block:
        return Refusal(f"K={depth} and block_size={block}", "choose a block size that divides K")
    return None


QUERIES: dict[str, Callable[[Node, TensorInfos, Version], Refusal | None]] = {
    "Attention": _attention,
    "BatchNormalization": _batch_normalization,
    "EinSum": _einsum,
    "LayerNormalization": _layer_normalization,
    "MatMulNBits": _matmul_nbits,
    "MaxPool": lambda node, *_: _any_set(node, "storage_order"),
    "Pad": lambda node, *_: (
        Refusal("negative pads", "crop with Slice") if min(node.attribute("pads") or [0]) < 0 else None
    ),
    "QAttention": _quantized_attention,
    "QLinearSigmoid": lambda node, *_: Refusal("no output zero point") if len(node.inputs) < 5 else None,
    "RecurrentNeuralNetwork": lambda node, *_: _any_set(node, "layout"),
    "Resize": _resize,
    "Scatter": _scatter,
    "SkipLayerNormalization": lambda node, *_: (
        Refusal("the mean or inverse deviation as an output") if node.output(1) or node.output(2) else None
    ),
    "Slice": lambda node, *_: Refusal("more than five inputs") if len(node.inputs) > 5 else None,
}
