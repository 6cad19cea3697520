"""The user's nodes, joined as they are after the basic optimizations. Fusions are predicted on this view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dmlcheck.analysis.lookup import NodePlacement
from dmlcheck.analysis.optimizer import Optimizations
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.analysis.releases import Version
from dmlcheck.model.graph import Graph, Model, Node, Value


@dataclass(frozen=True, eq=False, repr=False)
class OptimizedGraph:
    """Looks past the nodes that the runtime has removed. An edge never crosses into a subgraph."""

    model: Model
    version: Version
    infos: TensorInfos  # As the runtime sees the model when it loads it.
    placement: Mapping[Node, NodePlacement]
    optimizations: Optimizations
    is_static: Callable[[Value], bool]

    def nodes_on_directml(self, *ops: str) -> list[Node]:
        """In execution order."""
        wanted = self.model.ops.intersection(ops)
        nodes = [node for node in self.placement if node.op in wanted] if wanted else []
        return [node for node in nodes if self.on_directml(node) and node.input(0) and node.output(0)]

    def on_directml(self, node: Node) -> bool:
        """With a kernel of its own, and not as the operators that it is expanded into."""
        return self.placement[node].where == "dml" and self.placement[node].kernel is not None

    def home(self, graph: Graph) -> Graph:
        """The graph that its nodes end up in. From 1.17, an If with a constant condition is inlined."""
        while graph.owner and graph.owner in self.optimizations.removed and self.version >= (1, 17):
            graph = graph.owner.graph
        return graph

    def producer(self, node: Node, index: int, *ops: str) -> Node | None:
        """The node that writes that input, if it is one of `ops`."""
        value = node.input(index)
        found = value and self.optimizations.source(value).producer
        if not found or found in self.optimizations.removed or (ops and found.op not in ops):
            return None
        return found if self.home(found.graph) is self.home(node.graph) else None

    def readers(self, value: Value) -> list[Node]:
        """Once for each use."""
        found, waiting = [], [value]
        while waiting:
            for node in waiting.pop().consumers:
                if node not in self.optimizations.removed:
                    found.append(node)
                elif node.output(0) in self.optimizations.aliases:
                    waiting.append(node.writes[0])
        return found

    def reader(self, node: Node, *ops: str, beside_output: bool = False) -> Node | None:
        """The only node that reads its result, if that is one of `ops` and the result is no output."""
        result = node.output(0)
        readers = self.readers(result) if result and (beside_output or not result.is_output) else []
        if len(readers) != 1 or readers[0].op not in ops or not readers[0].output(0):
            return None
        return readers[0] if self.home(readers[0].graph) is self.home(node.graph) else None

    def is_constant(self, value: Value | None) -> bool:
        return value in self.optimizations.constants

    def rank(self, value: Value | None) -> int | None:
        shape = self.infos[value].shape if value else None
        return None if shape is None else len(shape)

    def clip_after(self, relu: Node) -> Node | None:
        """The Clip that takes a Relu's place, by raising its own minimum to 0."""
        clip = self.reader(relu, "Clip") if relu.op == "Relu" else None
        return clip if clip and (not clip.input(1) or self.is_constant(clip.input(1))) else None
