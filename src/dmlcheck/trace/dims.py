"""The dynamic dimensions of a model's inputs: what each probably is, and a first size for it."""

import itertools
from collections.abc import Collection, Mapping, Sequence

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import Dim, Shape

Sizes = dict[str, int]

# Sizes of 1 test nothing, and equal sizes hide mixed-up axes. Strided networks want multiples of 32.
_SEQUENCES, _IMAGES = (16, 12, 20, 24, 10, 14, 18, 22), (64, 96)


class DynamicDims:
    """The dimensions that the user left open. All that is said of them here is a guess for the solver."""

    def __init__(self, shapes: Mapping[Value, Shape], hints: Mapping[str, int]) -> None:
        self._of_input = {value: [d for d in shape if isinstance(d, str)] for value, shape in shapes.items()}
        self.batches: set[str] = set()
        self.images: set[str] = set()
        self.first: Sizes = {}
        self._ties: dict[str, Sequence[Dim]] = {}
        sequences, unnamed = itertools.cycle(_SEQUENCES), dict[tuple[int, int], str]()
        for value, shape in shapes.items():
            for axis, name in enumerate(shape):
                if not isinstance(name, str) or name in self.first:
                    continue
                if "batch" in name.lower() or (axis == 0 and len(shape) > 1 and "seq" not in name.lower()):
                    self.batches.add(name)
                    self.first[name] = 2
                elif name == f"{value.name}[{axis}]" and (like := unnamed.get((len(shape), axis))):
                    self.first[name] = self.first[like]  # Ids and their mask, most likely.
                    self.tie(name, [like])
                elif "channel" in name.lower() and len(shape) > 3:
                    self.first[name] = hints.get(name, 3)
                elif len(shape) > 3 and len(self._of_input[value]) > 1 + isinstance(shape[0], str):
                    self.images.add(name)
                    side = hints.get("width" if axis % 2 else "height", _IMAGES[axis % 2])
                    self.first[name] = hints.get(name, side if axis >= len(shape) - 3 else 8)
                else:
                    self.first[name] = hints.get(name) or next(sequences)
                unnamed.setdefault((len(shape), axis), name)
        for name in self.first:
            terms = [term.strip() for term in name.split("+")]
            if len(terms) > 1 and self.first.keys() >= set(terms):
                self.assume(name, terms)

    def tie(self, name: str, terms: Sequence[Dim]) -> None:
        """From now on, while `name` is the sum of the terms, it follows them."""
        self._ties[name] = terms

    def assume(self, name: str, terms: Sequence[Dim]) -> None:
        """Ties a dimension, and starts it at the sum."""
        self.tie(name, terms)
        self.first[name] = _sum(terms, self.first)

    def moved(self, sizes: Sizes, change: Sizes) -> Sizes:
        """The sizes after a change, which the tied ones follow."""
        after = sizes | change
        for name, terms in self._ties.items():
            is_led = name not in change or any(term in change for term in terms)
            if is_led and self._follows(name, sizes):
                after[name] = _sum(terms, after)
        return after

    def _follows(self, name: str, sizes: Sizes) -> bool:
        return name in self._ties and sizes[name] == _sum(self._ties[name], sizes)

    def at_batch(self, sizes: Sizes, batch: int) -> Sizes:
        return self.moved(sizes, dict.fromkeys(self.batches, batch))

    def tie_equal(self, sizes: Sizes) -> None:
        """Our first sizes differ from each other, so sizes that ended up equal probably have to be."""
        leaders: dict[int, str] = {}
        for name in sorted(sizes, key=lambda name: name not in self.batches):
            if sizes[name] > 1 and (leader := leaders.setdefault(sizes[name], name)) != name:
                self._ties.setdefault(name, [leader])

    def longer(self, sizes: Sizes, kept: Collection[str]) -> Sizes:
        """Other lengths, which are multiples of 32 if these are."""
        others = {*self.batches, *kept, *(name for name in sizes if self._follows(name, sizes))}
        lengths = {name: size for name, size in sizes.items() if name not in others}
        return self.moved(sizes, {n: s + (min(-(-s // 2), 8) if s % 32 else 32) for n, s in lengths.items()})

    def reaching(self, node: Node) -> list[str]:
        """The dimensions of the inputs that can reach a node, and those that they are equal to."""
        inputs = inputs_reaching(node)
        names = [name for value, own in self._of_input.items() if value in inputs for name in own]
        for name in names:  # It grows, since a leader may follow another.
            terms = self._ties.get(name, ())
            if len(terms) == 1 and isinstance(terms[0], str) and terms[0] not in names:
                names.append(terms[0])
        return list(dict.fromkeys(names))


def inputs_reaching(node: Node) -> set[Value]:
    """The model inputs that can reach a node."""
    seen: set[Value] = set()
    waiting = list(node.reads)
    while waiting:
        if (value := waiting.pop()) not in seen:
            seen.add(value)
            source = value.producer or (value.graph.owner if value.is_input else None)
            waiting += source.reads if source else ()
    return {value for value in seen if value.is_model_input}


def size_of(dim: Dim, sizes: Sizes) -> int:
    return sizes[dim] if isinstance(dim, str) else dim or 0


def _sum(terms: Sequence[Dim], sizes: Sizes) -> int:
    return sum(size_of(term, sizes) for term in terms)
