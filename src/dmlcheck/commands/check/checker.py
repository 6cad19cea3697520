"""Runs the stages in order: static, trace, device. The last two are imported late, to keep --static fast."""

import contextlib
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dmlcheck.analysis.analyze import analyze
from dmlcheck.analysis.releases import (
    LAST_WHEEL,
    Release,
    installed_release,
    parse_version,
    release,
    releases_named,
)
from dmlcheck.commands.check.assemble import StageResults, assemble
from dmlcheck.commands.check.old_directml import old_directml
from dmlcheck.errors import ProviderUnavailable, UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import read_user_inputs
from dmlcheck.options import Options
from dmlcheck.results import Report
from dmlcheck.rules.evaluate import run_rules

if TYPE_CHECKING:
    from collections.abc import Sequence
    from concurrent.futures import Future

    from dmlcheck.runtime.pool import WorkerPool
    from dmlcheck.runtime.runner import Runner
    from dmlcheck.trace.search import Run
    from dmlcheck.trace.stage import Progress


class Checker(ExitStack):
    """Checks models one after another, with the same workers. They end with the `with` block."""

    def __init__(self, *, lists_values: bool = True) -> None:
        super().__init__()
        self._lists_values = lists_values  # Each node's inputs and outputs, which few formats show.

    def check(
        self, path: str, options: Options, progress: "Progress | None" = None, name: str = ""
    ) -> Report:
        """`name` stands in the report for a `path` that is only temporary."""
        if not options.static:  # The workers import onnxruntime while the model is read.
            self._pool.start(self._runner("cpu", options))
        if options.names_provider:
            self._pool.start(self._runner(options.provider, options))
        results = self.run_stages(load(path), options, progress or (lambda *_: None))
        return assemble(name or path, results, lists_values=self._lists_values)

    def run_stages(self, model: Model, options: Options, progress: "Progress") -> StageResults:
        """Every stage that `options` allow and this machine can run."""
        results = replace(self.run_static(model, options), notes=old_directml(options.runtime))
        if options.static:
            return replace(results, skip_reason="--static")
        from dmlcheck.commands.check.on_adapters import on_other_gpus
        from dmlcheck.runtime.pool import environment
        from dmlcheck.trace.loading import load_on_cpu, mixed_builds, no_runtime

        try:
            cpu = self.cpu(options)
            progress("loading on the CPU", 0, 1)
            notes = (*results.notes, *mixed_builds(cpu))
            results = replace(results, environment=environment(cpu, None), notes=notes)
            if reason := self._why_no_device(options):
                results = replace(results, load=load_on_cpu(results.analysis, cpu))
                traced = self.run_trace(results, options, progress, keep_outputs=False)
                return replace(traced, skip_reason=reason)
            # The device opens, and loads the whole model, while the CPU loads it and looks for inputs.
            opening, session = self._start_device(model, options)
            results = replace(results, load=load_on_cpu(results.analysis, cpu))
            results = self.run_trace(results, options, progress)
            opening.result()
        except ProviderUnavailable as error:
            provider_error = str(error) if options.names_provider else None
            notes = results.notes if results.trace else (*results.notes, no_runtime(error))
            return replace(results, skip_reason=str(error), provider_error=provider_error, notes=notes)

        def on_another_gpu(gpu: Options) -> StageResults:
            return self._run_device(results, gpu, progress, *self._start_device(model, gpu))

        first = self._run_device(results, options, progress, opening, session)
        return on_other_gpus(first, options, on_another_gpu)

    def run_static(self, model: Model, options: Options) -> StageResults:
        user_inputs = read_user_inputs(model, options.dims, options.shapes, options.values, options.inputs)
        main, *others = self.releases(options)
        analysis = analyze(model, main, options.target, user_inputs)
        for_others = tuple((other, run_rules(other)) for other in map(analysis.for_release, others))
        return StageResults(analysis, run_rules(analysis), for_others, options=options)

    def run_trace(
        self,
        results: StageResults,
        options: Options,
        progress: "Progress",
        *,
        keep_outputs: bool = True,
        earlier: "Sequence[Run]" = (),
    ) -> StageResults:
        from dmlcheck.trace.stage import trace

        cpu, analyses = self.cpu(options), [results.analysis, *(other for other, _ in results.others)]
        return replace(
            results, trace=trace(analyses, cpu, options.seed, progress, keep_outputs, earlier=earlier)
        )

    def releases(self, options: Options) -> list[Release]:
        """Those that --ort names, else the one in use, else the last on PyPI. The first is the main one."""
        if options.ort is None:
            in_use = self._version_in_use(options)
            return [installed_release(in_use) if in_use else release()]
        named = releases_named(options.ort)
        in_use = self._version_in_use(options) if len(named) > 1 or options.runtime else None
        preferred = parse_version(in_use) if in_use else LAST_WHEEL
        return sorted(named, key=lambda each: (each.version == preferred, each.version), reverse=True)

    def cpu(self, options: Options) -> "Runner":
        """Raises ProviderUnavailable if onnxruntime does not work, or UsageError if --python is the cause."""
        try:
            return self._pool.open(self._runner("cpu", options))
        except ProviderUnavailable as error:
            if options.python and not options.names_provider:
                raise UsageError(f"--python: {error}") from None
            raise

    def spare_cpu(self, options: Options) -> "Runner":
        """A second runner on the CPU, for work in the background. Its worker starts when it is first used."""
        from dmlcheck.runtime.providers import CPU
        from dmlcheck.runtime.runner import Runner

        runner = self.enter_context(Runner(CPU, options.python, library=options.runtime))
        runner.timeout = options.timeout
        return runner

    def device(self, options: Options) -> "Runner":
        """The provider that `options` name. Raises ProviderUnavailable."""
        return self._pool.open(self._runner(options.provider, options))

    @cached_property
    def _pool(self) -> "WorkerPool":
        from dmlcheck.runtime.pool import WorkerPool

        return WorkerPool(self)

    def _runner(self, provider: str, options: Options) -> "Runner":
        return self._pool.runner(
            provider, options.python, options.wanted_adapter, options.timeout, options.runtime
        )

    def _start_device(self, model: Model, options: Options) -> "tuple[Future[Runner], Future[None]]":
        """Has the device open, and then load the whole model, in the background."""
        from dmlcheck.device.stage import start_session

        runner = self._runner(options.provider, options)
        opening = runner.background.submit(self._pool.open, runner)
        return opening, start_session(model, opening, runner)

    def _run_device(
        self,
        results: StageResults,
        options: Options,
        progress: "Progress",
        opening: "Future[Runner]",
        session: "Future[None]",
    ) -> StageResults:
        """The device stage on one adapter."""
        from dmlcheck.commands.check.on_adapters import adapters_of
        from dmlcheck.device.stage import run_on_device
        from dmlcheck.device.tolerances import Tolerances
        from dmlcheck.device.warp import without_doubtful_faults
        from dmlcheck.runtime.pool import environment

        assert results.trace
        runner, tolerances = opening.result(), Tolerances(options.atol, options.rtol, options.seed)
        run = run_on_device(results.corrected, results.trace, runner, session, tolerances, progress)
        if runner.adapter.get("kind") == "warp":
            run = without_doubtful_faults(run, {**results.analysis.infos, **results.trace.infos})
        where = environment(self._runner("cpu", options), runner)
        results = replace(results, device=run, environment=where, adapters=adapters_of(runner))
        return _with_repros(results, options.repro, runner, options) if options.repro else results

    def _version_in_use(self, options: Options) -> str | None:
        """That of the library that --runtime names, or of the DirectML build that would run the model."""
        if options.runtime and options.static:
            from dmlcheck.runtime.libraries import declared_version

            return declared_version(options.runtime)
        if options.static and not options.python:
            return _installed_directml() if sys.platform == "win32" else None
        with contextlib.suppress(ProviderUnavailable):
            if options.runtime:
                return str(self.cpu(options).environment["onnxruntime"])
            return self._directml_in_worker(options)
        return None

    def _directml_in_worker(self, options: Options) -> str | None:
        """The version of the worker's onnxruntime, if it is a DirectML build."""
        from dmlcheck.runtime.providers import DIRECTML

        environment = self.cpu(options).environment
        return environment["onnxruntime"] if DIRECTML.name in environment["providers"] else None

    def _why_no_device(self, options: Options) -> str | None:
        if options.provider == "auto" and not options.adapter and not self._directml_in_worker(options):
            return "this onnxruntime has no DirectML"
        return "--provider none" if options.provider == "none" else None


def _installed_directml() -> str | None:
    from importlib import metadata

    for name in ("onnxruntime-directml", "onnxruntime-windowsml"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return None


def _with_repros(results: StageResults, root: Path, runner: "Runner", options: Options) -> StageResults:
    """Writes a folder for each fault, and names the folder in the finding."""
    from dmlcheck.device.repro import sharing_notice, write_repro

    assert results.device
    notice, observations = sharing_notice(bool(options.inputs or options.values)), []
    for seen, finding in zip(results.device.observations, results.reconciled.observed, strict=True):
        details = seen.finding.details
        if seen.fault and (failing := seen.sub_model_run):
            folder = write_repro(root, finding, seen.fault, failing, runner, results.environment, notice)
            details += (f"repro: {folder}. {notice}",)
        observations.append(replace(seen, finding=replace(seen.finding, details=details)))
    return replace(results, device=replace(results.device, observations=tuple(observations)))
