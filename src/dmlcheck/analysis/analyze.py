"""The static analysis of a model: inferred shapes, and the predicted placement of each node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dmlcheck.analysis.fusions import Fusions
from dmlcheck.analysis.graph_fusion import GraphFusion
from dmlcheck.analysis.lookup import NodePlacement
from dmlcheck.analysis.optimized_graph import OptimizedGraph
from dmlcheck.analysis.optimizer import Optimizations
from dmlcheck.analysis.placement import place
from dmlcheck.analysis.releases import Release
from dmlcheck.analysis.targets import Target, target
from dmlcheck.model.dependence import NOTHING, SIZES, Dependence
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import Inference, infer
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.user_inputs import UserInputs


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A model, and all that is known of it without running it."""

    model: Model
    release: Release
    target: Target
    user_inputs: UserInputs
    assumed: Inference  # As onnxruntime sees the model when it loads it.
    infos: Mapping[Value, TensorInfo]  # The same, with the sizes that the user gave.
    # One for each set of inputs, if the user gave several. `infos` is then what they share.
    infos_per_set: Sequence[Mapping[Value, TensorInfo]]
    dependence: Dependence
    placement: dict[Node, NodePlacement]  # In execution order.
    optimizations: Optimizations  # What onnxruntime's graph optimizer removes or fuses.

    def for_release(self, release: Release) -> "Analysis":
        """The same model in another release. Only the placement is worked out again."""
        placement, optimizations = place(self.model, self.assumed.infos, release)
        return replace(self, release=release, placement=placement, optimizations=optimizations)

    @cached_property
    def fusions(self) -> Fusions:
        version, infos = self.release.version, self.assumed.infos
        graph = OptimizedGraph(self.model, version, infos, self.placement, self.optimizations, self.is_static)
        return Fusions(graph, self.target.is_npu)

    @cached_property
    def graph_fusion(self) -> GraphFusion:
        return GraphFusion(self.fusions.graph)

    @cached_property
    def frozen_graph_fusion(self) -> GraphFusion:
        """As it would be if the inputs had fixed sizes, and all that follows from those were folded."""
        graph, dependence = self.fusions.graph, self.dependence
        constants = {value for value, bits in dependence.contents.items() if bits in (NOTHING, SIZES)}
        folded = NodePlacement("folded")
        placement = {
            node: folded if constants.issuperset(node.writes) and node.op != "DequantizeLinear" else placed
            for node, placed in self.placement.items()
        }
        return GraphFusion(
            replace(
                graph,
                placement=placement,
                optimizations=replace(self.optimizations, constants=self.optimizations.constants | constants),
                is_static=lambda value: dependence.shape[value] == SIZES or self.is_static(value),
            )
        )

    @cached_property
    def dynamic_dims(self) -> set[str]:
        """The names of the inputs' dynamic dimensions, less those that the user set."""
        shapes = (self.infos[value].shape or () for value in self.model.inputs)
        return {dim for shape in shapes for dim in shape if isinstance(dim, str)}

    @cached_property
    def declared_writers(self) -> set[Node]:
        """The nodes that write a value whose declaration adds to inference, also through an Identity."""
        writers = {value.producer for value in self.assumed.undeclared if value.producer}
        sources = (value for node in writers if node.op == "Identity" for value in node.reads)
        return writers | {value.producer for value in sources if value.producer}

    def per_input_set(self) -> "list[Analysis]":
        return [replace(self, infos=infos) for infos in self.infos_per_set] or [self]

    def on_directml(self, node: Node | None) -> bool:
        return node is not None and self.placement[node].where == "dml"

    def is_static(self, value: Value) -> bool:
        """Whether the runtime can know the shape at load. It may infer more than we do."""
        return self.assumed.infos[value].sizes is not None or self.dependence.shape[value] == NOTHING


def analyze(model: Model, release: Release, target_name: str, user_inputs: UserInputs) -> Analysis:
    assumed = infer(model)
    infos = infer(model, user_inputs.infos(model)).infos if user_inputs else assumed.infos
    per_set = [infer(model, one.infos(model)).infos for one in user_inputs.sets if user_inputs.further_sets]
    placed = place(model, assumed.infos, release)
    return Analysis(
        model, release, target(target_name), user_inputs, assumed, infos, per_set, Dependence(model), *placed
    )
