"""DirectML's graph fusion. At every optimization level, it compiles connected static nodes into one."""

from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter

from dmlcheck.analysis.optimized_graph import OptimizedGraph
from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.model.tensor_info import TensorInfo

_NEVER_TAKEN = frozenset(
    "ConcatFromSequence DFT GridSample GRU If LSTM NonZero OptionalGetElement OptionalHasElement RNN Shape "
    "SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength Size STFT".split()
)
_TAKEN_WITH_TWO_INPUTS = ("Max", "Mean", "Min", "Sum")


class GraphFusion:
    """Which nodes graph fusion can take, for the model as it is declared."""

    def __init__(self, graph: OptimizedGraph) -> None:
        self._graph = graph
        self._count: Callable[[TensorInfo], int | None] = cache(attrgetter("count"))

    def takes(self, node: Node) -> bool:
        graph, placed = self._graph, self._graph.placement[node]
        if placed.where != "dml" or node.op in _NEVER_TAKEN:
            return False
        if node.writes and not self._has_fixed_size(node.writes[0]):  # Settles most of a dynamic model.
            return False
        if node.op in _TAKEN_WITH_TWO_INPUTS and len(node.inputs) != 2:
            return False
        home = graph.home(node.graph)
        if home in self._with_control_flow or (home.owner and graph.version < (1, 16)):
            return False
        tensors = node.reads + node.writes
        if placed.kernel and placed.kernel.cpu_inputs:
            on_cpu = [*filter(None, map(node.input, placed.kernel.cpu_inputs))]
            if not all(graph.is_constant(value) or value.initializer is not None for value in on_cpu):
                return False
            tensors = [value for value in tensors if value not in on_cpu]
        return all(map(self._has_fixed_size, tensors))

    def _has_fixed_size(self, value: Value) -> bool:
        """Known at load time, and not empty."""
        count = self._count(self._graph.infos[value])
        return self._graph.is_static(value) if count is None else count != 0

    @cached_property
    def share(self) -> float | None:
        """Of the nodes on DirectML, the part that it takes. None if there are no such nodes."""
        nodes = [node for node, placed in self._graph.placement.items() if placed.where == "dml"]
        return sum(map(self.takes, nodes)) / len(nodes) if nodes else None

    @cached_property
    def without_output(self) -> list[Node]:
        """The nodes of the partitions from which no result leaves.

        An unused node that reads from a used partition joins it, and is pruned without harm.
        """
        graph = self._graph
        used = {v.producer for node in graph.model.nodes for v in node.writes if v.consumers or v.is_output}
        ends = [node for node in graph.model.nodes if node not in used]
        if not any(self.takes(node) or node in graph.optimizations.removed for node in ends):
            return []
        unused: set[Node] = set()
        for node in reversed(graph.model.nodes):
            if not any(v.is_output or not unused.issuperset(v.consumers) for v in node.writes):
                unused.add(node)
        left = {node for node in unused if self.takes(node)}
        joined = [node for node in left if self._has_way_out(node, left)]
        while joined:
            if (node := joined.pop()) in left:
                left.remove(node)
                joined += [reader for value in node.writes for reader in graph.readers(value)]
                joined += filter(None, (graph.producer(node, index) for index in range(len(node.inputs))))
        left.update(*map(self._users, left.copy()))
        return [node for node in graph.model.nodes if node in left]

    @cached_property
    def _with_control_flow(self) -> set[Graph]:
        graph = self._graph
        kept = [body for body in graph.model.graphs if graph.home(body) is body]
        return {graph.home(body.owner.graph) for body in kept if body.owner}

    def _is_alias(self, node: Node) -> bool:
        return node.output(0) in self._graph.optimizations.aliases

    def _users(self, node: Node) -> list[Node]:
        """The nodes that read its results in the user's model, also behind one such as Identity."""
        users = [user for value in node.writes for user in value.consumers]
        for user in users:
            users += user.writes[0].consumers if self._is_alias(user) else ()
        return users

    def _has_way_out(self, node: Node, unused: set[Node]) -> bool:
        """Whether an unused node touches a node that gives its partition an output, or is merged with one."""
        graph = self._graph
        if any(user not in unused and not self._is_alias(user) for user in self._users(node)):
            return True
        for index in range(len(node.inputs)):
            source = graph.producer(node, index)
            if (
                source
                and source.op == "DequantizeLinear"
                and source not in unused
                and graph.version >= (1, 15)
            ):
                source = graph.producer(source, 0)  # Each reader gets a copy of a DequantizeLinear.
            if source and source not in unused and self.takes(source):
                return True
        others = (other for value in node.reads[:1] for other in value.consumers if other not in unused)
        return (node.op, node.settings, node.inputs) in ((n.op, n.settings, n.inputs) for n in others)
