"""Steps to try. Each is worded once, for all the errors that it can solve."""

from typing import NamedTuple


class Advice(NamedTuple):
    """The likely cause of an error, and what to do about it."""

    meaning: str
    steps: tuple[str, ...]  # The most promising first.

    def extended(self, remark: str = "", *first_steps: str) -> "Advice":
        return Advice(f"{self.meaning} {remark}".strip(), tuple(dict.fromkeys(first_steps + self.steps)))


CHECK_DLL = (
    "See which DirectML.dll is loaded: run `dmlcheck doctor` for Python, or `dmlcheck doctor --app DIR` for "
    "an application. A program without its own copy gets the one in System32, which is often too old."
)
SHIP_DLL = (
    "Put the DirectML.dll that came with this onnxruntime beside the executable. From onnxruntime 1.21, a "
    "copy beside onnxruntime.dll is loaded first, so replace that too. In .NET, build for x64: an Any CPU "
    "build does not copy it."
)
CHECK_MODEL = (
    "Run `dmlcheck MODEL`, and pass the real input sizes with `--shape`. It checks for what DirectML is "
    "known to reject. On a PC with DirectML, it also runs each node alone."
)
CHECK_ON_CPU = "Run the same inputs on the CPU provider. If that fails too, DirectML is not the cause."
CHECK_ALLOWZERO = "See whether the Reshape has allowzero=1 and -1 in its shape. DirectML cannot run that."
TRY_GPU = "Run the model on the GPU, to confirm that only the NPU refuses it."
PREPARE_FOR_NPU = (
    "For an NPU, convert the model to float16, make every input dimension static, and use 2-D convolutions. "
    "`dmlcheck MODEL --target npu` lists the likely problems."
)
FUSION_OFF = (
    "Turn graph fusion off, so that an error names a node of the model: set the session's config entry "
    '`ep.dml.disable_graph_fusion` to "1".'
)
OPTIMIZATIONS_OFF = "Turn graph optimizations off (`ORT_DISABLE_ALL`)."
METACOMMANDS_OFF = 'Set the provider option `disable_metacommands` to "true" to rule out a driver fault.'
UPDATE_DRIVER = "Install the newest driver from the maker of the device."
SMALLER_INPUTS = "Use smaller inputs or a smaller batch, or convert the model to float16."
CHOOSE_ADAPTER = "List the adapters with `dmlcheck doctor`, and pass a hardware GPU's number as `device_id`."
NEW_PROCESS = (
    "Start a new process, because a lost device does not recover. Wait a minute between tries: six GPU "
    "resets in one minute crash Windows."
)
UNBIND_OUTPUTS = (
    "If the calling program binds or allocates outputs in advance, leave those with a dynamic dimension "
    "unbound, or give them their real size."
)
CHECK_DECLARED_SHAPES = (
    "Look for a declared shape with a static dimension that should be dynamic, and make it dynamic. "
    "`dmlcheck MODEL --shape INPUT=...` with the real sizes finds it."
)
CHECK_BINDINGS = "Compare the names, types and shapes that the program binds with those of the model."
CHECK_WINML_LIMITS = (
    "Run `dmlcheck MODEL --target winml-BUILD`, with the build number that `winver` shows. The built-in "
    "Windows ML of Windows 10 is documented for opsets 7 to 9 only, and that of the first Windows 11 for "
    "7 to 12."
)
NEWER_WINML = (
    "Use a runtime that ships with the program: the NuGet package Microsoft.AI.MachineLearning "
    "(MicrosoftMLRunner.exe), or ONNX Runtime with DirectML."
)
REINSTALL_RUNTIME = (
    "Uninstall every onnxruntime package, then run `pip install onnxruntime-directml` "
    "(on Arm: `onnxruntime-windowsml`)."
)
INSTALL_VC_RUNTIME = "Install the newest Microsoft Visual C++ Redistributable."
REPORT_UPSTREAM = "Make a small failing model with `dmlcheck MODEL --repro DIR`. Report it to ONNX Runtime."

# Steps that are of no use when the error comes before any model is read.
ABOUT_THE_MODEL = (
    CHECK_MODEL,
    FUSION_OFF,
    OPTIMIZATIONS_OFF,
    METACOMMANDS_OFF,
    SMALLER_INPUTS,
    REPORT_UPSTREAM,
)
