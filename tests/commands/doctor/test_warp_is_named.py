"""`fix` and `compare` on the simulated Windows PC. The simulation shows nothing about DirectML."""

import pytest
from support import dmlcheck, text_model


@pytest.mark.slow
def test_a_result_on_warp_does_not_read_as_that_of_a_gpu(pc, tmp_path):
    pc()
    path = text_model(tmp_path, "(float[2] x) => (float[2] y) { y = Sin(x) }")
    for command in (("compare", path, path), ("fix", path, "--dry-run")):
        result = dmlcheck(*command, "--provider", "dml", "--adapter", "warp")
        assert result.returncode == 0, result.stderr
        assert "WARP is the software adapter" in result.stdout
