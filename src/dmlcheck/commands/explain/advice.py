"""Decides what an error means. The same code means different things at different stages and nodes."""

from dmlcheck.commands.explain import hresults
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.logged_error import LoggedError, LoggedNode
from dmlcheck.commands.explain.messages import EMPTY_MESSAGE, NO_GPU, KnownMessage
from dmlcheck.commands.explain.parse import Log
from dmlcheck.commands.explain.remedies import Advice

# An error at a node with one of these codes can be a disagreement about the size of its output.
SHAPE_CODES = (hresults.INVALID_ARGUMENT, hresults.UNHANDLED_EXCEPTION, hresults.UNSPECIFIED)
# The first DirectML that has what a current runtime uses for the operator.
NEEDS_DIRECTML = {"Resize": "1.15", "LayerNormalization": "1.15", "Softmax": "1.9", "Trilu": "1.9"}

TOO_OLD = Advice(
    "DirectML could not start. The model is not the cause. Either the GPU is too old, or the DirectML.dll "
    "in use is older than 1.8. The one in System32 is that old up to Windows 11 21H2.",
    (do.CHECK_DLL, do.SHIP_DLL, do.UPDATE_DRIVER, do.CHOOSE_ADAPTER),
)
REFUSED = Advice(
    "The device refused to compile the graph or an operator. This is typical of an NPU, which runs only what "
    "its driver accepts. No list of that is published. A GPU can use DirectML's own shaders instead.",
    (do.TRY_GPU, do.PREPARE_FOR_NPU, do.UPDATE_DRIVER, do.CHECK_DLL),
)
CALLER = Advice(
    "The named node may not be the cause. Older versions of DxDispatch bind every output in advance, with "
    "each dynamic dimension set to 1. A node that writes a larger output then fails, even in a good model.",
    (do.UNBIND_OUTPUTS, "Update DxDispatch.", do.CHECK_MODEL),
)
DEBUG_LAYER = Advice("The message of the debug layer gives the real reason.", (do.CHECK_MODEL, do.CHECK_DLL))
UNEXPLAINED = Advice("The DirectML execution provider gave no error code.", (do.CHECK_DLL, do.CHECK_MODEL))


def headline(error: LoggedError) -> str:
    if code := _best_code(error):
        return hresults.look_up(code).title
    known = _best_message(error)
    return known.title if known else "DirectML failed, and the message has no code"


def advise(error: LoggedError, log: Log) -> Advice:
    code, known = _best_code(error), _best_message(error)
    if known and (known.decisive or not (code or error.debug_layer)):
        return known.advice
    if code and error.before_model:
        return _without_model(code)
    if code == hresults.UNSUPPORTED and (error.stage or error.files):
        return REFUSED
    if error.debug_layer and code not in hresults.DEVICE_LOST:
        return DEBUG_LAYER
    if log.from_dxdispatch and error.node and code in SHAPE_CODES:
        return CALLER
    advice = hresults.look_up(code).advice if code else UNEXPLAINED
    return _at_node(advice, error.node, code) if code and error.node else advice


def _best_code(error: LoggedError) -> int | None:
    """The code that says most. Windows ML wraps its own clear sentences in codes that say nothing."""
    decided = any(known.decisive for known in error.known_messages)
    return error.removal_reason or (error.recorded_code if decided else error.code)


def _best_message(error: LoggedError) -> KnownMessage | None:
    found = (known for known in error.known_messages if not (known is EMPTY_MESSAGE and error.message))
    return min(found, key=lambda known: (not known.decisive, known.is_start), default=None)


def _without_model(code: int) -> Advice:
    if code == hresults.UNSUPPORTED:
        return TOO_OLD
    if code == hresults.INVALID_ARGUMENT:  # How releases before 1.14 refuse a software adapter.
        return Advice(NO_GPU.meaning, (*NO_GPU.steps, do.CHECK_DLL))
    meaning, steps = hresults.look_up(code).advice
    steps = (*(step for step in steps if step not in do.ABOUT_THE_MODEL), do.CHOOSE_ADAPTER)
    return Advice(f"{meaning} The model is not the cause.", tuple(dict.fromkeys(steps)))


def _at_node(advice: Advice, node: LoggedNode, code: int) -> Advice:
    """The advice for a code, with what the node adds to it."""
    if code in hresults.DEVICE_LOST or node.is_copy:
        return advice.extended("The GPU works asynchronously, so an earlier node may have caused the error.")
    if node.is_fused_group:
        return advice.extended("DirectML fused this group of nodes. It is not in the model.", do.FUSION_OFF)
    if node.op.startswith(("Fused", "DmlFused")):
        return advice.extended("The optimizer made this node from several others.", do.OPTIMIZATIONS_OFF)
    if node.op == "Reshape" and code in SHAPE_CODES:
        return advice.extended("", do.CHECK_ALLOWZERO)
    if code == hresults.INVALID_ARGUMENT and (needed := NEEDS_DIRECTML.get(node.op)):
        return advice.extended(
            f"With a current runtime, {node.op} probably needs DirectML {needed} or later."
        )
    return advice
