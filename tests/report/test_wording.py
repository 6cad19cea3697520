"""What the closing lines claim. A device's results are built by hand, as no test machine has to have one."""

import json
import re

import pytest
from gate.kit import run
from report.samples import finding, gated, node, report, webgpu_report
from support import text_model

from dmlcheck.report import wording
from dmlcheck.report.formats import FORMATS, render

ON_DIRECTML = {
    "provider": "dml",
    "stages": {"static": "done", "trace": "done", "device": "done"},
    "stage_reasons": {},
    "environment": {"onnxruntime": "1.23.0"},
}
SHAPES = """(float[n,4] x) => (y) {
    r = Relu(x) s = Shape(r) c = Constant<value_ints=[1]>() t = Concat<axis=0>(s, c) y = Reshape(r, t)
}"""


@pytest.mark.parametrize(
    ("stage", "verdict", "cell"),
    [
        ("trace", "is expected to fail on DirectML (onnxruntime 1.24, GPU): 1 error.", "expected-to-fail"),
        ("device", "fails on DirectML (onnxruntime 1.23.0): 1 error.", "fails"),
    ],
)
def test_only_a_failure_that_directml_showed_is_stated_as_a_fact(stage, verdict, cell):
    one = report(finding("a", stage=stage), **ON_DIRECTML)
    assert wording.verdict(one) == verdict
    assert wording.summary_table(gated(one))[1][1] == cell


def test_a_webgpu_fault_is_not_held_against_directml():
    text = render("text", gated(webgpu_report()))
    assert "has no known issue on DirectML (onnxruntime 1.24, GPU). On WebGPU: 1 error." in text
    assert "It was run on WebGPU. It was not run on DirectML. 2 nodes could not be fully checked." in text
    assert "Measured on WebGPU: 1 node passed, 1 failed, 1 ran on the CPU." in text


def test_a_stage_that_stopped_early_is_not_called_done():
    stages = {"static": "done", "trace": "partial", "device": "skipped"}
    assert wording.stages(report(stages=stages, stage_reasons={"trace": "no input for 'sr'"})) == (
        "The model was only partly run on the CPU (no input for 'sr'). It was not run on a device."
    )


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"json"}))
def test_a_shape_computation_is_not_shown_as_a_fallback(name, tmp_path):
    result = run("--static", text_model(tmp_path, SHAPES), "--max-cpu-nodes=0", "-v", "--format", name)
    text = re.sub(r"<script>.*</script>|<style>.*</style>", "", result.stdout, flags=re.DOTALL)
    assert result.exit_code == 0
    assert "1 shape computation (on the CPU by design)" in text
    assert not re.search("fall|transfer|partition", text.replace(tmp_path.name, ""))


def test_a_shape_computation_is_not_counted_as_missed_by_the_device():
    nodes = node("a", device="passed"), node("b", placement="cpu-shape"), node("c")
    text = render("text", gated(report(nodes=nodes, **ON_DIRECTML)))
    assert "Measured on DirectML: 1 node passed, 1 not run." in text


def test_the_page_marks_every_copy_that_the_other_formats_count():
    placements = ["cpu-shape", "dml", "cpu", "dml"]
    nodes = tuple(node(str(i), i, placement=where, copies=min(i, 1)) for i, where in enumerate(placements))
    page = render("html", gated(report(nodes=nodes)))
    rows = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["nodes"]
    assert [row[6] for row in rows] == [0, 1, 1, 1]
