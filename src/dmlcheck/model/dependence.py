"""What the shape and the contents of each value depend on.

A fault that shows only for generated inputs may never show for the user's. This separates
what holds for all inputs from what holds only for the inputs that the trace chose.
"""

from collections.abc import Sequence
from functools import cache

from dmlcheck.model.graph import Graph, Model, Value

# Bits: the dynamic dimensions of the model's inputs, their contents, and the inputs that have a default.
# A default is no constant, since a caller can replace it. But a run that leaves it alone did not choose it.
NOTHING, SIZES, DATA, DEFAULTS = 0, 1, 2, 4

# The switch of a merged decoder. Every application sets it both ways, so neither is a choice of ours.
_BOTH_WAYS = "use_cache_branch"

_ALL = range(5)
# Inputs whose contents decide the shape of an output.
_SHAPING_INPUTS: dict[str, Sequence[int]] = {
    **dict.fromkeys(("ConstantOfShape", "NonMaxSuppression", "NonZero", "Range", "Unique"), _ALL),
    **dict.fromkeys(("BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix"), _ALL),
    **dict.fromkeys(("AffineGrid", "CenterCropPad", "Col2Im", "Compress", "DFT", "Expand"), _ALL[1:]),
    **dict.fromkeys(("Reshape", "Resize", "Slice", "Split", "SplitToSequence", "Squeeze"), _ALL[1:]),
    **dict.fromkeys(("SequenceAt", "Tile", "TopK", "Unsqueeze", "Upsample"), _ALL[1:]),
    "MaxUnpool": (2,),
    "OneHot": (1,),
    "Pad": (1, 3),
    "STFT": (1, 3),
}


@cache
def shaping_inputs(op: str) -> Sequence[int]:
    return (1,) if op.startswith("Reduce") else _SHAPING_INPUTS.get(op, ())


class Dependence:
    """For each value, the bits that its shape depends on, and those that its contents depend on."""

    def __init__(self, model: Model) -> None:
        self.shape: dict[Value, int] = {}
        self.contents: dict[Value, int] = {}
        self._visit(model.graph, NOTHING)

    def _visit(self, graph: Graph, inherited: int) -> None:
        for value in graph.initializers:
            self.shape[value] = self.contents[value] = NOTHING
        for value in graph.inputs:
            if graph.owner:
                self.shape[value] = self.contents[value] = inherited
            elif value.initializer is None:
                self.shape[value] = NOTHING if value.declared.sizes is not None else SIZES
                self.contents[value] = self.shape[value] | (NOTHING if value.name == _BOTH_WAYS else DATA)
            else:
                self.shape[value] = NOTHING if value.declared.sizes is not None else DEFAULTS
                self.contents[value] = DEFAULTS
        for node in graph.nodes:
            shape, contents = NOTHING, DATA if node.is_random else NOTHING
            for value in node.reads:
                shape |= self.shape[value]
                contents |= self.contents[value]
            for index in shaping_inputs(node.op) if contents & ~shape else ():
                if operand := node.input(index):
                    shape |= self.contents[operand]
            if node.op in ("Shape", "Size"):
                shape, contents = NOTHING, shape
            for body in node.bodies.values():
                self._visit(body, contents)
                shape |= contents
            for value in node.writes:
                self.shape[value], self.contents[value] = shape, contents
