"""The models that the benchmarks build for themselves."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FAULTY_NODE = "take_backwards"


def with_backwards_slice(minilm: Path, path: Path) -> Path:
    """MiniLM with a Slice that WebGPU gets wrong, in the middle of its fourth layer."""
    model = onnx.load(minilm)
    nodes = model.graph.node
    at = next(i for i, node in enumerate(nodes) if node.name == "/encoder/layer.3/attention/output/dense/Add")
    result, nodes[at].output[0] = nodes[at].output[0], "intact"
    for name, number in {"zero": 0, "two": 2, "last_but_one": 382, "back": -1}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.array([number]), name))
    inserted = [
        helper.make_node("Slice", ["intact", "last_but_one", "zero", "two", "back"], ["most"], FAULTY_NODE),
        helper.make_node("Slice", ["intact", "zero", "two", "two"], ["rest"], "take_forwards"),
        helper.make_node("Concat", ["most", "rest"], [result], "join", axis=2),
    ]
    for offset, node in enumerate(inserted, 1):
        nodes.insert(at + offset, node)
    onnx.save(model, path)
    return path


def _save(nodes: list[onnx.NodeProto], weights: list[TensorProto], width: int, path: Path) -> Path:
    ends = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, ["n", width]) for n in ("v0", nodes[-1].output[0])
    ]
    graph = helper.make_graph(nodes, "g", ends[:1], ends[1:], weights)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def _repeated(block: str, blocks: int, path: Path, inputs: str, constants: str = "") -> Path:
    """A chain of blocks in ONNX text. Each reads `{x}` and writes `{y}`, and `{i}` is its number."""
    body = "\n".join(block.format(i=i, x=f"v{i}", y=f"v{i + 1}") for i in range(blocks))
    graph = f"g ({inputs}) => (v{blocks}) <{constants}> {{ {body} }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
    for node in model.graph.node:
        node.name = f"/{node.output[0]}/{node.op_type}"
    onnx.save(model, path)
    return path


def chain(nodes: int, path: Path) -> Path:
    """Blocks of 20 nodes, with shape arithmetic, each kind of fusion and an unused result.

    It runs only at a width of 8, which its input does not declare.
    """
    block = """
        shape{i} = Shape({x})  rows{i} = Gather(shape{i}, first)  sizes{i} = Concat<axis=0>(rows{i}, rest)
        flat{i} = Reshape({x}, sizes{i})  keys{i} = Transpose(flat{i})  scores{i} = MatMul(flat{i}, keys{i})
        scaled{i} = Mul(scores{i}, scale)  shares{i} = Softmax(scaled{i})  mixed{i} = MatMul(shares{i}, {x})
        q{i} = QuantizeLinear(mixed{i}, scale, zero)  dq{i} = DequantizeLinear(q{i}, scale, zero)
        w{i} = DequantizeLinear(weights, scale, zero)  product{i} = MatMul(dq{i}, w{i})
        r{i} = QuantizeLinear(product{i}, scale, zero)  dr{i} = DequantizeLinear(r{i}, scale, zero)
        sum{i} = Add(dr{i}, {x})  active{i} = Relu(sum{i})  unused{i} = Neg(active{i})
        gate{i} = Sigmoid(active{i})  {y} = Mul(active{i}, gate{i})
    """
    constants = (
        "int64[1] first = {0}, int64[1] rest = {-1}, float scale = {0.125}, uint8 zero = {0}, "
        f"uint8[8,8] weights = {{{','.join('1' * 64)}}}"
    )
    return _repeated(block, nodes // 20, path, "float[n,width] v0", constants)


def faulty(nodes: int, path: Path) -> Path:
    """Every node is a MatMul of rank 5, which DirectML rejects and `fix` rewrites. The last is /vN/MatMul."""
    constants = "float[2,2] weights = {0, 1, 1, 0}"
    return _repeated("{y} = MatMul({x}, weights)", nodes, path, "float[n,2,2,2,2] v0", constants)


def heavy(path: Path, layers: int = 36, width: int = 4096) -> Path:
    """2.4 GB of external weights."""
    rng, weights = np.random.default_rng(0), []
    with path.with_suffix(".data").open("wb") as file:
        for i in range(layers):
            tensor = TensorProto(name=f"w{i}", dims=[width, width], data_type=TensorProto.FLOAT)
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in {"location": Path(file.name).name, "offset": file.tell()}.items():
                tensor.external_data.add(key=key, value=str(value))
            tensor.external_data.add(key="length", value=str(4 * width**2))
            (rng.standard_normal((width, width), np.float32) / np.float32(width**0.5)).tofile(file)
            weights.append(tensor)
    nodes = [
        helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"], f"layer{i}") for i in range(layers)
    ]
    return _save(nodes, weights, width, path)


def lopsided(count: int, folder: Path) -> dict[str, Path]:
    """Models with `count` of one thing that real ones have few of, to show up work that grows by squares."""
    each, node = range(count), helper.make_node

    def info(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    def row(op: str, *more: str, **attributes: object) -> list[onnx.NodeProto]:
        return [node(op, [f"v{i}", *more], [f"v{i + 1}"], **attributes) for i in each]

    ends = [info("v0", 2, 4)], [info(f"v{count}", 2, 4)]
    shape = node("Constant", [], ["shape"], value_ints=[-1, 4])
    graphs = {
        "stale outputs": (
            [node("Neg", [f"x{i}"], [f"y{i}"]) for i in each],
            [info(f"x{i}", f"n{i}") for i in each],
            [info(f"y{i}", 1) for i in each],
        ),
        "attributes": ([node("Neg", ["v0"], [f"v{count}"], **{f"a{i}": i for i in each})], *ends),
        "operands": (
            [node("Einsum", ["v0"] * count, [f"v{count}"], equation="ab," * (count - 1) + "ab->ab")],
            *ends,
        ),
        "faulty Reshapes": ([shape, *row("Reshape", "shape", allowzero=1)], *ends),
        "domains": ([node("Elu", [f"v{i}"], [f"v{i + 1}"], alpha=i / count) for i in each], *ends),
    }
    paths = {name: folder / f"{name} {count}.onnx" for name in graphs}
    for name, (nodes, inputs, outputs) in graphs.items():
        domains = {"": 17} | {f"d{i}": 1 for i in each if name == "domains"}
        opsets = [helper.make_opsetid(*pair) for pair in domains.items()]
        graph = helper.make_graph(nodes, "g", inputs, outputs)
        onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), paths[name])
    return paths
