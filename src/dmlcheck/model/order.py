"""Sorts a graph's nodes. ONNX asks for them in order, but the runtime accepts any."""

import heapq

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Node


def in_execution_order(nodes: list[Node]) -> list[Node]:
    """Keeps the file's own order wherever that is possible."""
    if _is_ordered(nodes):
        return nodes
    position = {node: index for index, node in enumerate(nodes)}
    needs = [[position[v.producer] for v in node.reads if v.producer in position] for node in nodes]
    waiting = [len(producers) for producers in needs]
    readers: list[list[int]] = [[] for _ in needs]
    for index, producers in enumerate(needs):
        for need in producers:
            readers[need].append(index)
    ready, order = [index for index, count in enumerate(waiting) if not count], []
    while ready:
        order.append(heapq.heappop(ready))
        for reader in readers[order[-1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, reader)
    if len(order) < len(needs):
        stuck, seen = next(index for index, count in enumerate(waiting) if count), set()
        while stuck not in seen:
            seen.add(stuck)
            stuck = next(need for need in needs[stuck] if waiting[need])
        raise UnreadableModel(f"the graph has a cycle through node '{nodes[stuck].path}'")
    return [nodes[index] for index in order]


def _is_ordered(nodes: list[Node]) -> bool:
    to_come = set(nodes)
    for node in nodes:
        for value in node.reads:
            if value.producer in to_come:
                return False
        to_come.remove(node)
    return True
