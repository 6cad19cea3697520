"""Small models with a known outcome, and the real command run in this process."""

import json
from pathlib import Path

import onnx
from click.testing import CliRunner

from dmlcheck.cli.main import main

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1234\n"


def write(path, content, encoding="utf-8"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return str(path)


def model(path, inputs, nodes):
    """`nodes` maps a name to the node's expression. Each result is an output."""
    body = "\n".join(f"y{index} = {expression}" for index, expression in enumerate(nodes.values()))
    proto = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 17]> g ({inputs}) => () {{ {body} }}'
    )
    for node, name in zip(proto.graph.node, nodes, strict=True):
        node.name = name
        proto.graph.output.add(name=node.output[0]).type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    return write(path, proto.SerializeToString())


def good(path="good.onnx", dimension="batch"):
    return model(path, f"float[{dimension},4] x", {"relu": "Relu(x)"})


def broken(path="broken.onnx", names=("linear",)):
    """Has the error matmul-rank at each of `names`."""
    return model(path, "float[2,3,4,5,6] a, float[2,3,4,6,5] b", dict.fromkeys(names, "MatMul(a, b)"))


def slow(path="slow.onnx", names=("det",)):
    """Each of `names` falls back to the CPU, which is a warning."""
    return model(path, "float[2,3,3] x", dict.fromkeys(names, "Det(x)"))


def run(*args):
    return CliRunner().invoke(main, list(map(str, args)), env={"DMLCHECK_DEBUG": "1"}, catch_exceptions=False)


def run_json(*args):
    """The exit code, and the models of the JSON report."""
    result = run(*args, "--format", "json")
    assert result.stdout, result.stderr
    return result.exit_code, json.loads(result.stdout)["models"]


def refusal(*args):
    """The one line with which the command exits 2."""
    result = run(*args)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line
