"""What the trace and the device stage can report. These have no check: running the model is the check."""

from dmlcheck.results import Effect, Severity
from dmlcheck.rules.rule import Rule

_REPORT_IT = (
    "replace the node, or update the driver and the runtime; --repro DIR writes a case for a bug report"
)


def _observed(
    slug: str, effect: Effect, message: str, why: str, advice: str = _REPORT_IT, severity: Severity = "error"
) -> Rule:
    return Rule(
        slug=slug,
        effect=effect,
        message=message,
        why=why,
        advice=advice,
        severity=severity,
        evidence="observed",
    )


CREATE_ERROR = _observed(
    "device-create-error",
    "throws",
    "the device refuses this node when the session is made",
    "The provider takes the node, and then cannot build it. It is a warning if the whole model runs, "
    "since an optimiser then removes or replaces the node.",
)
RUN_ERROR = _observed(
    "device-run-error",
    "throws",
    "the device fails when it runs this node",
    "The node fails alone, on the values that the CPU gave it. It is a warning if the whole model runs.",
)
CRASH = _observed(
    "device-crash",
    "crash",
    "this node crashes the process",
    "The worker died while it built or ran the node alone.",
)
HANG = _observed(
    "device-hang",
    "hang",
    "this node does not finish",
    "The node alone took longer than --timeout. On DirectML this ends the device stage for all models, since "
    "repeated GPU resets can crash Windows.",
    "try smaller inputs or a longer --timeout; if it still hangs, replace the node",
)
LOST = _observed(
    "device-lost",
    "crash",
    "the device was lost",
    "The GPU was reset or removed. The device stage ends for all models, since six resets in a minute crash "
    "Windows. GPU work is asynchronous, so the cause may lie just before the node that is named.",
    "wait a minute; then try smaller inputs, a newer driver, or another adapter with --device-id",
)
WRONG_SHAPE = _observed(
    "device-wrong-shape",
    "wrong-result",
    "the device gives another shape than the CPU",
    "From the same inputs, the node's result has another shape or type.",
)
WRONG_VALUES = _observed(
    "device-wrong-values",
    "wrong-result",
    "the device gives other values than the CPU",
    "From the same inputs, the node's result differs by more than the tolerance, and by more than rounding "
    "moves it on the CPU.",
)
NON_FINITE = _observed(
    "device-non-finite",
    "wrong-result",
    "the device gives NaN or infinity where the CPU does not",
    "From the same inputs, the node's result has new NaN or infinite elements. In float16 this is often an "
    "inner sum that overflows.",
    "keep the node in float32, or replace it; --repro DIR writes a case for a bug report",
)
WHOLE_MODEL = _observed(
    "device-whole-model",
    "throws",
    "the whole model fails on the device, though no node fails alone",
    "The cause lies in several nodes together: a fusion, an optimisation, or a second run at other sizes. "
    "The finding names a setting that cures it, if one does, and a smallest group of nodes that still fails. "
    "Outputs that merely drift beyond the CPU's own noise are a warning.",
    "change or separate the nodes of the group; --repro DIR writes a case for a bug report",
)
PREDICTION_OVERRULED = _observed(
    "prediction-overruled",
    "advice",
    "DirectML ran nodes correctly that a rule expected to fail",
    "What DirectML shows overrides what a rule predicts. Another adapter, or other inputs, may still fail.",
    "please tell us, with the output of `dmlcheck doctor --selftest`",
    "note",
)
TRACE_INCOMPLETE = _observed(
    "trace-incomplete",
    "unchecked",
    "the model did not run to its end on the CPU",
    "No inputs were found that the model accepts, or it fails on the CPU too, which is not DirectML's "
    "fault, or it reached one of dmlcheck's limits. The nodes after that point were only checked "
    "statically.",
    "pass inputs that work with --inputs, or guide ours with --dim, --shape and --value",
    "warning",
)
NOT_REACHED = _observed(
    "not-reached",
    "unchecked",
    "these nodes never ran, and were only checked statically",
    "They are in a branch that no traced input took, or a loop that ran no round.",
    "pass inputs that reach them with --inputs or --value",
    "note",
)
ROUNDS_NOT_TRACED = _observed(
    "rounds-not-traced",
    "unchecked",
    "only the first rounds of this loop were checked node by node",
    "The runtime ran the other rounds as a unit. A fault in them shows only as NaN or infinity in the "
    "outputs of the loop.",
    "to check later rounds, pass their state as the inputs with --inputs",
    "note",
)
RULE_ERROR = _observed(
    "rule-error",
    "unchecked",
    "a rule failed, because of a bug in dmlcheck",
    "The rule raised an exception, so what it looks for was not checked there.",
    "please report it, with the traceback that DMLCHECK_DEBUG=1 shows",
    "warning",
)
NOT_COMPARED = _observed(
    "not-compared",
    "unchecked",
    "the device's results could not be judged here",
    "The CPU's own result is all NaN, or the CPU cannot run it. NaN against NaN proves nothing.",
    "pass realistic inputs with --inputs",
    "note",
)
OTHER_SIZES = _observed(
    "other-sizes-fail",
    "advice",
    "a dimension is declared free, but the model fails on the CPU when it changes",
    "Exporters often bake the example's batch size into a Reshape. This is not DirectML's fault.",
    "export again with that dimension dynamic, or declare it fixed",
    "note",
)
