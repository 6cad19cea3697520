"""Where a comparison runs whole models: from their files and optimised, as users do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.model.extract import fits_protobuf, source
from dmlcheck.model.graph import Value
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.loading import is_unsupported
from dmlcheck.trace.stage import Progress
from dmlcheck.trace.values import from_wire, to_wire
from dmlcheck.transforms.references import with_references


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

    def run(
        self, analysis: Analysis, feeds: Sequence[Mapping[Value, Any]], runner: Runner | None = None
    ) -> tuple[list[dict[Value, Any]], RunError | None]:
        """The outputs for each set of inputs, up to the one that fails."""
        runner, model, results = runner or self.device or self.cpu, analysis.model, list[dict[Value, Any]]()
        self.progress(f"running on {runner.provider.title}", 0, 0)
        is_referenced = runner is self.cpu and fits_protobuf(model)
        try:
            runner.create(
                source(with_references(model, analysis.assumed.infos) if is_referenced else model),
                AS_USERS_DO,
            )
            for one in feeds:
                outputs = runner.run(
                    {value.name: to_wire(data) for value, data in one.items()}, compiles=True
                )
                results.append(dict(zip(model.graph.outputs, map(from_wire, outputs), strict=True)))
        except RunError as failure:
            return results, failure
        return results, None


def is_inconclusive(failure: RunError) -> bool:
    """Whether the cause is this machine or this onnxruntime, and not the model."""
    is_limit = failure.kind in ("hang", "slow") or failure.code in ("no-memory", "unsupported-value")
    return is_limit or failure.killed or is_unsupported(str(failure))
