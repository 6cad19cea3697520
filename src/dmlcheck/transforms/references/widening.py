"""References for types that the CPU's kernel lacks: the same node, in types that hold every value."""

from collections.abc import Callable, Collection

from dmlcheck.analysis.kernels import expand_types, kernels
from dmlcheck.analysis.releases import LAST_WHEEL
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import ELEMENT_CODES, TensorInfo
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite

_SHORT = ("bool", "int8", "int16", "uint8", "uint16")
_HOLDS = {
    "int64": (*_SHORT, "int32", "uint32", "int64"),
    "uint64": ("uint8", "uint16", "uint32", "uint64"),
    "float": (*_SHORT, "float16", "float"),
    "double": (*_SHORT, "int32", "uint32", "float16", "float", "double"),
}
# These only move bits, or add and multiply with wrap-around. So an int64 can stand for a uint64.
_BLIND_TO_SIGN = frozenset(
    "Add CumSum DepthToSpace Equal EyeLike Mul NonZero OneHot Pad SpaceToDepth Sub Trilu Where".split()
)
# The result in a wider type, cast back, is the result in the narrow one.
_EXACT = _BLIND_TO_SIGN | frozenset(
    """Abs ArgMax ArgMin BitShift Clip Col2Im Div Greater GreaterOrEqual Less LessOrEqual Max Min Neg Pow
    PRelu ReduceL1 ReduceMax ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu RoiAlign Sign TopK""".split()
)


def wider_types(node: Node, info_of: Callable[[Value], TensorInfo]) -> dict[str, str]:
    """By type constraint, a type that the CPU's kernel takes. Empty if none is needed, or none is exact."""
    if node.op not in _EXACT or not node.schema:
        return {}
    pairs = node.schema.constrained(node.inputs, node.outputs)
    own = {constraint: type_ for constraint, value in pairs if value and (type_ := info_of(value).type)}
    found = kernels("cpu", node.op, node.since, LAST_WHEEL)
    as_cast = {name: "float" if type_ == "float16" else type_ for name, type_ in own.items()}
    if any(not kernel.refused_type(types) for kernel in found for types in (own, as_cast)):
        return {}
    for kernel in found:
        used = {name: expand_types(cell) for name, cell in kernel.types.items() if name in own}
        wider = {name: type_ for name in used if (type_ := _wider(node.op, own[name], used[name]))}
        if not kernel.refused_type(own | wider):
            return wider
    return {}


def _wider(op: str, own: str, allowed: Collection[str]) -> str | None:
    if own == "uint64" and op in _BLIND_TO_SIGN and own not in allowed:
        own = "int64"
    return next((type_ for type_, held in _HOLDS.items() if own in held and type_ in allowed), None)


def in_wider_types(g: NodeBuilder) -> str:
    node = g.node
    if not node.schema or not (wider := wider_types(node, g.invariants.__getitem__)):
        raise NoRewrite("no equivalent form is known that an execution provider supports")
    inputs = [
        g.cast(name, wider[constraint]) if name and constraint in wider else name
        for constraint, name in node.schema.constrained(g.inputs, ())
    ]
    dtype = {"dtype": ELEMENT_CODES[wider["T2"]]} if node.op == "EyeLike" else {}
    own = str(g.invariants[node.writes[0]].type)
    return g.cast(g.copy(*inputs, **dtype), own)
