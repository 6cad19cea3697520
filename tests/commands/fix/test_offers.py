"""What the help of a finding says that `fix` can do."""

import pytest
from support import dmlcheck, findings, text_model
from transforms.oracle import assert_same

from dmlcheck.rules import catalogue


def test_the_offer_for_a_fusion_names_the_one_node_that_ends_it(check, tmp_path):
    (path := tmp_path / "model.onnxtxt").write_text(catalogue()["fused-integer-add"].example.trigger)
    (finding,) = findings(check(path, static=True), "fused-integer-add")
    assert len(finding.nodes) == 2
    assert finding.help.endswith("run `dmlcheck fix` to rewrite the Relu as a Max with 0")


@pytest.mark.slow
def test_the_on_cpu_flag_that_is_offered_removes_the_finding(tmp_path):
    graph = """(float[1,1,8,8] x) => (y) <float[4] half = {1, 1, 0.5, 0.5}> {
        [shrink] y = Resize<mode = "linear", antialias = 1>(x, "", half) }"""
    path = text_model(tmp_path, graph, 19, 9)
    assert '--on-cpu "shrink"' in dmlcheck("fix", path, "--dry-run").stdout
    assert "resize-antialias" not in dmlcheck("fix", path, "--dry-run", "--on-cpu", "shrink").stdout


@pytest.mark.slow
def test_a_pool_that_counts_its_overhang_is_cured_for_every_size(tmp_path):
    window = "kernel_shape = [64, 64], strides = [64, 64], ceil_mode = 1, count_include_pad = 1"
    path = text_model(tmp_path, f"(float[1,2,n,m] x) => (y) {{ y = AveragePool<{window}>(x) }}")
    result = dmlcheck("fix", path, "-o", out := tmp_path / "out.onnx", "--dim", "n=7", "--dim", "m=7")
    assert (result.returncode, "fixed[pool-window-too-large]" in result.stdout) == (0, True)
    assert_same(path, out, {"n": 7, "m": 7}, {"n": 70, "m": 128})
