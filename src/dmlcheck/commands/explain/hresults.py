"""The codes that DirectML failures carry. Names and values are Microsoft's; the advice is inferred."""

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
         "DirectML or its provider rejected a rank, type, attribute or shape; or an output's real shape is "
         "not the declared one; or the DirectML.dll in use is too old for the operator.",
         do.CHECK_DLL, do.CHECK_MODEL, do.CHECK_DECLARED_SHAPES, english="The parameter is incorrect"),
    _row(UNHANDLED_EXCEPTION, "ERROR_UNHANDLED_EXCEPTION",
         "An ordinary C++ exception was turned into this code, and its text was lost. It means neither a "
         "crash nor a lack of memory. Look for two shapes that disagree.",
         do.CHECK_MODEL, do.UNBIND_OUTPUTS, do.CHECK_ON_CPU),
    _row(UNSPECIFIED, "E_FAIL", "Something failed inside the provider that has no better code.",
         do.CHECK_DLL, do.OPTIMISATIONS_OFF, do.CHECK_MODEL, english="Unspecified error"),
    _row(0x80004001, "E_NOTIMPL",
         "The provider has the operator but not this variant of it, such as pooling with storage_order=1.",
         do.CHECK_MODEL, "Change the attribute, or run that part of the model on the CPU."),
    _row(0x80004002, "E_NOINTERFACE", "The DirectML.dll in use is probably older than graph compilation.",
         do.CHECK_DLL, do.SHIP_DLL),
    _row(0x8000FFFF, "E_UNEXPECTED", "One of the provider's own assumptions did not hold.",
         do.CHECK_MODEL, do.REPORT_UPSTREAM, english="Catastrophic failure"),
    _row(0x8007000E, "E_OUTOFMEMORY", "An allocation failed.",
         do.SMALLER_INPUTS, "Close other programs that use the GPU.",
         "If the model should fit with ease, look for an absurd dimension with `dmlcheck MODEL`.",
         english="Not enough memory resources"),
    _row(0x80070715, "ERROR_RESOURCE_TYPE_NOT_FOUND",
         "In one report, graph fusion failed like this with the DirectML.dll of System32.",
         do.CHECK_DLL, do.SHIP_DLL, do.FUSION_OFF, english="The specified resource type cannot be found"),
    _row(0x800736B1, "ERROR_SXS_CANT_GEN_ACTCTX",
         "Windows could not load a component. It was reported once during graph fusion, without a known "
         "cause; suspect the installation before the model.",
         do.CHECK_DLL, do.INSTALL_VC_RUNTIME, do.UPDATE_DRIVER),
    _row(0x887A0001, "DXGI_ERROR_INVALID_CALL", "Direct3D received an invalid call.",
         do.CHECK_DLL, do.FUSION_OFF),
    _row(0x887A0002, "DXGI_ERROR_NOT_FOUND", "The device_id is past the last adapter.", do.CHOOSE_ADAPTER),
    _row(UNSUPPORTED, "DXGI_ERROR_UNSUPPORTED",
         "From dml_provider_factory.cc, the DirectML.dll or the GPU is too old and the model is innocent. "
         "From compiling a graph or an operator, the device refuses it, which is typical of an NPU.",
         do.CHECK_DLL, do.UPDATE_DRIVER, "On an NPU, try the GPU, then `dmlcheck MODEL --target npu`.",
         english="The specified device interface or feature level"),
    _row(0x887A0005, "DXGI_ERROR_DEVICE_REMOVED",
         "The device is gone, through an invalid command, a driver fault or a lack of memory.",
         "Look for an earlier error: every call after the first fault fails like this.",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.UPDATE_DRIVER,
         english="The GPU device instance has been suspended"),
    _row(0x887A0006, "DXGI_ERROR_DEVICE_HUNG",
         "Windows reset the GPU. Its text blames an invalid command, but often the work only took longer "
         "than the two seconds that Windows allows (TDR).",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.METACOMMANDS_OFF,
         "Use a faster adapter; `dmlcheck doctor` lists them.",
         english="The GPU will not respond to more commands"),
    _row(0x887A0007, "DXGI_ERROR_DEVICE_RESET", "The device failed on a bad command, and is lost.",
         do.NEW_PROCESS, do.SMALLER_INPUTS, do.UPDATE_DRIVER),
    _row(0x887A0020, "DXGI_ERROR_DRIVER_INTERNAL_ERROR", "The driver faulted and removed the device.",
         do.UPDATE_DRIVER, do.METACOMMANDS_OFF, do.NEW_PROCESS),
    _row(0x887A002D, "DXGI_ERROR_SDK_COMPONENT_MISSING", "The debug layer was asked for, and is missing.",
         "Install Windows' optional feature Graphics Tools, or stop asking for the debug layer."),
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
    _row(DOTNET_EXCEPTION, "COR_E_EXCEPTION", "Every OnnxRuntimeException has this code. It says nothing.",
         "Give `dmlcheck explain` the exception's whole message, which holds the real code."),
    _row(0xC0000005, "STATUS_ACCESS_VIOLATION", "The process crashed on a bad memory access.",
         do.CHECK_DLL, "Use DirectML from one thread at a time, also across sessions.",
         do.CHECK_MODEL, do.OPTIMISATIONS_OFF, do.UPDATE_DRIVER, english="Access violation"),
    _row(0xC0000409, "STATUS_STACK_BUFFER_OVERRUN",
         "The process ended itself (fail-fast), whatever the name says. An old DirectML.dll can do that.",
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
    """A failure code in hex, in signed or unsigned decimal, or by its name."""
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
