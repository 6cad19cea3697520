"""The codes that DirectML errors carry. The names and values are Microsoft's; the advice is inferred."""

import re
from typing import NamedTuple

from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.remedies import Advice

INVALID_ARGUMENT = 0x80070057
UNSPECIFIED = 0x80004005
UNHANDLED_EXCEPTION = 0x8007023E
UNSUPPORTED = 0x887A0004
DOTNET_EXCEPTION = 0x80131500
DEVICE_LOST = (0x887A0005, 0x887A0006, 0x887A0007, 0x887A0020)


class HResult(NamedTuple):
    """A Windows error code, and what it means when it comes from DirectML."""

    code: int
    name: str
    advice: Advice
    english: str = ""  # How Windows' own text starts, for pastes that lack the code.

    @property
    def title(self) -> str:
        return f"{self.code:08X} {self.name}".strip()


def _row(code: int, name: str, meaning: str, *steps: str, english: str = "") -> tuple[int, HResult]:
    return code, HResult(code, name, Advice(meaning, steps), english)


# fmt: off
HRESULTS = dict([
    _row(INVALID_ARGUMENT, "E_INVALIDARG",
         "DirectML rejected a rank, type, attribute or shape. This also happens if an output's actual shape "
         "differs from its declared shape, or if the DirectML.dll in use is too old for the operator.",
         do.CHECK_DLL, do.CHECK_MODEL, do.CHECK_DECLARED_SHAPES, english="The parameter is incorrect"),
    _row(UNHANDLED_EXCEPTION, "ERROR_UNHANDLED_EXCEPTION",
         "A C++ exception was turned into this code, and its text was lost. It does not mean a crash or a "
         "lack of memory. The usual cause is two shapes that do not match.",
         do.CHECK_MODEL, do.UNBIND_OUTPUTS, do.CHECK_ON_CPU),
    _row(UNSPECIFIED, "E_FAIL", "The execution provider failed. This general code does not say why.",
         do.CHECK_DLL, do.OPTIMIZATIONS_OFF, do.CHECK_MODEL, english="Unspecified error"),
    _row(0x80004001, "E_NOTIMPL",
         "The provider has the operator but not this variant of it, such as pooling with storage_order=1.",
         do.CHECK_MODEL, "Change the attribute, or run that part of the model on the CPU."),
    _row(0x80004002, "E_NOINTERFACE", "The DirectML.dll in use is probably too old to compile graphs.",
         do.CHECK_DLL, do.SHIP_DLL),
    _row(0x8000FFFF, "E_UNEXPECTED", "An internal check of the execution provider failed.",
         do.CHECK_MODEL, do.REPORT_UPSTREAM, english="Catastrophic failure"),
    _row(0x8007000E, "E_OUTOFMEMORY", "There was not enough memory.",
         do.SMALLER_INPUTS, "Close other programs that use the GPU.",
         "If the model is small, look for a dimension that is far too large with `dmlcheck MODEL`.",
         english="Not enough memory resources"),
    _row(0x80070715, "ERROR_RESOURCE_TYPE_NOT_FOUND",
         "In one report, graph fusion failed like this with the DirectML.dll of System32.",
         do.CHECK_DLL, do.SHIP_DLL, do.FUSION_OFF, english="The specified resource type cannot be found"),
    _row(0x800736B1, "ERROR_SXS_CANT_GEN_ACTCTX",
         "Windows could not load a component. It was reported once during graph fusion, and the cause is "
         "not known. Check the installation before the model.",
         do.CHECK_DLL, do.INSTALL_VC_RUNTIME, do.UPDATE_DRIVER),
    _row(0x887A0001, "DXGI_ERROR_INVALID_CALL", "Direct3D received an invalid call.",
         do.CHECK_DLL, do.FUSION_OFF),
    _row(0x887A0002, "DXGI_ERROR_NOT_FOUND", "No adapter has this device_id.", do.CHOOSE_ADAPTER),
    _row(UNSUPPORTED, "DXGI_ERROR_UNSUPPORTED",
         "If the log names dml_provider_factory.cc, the DirectML.dll or the GPU is too old. Otherwise the "
         "device refused to compile a graph or an operator, which is typical of an NPU.",
         do.CHECK_DLL, do.UPDATE_DRIVER, "On an NPU, try the GPU, then `dmlcheck MODEL --target npu`.",
         english="The specified device interface or feature level"),
    _row(0x887A0005, "DXGI_ERROR_DEVICE_REMOVED",
         "The device was lost. The cause is an invalid command, a driver fault or a lack of memory.",
         "Look for an earlier error in the log. After the first one, every call fails with this code.",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.UPDATE_DRIVER,
         english="The GPU device instance has been suspended"),
    _row(0x887A0006, "DXGI_ERROR_DEVICE_HUNG",
         "Windows reset the GPU. Its message names an invalid command, but often the work only took longer "
         "than the two seconds that Windows allows (TDR).",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.METACOMMANDS_OFF,
         "Use a faster adapter; `dmlcheck doctor` lists them.",
         english="The GPU will not respond to more commands"),
    _row(0x887A0007, "DXGI_ERROR_DEVICE_RESET", "The device failed on a bad command, and is lost.",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.UPDATE_DRIVER),
    _row(0x887A0020, "DXGI_ERROR_DRIVER_INTERNAL_ERROR", "The driver failed, and the device was lost.",
         do.UPDATE_DRIVER, do.METACOMMANDS_OFF, do.NEW_PROCESS),
    _row(0x887A002D, "DXGI_ERROR_SDK_COMPONENT_MISSING", "The debug layer is not installed.",
         "Install Windows' optional feature Graphics Tools, or turn the debug layer off."),
    _row(0xC0262002, "ERROR_GRAPHICS_INVALID_DISPLAY_ADAPTER",
         "The device_id names a software adapter (the Basic Render Driver), which the provider refuses.",
         do.CHOOSE_ADAPTER, do.UPDATE_DRIVER, english="Specified display adapter handle is invalid"),
    _row(0x88900001, "WINML_ERR_INVALID_DEVICE", "Windows ML cannot use the device.",
         "Choose another device; `dmlcheck doctor` lists the adapters.", do.UPDATE_DRIVER),
    _row(0x88900002, "WINML_ERR_INVALID_BINDING", "Windows ML rejected a binding.", do.CHECK_BINDINGS),
    _row(0x88900003, "WINML_ERR_VALUE_NOTFOUND", "The model has no value of that name.", do.CHECK_BINDINGS),
    _row(0x88900004, "WINML_ERR_SIZE_MISMATCH", "A bound value has the wrong size.", do.CHECK_BINDINGS),
    _row(0x80070570, "ERROR_FILE_CORRUPT", "This is how Windows ML reports an invalid graph or file.",
         "Run `dmlcheck MODEL --static`, and the ONNX checker.", do.CHECK_WINML_LIMITS),
    _row(DOTNET_EXCEPTION, "COR_E_EXCEPTION", "Every OnnxRuntimeException has this code, for any cause.",
         "Give `dmlcheck explain` the exception's whole message, which holds the real code."),
    _row(0xC0000005, "STATUS_ACCESS_VIOLATION", "The process crashed on a bad memory access.",
         do.CHECK_DLL, "Use DirectML from one thread at a time, also across sessions.",
         do.CHECK_MODEL, do.OPTIMIZATIONS_OFF, do.UPDATE_DRIVER, english="Access violation"),
    _row(0xC0000409, "STATUS_STACK_BUFFER_OVERRUN",
         "The process ended itself (fail-fast), for any reason. An old DirectML.dll can cause this.",
         do.CHECK_DLL, do.CHECK_MODEL, do.UPDATE_DRIVER),
])
# fmt: on
NAMES = {known.name: code for code, known in HRESULTS.items()}


def look_up(code: int) -> HResult:
    if code in HRESULTS:
        return HRESULTS[code]
    meaning = "dmlcheck does not know this code."
    steps = (f"On Windows, `certutil -error 0x{code:08X}` prints its name.", do.CHECK_DLL, do.CHECK_MODEL)
    return HResult(code, "", Advice(meaning, steps))


def parse_code(text: str) -> int | None:
    """An error code in hex, in signed or unsigned decimal, or by its name."""
    text = text.strip().upper()
    if digits := re.fullmatch(r"(?:0X)?(?:F{8})?([0-9A-F]{8})[HL]?", text):  # Perhaps widened to 64 bits.
        code = int(digits[1], 16)
    elif re.fullmatch(r"-[0-9]{9,10}|[0-9]{10}", text):
        code = int(text) + (2**32 if text.startswith("-") else 0)
    else:
        return NAMES.get(text)
    return code if 2**31 <= code < 2**32 else None


def is_about_graphics(code: int) -> bool:
    """Whether it belongs to DXGI, the graphics kernel or Windows ML, rather than to any program at all."""
    return code >> 16 in (0x887A, 0xC026, 0x8890)
