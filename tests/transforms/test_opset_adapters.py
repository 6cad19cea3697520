"""Every conversion between opsets, tested with the runtime alone, on inputs that the conversion never saw."""

from contextlib import suppress

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator
from transforms.opset_cases import CASES

from dmlcheck.analysis.releases import installed_release
from dmlcheck.model.build import build
from dmlcheck.model.schemas import since_version
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit, NoRewrite
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.adapters import DOWNGRADE_ADAPTERS
from dmlcheck.transforms.opset.decompositions import DECOMPOSITIONS, EXACT_BODIES
from dmlcheck.transforms.opset.downgrade import downgrade_node
from dmlcheck.transforms.opset.unchanged import SAME_MEANING, versions_between
from dmlcheck.transforms.opset.upgrade import UPGRADE_ADAPTERS, upgrade_node

OLDEST, NEWEST, LOADABLE = 7, onnx.defs.onnx_opset_version(), installed_release(onnxruntime.__version__).opset
RAISED_TO = (11, 16)
SIZES = [(2, 3, 5), (1, 1, 1), (3, 7, 2), (1, 2, 3), (2, 4, 1), (0, 3, 2), (2, 0, 3), (2, 3, 0)]
EXTREMES = [0, 0, 1, -1, np.nan, np.inf, -np.inf, np.finfo("f4").min]
# On these values, the kernel's own result is an artefact of how it sums, and changes between releases.
SUMS = ("Attention", "LayerNormalization", "RMSNormalization")
# Their kernels can crash on an empty tensor.
NEVER_EMPTY = ("Attention", "DFT", "GridSample", "MaxRoiPool", "Multinomial", "OneHot", "RoiAlign", "TopK")
# Where the runtime lacks the new version, the reference cannot stand in: it lacks it too, or is not comparable.
NO_REFERENCE = ("Bernoulli", "MaxRoiPool", "Multinomial", "Optional", "Random")


def steps_of(op):
    """Those that must be seen to work: an operator's version, and whether the way is down or up."""
    same = {version for name, version in SAME_MEANING if name == op}
    down = same | {version for name, version in DOWNGRADE_ADAPTERS if name == op}
    up = same | {version for name, version in UPGRADE_ADAPTERS if name == op}
    if op in EXACT_BODIES or op in DECOMPOSITIONS:
        down.add(versions_between(op, OLDEST, NEWEST)[0] if op != "GroupNormalization" else 21)
    return {("down", v) for v in down} | {("up", v) for v in up if v <= max(RAISED_TO)}


def model_at(graph, opset):
    """None where that is not valid ONNX."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> g {graph}')
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = 8, {"": opset}
    try:
        for node in model.graph.node:
            if not any(attribute.HasField("g") for attribute in node.attribute):
                onnx.checker.check_node(node, context)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    return model


def converted(proto, opset, path):
    model = build(proto, path)
    convert, invariants = downgrade_node if opset < model.opsets[""] else upgrade_node, Invariants(model)
    patches = {n: convert(n, invariants, opset) for n in model.nodes if since_version(n.op, opset) != n.since}
    return apply_edits(model, [Edit(rule="", description="", patches=patches, opsets={"": opset})]).proto


def session(model):
    """None for a version that the installed runtime does not have."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if model.opset_import[0].version <= LOADABLE:
        with suppress(onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented):
            return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return None


def inputs_for(op, model, is_plain):
    rng = np.random.default_rng(0)
    kinds = ["normal"] if is_plain else ["normal", "ties"] if op in SUMS else ["normal", "offset", "extremes"]
    for sizes in SIZES:
        for kind in kinds if all(sizes) else [] if is_plain or op in NEVER_EMPTY else ["normal"]:
            yield {info.name: values(rng, info.type.tensor_type, sizes, kind) for info in model.graph.input}


def values(rng, tensor, sizes, kind):
    named = dict(zip("nmk", sizes, strict=True))
    shape = [named.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
    shape = shape if tensor.HasField("shape") else [*sizes, 2][: rng.integers(2, 5)]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if dtype.kind != "f" or kind == "ties":
        return np.asarray(rng.integers(0, 2 if dtype.kind == "b" else 4, shape)).astype(dtype)
    numbers = rng.choice(EXTREMES, shape) if kind == "extremes" else rng.normal(size=shape)
    return np.asarray(numbers + (10_000 if kind == "offset" else 0)).astype(dtype)


def is_confirmed(op, original, fixed):
    """False if the original accepts none of the inputs. Fails on any difference."""
    before, after, accepted = session(original), session(fixed), False
    is_plain = not (before and after)
    if is_plain and op.startswith(NO_REFERENCE):
        new, old = (onnx.defs.get_schema(op, model.opset_import[0].version) for model in (original, fixed))
        return new.doc == old.doc
    before, after = before or ReferenceEvaluator(original), after or ReferenceEvaluator(fixed)
    for feeds in inputs_for(op, original, is_plain):
        try:
            expected = before.run(None, feeds)
        except Exception:
            continue
        accepted = True
        for want, got in zip(expected, after.run(None, feeds), strict=True):
            tolerance = 2e-3 if want.dtype == np.float16 else 1e-4 if want.dtype == np.float32 else 0
            is_same = (got.dtype, got.shape) == (want.dtype, want.shape)
            is_same = is_same and np.allclose(got, want, tolerance, tolerance, equal_nan=True)
            assert is_same, (onnx.printer.to_text(original), onnx.printer.to_text(fixed), feeds, want, got)
    return accepted


def moves(op):
    """Pairs of opsets: one version down, far down, and up."""
    versions = versions_between(op, OLDEST, NEWEST)
    yield from ((version, version - 1) for version in versions)
    for version in [version for version in versions if version <= LOADABLE][-1:]:
        yield from ((version, low) for low in (22, 12, OLDEST) if low < version - 1)
    for version in [OLDEST, *versions] if since_version(op, OLDEST) else versions:
        yield from ((version, high) for high in RAISED_TO if versions_between(op, version, high))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", CASES)
def test_every_step_keeps_the_results(op, tmp_path):
    crossed = set()
    for graph in CASES[op]:
        for start, end in moves(op):
            if not (original := model_at(graph, start)):
                continue
            try:
                fixed = converted(original, end, tmp_path / "model.onnx")
            except NoRewrite:
                continue
            if is_confirmed(op, original, fixed):
                way = "down" if end < start else "up"
                crossed |= {(way, v) for v in versions_between(op, *sorted((start, end)))}
    assert steps_of(op) <= crossed


def test_every_step_is_a_real_version_and_has_a_case():
    steps = {*SAME_MEANING, *DOWNGRADE_ADAPTERS, *UPGRADE_ADAPTERS}
    assert [(op, version) for op, version in steps if since_version(op, version) != version] == []
    assert {op for op, _ in steps} | EXACT_BODIES | DECOMPOSITIONS.keys() <= CASES.keys()
    assert SAME_MEANING.isdisjoint({*DOWNGRADE_ADAPTERS, *UPGRADE_ADAPTERS})


@pytest.mark.parametrize(
    ("graph", "start", "end"),
    [
        ("(int64 n) => (y) { y = HammingWindow(n) }", 29, 28),
        ("(float[1,2,3,4] x) => (y) { y = MeanVarianceNormalization(x) }", 29, 28),
        ("(float[2,3,4] x, float[4,5] w) => (y) { y = Gemm(x, w) }", 29, 28),
        ("(float[n] x) => (y, scale, zero) { y, scale, zero = DynamicQuantizeLinear(x) }", 11, 10),
        ("(float[n] x, float[n] z) => (y) { y = Max(x, z) }", 8, 7),
    ],
)
def test_a_version_that_means_something_else_is_not_crossed(graph, start, end, tmp_path):
    with pytest.raises(NoRewrite):
        converted(model_at(graph, start), end, tmp_path / "model.onnx")
