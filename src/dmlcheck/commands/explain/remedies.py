"""Things to try, each worded once for all the errors that it can cure."""

from typing import NamedTuple


class Advice(NamedTuple):
    meaning: str
    steps: tuple[str, ...]  # The most promising first.


CHECK_DLL = (
    "See which DirectML.dll is loaded: `dmlcheck doctor` for Python, `dmlcheck doctor --app DIR` for an "
    "application's output folder. Without its own copy, a program gets the one in System32, which is "
    "often too old."
)
SHIP_DLL = (
    "Put the DirectML.dll that came with this onnxruntime beside the executable. In .NET, build for x64: "
    "an Any CPU build does not copy it."
)
CHECK_MODEL = (
    "Run `dmlcheck MODEL`, with the real input sizes (`--shape`). It knows what DirectML rejects, and "
    "on a PC with DirectML it tries each node alone."
)
CHECK_ON_CPU = "Run the same inputs on the CPU provider. If that fails too, the fault is not DirectML's."
FUSION_OFF = (
    "Turn graph fusion off, so that an error names a node of the model: set the session's config entry "
    '`ep.dml.disable_graph_fusion` to "1".'
)
OPTIMISATIONS_OFF = "Turn graph optimisations off (`ORT_DISABLE_ALL`)."
METACOMMANDS_OFF = (
    'Set the provider option `disable_metacommands` to "true". If that cures it, the driver is at fault.'
)
UPDATE_DRIVER = "Install the newest driver from the GPU's maker."
SMALLER_INPUTS = "Use smaller inputs or a smaller batch, or convert the model to float16."
CHOOSE_ADAPTER = "List the adapters with `dmlcheck doctor`, and pass a hardware GPU's number as `device_id`."
NEW_PROCESS = (
    "Start a new process, as a lost device stays lost. Wait a minute between tries: six GPU resets in one "
    "minute crash Windows."
)
UNBIND_OUTPUTS = (
    "If the calling program binds or allocates outputs in advance, leave those with a free dimension "
    "unbound, or give them their real size."
)
CHECK_DECLARED_SHAPES = (
    "Look for a fixed size that the export left in the model's declarations, and make it symbolic. "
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
REINSTALL_RUNTIME = "Uninstall every onnxruntime package, then run `pip install onnxruntime-directml`."
INSTALL_VC_RUNTIME = "Install the newest Microsoft Visual C++ Redistributable."
REPORT_UPSTREAM = (
    "Cut out a small failing model with `dmlcheck MODEL --repro DIR`, and report it to ONNX Runtime."
)

# Steps that are of no use when the failure comes before any model is read.
ABOUT_THE_MODEL = (
    CHECK_MODEL,
    FUSION_OFF,
    OPTIMISATIONS_OFF,
    METACOMMANDS_OFF,
    SMALLER_INPUTS,
    REPORT_UPSTREAM,
)
