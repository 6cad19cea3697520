"""The two stages that run the model."""

from dataclasses import replace

from dmlcheck.analysis.analyze import Scene
from dmlcheck.analysis.placement import place
from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.check.outcome import Outcome
from dmlcheck.commands.check.reconcile import correct_placement, is_verified, reconcile
from dmlcheck.device.stage import DeviceStage, Tried
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import source
from dmlcheck.model.user_inputs import Given
from dmlcheck.options import Options
from dmlcheck.results import Finding
from dmlcheck.rules import loading, observed
from dmlcheck.rules.evaluate import Judge
from dmlcheck.runtime.pool import Engines, environment
from dmlcheck.runtime.providers import BUILDS, DIRECTML
from dmlcheck.runtime.runner import Device
from dmlcheck.trace.loading import LoadResult, load_stage, with_load_result, without_blaming_inputs
from dmlcheck.trace.stage import Progress, Traced, trace_stage


def run_stages(judge: Judge, given: Given, engines: Engines, options: Options, progress: Progress) -> Outcome:
    scene, outcome = judge.scene, Outcome()
    cpu = traced = loaded = None
    try:
        cpu = engines.cpu(options)
        progress("loading on the CPU", 0, 1)
        loaded = load_stage(scene, cpu)
        device, opening = engines.device(options)
        # The device loads the whole model while the CPU looks for inputs.
        session = device.background.submit(lambda: opening.result().create(source(scene.model), AS_USERS_DO))
        traced = trace_stage(judge, given, cpu, options, progress, for_device=True)
        opening.result()
    except ProviderUnavailable as error:
        outcome.reasons["device"] = str(error)
        outcome.provider_error = str(error) if options.names_provider else None
        if cpu is None:
            outcome.reasons["trace"] = str(error)
            advice = "pass --python with an interpreter that has onnxruntime, or run `dmlcheck doctor`"
            notes = [observed.TRACE_INCOMPLETE.finding("trace", details=(str(error),), help=advice)]
        else:
            traced = traced or trace_stage(judge, given, cpu, options, progress, for_device=False)
            _record_trace(scene, traced, outcome)
            outcome.environment = environment(cpu, None)
            notes = without_blaming_inputs(traced) + _mixed_builds(cpu)
        outcome.findings = judge.findings() + notes
        if loaded:
            outcome.findings = with_load_result(outcome.findings, loaded, scene)
        return outcome

    _record_trace(scene, traced, outcome)
    outcome.provider, outcome.environment = device.provider.key, environment(cpu, device)
    tried = DeviceStage(scene, traced, device, options, progress).run(session)
    if device.provider is DIRECTML and not session.exception():  # What only a CPU kernel refuses is no fault.
        loaded = LoadResult("loaded", loaded.version)
    _record_device(judge, loaded, traced, tried, device, options, outcome)
    return outcome


def _record_device(
    judge: Judge,
    loaded: LoadResult,
    traced: Traced,
    tried: Tried,
    device: Device,
    options: Options,
    outcome: Outcome,
) -> None:
    scene = judge.scene
    outcome.results, outcome.stages["device"] = tried.nodes, "partial" if tried.gap else "done"
    if tried.gap:
        outcome.reasons["device"] = tried.gap
    # A run says nothing of another provider or release than its own.
    version = parse_version(outcome.environment["onnxruntime"])
    is_the_target = device.provider is DIRECTML and version == scene.release.version
    if is_the_target:
        correct_placement(scene, tried)
    predicted = reconcile(judge.findings(), tried) if is_the_target else judge.findings()
    if options.repro:
        _write_repros(tried, device, options, outcome)
    findings = [seen.finding for seen in tried.observations] + predicted + without_blaming_inputs(traced)
    outcome.findings = with_load_result(findings, loaded, scene) + _mixed_builds(device)
    if is_the_target and scene.target.name == "gpu":
        outcome.verified = is_verified(scene, tried, outcome.findings)


def _mixed_builds(device: Device) -> list[Finding]:
    builds = sorted(set(filter(BUILDS.fullmatch, device.environment["packages"])))
    details = (f"{' and '.join(builds)}, in {device.environment['executable']}",)
    return [loading.MIXED_RUNTIMES.finding("trace", details=details)] if len(builds) > 1 else []


def _record_trace(scene: Scene, traced: Traced, outcome: Outcome) -> None:
    outcome.stages["trace"] = "done" if not traced.gap else "partial" if traced.runs else "skipped"
    if traced.gap:
        outcome.reasons["trace"] = traced.gap
    outcome.inputs = tuple(str(run.inputs) for run in traced.runs)
    for run in reversed(traced.runs):
        outcome.facts |= run.trace.facts
    assumed = scene.assumed.facts
    if types := {
        v: assumed[v]._replace(type=f.type)
        for v, f in outcome.facts.items()
        if v in assumed and not assumed[v].type
    }:
        scene.plan = place(scene.model, assumed | types, scene.release)


def _write_repros(tried: Tried, device: Device, options: Options, outcome: Outcome) -> None:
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
