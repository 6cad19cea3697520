"""What a placement costs: how the DirectML nodes are split up, and how often data is copied."""

from collections.abc import Mapping
from typing import NamedTuple

from dmlcheck.analysis.lookup import NodePlacement
from dmlcheck.analysis.optimizer import Optimizations
from dmlcheck.model.graph import Node, Value


class Crossing(NamedTuple):
    """One copy between CPU and GPU memory: a Memcpy node of the runtime."""

    value: Value
    reader: Node  # The first that needs the copy.
    cpu_nodes: list[Node]  # Those on its CPU side: the node that writes the value, or all that read the copy.


def count_partitions(placement: Mapping[Node, NodePlacement]) -> int:
    """The groups of DirectML nodes that CPU fallbacks separate. Shape computations separate nothing."""
    if not any(placed.where == "cpu" for placed in placement.values()):
        return len({node.graph for node, placed in placement.items() if placed.where == "dml"})
    stretch: dict[Value, int] = {}  # How many times work has come back from the CPU before a value exists.
    partitions = set()
    for node, placed in placement.items():
        number = 0
        for value in node.reads:
            if value in stretch:
                number = max(number, stretch[value])
        # Even numbers are on DirectML, odd ones on the CPU.
        if placed.where == "dml":
            number += number % 2
            partitions.add((node.graph, number))
        elif placed.where == "cpu":
            number |= 1
        if number:
            for value in node.writes:
                stretch[value] = number
    return len(partitions)


def find_crossings(placement: Mapping[Node, NodePlacement], optimizations: Optimizations) -> list[Crossing]:
    """In execution order. A value is copied once, however many nodes read the copy."""
    on_gpu: dict[Value, bool] = {}  # Of a graph input: where its first reader wants it.
    crossings: dict[Value, Crossing] = {}
    aliases, constants = optimizations.aliases, optimizations.constants
    for node, placed in placement.items():
        where, kernel = placed.where, placed.kernel
        if where not in ("dml", "cpu", "cpu-shape"):
            continue
        cpu_inputs, cpu_outputs = (kernel.cpu_inputs, kernel.cpu_outputs) if kernel else ((), ())
        for index, operand in enumerate(node.inputs):
            value = operand and aliases.get(operand, operand)
            if value and value not in constants:
                wants_gpu = where == "dml" and index not in cpu_inputs
                if on_gpu.setdefault(value, wants_gpu) != wants_gpu:
                    crossing = crossings.setdefault(value, Crossing(value, node, []))
                    if on_cpu := value.producer if wants_gpu else node:
                        crossing.cpu_nodes.append(on_cpu)
        for index, output in enumerate(node.outputs):
            if output:
                on_gpu[output] = where == "dml" and index not in cpu_outputs
    return list(crossings.values())
