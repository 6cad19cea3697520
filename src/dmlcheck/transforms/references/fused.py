"""References for the operators that end in an activation.

Those of com.microsoft.dml are in models that were saved after DirectML's own optimiser had run.
"""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.references.diffusion import attributes_of

_FUSED_BY_DIRECTML = """Add BatchNormalization Conv ConvTranspose Gemm InstanceNormalization MatMul
    MeanVarianceNormalization Sum"""
_ONLY_FOR_TRAINING = ("momentum", "spatial", "training_mode")


def _softmax(g: NodeBuilder, data: str, axis: int) -> str:
    if axis == -1 or g.opset >= 13:
        return g.op("Softmax", data, axis=axis)
    # The older Softmax works on all axes from `axis` on.
    powers = g.op("Exp", g.op("Sub", data, g.reduce("ReduceMax", data, [axis])))
    return g.op("Div", powers, g.reduce("ReduceSum", powers, [axis]))


def _activated(g: NodeBuilder, data: str, activation: str, prefix: str) -> str:
    """The activation's own attributes are the node's, with a prefix."""
    given = {key: g.node.attribute(prefix + key) for key in ("alpha", "beta", "gamma")}
    if activation == "Softmax":
        return _softmax(g, data, g.node.attribute("activation_axis", -1))
    if activation not in ("Linear", "ParametricSoftplus", "ScaledTanh"):
        return data if activation == "Dropout" else g.op(activation, data, **given)
    if given["alpha"] is None or given["beta"] is None:  # ONNX has withdrawn these three.
        raise NoRewrite(f"its {activation} lacks alpha or beta")
    alpha, beta = (g.constant(given[key], like=g.input(0)) for key in ("alpha", "beta"))
    if activation == "Linear":
        return g.op("Add", g.op("Mul", data, alpha), beta)
    return g.op(
        "Mul", g.op("Tanh" if activation == "ScaledTanh" else "Softplus", g.op("Mul", data, beta)), alpha
    )


def _matmul_with_activation(g: NodeBuilder) -> str:
    own = {name: value for name, value in attributes_of(g).items() if not name.startswith("activation")}
    product = g.op("com.microsoft::FusedMatMul", *g.inputs, **own)
    return _activated(g, product, g.node.attribute("activation"), "activation_")


def _mean_variance_normalization(g: NodeBuilder) -> str:
    axes = g.node.attribute("axes") or ([0, 1, 2, 3] if g.node.attribute("across_channels") else [0, 2, 3])
    centred = g.op("Sub", g.input(0), g.reduce("ReduceMean", g.input(0), axes))
    if not g.node.attribute("normalize_variance", 1):
        return centred
    deviation = g.op("Sqrt", g.reduce("ReduceMean", g.op("Mul", centred, centred), axes))
    return g.op("Div", centred, g.op("Add", deviation, g.constant(1e-9, like=g.input(0))))


def _fused_by_directml(g: NodeBuilder) -> str:
    op = g.node.op_type.partition("Fused")[2]
    own = {k: v for k, v in attributes_of(g).items() if not k.startswith(("fused_", *_ONLY_FOR_TRAINING))}
    if op == "MeanVarianceNormalization":
        result = _mean_variance_normalization(g)
    else:
        result = g.op(op, *filter(None, g.inputs), **own)
    return _activated(g, result, g.node.attribute("fused_activation"), "fused_")


FORMS = {
    "com.microsoft::FusedMatMulActivation": _matmul_with_activation,
    **{
        f"com.microsoft.dml::{prefix}{op}": _fused_by_directml
        for op in _FUSED_BY_DIRECTML.split()
        for prefix in ("DmlFused", "Fused")  # Older releases use the second.
    },
}
