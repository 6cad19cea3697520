"""The two stages that run the model."""

from dataclasses import replace

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.placement import place
from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.check.outcome import Outcome
from dmlcheck.commands.check.reconcile import correct_placement, is_verified, reconcile
from dmlcheck.device.stage import DeviceRun, DeviceStage
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import source
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Options
from dmlcheck.results import Finding
from dmlcheck.rules import loading, observed
from dmlcheck.rules.evaluate import RuleEvaluator
from dmlcheck.runtime.pool import WorkerPool, environment
from dmlcheck.runtime.providers import BUILDS, DIRECTML
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.loading import LoadResult, load_stage, with_load_result, without_blaming_inputs
from dmlcheck.trace.stage import Progress, TraceResult, trace_stage


def run_stages(
    evaluator: RuleEvaluator, given: UserInputs, pool: WorkerPool, options: Options, progress: Progress
) -> Outcome:
    analysis, outcome = evaluator.analysis, Outcome()
    cpu = traced = loaded = None
    try:
        cpu = pool.cpu(options)
        progress("loading on the CPU", 0, 1)
        loaded = load_stage(analysis, cpu)
        device, opening = pool.device(options)
        # The device loads the whole model while the CPU looks for inputs.
        session = device.background.submit(
            lambda: opening.result().create(source(analysis.model), AS_USERS_DO)
        )
        traced = trace_stage(evaluator, given, cpu, options, progress, for_device=True)
        opening.result()
    except ProviderUnavailable as error:
        outcome.reasons["device"] = str(error)
        outcome.provider_error = str(error) if options.names_provider else None
        if cpu is None:
            outcome.reasons["trace"] = str(error)
            advice = "pass --python with an interpreter that has onnxruntime, or run `dmlcheck doctor`"
            notes = [observed.TRACE_INCOMPLETE.finding("trace", details=(str(error),), help=advice)]
        else:
            traced = traced or trace_stage(evaluator, given, cpu, options, progress, for_device=False)
            _record_trace(analysis, traced, outcome)
            outcome.environment = environment(cpu, None)
            notes = without_blaming_inputs(traced) + _mixed_builds(cpu)
        outcome.findings = evaluator.findings() + notes
        if loaded:
            outcome.findings = with_load_result(outcome.findings, loaded, analysis)
        return outcome

    _record_trace(analysis, traced, outcome)
    outcome.provider, outcome.environment = device.provider.key, environment(cpu, device)
    tried = DeviceStage(analysis, traced, device, options, progress).run(session)
    if device.provider is DIRECTML and not session.exception():  # What only a CPU kernel refuses is no fault.
        loaded = LoadResult("loaded", loaded.version)
    _record_device(evaluator, loaded, traced, tried, device, options, outcome)
    return outcome


def _record_device(
    evaluator: RuleEvaluator,
    loaded: LoadResult,
    traced: TraceResult,
    tried: DeviceRun,
    device: Runner,
    options: Options,
    outcome: Outcome,
) -> None:
    analysis = evaluator.analysis
    outcome.results, outcome.stages["device"] = tried.nodes, "partial" if tried.stop_reason else "done"
    if tried.stop_reason:
        outcome.reasons["device"] = tried.stop_reason
    # A run says nothing of another provider or release than its own.
    version = parse_version(outcome.environment["onnxruntime"])
    is_the_target = device.provider is DIRECTML and version == analysis.release.version
    if is_the_target:
        correct_placement(analysis, tried)
    predicted = reconcile(evaluator.findings(), tried) if is_the_target else evaluator.findings()
    if options.repro:
        _write_repros(tried, device, options, outcome)
    findings = [replace(seen.finding, provider=device.provider.key) for seen in tried.observations]
    findings += predicted + without_blaming_inputs(traced)
    outcome.findings = with_load_result(findings, loaded, analysis) + _mixed_builds(device)
    if is_the_target and analysis.target.name == "gpu":
        outcome.verified = is_verified(analysis, tried, outcome.findings)


def _mixed_builds(device: Runner) -> list[Finding]:
    builds = sorted(set(filter(BUILDS.fullmatch, device.environment["packages"])))
    details = (f"{' and '.join(builds)}, in {device.environment['executable']}",)
    return [loading.MIXED_RUNTIMES.finding("trace", details=details)] if len(builds) > 1 else []


def _record_trace(analysis: Analysis, traced: TraceResult, outcome: Outcome) -> None:
    outcome.stages["trace"] = "done" if not traced.stop_reason else "partial" if traced.runs else "skipped"
    if traced.stop_reason:
        outcome.reasons["trace"] = traced.stop_reason
    outcome.inputs = tuple(str(run.inputs) for run in traced.runs)
    for run in reversed(traced.runs):
        outcome.infos |= run.trace.infos
    assumed = analysis.assumed.infos
    if types := {
        v: assumed[v]._replace(type=f.type)
        for v, f in outcome.infos.items()
        if v in assumed and not assumed[v].type
    }:
        analysis.plan = place(analysis.model, assumed | types, analysis.release)


def _write_repros(tried: DeviceRun, device: Runner, options: Options, outcome: Outcome) -> None:
    from dmlcheck.device.repro import sharing_notice, write_repro

    assert options.repro
    notice = sharing_notice(options)
    for seen in tried.observations:
        if seen.fault and seen.case:
            folder = write_repro(
                options.repro, seen.finding, seen.fault, seen.case, device, outcome.environment, notice
            )
            seen.finding = replace(
                seen.finding, details=(*seen.finding.details, f"repro: {folder}. {notice}")
            )
