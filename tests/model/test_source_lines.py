import pytest
from onnx import NodeProto

from dmlcheck.model.source_lines import source_line

LINUX_TORCH = "/home/me/.venv/lib/python3.11/site-packages/torch"
WINDOWS_TORCH = r"C:\Users\me\venv\Lib\site-packages\torch"


def from_dynamo(*files, code="x = self.block(x)"):
    """The outermost first. A frame's line is its position, from 1."""
    node = NodeProto()
    frames = (f'File "{file}", line {line}, in forward\n    {code}' for line, file in enumerate(files, 1))
    node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value="\n  ".join(frames))
    return node


def from_torchscript(*files, end="\n"):
    frames = [f"{file}({line}): forward{end}" for line, file in enumerate(files, 1)]
    return NodeProto(doc_string="".join(reversed(frames)))


@pytest.mark.parametrize("export", [from_dynamo, from_torchscript])
@pytest.mark.parametrize(
    "own",
    [
        "nets/block.py",
        "/home/me/torch/block.py",
        "/home/me/my-site-packages/block.py",
        r"C:\Program Files (x86)\my nets(2)\블록.py",
        r"\\server\share\block.py",
    ],
)
@pytest.mark.parametrize(
    "other",
    [
        f"{LINUX_TORCH}/nn/modules/conv.py",
        rf"{WINDOWS_TORCH}\nn\modules\conv.py",
        "/usr/lib/python3/dist-packages/timm/layers.py",
        "/usr/lib/python3.12/contextlib.py",
        r"C:\Python312\Lib\contextlib.py",
        "torch/nn/modules/linear.py",
        "/src/pytorch/torch/nn/functional.py",
        "<eval_with_key>.7",
        "<string>",
        "transformers/activations.py",
        "code/__torch__/nets/block.py",
    ],
)
def test_the_innermost_line_of_the_users_code_is_taken(export, own, other):
    assert source_line(export("nets/net.py", other, own, other)) == (own, 3)


def test_windows_line_ends_are_read():
    assert source_line(from_torchscript("a.py", "b.py", end="\r\n")) == ("b.py", 2)


@pytest.mark.parametrize("torch", [LINUX_TORCH, WINDOWS_TORCH])
def test_the_call_of_the_exporter_is_no_line_of_the_model(torch):
    assert source_line(from_torchscript("export.py", f"{torch}/jit/_trace.py", f"{torch}/nn/conv.py")) is None


def test_code_that_a_trace_quotes_is_no_frame():
    assert source_line(from_dynamo("a.py", code='File "b.py", line 9, in f')) == ("a.py", 1)


@pytest.mark.parametrize(
    "text", ["", "Adds the bias (see the paper).", f"a.py({'9' * 5000}): f", "a.py(0): f"]
)
def test_other_text_gives_no_line(text):
    assert source_line(NodeProto(doc_string=text)) is None


def test_a_trace_that_is_not_utf8_is_read():
    data = from_torchscript("caf?.py").SerializeToString().replace(b"?", b"\xe9")
    assert source_line(NodeProto.FromString(data)) == ("caf\ufffd.py", 1)
