"""`fix` and `compare` on the simulated Windows PC. The simulation shows nothing about DirectML."""

import pytest
from support import text_model

import dmlcheck


@pytest.mark.slow
def test_a_result_on_warp_does_not_read_as_that_of_a_gpu(pc, tmp_path):
    pc()
    path = text_model(tmp_path, "(float[2] x) => (float[2] y) { y = Sin(x) }")
    on_warp = {"provider": "dml", "adapter": "warp"}
    assert "WARP is the software adapter" in str(dmlcheck.compare(path, path, **on_warp))
    assert "WARP is the software adapter" in dmlcheck.fix(path, **on_warp).summary
