"""Where a comparison runs whole models: from their files and optimised, as users do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.device.whole_model import AS_USERS_DO, run_whole
from dmlcheck.model.extract import fits_protobuf, source
from dmlcheck.model.graph import Value
from dmlcheck.report.adapters import WARP_LIMITS
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.providers import NO_OPTIMISATION
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.loading import is_unsupported
from dmlcheck.trace.stage import Progress
from dmlcheck.transforms.references import needs_reference, with_references


class WholeRuns(NamedTuple):
    """The outputs of a model for each set of inputs, up to the one that failed."""

    outputs: list[dict[Value, Any]]
    failure: RunError | None
    refusal: str  # Why it was not optimised, if it was not.

    @property
    def cause(self) -> str:
        return short_error(str(self.failure))

    @property
    def model_is_at_fault(self) -> bool:
        """And not this machine, or this onnxruntime."""
        if not (failure := self.failure) or failure.killed or is_unsupported(str(failure)):
            return False
        return failure.kind not in ("hang", "slow") and failure.code not in ("no-memory", "unsupported-value")


def reference_note(analysis: Analysis, name: str) -> str:
    """Empty if the CPU runs the model as it is."""
    ops = {node.op for node in analysis.model.nodes if needs_reference(node, analysis.assumed.infos)}
    listed = ", ".join(sorted(ops))
    return (
        listed and f"The CPU cannot run {listed} in {name} exactly, so dmlcheck's reference stood in there."
    )


@dataclass(frozen=True)
class Bench:
    """The workers and the tolerances of one `compare`."""

    cpu: Runner
    device: Runner | None  # If the user named one. It runs the models that are judged.
    tolerances: Tolerances
    progress: Progress

    @property
    def title(self) -> str:
        return (self.device or self.cpu).provider.title

    @property
    def notes(self) -> Iterator[str]:
        """Where the judged models ran, once they have."""
        adapter = self.device.adapter if self.device else {}
        if name := adapter.get("name"):
            yield f"{self.title} ran on {name}."
        if adapter.get("kind") == "warp":
            yield WARP_LIMITS

    def run(self, analysis: Analysis, feeds: Sequence[Mapping[Value, Any]], *, is_judged: bool) -> WholeRuns:
        runner = self.device if self.device and is_judged else self.cpu
        self.progress(f"running on {runner.provider.title}", 0, 0)
        model, refusal = analysis.model, ""
        if runner is self.cpu and fits_protobuf(model):
            file = source(with_references(model, analysis.assumed.infos))
        else:
            file = source(model)

        def create() -> None:
            nonlocal refusal
            try:
                runner.create(file, AS_USERS_DO)
            except RunError as failure:
                if runner is not self.cpu or failure.kind != "create-error":
                    raise
                # An optimiser's bug need not hide how the outputs compare.
                runner.create(file, NO_OPTIMISATION)
                refusal = f"loads only with graph optimisations off ({short_error(str(failure))})"

        ran = run_whole(runner, create, feeds)
        outputs = [dict(zip(model.graph.outputs, results, strict=True)) for results in ran.results]
        return WholeRuns(outputs, ran.failure, refusal)
