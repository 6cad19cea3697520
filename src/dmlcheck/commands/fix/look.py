"""Checks a model that exists only in memory, as `dmlcheck check --provider none` would its file."""

from dataclasses import dataclass
from pathlib import Path

from dmlcheck.analysis.analyze import Scene, static_scene
from dmlcheck.analysis.releases import Release
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import given
from dmlcheck.options import Options
from dmlcheck.results import Finding, by_severity
from dmlcheck.rules.evaluate import Judge
from dmlcheck.runtime.runner import Device
from dmlcheck.trace.loading import LoadResult, load_stage
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress, Traced, trace_stage


@dataclass(frozen=True)
class Look:
    """A model, and what a check found in it."""

    scene: Scene
    findings: list[Finding]
    traced: Traced | None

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
    cpu: Device
    progress: Progress

    def look(self, model: Model, *, trace: bool) -> Look:
        said = given(model, self.options)
        judge = Judge(static_scene(model, self.release, self.options, said))
        traced = trace_stage(judge, said, self.cpu, self.options, self.progress) if trace else None
        findings = judge.findings() + (traced.findings if traced else [])
        return Look(judge.scene, by_severity(findings), traced)

    def load(self, path: Path) -> LoadResult:
        model = load(path)
        return load_stage(
            static_scene(model, self.release, self.options, given(model, self.options)), self.cpu
        )
