"""When the whole model fails and no single node does: finds a setting that helps, and the nodes at fault."""

import json
from dataclasses import replace

from dmlcheck.analysis.releases import parse_version
from dmlcheck.device.fault import Fault, Observation
from dmlcheck.device.reduce import Group, Reducer
from dmlcheck.device.whole_model import AS_USERS_DO, ModelComparison, WholeModel
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.rules import observed
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress

_TAKES_OPTIONS = (1, 17)  # Before, the C API takes only an index for DirectML.


def find_cause(
    comparison: ModelComparison, whole: WholeModel, reducer: Reducer, runner: Runner, progress: Progress
) -> Observation:
    fault, title = comparison.fault, runner.provider.title
    assert fault
    if runner.lost or runner.losses:  # A further try could reset the GPU again, and would name no node.
        return _after_loss(fault, runner)

    def passes(settings: Settings, runs: list[Run]) -> bool:
        if runner.losses:
            return False
        try:
            outputs = whole.run(runner, settings, runs)
            return not outputs.failure and not whole.compare(outputs, runs).fault
        except ProviderUnavailable:
            return False

    if fault.kind == "crash" and passes(AS_USERS_DO, whole.runs):  # Then any setting would seem to help.
        finding = observed.WHOLE_MODEL.finding(
            "device",
            severity="warning",
            effect="crash",
            message=f"the whole model crashed once on {title}, and passed when it was run again",
            help="run the check again; if the crash comes back, update the GPU driver and onnxruntime",
            details=(fault.detail,),
        )
        return Observation(finding)

    runs = [comparison.run] if comparison.run else whole.runs[:1]
    is_slow = fault.kind == "slow"
    rule = fault.rule if is_slow else observed.WHOLE_MODEL
    lines, advice = [fault.detail], rule.advice
    if comparison.run and comparison.run is not whole.runs[0] and passes(AS_USERS_DO, runs):
        runs = whole.runs[: whole.runs.index(comparison.run) + 1]
        lines.append(
            f"it fails only on a later run in the same session, with these inputs: {comparison.run.inputs}"
        )
        advice = "make a new session whenever the input shapes change, or pad the inputs to one shape"

    # Only a GPU is selected through provider options, and each slow try takes minutes.
    is_new_enough = parse_version(runner.environment["onnxruntime"]) >= _TAKES_OPTIONS
    takes_options = runner.adapter.get("kind", "gpu") == "gpu" and is_new_enough
    usable = [pair for pair in runner.provider.workarounds.items() if takes_options or not pair[1].options]
    workarounds = dict(usable[:1] if is_slow else usable)
    progress("trying other settings", 0, len(workarounds))
    helpful = (name for name, settings in workarounds.items() if passes(replace(settings, threads=0), runs))
    if workaround := next(helpful, None):
        lines += [f"it works with {workaround}:", *_spellings(workarounds[workaround], runner)]
        advice = f"run with {workaround}, or {advice}"
    elif not runner.losses and not runner.lost:
        lines.append(f"these settings did not help: {', '.join(workarounds)}")

    if is_slow:
        message = f"making a session for the whole model took too long on {title}"
        return Observation(rule.finding("device", message=message, help=advice, details=tuple(lines)))

    nodes = [node for run in runs if fault.is_wrong_result for node in run.trace.ran]
    unjudged = {node for node in nodes if any(whole.cannot_judge(node, run) for run in runs)}
    group = reducer.reduce(fault, runs, unjudged, progress) if runs else None
    lines.append(_reduction(group, "the device was lost" if runner.losses else runner.lost, bool(runs)))
    drifts = fault.kind == "values"
    verb = "gives different values" if drifts else "fails"
    finding = observed.WHOLE_MODEL.finding(
        "device",
        group.nodes if group else (),
        severity="warning" if drifts else None,
        effect=fault.rule.effect,
        message=f"the whole model {verb} on {title}, but no single node does",
        help=advice,
        details=tuple(lines),
    )
    return Observation(finding, group.fault, group.run) if group else Observation(finding)


def _after_loss(fault: Fault, runner: Runner) -> Observation:
    title, rule = runner.provider.title, fault.rule
    if fault.kind in ("lost", "hang"):
        event = "the device was lost" if fault.kind == "lost" else "the device did not answer"
        message = f"{event} while {title} ran the whole model"
    elif fault.kind == "slow":
        message = f"making a session for the whole model took too long on {title}"
    else:  # It was lost elsewhere.
        rule, message = observed.WHOLE_MODEL, f"the whole model fails on {title}"
    why = runner.lost or "no node alone does this, and another try could reset the GPU"
    details = [fault.detail, f"the nodes at fault were not found: {why}"]
    for name, settings in list(runner.provider.workarounds.items())[:1]:
        details += [f"it was not tried with {name}, which may help:", *_spellings(settings, runner)]
    return Observation(
        rule.finding("device", message=message, effect=fault.rule.effect, details=tuple(details))
    )


def _reduction(group: Group | None, lost: str | None, has_inputs: bool) -> str:
    if group is None:
        why = lost or ("no part of the model fails alone" if has_inputs else "no inputs run the model")
        return f"the nodes at fault were not found: {why}"
    count = f"{len(group.nodes)} node{'s' * (len(group.nodes) > 1)}"
    if group.is_minimal:
        return f"the smallest group that was found to fail has {count}"
    return f"a group of {count} fails; the search for a smaller one stopped: {lost or '--timeout ran out'}"


def _spellings(settings: Settings, runner: Runner) -> list[str]:
    """The settings as each API wants them."""
    lines = []
    if not settings.optimise:
        lines += [
            "Python: options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL",
            "C#: options.GraphOptimizationLevel = GraphOptimizationLevel.ORT_DISABLE_ALL;",
            "C++: options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);",
        ]
    for key, value in settings.config.items():
        lines += [
            f'Python: options.add_session_config_entry("{key}", "{value}")',
            f'C#: options.AddSessionConfigEntry("{key}", "{value}");',
            f'C++: options.AddConfigEntry("{key}", "{value}");',
        ]
    if settings.options:  # Without its index, the provider would take the fastest adapter.
        options = {"device_id": str(runner.adapter["device_id"]), **settings.options}
        in_c_sharp = ", ".join(f'["{key}"] = "{value}"' for key, value in options.items())
        in_cpp = ", ".join(f'{{"{key}", "{value}"}}' for key, value in options.items())
        lines += [
            f'Python: providers=[("DmlExecutionProvider", {json.dumps(options)})]',
            f'C#: options.AppendExecutionProvider("DML", new Dictionary<string, string> {{ {in_c_sharp} }});',
            f'C++: options.AppendExecutionProvider("DML", {{{in_cpp}}});',
            "this call replaces the one that adds DirectML; in C#, it needs onnxruntime 1.21 or later",
        ]
    return lines
