"""Decides what a failure means. The same code means different things at different stages and nodes."""

from dmlcheck.commands.explain import hresults
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.messages import EMPTY_MESSAGE, NO_GPU, KnownMessage
from dmlcheck.commands.explain.parse import Log
from dmlcheck.commands.explain.remedies import Advice

# A node's failure with one of these codes can be a disagreement about the size of its output.
SHAPE_CODES = (hresults.INVALID_ARGUMENT, hresults.UNHANDLED_EXCEPTION, hresults.UNSPECIFIED)
# The first DirectML that has what a current runtime uses for the operator.
NEEDS_DIRECTML = {"Resize": "1.15", "LayerNormalization": "1.15", "Softmax": "1.9", "Trilu": "1.9"}

TOO_OLD = Advice(
    "DirectML could not start, so the model is innocent. The DirectML.dll in use is older than 1.8, as "
    "the one in System32 is up to Windows 11 21H2, or the GPU is too old for it.",
    (do.CHECK_DLL, do.SHIP_DLL, do.UPDATE_DRIVER, do.CHOOSE_ADAPTER),
)
REFUSED = Advice(
    "The device refused to compile the graph or an operator, which is typical of an NPU. A GPU can fall "
    "back on DirectML's own shaders; an NPU runs only what its driver accepts, and no list of that is "
    "published.",
    (
        "Run it on the GPU, to confirm that only the NPU refuses it.",
        "For an NPU, convert the model to float16, fix every input size, and use 2-D convolutions. "
        "`dmlcheck MODEL --target npu` lists the likely obstacles.",
        "Install the newest driver for the device.",
        do.CHECK_DLL,
    ),
)
CALLER = Advice(
    "The named node may be innocent. Older versions of DxDispatch bind every output in advance, with each "
    "free dimension set to 1. The node that writes a larger output then fails, although the model is fine.",
    (
        do.UNBIND_OUTPUTS,
        "Update DxDispatch.",
        do.CHECK_MODEL,
    ),
)
UNEXPLAINED = Advice(
    "The message comes from the DirectML provider, and has no code to go by.", (do.CHECK_DLL, do.CHECK_MODEL)
)


def headline(failure: LoggedError) -> str:
    if code := _cause(failure):
        return hresults.look_up(code).title
    sign = _telling_sign(failure)
    return sign.title if sign else "DirectML failed, and the message has no code"


def advise(failure: LoggedError, log: Log) -> Advice:
    code, sign = _cause(failure), _telling_sign(failure)
    if sign and (sign.decisive or not (code or failure.debug_layer)):
        return sign.advice
    if code and failure.before_model:
        return _without_model(code)
    if code == hresults.UNSUPPORTED and (failure.stage or failure.files):
        return REFUSED
    if failure.debug_layer and code not in hresults.DEVICE_LOST:
        return Advice("The debug layer's sentence is the real reason.", (do.CHECK_MODEL, do.CHECK_DLL))
    if log.from_dxdispatch and failure.node and code in SHAPE_CODES:
        return CALLER
    return _at_node(failure, code) if code else UNEXPLAINED


def suspected_target(log: Log) -> str:
    """The `--target` whose rules fit the log."""
    return "npu" if any(advise(failure, log) is REFUSED for failure in log.failures) else "gpu"


def _cause(failure: LoggedError) -> int | None:
    """The code that says most. Windows ML wraps its own clear sentences in codes that say nothing."""
    decided = any(sign.decisive for sign in failure.signs)
    return failure.removal_reason or (failure.recorded_code if decided else failure.code)


def _telling_sign(failure: LoggedError) -> KnownMessage | None:
    signs = (sign for sign in failure.signs if not (sign is EMPTY_MESSAGE and failure.message))
    return min(signs, key=lambda sign: (not sign.decisive, sign.introduces), default=None)


def _without_model(code: int) -> Advice:
    if code == hresults.UNSUPPORTED:
        return TOO_OLD
    if code == hresults.INVALID_ARGUMENT:  # How releases before 1.14 refuse a software adapter.
        return Advice(NO_GPU.meaning, (*NO_GPU.steps, do.CHECK_DLL))
    meaning, steps = hresults.look_up(code).advice
    steps = (*(step for step in steps if step not in do.ABOUT_THE_MODEL), do.CHOOSE_ADAPTER)
    return Advice(f"{meaning} The model is not involved.", tuple(dict.fromkeys(steps)))


def _at_node(failure: LoggedError, code: int) -> Advice:
    """The code's own advice, with what the node adds to it."""
    meaning, steps = hresults.look_up(code).advice
    if failure.node is None:
        return Advice(meaning, steps)
    op = failure.node.op
    if code in hresults.DEVICE_LOST or failure.node.is_copy:
        meaning += " The GPU works asynchronously, so the named node is only where this was noticed."
    elif failure.node.is_fused_group:
        meaning += " The named node is a group that DirectML fused, and is not in the model."
        steps = (do.FUSION_OFF, *steps)
    elif op.startswith(("Fused", "DmlFused")):
        meaning += " The optimiser made the named node out of several in the model."
        steps = (do.OPTIMISATIONS_OFF, *steps)
    elif op == "Reshape" and code in SHAPE_CODES:
        steps = (
            "See whether the Reshape has allowzero=1 and -1 in its shape: the provider cannot do that.",
            *steps,
        )
    elif op in NEEDS_DIRECTML and code == hresults.INVALID_ARGUMENT:
        meaning += f" With a current runtime, {op} probably needs DirectML {NEEDS_DIRECTML[op]} or later."
    return Advice(meaning, tuple(dict.fromkeys(steps)))
