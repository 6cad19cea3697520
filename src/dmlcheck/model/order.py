"""Sorts a graph's nodes. ONNX asks for them in order, but the runtime accepts any."""

import graphlib
import heapq

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Node


def in_execution_order(nodes: list[Node]) -> list[Node]:
    """Keeps the file's own order wherever that is possible."""
    if _is_in_order(nodes):
        return nodes
    position = {node: index for index, node in enumerate(nodes)}
    needs = {position[n]: [position[v.producer] for v in n.reads if v.producer in position] for n in nodes}
    sorter = graphlib.TopologicalSorter(needs)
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


def _is_in_order(nodes: list[Node]) -> bool:
    to_come = set(nodes)
    for node in nodes:
        for value in node.reads:
            if value.producer in to_come:
                return False
        to_come.remove(node)
    return True
