"""Times `dmlcheck explain` on logs that are large, or that repeat one error."""

import sys
import tempfile
from pathlib import Path

from measure import Rows, side_by_side

ERROR = (
    "[E:onnxruntime:, sequential_executor.cc:572 onnxruntime::ExecuteKernel] Non-zero status code returned "
    "while running MatMul node. Name:'scores' Status Message: D:\\onnxruntime\\core\\providers\\dml\\"
    "DmlExecutionProvider\\src\\MLOperatorAuthorImpl.cpp(2508)\\onnxruntime.dll!00007FF800001000: "
    "(caller: 00007FF800002000) Exception({0}) tid({0:x}) 80070057 The parameter is incorrect.\n"
)
CHATTER = "[V:onnxruntime:, session_state.cc:1146] Node '/layers.{0}/Add' placed on [DmlExecutionProvider]\n"


def large_logs() -> Rows:
    half = _repeated(CHATTER, 50_000_000)
    logs = {
        "100 MB with one error": half + ERROR.format(3) + half,
        "100 MB of one error": _repeated(ERROR, 100_000_000),
        "one error 1,000 times": "".join(map(ERROR.format, range(3, 1003))),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "error.log")
        for name, text in logs.items():
            path.write_text(text)
            (cost,) = side_by_side([sys.executable, "-m", "dmlcheck", "explain", path], repeats=3)
            yield f"`explain`, {name}", cost, "", ""


def _repeated(line: str, size: int) -> str:
    return "".join(map(line.format, range(3, size // len(line.format(size // len(line))))))


if __name__ == "__main__":
    for row in large_logs():
        print(*row, sep=" | ")
