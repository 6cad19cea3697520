"""Known messages: those that say what went wrong without a code, or say more than the code does."""

from typing import Literal, NamedTuple

from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.remedies import Advice

RuntimeStage = Literal["install", "device", "load", "session", "bind", "run"]


class KnownMessage(NamedTuple):
    """One kind of message: how to recognise it, and what it means."""

    title: str
    pattern: str  # For NormalizedText. A group named `detail` is shown to the user.
    advice: Advice
    stage: RuntimeStage | None = None
    decisive: bool = True  # It explains more than a code beside it.
    is_start: bool = False  # It starts a message, and the cause may follow.
    generic: bool = False  # Programs that have nothing to do with DirectML print it too.


OLD_WINML = Advice(
    "WinMLRunner gives no reason and names no node. It uses the Windows ML that is built into Windows, which "
    "is not updated and accepts only old models. An old GPU driver is another possible cause.",
    (do.CHECK_WINML_LIMITS, do.UPDATE_DRIVER, do.NEWER_WINML, do.CHECK_MODEL),
)
NO_GPU = Advice(
    "There is no adapter that DirectML can use. The provider refuses software adapters, so it cannot run "
    "in a virtual machine without a GPU. The model is not the cause.",
    (do.CHOOSE_ADAPTER, do.UPDATE_DRIVER),
)
FAILED = r"\[ failed \]"
RUNNER_DETAILS = r"(?: \( [^()]{0,200} \) | model on \w{3} )? [.*_\u2026]*"
IR_STEP = "Export again for an older opset, and set the model's `ir_version` to match: both are checked."

# fmt: off
KNOWN_MESSAGES = (
    KnownMessage("an output has the wrong size",
         r"shape verification failed \.? (?P<detail> current shape: \{[^}]*\} requested shape: \{[^}]*\} )?",
         Advice("The shape of a node's output differs from the shape of its buffer. The calling program "
                "usually made that buffer, so the named node is probably not the cause.",
                (do.UNBIND_OUTPUTS, do.CHECK_DECLARED_SHAPES, do.CHECK_DLL))),
    KnownMessage("an output's shape is not the declared one",
         r"inferandverifyoutputsizes | shape mismatch attempting to re-use buffer",
         Advice("The node computed a shape that contradicts the one declared in the model. The CPU provider "
                "often accepts that, but DirectML does not.",
                (do.CHECK_DECLARED_SHAPES, do.UNBIND_OUTPUTS))),
    KnownMessage("the model is too new for this Windows ML", r"unknown model file format version",
         Advice("The model's IR version is above what this runtime reads. DirectML was never reached.",
                (do.CHECK_WINML_LIMITS, IR_STEP, do.NEWER_WINML)), "load"),
    KnownMessage("the model is too new for this runtime",
         r"(?P<detail> unsupported model ir version: \d+ , max supported ir version: \d+ )",
         Advice("DirectML is not the cause. The runtime refuses this file on every execution provider.",
                (IR_STEP, "Or update onnxruntime.")), "load"),
    KnownMessage("the device has no float16", r"current device does not support 16-bit float",
         Advice("Windows ML refuses a model with any float16 value if the adapter lacks that type. It "
                "assumes that old Intel drivers lack it.",
                (do.UPDATE_DRIVER, "Use the float32 model, or another adapter.")), "session"),
    KnownMessage("no GPU was found", r"no devices detected that match the filter | no gpus or npus detected",
         NO_GPU, "device"),
    KnownMessage("this build cannot select an NPU", r"invalid filter provided for directml",
         Advice("Only a build with NPU enumeration takes a device_filter other than gpu.",
                ("Leave out `device_filter`, or use the NPU maker's own provider.",)), "device"),
    KnownMessage("this onnxruntime has no DirectML",
         r"provider '? dmlexecutionprovider '? is not in available"
         r"| entry point named '? ortsessionoptionsappendexecutionprovider_dml",
         Advice("The runtime that was loaded is built without DirectML. Often a second onnxruntime package "
                "has overwritten the right one. Python only warns, and runs the model on the CPU.",
                ("Run `dmlcheck doctor`, or `dmlcheck doctor --app DIR` for an application.",
                 do.REINSTALL_RUNTIME,
                 "In .NET, reference Microsoft.ML.OnnxRuntime.DirectML and no other runtime package.")),
         "install"),
    KnownMessage("the runtime could not be loaded",
         r"unable to load dll '? (?: onnxruntime | directml ) | dll load failed while importing onnxruntime"
         r"| type initializer for '? microsoft\.ml\.onnxruntime\.nativemethods",
         Advice("A DLL is missing, or is built for another architecture. The model is not the cause.",
                ("Run `dmlcheck doctor --app DIR` on the output folder, or `dmlcheck doctor` for Python.",
                 do.INSTALL_VC_RUNTIME)), "install"),
    KnownMessage("the real error is hidden", r"(?: unicodedecodeerror: )? 'utf-?8' codec can't decode byte",
         Advice("Windows writes its errors in the system's code page, and Python cannot read one as UTF-8. "
                "If onnxruntime raised this, the original error could be anything.",
                ("Catch the UnicodeDecodeError, print `error.object.decode(\"mbcs\", \"replace\")`, and give "
                 "that to `dmlcheck explain`. Pass `enable_fallback=False` to InferenceSession, or it "
                 "hides the error and uses the CPU.",
                 "Or run `dmlcheck MODEL` on that PC, which recovers the text by itself.")),
         decisive=False, generic=True),
    KnownMessage("WinMLRunner could not load the model", rf"load(?:ing)? model [^\[]{{0,300}} {FAILED}",
         OLD_WINML, "load", decisive=False, is_start=True),
    KnownMessage("WinMLRunner could not create a session", rf"creating session {RUNNER_DETAILS} {FAILED}",
         OLD_WINML, "session", decisive=False, is_start=True),
    KnownMessage("WinMLRunner could not bind the inputs", rf"binding {RUNNER_DETAILS} {FAILED}",
         Advice("It could not make or bind an input. Before 1.2.1.2 it refuses GPU inputs above rank 4.",
                ("Update WinMLRunner.", do.CHECK_BINDINGS)), "bind", decisive=False, is_start=True),
    KnownMessage("WinMLRunner failed without a message", rf"evaluating {RUNNER_DETAILS} {FAILED}",
         OLD_WINML, "run", decisive=False, is_start=True),
    KnownMessage("DxDispatch could not create a device", r"failed to create a device:",
         NO_GPU, "device", decisive=False, is_start=True, generic=True),
    KnownMessage("DxDispatch could not read its model", r"failed to parse the model:",
         Advice("The file, or DxDispatch's JSON description of it, is invalid. DirectML was never reached.",
                ("Run `dmlcheck MODEL --static`, which names what is wrong with an ONNX file.",)),
         "load", decisive=False, is_start=True, generic=True),
    KnownMessage("DxDispatch could not initialise an operator", r"error while initializing '[^']{0,200}':",
         Advice("The message does not say why.", (do.CHECK_DLL, do.CHECK_MODEL)),
         "session", decisive=False, is_start=True),
    KnownMessage("DxDispatch could not run the model", r"failed to execute dispatchable:",
         Advice("The message does not say why.", (do.UNBIND_OUTPUTS, do.CHECK_MODEL)),
         "run", decisive=False, is_start=True),
)
# fmt: on

OLD_DLL = Advice(
    "The runtime failed with an empty message. In the public reports that were solved, the program had "
    "loaded the older DirectML.dll of Windows, and the model was fine.",
    (do.CHECK_DLL, do.SHIP_DLL, "If the DLL is the right one, run `dmlcheck MODEL`."),
)
# These two are recognised by what is absent, so `scan.py` looks for them itself.
EMPTY_MESSAGE = KnownMessage("the error has no text", "", OLD_DLL, decisive=False)
BARE_FAILED = KnownMessage("WinMLRunner failed without a message", "", OLD_WINML, decisive=False)
