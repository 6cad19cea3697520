"""What the trace and the device stage can report. These have no check: running the model is the check."""

from functools import partial

from dmlcheck.rules.rule import Rule

_REPORT_IT = "replace the node, or update the driver and onnxruntime; for a bug report, pass --repro DIR"
_device_fault = partial(Rule, kind="device-fault", evidence="observed", severity="error", advice=_REPORT_IT)
_observed = partial(Rule, evidence="observed", severity="note")

CREATE_ERROR = _device_fault(
    slug="device-create-error",
    effect="throws",
    message="the device rejects this node when the session is created",
    why="The execution provider accepts the node, but cannot build it. This is a warning if the whole model "
    "runs, because an optimizer then removes or replaces the node.",
)
RUN_ERROR = _device_fault(
    slug="device-run-error",
    effect="throws",
    message="the device fails when it runs this node",
    why="The node fails alone, with the inputs that it had on the CPU. This is a warning if the whole model "
    "runs.",
)
CRASH = _device_fault(
    slug="device-crash",
    effect="crash",
    message="this node crashes the process",
    why="The worker process died while it built or ran this node alone.",
)
HANG = _device_fault(
    slug="device-hang",
    effect="hang",
    message="this node does not finish",
    why="The node alone took longer than --timeout. On DirectML, this counts as a lost device.",
    advice="try smaller inputs or a longer --timeout; if it still hangs, replace the node",
)
SLOW_COMPILATION = _device_fault(
    slug="device-slow-compilation",
    effect="unchecked",
    severity="warning",
    message="making the session took too long",
    why="The driver compiles shaders on the CPU when a session is made. That can take minutes, most of all "
    "the first time. dmlcheck waits five times --timeout, and then goes on in a new process.",
    advice="pass a longer --timeout, or update the driver",
)
LOST = _device_fault(
    slug="device-lost",
    effect="crash",
    message="the device was lost",
    why="The GPU was reset or removed. After the first loss, dmlcheck runs one node at a time, to name the "
    "node. After the second, the device stage ends for all models: six resets in a minute crash Windows.",
    advice="wait a minute; then try smaller inputs, a newer driver, or another adapter with --adapter",
)
WRONG_SHAPE = _device_fault(
    slug="device-wrong-shape",
    effect="wrong-result",
    message="the device gives a different shape than the CPU",
    why="With the same inputs, the node's output has a different shape or type.",
)
WRONG_VALUES = _device_fault(
    slug="device-wrong-values",
    effect="wrong-result",
    message="the device gives different values than the CPU",
    why="With the same inputs, the difference is larger than the tolerance. It is also larger than the "
    "rounding error on the CPU.",
)
NON_FINITE = _device_fault(
    slug="device-non-finite",
    effect="wrong-result",
    message="the device gives NaN or infinity where the CPU does not",
    why="With the same inputs, the node's output has NaN or infinity only on the device. In float16, the "
    "cause is often an intermediate sum that overflows.",
    advice="keep the node in float32, or replace it; for a bug report, pass --repro DIR",
)
WHOLE_MODEL = _device_fault(
    slug="device-whole-model",
    effect="throws",
    message="the whole model fails on the device, though no node fails alone",
    why="The cause is a fusion, another optimization, or a second run with different sizes. The finding "
    "names a small group of nodes that still fails, and a session option that avoids the failure, if there "
    "is one. It is a warning if the outputs only differ by more than the rounding error on the CPU.",
    advice="change or separate the nodes of the group; for a bug report, pass --repro DIR",
)
SHARED_SESSION = _observed(
    slug="device-shared-session",
    effect="advice",
    message="the device failed on several unrelated nodes in one session, and on none of them alone",
    why="To save time, dmlcheck puts unrelated nodes into one session. The model has no such session, so its "
    "nodes are judged by their runs alone. This is a warning if the device was lost or the process crashed.",
    advice="run the check again; if the failure comes back, free GPU memory or update the driver",
)
OLD_DIRECTML = _observed(
    slug="old-directml",
    effect="advice",
    message="the application's DirectML.dll is too old for its onnxruntime",
    why="Each release of onnxruntime is built for one version of DirectML. An older one refuses sound nodes, "
    "or does not start. The predictions assume the right version.",
    advice="ship the DirectML.dll that this onnxruntime needs; `dmlcheck doctor --app` says where to put it",
    severity="warning",
)
PREDICTION_OVERRULED = _observed(
    slug="prediction-overruled",
    effect="advice",
    message="DirectML ran nodes correctly that a rule expected to fail",
    why="A result seen on DirectML replaces a prediction. Another adapter, or other inputs, may still fail.",
    advice="please report this, with the output of `dmlcheck doctor --selftest`",
)
TRACE_INCOMPLETE = _observed(
    slug="trace-incomplete",
    effect="unchecked",
    message="the model did not run to its end on the CPU",
    why="No valid inputs were found, or the model fails on the CPU, or it reached a limit of dmlcheck. "
    "DirectML is not the cause. The remaining nodes are only checked statically, unless a device runs "
    "the node that the CPU has no kernel for.",
    advice="pass real inputs with --inputs, or adjust the generated inputs with --dim, --shape and --value",
    severity="warning",
)
NOT_REACHED = _observed(
    slug="not-reached",
    effect="unchecked",
    message="these nodes never ran, and were only checked statically",
    why="They are in a branch that the inputs did not take, or in a loop that ran zero times.",
    advice="pass inputs that reach them with --inputs or --value",
)
ROUNDS_NOT_TRACED = _observed(
    slug="rounds-not-traced",
    effect="unchecked",
    message="only the first iterations of this loop were checked node by node",
    why="onnxruntime ran the other iterations in one step. A problem in them is found only if it causes NaN "
    "or infinity in the outputs of the loop.",
    advice="to check later iterations, pass their state as inputs with --inputs",
)
RULE_ERROR = _observed(
    slug="rule-error",
    effect="unchecked",
    message="a rule failed, because of a bug in dmlcheck",
    why="The rule raised an exception, so its check was not done for these nodes.",
    advice="please report it, with the traceback that DMLCHECK_DEBUG=1 shows",
    severity="warning",
)
NOT_COMPARED = _observed(
    slug="not-compared",
    effect="unchecked",
    message="the device's results could not be compared with the CPU's here",
    why="The CPU cannot run these nodes, or its result is all NaN, or the result depends on how an "
    "application binds its buffers, or they have too many input shapes. The finding says which.",
    advice="pass realistic inputs with --inputs",
)
OTHER_SIZES = _observed(
    slug="other-sizes-fail",
    effect="advice",
    message="a dimension is declared dynamic, but the model fails on the CPU when its size changes",
    why="Exporters often write the batch size of their example into a Reshape. DirectML is not the cause.",
    advice="export again with that dimension dynamic, or declare it fixed",
)
