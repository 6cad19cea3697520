"""What a rewrite may rely on: facts that hold for every input, not only for the traced ones.

A size counts only if it follows from the model's inputs and weights. Sizes that the model merely
declares do not, since exporters leave those of their example input behind. A rank may be taken from
a declaration, or from a run where nothing on the way can change it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from dmlcheck.model.facts import Fact
from dmlcheck.model.graph import Graph, Model, Value
from dmlcheck.model.infer import infer


class Known:
    def __init__(self, model: Model, seen: Sequence[Mapping[Value, Fact]] = ()) -> None:
        self.model, self._seen = model, seen

    def __getitem__(self, value: Value) -> Fact:
        return self._proved[value]

    def seen(self, value: Value) -> list[Fact]:
        """What it was in each run."""
        return [facts[value] for facts in self._seen if value in facts]

    @cached_property
    def values(self) -> list[Value]:
        return list(_values(self.model.graph))

    @cached_property
    def names(self) -> set[str]:
        return {value.name for value in self.values} | {node.name for node in self.model.nodes}

    @cached_property
    def _proved(self) -> dict[Value, Fact]:
        """Inferred as if the model declared ranks, and no sizes but those of its inputs."""
        declared = {
            value: Fact(value.declared.type, (None,) * len(value.declared.shape))
            for value in self.values
            if value.declared.shape and not value.is_model_input
        }
        facts, learnt = infer(self.model, declared=declared).facts, {}
        varying = _of_varying_rank(self.model, facts)
        for value in self.values:
            if facts[value].shape is None and (seen := [fact for fact in self.seen(value) if fact.type]):
                ranks = {len(fact.shape) for fact in seen if fact.shape is not None}
                shape = (None,) * ranks.pop() if len(ranks) == 1 and value not in varying else None
                if shape is not None or not facts[value].type:
                    learnt[value] = Fact(seen[0].type, shape)
        return infer(self.model, declared=declared | learnt).facts if learnt else facts


def _of_varying_rank(model: Model, facts: Mapping[Value, Fact]) -> set[Value]:
    varying = {value for value in model.inputs if facts[value].shape is None}
    for node in model.nodes:
        axes = node.input(1)
        is_open = node.op == "Squeeze" and not node.attribute("axes") and not (axes and facts[axes].count)
        if is_open or node.op == "If" or not varying.isdisjoint(node.reads):
            carried = [value for body in node.bodies.values() for value in body.inputs]
            varying.update(value for value in node.writes + carried if facts[value].shape is None)
    return varying


def _values(graph: Graph) -> Iterator[Value]:
    yield from dict.fromkeys((*graph.inputs, *graph.initializers))
    for node in graph.nodes:
        yield from node.writes
        for body in node.bodies.values():
            yield from _values(body)
