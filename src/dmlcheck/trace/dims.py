"""Chooses sizes for the dynamic dimensions of a model's inputs, and adjusts them after a failure."""

import itertools
import math
from collections.abc import Iterator, Mapping

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import Shape, TensorInfo

Sizes = dict[str, int]
Clash = tuple[int, int]  # A size that arrived, and the size that the node wanted there.

_LARGEST_GUESS = 2**20
# Sizes of 1 test nothing, and equal sizes hide mixed-up axes. Strided networks want multiples of 32.
_SEQUENCES, _IMAGES = (16, 12, 20, 24, 10, 14, 18, 22), (64, 96)


class DynamicDims:
    """The dynamic dimensions of the inputs, and the sizes that are worth trying for them."""

    def __init__(self, shapes: Mapping[Value, Shape]) -> None:
        self.of_input = {value: [d for d in shape if isinstance(d, str)] for value, shape in shapes.items()}
        self.batches: set[str] = set()
        self._first: Sizes = {}
        sequences, unnamed = itertools.cycle(_SEQUENCES), dict[tuple[int, int], int]()
        for value, shape in shapes.items():
            for axis, name in enumerate(shape):
                if not isinstance(name, str) or name in self._first:
                    continue
                if "batch" in name.lower() or (axis == 0 and len(shape) > 1 and "seq" not in name.lower()):
                    self.batches.add(name)
                    self._first[name] = 2
                elif name == f"{value.name}[{axis}]" and (len(shape), axis) in unnamed:
                    self._first[name] = unnamed[len(shape), axis]  # Ids and their mask, most likely.
                else:
                    is_image = len(shape) > 3 and axis > 0 and len(self.of_input[value]) > 2 - (shape[0] == 1)
                    self._first[name] = _IMAGES[axis % 2] if is_image else next(sequences)
                    unnamed[len(shape), axis] = self._first[name]

    def candidates(self) -> list[Sizes]:
        """Sizes to try. Those that test most come first."""
        choices = [self._first, *(dict.fromkeys(self._first, size) for size in (64, 224, 512, 1))]
        return [choice | dict.fromkeys(self.batches, batch) for choice in choices for batch in (2, 1)]

    def other_than(self, sizes: Sizes, settled: set[str]) -> list[Sizes]:
        """Choices that differ from `sizes`: first in every size, then in some."""
        batches = {name: 1 if sizes.get(name, 1) > 1 else 2 for name in self.batches}
        lengths = {
            name: size + (32 if size % 32 == 0 else max(min(size // 2, 8), 1))
            for name in self._first.keys() - self.batches - settled
            for size in [sizes.get(name, self._first[name])]
        }
        base = self._first | {name: size for name, size in sizes.items() if name in self._first}
        return [base | change for change in (batches | lengths, batches, lengths) if change]


def adjusted_sizes(
    sizes: Sizes, suspects: list[str], batches: set[str], node: Node, infos: Mapping[Value, TensorInfo]
) -> Iterator[Sizes]:
    """Choices that may get past `node`. `suspects` are the sizes that can reach it, the likeliest first."""
    clashes = [(a, b) for a, b in _clashes(node, infos) if a != b and a and b]
    directions = (clashes, [(b, a) for a, b in clashes])
    exact = [
        {name: wanted for got, wanted in way for name in suspects if sizes[name] == got} for way in directions
    ]
    # Two sizes may be equal by chance, so each is also changed alone.
    exact += [{name: size} for change in exact if len(change) > 1 for name, size in change.items()]
    for change in sorted(filter(None, exact), key=lambda change: not batches.isdisjoint(change)):
        yield sizes | change
    # Strides and reshapes scale a size on its way, so scale the input's by the same factor.
    for direction in directions:
        for names in itertools.islice(
            itertools.permutations(suspects, min(len(direction), len(suspects), 2)), 4
        ):
            pairs = list(zip(names, direction, strict=False))
            scaled = {name: sizes[name] * wanted // got for name, (got, wanted) in pairs}
            is_whole = all(sizes[name] * wanted % got == 0 for name, (got, wanted) in pairs)
            if scaled and is_whole and max(scaled.values()) <= _LARGEST_GUESS:
                yield sizes | scaled


def _clashes(node: Node, infos: Mapping[Value, TensorInfo]) -> list[Clash]:
    shapes = [(infos[value].sizes or ()) if value in infos else () for value in node.inputs if value]
    if len(shapes) < 2 or not shapes[0]:
        return []
    data, other = shapes[:2]
    try:
        if node.op in ("Conv", "ConvInteger"):
            return [(data[1], other[1] * node.attribute("group"))]
        if node.op == "ConvTranspose" or node.op in ("BatchNormalization", "InstanceNormalization"):
            return [(data[1], other[0])]
        if node.op == "Gemm":
            return [(data[0 if node.attribute("transA") else 1], other[1 if node.attribute("transB") else 0])]
        if node.op in ("GRU", "LSTM", "RNN"):
            return [(data[2], other[2]), *((state[1], data[1]) for state in shapes[3:] if len(state) == 3)]
        if node.op == "Reshape":
            return _reshape_clash(data, infos[node.reads[1]].numbers or ())
        if node.op == "Concat":
            axis = node.attribute("axis") % len(data)
            return [pair for s in shapes[1:] for i, pair in enumerate(zip(data, s, strict=True)) if i != axis]
        if "MatMul" in node.op:
            inner = (data[-1], other[-2 if len(other) > 1 else 0])
            return [inner, *_broadcast_clashes([data[:-2], other[:-2]])]
    except (IndexError, TypeError, ValueError):  # The ranks are wrong, and no size can correct that.
        return []
    return _broadcast_clashes(shapes)


def _broadcast_clashes(shapes: list[tuple[int, ...]]) -> list[Clash]:
    pairs = (zip(reversed(a), reversed(b), strict=False) for a, b in itertools.combinations(shapes[:4], 2))
    return [pair for aligned in pairs for pair in reversed(list(aligned)) if 1 not in pair]


def _reshape_clash(data: tuple[int, ...], target: tuple[float, ...]) -> list[Clash]:
    wanted = math.prod(
        data[axis] if size == 0 else int(size) for axis, size in enumerate(target) if size >= 0
    )
    got = math.prod(data)
    if -1 in target:
        wanted = math.lcm(got, wanted)
    common = math.gcd(got, wanted) or 1
    return [(got // common, wanted // common)]
