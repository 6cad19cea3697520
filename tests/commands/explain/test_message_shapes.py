"""Each shape of message gives its code, its stage and its node, however the log was saved."""

import html
import json
import textwrap

import pytest
from commands.explain.logs import DOTNET, FACTORY, FALLBACK, FUSION, HIDDEN, INIT, LOG, PYTHON, core, node

INVALID = "80070057 E_INVALIDARG"
RUN, SESSION, DEVICE = "stage running the model", "stage creating the session", "stage creating the device"
ADD = "node Add '/block.0/Add'"
TRACEBACK = (
    'Traceback (most recent call last):\n  File "C:\\onnxruntime\\capi\\collection.py", line 220, in run\n'
    "    return self._sess.run(output_names, input_feed, run_options)\n"
)
RUNNER = "(device = GPU, iteration = 1, inputBinding = CPU, inputDataType = Tensor)..."
THROWN = "Exception thrown at 0x00007FF8AABBCCDD in app.exe: Microsoft C++ exception: wil::ResultException.\n"

# fmt: off
SHAPES = {
    "python": (TRACEBACK + PYTHON + node() + core(), INVALID, RUN, ADD),
    "no node name": (PYTHON + node(name="") + core(), INVALID, "node Add (no name)"),
    "odd node name": (node(name="a/b.c@d:0") + core(), "node Add 'a/b.c@d:0'"),
    "subgraph": (PYTHON + node("Loop", "outer") + node("If", "mid") + node("Squeeze", "inner") + core(),
                 "node Squeeze 'inner', inside If 'mid', inside Loop 'outer'"),
    "status 1": ("[ONNXRuntimeError] : 1 : FAIL : " + core("887A0005", "", "ExecutionProvider.cpp"),
                 "887A0005 DXGI_ERROR_DEVICE_REMOVED", "submitting work", "six GPU resets"),
    "log, creation": (LOG + INIT + core(file=FUSION), INVALID, SESSION, "fused group"),
    "log and exception": (LOG + node() + core() + TRACEBACK + PYTHON + node() + core(), INVALID, ADD),
    "fused node": (node("DmlFusedNode_0_3", "DmlFusedNode_0_3") + core("887A0001", "", FUSION),
                   "887A0001", "not in the model", "Turn graph fusion off"),
    "copy": (node("MemcpyToHost", "Memcpy_token_12") + core("887A0006", ""), "HUNG",
             "an earlier node"),
    "optimiser's node": (node("FusedConv", "fused op (#1 'a') + (#2 'b')") + core("80004005", ""),
                         "80004005 E_FAIL", "(#2 'b')'", "1. Turn graph optimizations off"),
    "shape verification": (node() + "D:\\ort\\execution_frame.cc:173 Get shape was false. OrtValue shape "
                           "verification failed. Current shape:{1,4} Requested shape:{1,9}",
                           ADD, "{1,4}", "{1,9}", "1. The program may have bound"),
    "expression": (node() + core() + "    [Adapter::InferAndVerifyOutputSizes(!(expected == actual))]",
                   INVALID, "contradicts the one declared"),
    "fall-back": ("EP Error " + core("887A0004", "", FACTORY) + FALLBACK,
                  "887A0004", DEVICE, "fell back to the CPU"),
    "fall-back, run": (f"EP Error: {node()}{core()} using ['DmlExecutionProvider']", INVALID, ADD),
    "localised": (f"{TRACEBACK}UnicodeDecodeError: {HIDDEN}", "the real error is hidden", "mbcs"),
    "localised, alone": (f"UnicodeDecodeError: {HIDDEN}", "the real error is hidden"),
    "localised, with a log": (LOG + INIT + core(text="?").strip() + f"*****\nEP Error {HIDDEN}{FALLBACK}",
                              INVALID, SESSION, "fell back to the CPU"),
    "bare RuntimeError": (TRACEBACK + "RuntimeError\n", "the error has no text", "program Python"),
    "C#, details": (f"OnnxRuntimeException\n  HResult=0x80131500\n  Message={node()}{core()}  Source=x",
                    INVALID, ADD),
    "C#, one line": (DOTNET.replace(": ", ": '") + INIT + core(), INVALID, SESSION),
    "C#, 32-bit": (DOTNET + core("887A0004", "", FACTORY, address="80070057"), "887A0004", DEVICE),
    "C#, cut off": (DOTNET + INIT, "the error has no text", SESSION),
    "C#, cut off at a node": (DOTNET + node() + "\n   at Microsoft.ML.OnnxRuntime.Run(IntPtr status)",
                              "the error has no text", ADD),
    "another file of the provider": (core("887A0005", "", "Other.cpp", "renamed.dll"), "887A0005",
                                     "Other.cpp(2482) matches nothing"),
    "a failed assertion": (INIT + r"D:\ort\providers\dml\src\Graph.cc:12 x was false.", "has no code",
                           SESSION),
    "C++": (core(file="AbiCustomRegistry.cpp"), INVALID, "creating one node's kernel"),
    "debugger": (core(file="DmlOperatorMatMul.cpp") + THROWN + core(kind="ReturnHr") + f"  Msg:[{core()}]\n"
                 + THROWN + INIT + core(file=FUSION), INVALID, SESSION, "DmlOperatorMatMul.cpp(2482)"),
    "debug layer": ("D3D12 ERROR: Tensor 'A' has 5 dimensions.\n" + core(), INVALID, "real reason", "message Tensor"),
    "DirectML's debug layer": ("[DIRECTML ERROR]: Tensor 'A' is int64.\n" + core(), INVALID, "real reason"),
    "crash": ("Exception thrown at 0x00007FF8 (directml.dll) in app.exe: 0xC0000005: Access violation",
              "C0000005 STATUS_ACCESS_VIOLATION"),
    "exit code": ("onnx_demo.exe exited with code -1073740791.", "C0000409"),
    "Rust": (f"Error {{ code: RuntimeException, msg: {json.dumps(node() + core())} }}", INVALID, ADD),
    "Go": (core("887A0004", r"\xb6\xa8\xb5\xc4?", FACTORY), "887A0004", DEVICE),
    "DxDispatch": ("Running on 'Hexagon'\nFailed to execute the model: ERROR while initializing 'sum': "
                   + core("887A0004", "", "Operator.cpp", "dxdispatchImpl.dll"), "adapter Hexagon", SESSION,
                   "NPU"),
    "DxDispatch, device": ("Failed to create a device: no adapter", DEVICE),
    "DxDispatch, parsing": ("Failed to parse the model: bad JSON", "stage loading the model"),
    "WinMLRunner": ("Evaluating Model on GPU...[FAILED]\n" + core().lower(), INVALID, RUN,
                    "MLOperatorAuthorImpl"),
    "WinMLRunner, bare": (f"Binding {RUNNER}[SUCCESS]\nEvaluating {RUNNER}[FAILED]", "without a message",
                          RUN),
    "WinMLRunner, loading": ("Load Model: D:\\m.onnx [FAILED]", "stage loading the model"),
    "WinMLRunner, session": ("Creating session [FAILED]\n" + core(), INVALID, SESSION),
    "Windows ML, C#": (f"COMException: 'Unspecified error\n\n{INIT}{core()}'", INVALID, SESSION),
    "Windows ML, C++": (f"WinRT originate error - 0x80004005 : '{node()}{core()}'", INVALID, ADD),
    "old IR": ("The parameter is incorrect.\nFailed to load model: Unknown model file format version.",
               "too new for this Windows ML", "ir_version"),
    "new IR": ("Unsupported model IR version: 10, max supported IR version: 9", "DirectML is not the cause"),
    "float16": ("The model has a 16-bit input (x), but the current device does not support 16-bit float.",
                "has no float16"),
    "format characters": (node("Reshape", "r") + core("8007023E",
                          "{Application Error}\nThe exception %s (0x"),
                          "8007023E ERROR_UNHANDLED_EXCEPTION", "allowzero=1"),
    "code only": (core("800736B1", "", FUSION).strip(), "800736B1 ERROR_SXS_CANT_GEN_ACTCTX"),
    "removal reason": (core("887A0005", "", "DmlCommandRecorder.cpp") + "  Msg:[ExecuteCommandList HRESULT="
                       "0x887A0005, ID3D12Device::GetDeviceRemovedReason=0x887A0006, IDMLDevice::"
                       "GetDeviceRemovedReason=0x00000000]", "887A0006 DXGI_ERROR_DEVICE_HUNG",
                       "code 887A0005"),
    "torch-directml": ("RuntimeError: The GPU device instance has been suspended. Use GetDeviceRemovedReason",
                       "887A0005"),
    "unknown code": (node() + core("8AB00001", ""), "8AB00001", "does not know this code", ADD),
    "translated": ("An exception occurred during initialization: " + core("800 7000E", "").replace("caller",
                   "Caller"),
                   "8007000E E_OUTOFMEMORY", SESSION),
    "retyped": (node().replace("Name:", "Name: ") + "...Exeption(3) tid(1a2b) 887a0005", "887A0005", ADD),
    "no provider": ("Specified provider 'DmlExecutionProvider' is not in available provider names.",
                    "has no DirectML", "overwritten"),
}
# fmt: on


def cut_every(width):
    return lambda log: "\r\n".join(
        line[start : start + width] for line in log.splitlines() for start in range(0, len(line) or 1, width)
    )


def by_words(log):
    return "\n".join(textwrap.fill(line, 72, subsequent_indent="  ") for line in log.splitlines())


SAVED = {
    "as printed": str,
    "UTF-16 from PowerShell": lambda log: log.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE without a mark": lambda log: log.encode("utf-16-be"),
    "UTF-32": lambda log: log.encode("utf-32"),
    "wide and coloured between narrow": lambda log: (
        b"go\n" + f"\x1b[1;31m{log}\x1b[m\n".encode("utf-16-le") + b"\n"
    ),
    "cut at 80": cut_every(80),
    "cut at 37": cut_every(37),
    "wrapped by words": by_words,
    "quoted in a reply": lambda log: textwrap.indent(by_words(log), "> "),
    "in JSON": lambda log: json.dumps(log).replace("'", r"\u0027"),
    "in HTML": html.escape,
    "curly quotes": lambda log: log.replace("'", "’"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_read_in_every_way_that_it_can_be_saved(explain, shape):
    log, *expected = SHAPES[shape]
    for way, save in SAVED.items():
        shown = explain(save(log))
        assert [words for words in expected if words not in shown] == [], f"{way}:\n{shown}"
        assert shown.stdout.count("Try, in order") == 1, f"{way}:\n{shown}"


languages = pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("参数错误。", "gbk"),
        ("Параметр задан неверно.", "cp1251"),
        ("Параметр задан неверно.", "cp866"),
        ("パラメーターが間違っています。", "cp932"),
        ("매개 변수가 틀립니다.", "cp949"),
        ("Paramètre incorrect.", "cp1252"),
        ("参数错误。", "utf-8-sig"),
    ],
)


@languages
def test_the_language_of_windows_changes_nothing(explain, text, encoding):
    localised = (LOG + node() + core(text=text) + PYTHON + node() + core(text=text)).encode(encoding)
    assert explain(localised).stdout == explain(node() + core()).stdout


@languages
@pytest.mark.parametrize("before", [b"", b"go\n"])
def test_the_runtimes_utf_16_is_read_beside_pythons_code_page(explain, text, encoding, before):
    wide = (LOG + node() + core(text=text)).encode("utf-16-le")
    narrow = f"EP Error {text}{FALLBACK}".encode(encoding)
    assert explain(before + wide + narrow).stdout == explain(node() + core() + FALLBACK).stdout


def test_utf_16_that_is_cut_in_the_middle_of_a_letter_is_read(explain):
    assert ADD in explain((node() + core()).encode("utf-16")[:-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_node_name_outside_ascii_survives(explain, encoding):
    assert "node Add '加法/é'" in explain((node(name="加法/é") + core()).encode(encoding))


@pytest.mark.parametrize("appended", ["", "x"])
def test_an_error_in_8_bit_text_after_utf_16_with_a_mark_is_found(explain, appended):
    log = "PowerShell wrote this line.\r\n".encode("utf-16") + (node() + core() + appended).encode()
    assert explain(log).stdout == explain(node() + core()).stdout


def test_a_name_that_mixed_encodings_garble_is_said_to_be_in_doubt(explain):
    log = (node(name="加法") + core()).encode("utf-16-le") + FALLBACK.encode()
    assert "mixes UTF-16 with 8-bit text" in explain(log)
