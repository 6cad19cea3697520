"""The static analysis of a model: inferred shapes, and the predicted placement of each node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dmlcheck.analysis.placement import Plan, place
from dmlcheck.analysis.releases import Release
from dmlcheck.analysis.targets import Target, target
from dmlcheck.model.dependence import NOTHING, Dependence
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import Inference, infer
from dmlcheck.model.tensor_info import Fact
from dmlcheck.model.user_inputs import Given
from dmlcheck.options import Options


@dataclass(eq=False)
class Scene:
    """A model, and all that is known of it without running it."""

    model: Model
    release: Release
    target: Target
    assumed: Inference  # As the runtime sees the model when it loads it.
    facts: Mapping[Value, Fact]  # The same, sharpened by the sizes that the user gave.
    plan: Plan
    # Where the user gave several sets of inputs: the facts of each. `facts` is then what they share.
    facts_per_set: Sequence[Mapping[Value, Fact]] = ()

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.model)

    @cached_property
    def free_sizes(self) -> set[str]:
        """The names of the inputs' sizes that the user did not fix."""
        shapes = (self.facts[value].shape or () for value in self.model.inputs)
        return {dim for shape in shapes for dim in shape if isinstance(dim, str)}

    def on_directml(self, node: Node | None) -> bool:
        return node is not None and self.plan.placed[node].where == "dml"

    def is_static(self, value: Value) -> bool:
        """Whether the runtime can know the shape at load. It may infer more than we do."""
        return self.assumed.facts[value].sizes is not None or self.dependence.shape[value] == NOTHING


def static_scene(model: Model, release: Release, options: Options, said: Given) -> Scene:
    assumed = infer(model)
    facts = infer(model, said.facts(model)).facts if said else assumed.facts
    facts_per_set = [infer(model, one.facts(model)).facts for one in said.sets if said.further_sets]
    plan = place(model, assumed.facts, release)
    return Scene(model, release, target(options.target), assumed, facts, plan, facts_per_set)
