"""The static analysis of a model: inferred shapes, and the predicted placement of each node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dmlcheck.analysis.lookup import Placed
from dmlcheck.analysis.optimizer import Simplified
from dmlcheck.analysis.placement import Placements, place
from dmlcheck.analysis.releases import Release
from dmlcheck.analysis.targets import Target, target
from dmlcheck.model.dependence import NOTHING, Dependence
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import Inference, infer
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Options


@dataclass(eq=False)
class Analysis:
    """A model, and all that is known of it without running it."""

    model: Model
    release: Release
    target: Target
    assumed: Inference  # As the runtime sees the model when it loads it.
    infos: Mapping[Value, TensorInfo]  # The same, sharpened by the sizes that the user gave.
    plan: Placements
    # Where the user gave several sets of inputs: the facts of each. `infos` is then what they share.
    infos_per_set: Sequence[Mapping[Value, TensorInfo]] = ()

    @property
    def placement(self) -> Mapping[Node, Placed]:
        return self.plan.placed

    @property
    def simplified(self) -> Simplified:
        return self.plan.simplified

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.model)

    @cached_property
    def dynamic_dims(self) -> set[str]:
        """The names of the inputs' sizes that the user did not fix."""
        shapes = (self.infos[value].shape or () for value in self.model.inputs)
        return {dim for shape in shapes for dim in shape if isinstance(dim, str)}

    def on_directml(self, node: Node | None) -> bool:
        return node is not None and self.plan.placed[node].where == "dml"

    def is_static(self, value: Value) -> bool:
        """Whether the runtime can know the shape at load. It may infer more than we do."""
        return self.assumed.infos[value].sizes is not None or self.dependence.shape[value] == NOTHING


def analyze(model: Model, release: Release, options: Options, user_inputs: UserInputs) -> Analysis:
    assumed = infer(model)
    infos = infer(model, user_inputs.infos(model)).infos if user_inputs else assumed.infos
    infos_per_set = [
        infer(model, one.infos(model)).infos for one in user_inputs.sets if user_inputs.further_sets
    ]
    plan = place(model, assumed.infos, release)
    return Analysis(model, release, target(options.target), assumed, infos, plan, infos_per_set)
