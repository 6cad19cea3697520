"""Sorts a graph's nodes. ONNX asks for them in order, but the runtime accepts any."""

import graphlib
import heapq

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Node


def in_execution_order(nodes: list[Node]) -> list[Node]:
    """Keeps the file's own order wherever that is possible."""
    position: dict[Node | None, int] = {node: index for index, node in enumerate(nodes)}
    if all(position.get(v.producer, -1) < i for i, node in enumerate(nodes) for v in node.reads):
        return nodes
    sorter = graphlib.TopologicalSorter(
        {
            position[node]: [position[v.producer] for v in node.reads if v.producer in position]
            for node in nodes
        }
    )
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        first = nodes[min(error.args[1])]
        raise UnreadableModel(f"the graph has a cycle through node '{first.path}'") from None
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, index)
        index = heapq.heappop(ready)
        order.append(nodes[index])
        sorter.done(index)
    return order
