"""Checks a model that exists only in memory, as `dmlcheck check --provider none` would its file."""

from dataclasses import dataclass
from pathlib import Path

from dmlcheck.analysis.analyze import Analysis, analyze
from dmlcheck.analysis.releases import Release
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import given
from dmlcheck.options import Options
from dmlcheck.results import Finding, by_severity
from dmlcheck.rules.evaluate import RuleEvaluator
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.loading import LoadResult, load_stage
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress, TraceResult, trace_stage


@dataclass(frozen=True)
class Look:
    """A model, and what a check found in it."""

    analysis: Analysis
    findings: list[Finding]
    traced: TraceResult | None

    @property
    def runs(self) -> list[Run]:
        return self.traced.runs if self.traced else []

    @property
    def ran_to_the_end(self) -> bool:
        return any(not run.trace.stop for run in self.runs)


@dataclass(frozen=True)
class Bench:
    """What every check and every comparison of one `fix` works with."""

    release: Release
    options: Options
    cpu: Runner
    progress: Progress

    def look(self, model: Model, *, trace: bool) -> Look:
        user_inputs = given(model, self.options)
        evaluator = RuleEvaluator(analyze(model, self.release, self.options, user_inputs))
        traced = trace_stage(evaluator, user_inputs, self.cpu, self.options, self.progress) if trace else None
        findings = evaluator.findings() + (traced.findings if traced else [])
        return Look(evaluator.analysis, by_severity(findings), traced)

    def load(self, path: Path) -> LoadResult:
        model = load(path)
        return load_stage(analyze(model, self.release, self.options, given(model, self.options)), self.cpu)
