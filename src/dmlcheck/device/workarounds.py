"""When the whole model fails and no node does: what cures it, and which nodes it takes."""

from dataclasses import replace

from dmlcheck.device.observation import RULES, Observation
from dmlcheck.device.reduce import Group, Reducer
from dmlcheck.device.whole_model import AS_USERS_DO, ModelComparison, WholeModel
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.rules import observed
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress


def explain(
    comparison: ModelComparison, whole: WholeModel, reducer: Reducer, runner: Runner, progress: Progress
) -> Observation:
    fault, title = comparison.fault, runner.provider.title
    assert fault
    if runner.lost:  # Each further try could reset the GPU again.
        rule = RULES[fault.kind] if fault.kind in ("lost", "hang") else observed.WHOLE_MODEL
        details = (fault.detail, "nothing more was tried on the device, so no node is named")
        message = f"{runner.lost} while {title} ran the whole model"
        if rule is observed.WHOLE_MODEL:  # It was lost later, at a node.
            message = f"the whole model fails on {title}"
        effect = RULES[fault.kind].effect
        return Observation(rule.finding("device", message=message, effect=effect, details=details))

    def passes(settings: Settings, runs: list[Run]) -> bool:
        try:
            return not whole.compare(whole.run(runner, settings, runs), runs).fault
        except ProviderUnavailable:
            return False

    if fault.kind == "crash" and passes(AS_USERS_DO, whole.runs):  # Then any setting would seem to cure it.
        return Observation(
            observed.WHOLE_MODEL.finding(
                "device",
                severity="warning",
                effect="crash",
                message=f"the whole model crashed once on {title}, and passed when it was run again",
                help="run the check again; if the crash comes back, update the driver and the runtime",
                details=(fault.detail,),
            )
        )

    runs = [comparison.run] if comparison.run else whole.runs[:1]
    lines, advice = [fault.detail], observed.WHOLE_MODEL.advice
    if comparison.run and comparison.run is not whole.runs[0] and passes(AS_USERS_DO, runs):
        runs = whole.runs[: whole.runs.index(comparison.run) + 1]
        lines.append(f"only on a later run of one session, with other inputs: {comparison.run.inputs}")
        advice = "make a new session whenever the sizes change, or pad the inputs to one size"

    workarounds = runner.provider.workarounds
    progress("trying other settings", 0, len(workarounds))
    if workaround := next(
        (name for name in workarounds if passes(replace(workarounds[name], threads=0), runs)), None
    ):
        lines += [f"it works with {workaround}:", *_spellings(workarounds[workaround])]
        advice = f"run with {workaround}, or {advice}"
    elif not runner.lost:
        lines.append(f"no cure: tried with {', '.join(workarounds)}")

    group = reducer.reduce(fault, runs, progress) if runs else None
    lines.append(_reduction(group, runner.lost, bool(runs)))
    drifts = fault.kind == "values"
    verb = "drifts from the CPU" if drifts else "fails"
    finding = observed.WHOLE_MODEL.finding(
        "device",
        group.nodes if group else (),
        severity="warning" if drifts else None,
        effect=RULES[fault.kind].effect,
        message=f"the whole model {verb} on {title}, though no node does alone",
        help=advice,
        details=tuple(lines),
    )
    return Observation(finding, [], group.fault, group.case) if group else Observation(finding)


def _reduction(group: Group | None, lost: str | None, has_inputs: bool) -> str:
    if group is None:
        why = lost or ("no cut of the graph shows the fault" if has_inputs else "no inputs were found")
        return f"not reduced: {why}"
    count = f"{len(group.nodes)} node{'s' * (len(group.nodes) > 1)}"
    if group.is_minimal:
        return f"a smallest group that still fails: {count}"
    return f"reduced to {count}, when {lost or '--timeout ran out'}"


def _spellings(settings: Settings) -> list[str]:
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
    for key, value in settings.options.items():
        lines += [
            f'Python: providers=[("DmlExecutionProvider", {{"{key}": "{value}"}})]',
            f'C#: options.AppendExecutionProvider("DML", '
            f'new Dictionary<string, string> {{ ["{key}"] = "{value}" }});',
            f'C++: options.AppendExecutionProvider("DML", {{{{"{key}", "{value}"}}}});',
        ]
    return lines
