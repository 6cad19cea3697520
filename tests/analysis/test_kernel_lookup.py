"""Our kernel lookup against the real runtime's, on ONNX's own node tests."""

import onnx
import onnxruntime as ort
import pytest
from backend_cases import backend_cases
from support import missing

from dmlcheck.analysis import lookup, placement
from dmlcheck.analysis.releases import release
from dmlcheck.model.build import build
from dmlcheck.model.infer import infer


def runtime_has_kernels(model):
    """None if it refuses the model for another reason."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        causes = (
            "Could not find an implementation",
            "Failed to find kernel",
            "No Op registered",
            "not a registered",
        )
        return False if any(cause in str(error) for cause in causes) else None
    return True


@pytest.mark.slow
@pytest.mark.parametrize("opset", [25, 21, 17])
def test_the_cpu_table_agrees_with_what_the_runtime_accepts(monkeypatch, tmp_path, opset):
    if ort.__version__ != "1.24.4":
        missing(f"the CPU table is that of onnxruntime 1.24.4, and this is {ort.__version__}")
    # As in a build without DirectML; and the runtime above folds nothing, so neither may we.
    monkeypatch.setattr(placement, "directml_placement", lambda *_: lookup.NodePlacement("cpu"))
    monkeypatch.setattr(placement, "predict_optimizations", lambda *_: placement.Optimizations())
    agreed, disagreed = {True: 0, False: 0}, []
    for name, case in backend_cases(opset).items():
        model = build(onnx.ModelProto.FromString(case.model.SerializeToString()), tmp_path / "model.onnx")
        inference = infer(model)
        # The runtime may crash on a node that breaks its schema, as one does once its opset is lowered.
        if inference.violations or (expected := runtime_has_kernels(case.model)) is None:
            continue
        places = {placed.where for placed in placement.place(model, inference.infos, release())[0].values()}
        if ("none" not in places) == expected:
            agreed[expected] += 1
        else:
            disagreed.append((name, expected))
    assert not disagreed, disagreed
    assert agreed[True] > 700
    assert agreed[False] > 50
