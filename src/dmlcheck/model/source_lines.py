"""Reads the line of the user's own code that made a node, from the stack traces of PyTorch's exporters.

A file name from a model is only text here. Nothing opens it.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from onnx import NodeProto

from dmlcheck.results import SourceLine

_STACK_TRACE_KEY = "pkg.torch.onnx.stack_trace"
# As Python prints a frame, the innermost last. Code that a trace quotes is indented further.
_PYTHON_FRAME = re.compile(r'^ {0,2}File "(.{1,1000}?)", line ([1-9][0-9]{0,8})\b', re.MULTILINE)
# As TorchScript prints one, the innermost first.
_TORCHSCRIPT_FRAME = re.compile(r"^(\S.{0,1000}?)\(([1-9][0-9]{0,8})\): \S+\s*?$", re.MULTILINE)
_TRACER = "torch/jit/_trace.py"  # The frames beyond it are those that called the export.
_NOT_THE_USERS = re.compile(
    r"""
      (^|/)(site|dist)-packages/
    | (^|/)lib(64)?/python3[.\d]*t?/ | /[Pp]ython[^/]*/[Ll]ib/                 # The standard library.
    | ^(torch|torchaudio|torchvision|transformers|diffusers|timm)/              # Paths that were shortened.
    | /torch/(_\w+|ao|autograd|export|functional|fx|jit|nn|onnx|utils)(/|\.py$)  # A checkout.
    | (^|/)<[^/]*$ | (^|/)(__torch__|torchinductor_[^/]*)(/|\.py$)             # Generated code.
    """,
    re.VERBOSE,
)


def source_line(node: NodeProto) -> SourceLine | None:
    """The innermost frame that is neither in a library nor generated."""
    frames = takewhile(lambda frame: not frame.posix_file.endswith(_TRACER), _frames(node))
    return next((frame for frame in frames if not _NOT_THE_USERS.search(frame.posix_file)), None)


def _frames(node: NodeProto) -> Iterator[SourceLine]:
    """The innermost first."""
    traces = [entry.value for entry in node.metadata_props if entry.key == _STACK_TRACE_KEY]
    for trace in (*traces, node.doc_string):
        text = trace if isinstance(trace, str) else trace.decode(errors="replace")  # Bytes, if not UTF-8.
        for file, line in _TORCHSCRIPT_FRAME.findall(text) or reversed(_PYTHON_FRAME.findall(text)):
            yield SourceLine(file, int(line))
