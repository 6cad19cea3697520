"""Error messages in the shapes that the runtime and its hosts print. Paths and names are made up."""

PYTHON = "[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : "
LOG = "2025-03-04 10:11:12.1234567 [E:onnxruntime:, sequential_executor.cc:516 onnxruntime::ExecuteKernel] "
DOTNET = "Microsoft.ML.OnnxRuntime.OnnxRuntimeException: [ErrorCode:RuntimeException] "
INIT = "Exception during initialization: "
FUSION, FACTORY = "DmlGraphFusionHelper.cpp", "dml_provider_factory.cc"
FALLBACK = " when using ['DmlExecutionProvider']\nFalling back to ['CPUExecutionProvider'] and retrying.\n"
HIDDEN = "'utf-8' codec can't decode byte 0xb2 in position 241: invalid start byte"


def node(op="Add", name="/block.0/Add"):
    return f"Non-zero status code returned while running {op} node. Name:'{name}' Status Message: "


def core(
    code="80070057",
    text="The parameter is incorrect.",
    file="MLOperatorAuthorImpl.cpp",
    module="onnxruntime.dll",
    address="00007FF800001000",
    kind="Exception",
    line=2482,
    counter=3,
):
    path = rf"D:\a\_work\onnxruntime\core\providers\dml\DmlExecutionProvider\src\{file}"
    return (
        f"{path}({line})\\{module}!{address}: (caller: {address}) {kind}({counter}) tid(1a2b) {code} {text}\n"
    )
