"""Follows one choice of input sizes through a model by shape inference alone, which allocates nothing."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo, byte_size
from dmlcheck.trace.demands import Demand, demands


class Clash(NamedTuple):
    """A demand of a node that the sizes do not meet."""

    node: Node
    position: int  # Among the node's demands.
    demand: Demand


class DryRun(NamedTuple):
    """What inference found, up to the first clash."""

    infos: TensorInfos
    clash: Clash | None
    progress: tuple[int, int]  # The nodes that were passed, and the demands met at the next.

    def largest(self, counts: Callable[[Value], object]) -> int:
        """The bytes of the largest value that counts, as far as sizes are known."""
        values = {info for value, info in self.infos.items() if counts(value)}
        return max((byte_size(info.type, info.count or 0) for info in values), default=0)


def first_clash(node: Node, infos: TensorInfos) -> Clash | None:
    unmet = (Clash(node, *entry) for entry in enumerate(demands(node, infos)) if not entry[1].is_met)
    return next(unmet, None)


def dry_run(model: Model, inputs: TensorInfos, waived: Collection[Node], until: Node | None = None) -> DryRun:
    """Declared shapes are not used, since they may be stale. Loops and undecided branches are not entered."""
    infos, infer, passed = dict(inputs), NodeInference(model.opsets), 0
    for passed, node in enumerate(_reached(model.graph, infos), 1):
        if node is until:
            break
        if node not in waived and (clash := first_clash(node, infos)):
            return DryRun(infos, clash, (passed - 1, clash.position))
        outputs = infer(node, [infos.get(value, UNKNOWN) if value else None for value in node.inputs]).outputs
        infos.update((value, info) for value, info in zip(node.outputs, outputs, strict=False) if value)
    return DryRun(infos, None, (passed, 0))


def _reached(graph: Graph, infos: dict[Value, TensorInfo]) -> Iterator[Node]:
    """The nodes that run. The caller adds the outputs of each to `infos` before it asks for the next."""
    infos.update({value: value.stored for value in graph.initializers if value not in infos})
    for node in graph.nodes:
        if not node.bodies:
            yield node
            continue
        condition = infos.get(node.reads[0], UNKNOWN).numbers if node.op == "If" and node.reads else None
        if condition and (branch := node.bodies.get("then_branch" if condition[0] else "else_branch")):
            yield from _reached(branch, infos)
            results = zip(node.outputs, branch.outputs, strict=False)
            infos.update({outer: infos.get(inner, UNKNOWN) for outer, inner in results if outer})
