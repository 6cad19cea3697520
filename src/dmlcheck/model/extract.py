"""Extracts nodes from a model, as a model of their own.

A sub-model is a list of bytes and ranges of files. Protobuf merges messages that follow one another,
so whoever joins the pieces gets the weights in, and this process never holds them.
"""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from onnx import ModelProto, NodeProto, TensorProto, numpy_helper

from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.tensor_info import TensorInfo, type_proto
from dmlcheck.model.weights import Array, ByteRange
from dmlcheck.model.wire import field_header

Pieces = list[bytes | ByteRange]

# Below 4, initializers would have to be inputs too. Nothing in a sub-model needs more than 10.
_IR_VERSIONS = range(4, 11)
_MODEL_GRAPH, _GRAPH_INITIALIZER, _TENSOR_RAW_DATA = 7, 5, 9


class SubModel(NamedTuple):
    """Extracted nodes as a serialised model, with the values that are its inputs and outputs."""

    pieces: Pieces
    inputs: list[Value]
    outputs: list[Value]


def joined(pieces: Pieces) -> bytes:
    return b"".join(piece if isinstance(piece, bytes) else piece.read() for piece in pieces)


def boundary(nodes: Sequence[Node]) -> tuple[list[Value], list[Value]]:
    """What the nodes read from elsewhere, and what they write that is not for themselves alone."""
    inside = set(nodes)
    reads = dict.fromkeys(value for node in nodes for value in node.reads if value.producer not in inside)
    writes = [
        value
        for node in nodes
        for value in node.writes
        if value.is_output or not value.consumers or not inside.issuperset(value.consumers)
    ]
    return list(reads), writes


def extract_nodes(
    model: Model,
    nodes: Sequence[Node],
    declare: Callable[[Value], TensorInfo],
    constants: Mapping[Value, TensorProto | Array] | None = None,
    patch: Sequence[NodeProto] = (),
    prefix: str = "",
) -> SubModel:
    """What the nodes read becomes an initializer if it is in `constants`, and otherwise an input.

    `patch` is written in place of the nodes. It must read and write the same values. `prefix` goes before
    the name of each value, for nodes without subgraphs.
    """
    constants = constants or {}
    reads, outputs = boundary(nodes)
    inputs = [value for value in reads if value not in constants]
    proto = ModelProto(ir_version=min(max(model.proto.ir_version, _IR_VERSIONS[0]), _IR_VERSIONS[-1]))
    graph = proto.graph
    graph.name = "sub-model"
    graph.node.extend(patch)
    for node in () if patch else nodes:
        copy = graph.node.add()
        copy.CopyFrom(node.proto)
        if node.name and node.path != node.graph.prefix + node.name:
            copy.name = node.path  # Two calls of one function have nodes of one name.
        for names in (copy.input, copy.output) if prefix else ():
            names[:] = [name and prefix + name for name in names]
    model.weights.embed_in(graph)
    for protos, values in ((graph.input, inputs), (graph.output, outputs)):
        for value in values:
            value_info, info = protos.add(name=prefix + value.name), declare(value)
            if info.type:
                value_info.type.CopyFrom(type_proto(info.type, info.shape))
    if len(nodes) > 1:
        outside = set(outputs)
        for value in (v for node in nodes for v in node.writes if v.declared.type and v not in outside):
            graph.value_info.add(name=value.name, type=type_proto(value.declared.type, value.declared.shape))

    domains: Iterable[str] = {"", *(node.op.rpartition("::")[0] for node in nodes)} & model.opsets.keys()
    if any(node.bodies for node in nodes):
        domains = model.opsets
        proto.functions.extend(model.proto.functions)
        _embed_functions(model, proto)
    for domain in sorted(domains):
        proto.opset_import.add(domain=domain, version=model.opsets[domain])

    pieces: Pieces = [proto.SerializeToString()]
    for value in reads:
        if value in constants:
            pieces += _initializer(model, prefix + value.name, constants[value])
    return SubModel(pieces, inputs, outputs)


def whole(model: Model) -> Pieces:
    """The whole model with its weights, for when the runtime cannot read the file itself."""
    proto = ModelProto()
    proto.CopyFrom(model.proto)
    model.weights.embed_in(proto.graph)
    _embed_functions(model, proto)
    return [proto.SerializeToString()]


def _embed_functions(model: Model, proto: ModelProto) -> None:
    for function in proto.functions:
        for node in function.node:
            model.weights.embed_in(node)


def _initializer(model: Model, name: str, data: TensorProto | Array) -> Pieces:
    """Pieces that add one initializer to the model before them."""
    span = model.weights.raw_span(data) if isinstance(data, TensorProto) else None
    if isinstance(data, TensorProto) and span:
        head = TensorProto(dims=data.dims, data_type=data.data_type, name=name).SerializeToString()
        head += field_header(_TENSOR_RAW_DATA, span.length)
    else:
        tensor = (
            model.weights.embedded(data) if isinstance(data, TensorProto) else numpy_helper.from_array(data)
        )
        head = tensor.SerializeToString() + TensorProto(name=name).SerializeToString()
    for field in (_GRAPH_INITIALIZER, _MODEL_GRAPH):
        head = field_header(field, len(head) + (span.length if span else 0)) + head
    return [head, span] if span else [head]


def fits_protobuf(model: Model) -> bool:
    """Whether the model and its weights can be one message, which ends at 2 GiB."""
    return sum(file.stat().st_size for file in (model.path, *model.weights.files.values())) < 2**31


def source(model: Model) -> Path | Pieces:
    if not model.runs_from_file:
        return whole(model)
    # The runtime takes a path as UTF-8, and on Windows cannot open a name that is outside the code page.
    is_text = not any("\ud800" <= letter <= "\udfff" for letter in str(model.path.absolute()))
    can_open = is_text and (sys.platform != "win32" or model.path.name.isascii())
    return model.path if can_open or not fits_protobuf(model) else whole(model)
