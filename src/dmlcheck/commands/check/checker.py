"""The stages in order: static, trace, device. Each needs more, and imports what it needs."""

import contextlib
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from dmlcheck.analysis.analyze import analyze
from dmlcheck.analysis.cost import traffic
from dmlcheck.analysis.releases import Release, installed_release, release
from dmlcheck.commands.check.listing import listing
from dmlcheck.commands.check.outcome import Outcome
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import given
from dmlcheck.options import Options
from dmlcheck.results import Report, by_severity, verdict_of
from dmlcheck.rules.evaluate import RuleEvaluator

if TYPE_CHECKING:
    from dmlcheck.runtime.pool import WorkerPool
    from dmlcheck.trace.stage import Progress


class Checker:
    """Checks models one after another, with the same workers."""

    def __init__(self, *, lists_values: bool = True) -> None:
        self._lists_values = lists_values  # Each node's inputs and outputs, which few formats show.

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    @cached_property
    def pool(self) -> "WorkerPool":
        from dmlcheck.runtime.pool import WorkerPool

        return WorkerPool(self._stack)

    def check(self, path: str, options: Options, progress: "Progress | None" = None) -> Report:
        if not options.static:
            self.pool.start(options)
        model = load(path)
        user_inputs = given(model, options)
        evaluator = RuleEvaluator(analyze(model, self.release(options), options, user_inputs))
        if options.static:
            outcome = Outcome(
                reasons=dict.fromkeys(("trace", "device"), "--static"), findings=evaluator.findings()
            )
        else:
            from dmlcheck.commands.check.dynamic import run_stages

            outcome = run_stages(evaluator, user_inputs, self.pool, options, progress or (lambda *_: None))
        return _report(path, evaluator, outcome, self._lists_values)

    def release(self, options: Options) -> Release:
        """The one asked for, else the DirectML build in use, else the last wheel."""
        version = options.ort
        if not version and (options.python or sys.platform == "win32" or not options.static):
            with contextlib.suppress(ProviderUnavailable):
                in_worker = options.python or not options.static
                version = self.pool.directml_version(options) if in_worker else _installed_directml()
        return installed_release(version) if version and not options.ort else release(version)


def _installed_directml() -> str | None:
    from importlib import metadata

    for name in ("onnxruntime-directml", "onnxruntime-windowsml"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return None


def _report(path: str, evaluator: RuleEvaluator, outcome: Outcome, lists_values: bool) -> Report:
    analysis = evaluator.analysis
    infos = {**analysis.infos, **outcome.infos}
    findings = by_severity(outcome.findings)
    if verdict_of(findings) != "no-known-issue":
        from dmlcheck.transforms.fixable import with_offers

        findings = with_offers(findings, replace(analysis, infos=infos))
    of_directml = [f for f in findings if f.stage != "device" or outcome.provider == "dml"]
    cost = traffic(analysis.plan)
    named = {node.path for finding in findings for node in finding.nodes}
    report = Report(
        path=path,
        verdict=verdict_of(findings),
        directml_verdict=verdict_of(of_directml),
        provider=outcome.provider,
        stages={"static": "done", **outcome.stages},
        stage_reasons=outcome.reasons,
        findings=tuple(findings),
        nodes=listing(analysis, infos if lists_values else {}, cost.copies, outcome.results, named),
        ort=str(analysis.release),
        target=analysis.target.name,
        partitions=cost.partitions,
        crossings=cost.copies.total(),
        undecided=len(evaluator.undecided()),
        inputs=outcome.inputs,
        environment=outcome.environment,
        provider_error=outcome.provider_error,
    )
    return replace(report, verdict="verified", directml_verdict="verified") if outcome.verified else report
