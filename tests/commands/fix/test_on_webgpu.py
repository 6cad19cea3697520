"""`fix --provider webgpu` on real faults. They are WebGPU's, not DirectML's."""

import subprocess
from pathlib import Path

import pytest
import yaml
from support import DATA, text_model

from dmlcheck.commands.fix.driver import Fixer
from dmlcheck.model.load import load
from dmlcheck.options import Options

FOLDER = DATA / "provider-faults"
EXPECTED = yaml.safe_load((FOLDER / "expected.yaml").read_text())["models"]
NEED_THE_CPU = {"up", "recurrent", "pool_2", "smooth_resize", "cpu_only", "bad"}
MORE = {
    "a fusion, twice": """(float[n,2,6,6] x) => (float[n,2,8,8] y)
        <int64[8] ends = {0, 0, 0, 0, 0, 0, 1, 1}, float[2,2,1,1] w = {1, 2, 3, 4}> {
        [pad] a = Pad(x, ends) [conv] b = Conv(a, w) c = Sin(b) [pad_2] d = Pad(c, ends) [conv_2] y = Conv(d, w) }""",
    "computed sizes": """(float[n,3,h,w] x) => (float[n,3,4,4] y) <int64[2] size = {4, 4}> {
        [before] a = Tanh(x) s = Shape<end = 2>(a) t = Concat<axis = 0>(s, size)
        [bad] r = Resize<mode = "cubic", antialias = 1>(a, "", "", t) [after] y = Neg(r) }""",
    "inputs left out": """(float[t,b,4] x, float[1,15,4] w, float[1,15,5] r, float[1,b,5] h) => (float[1,b,5] y) {
        [before] a = Tanh(x)
        [bad] "", s = GRU<hidden_size = 5, activations = ["HardSigmoid", "Tanh"]>(a, w, r, "", "", h)
        [after] y = Neg(s) }""",
    "in a loop": """(float[1,2,3,3,3] x, float[2,2,1,1,1] w) => (float[1,2,3,3,3] y) <int64 k = {2}, bool go = {1}> {
        y = Loop(k, go, x) <body = b (int64 i, bool c, float[1,2,3,3,3] v) => (bool d, float[1,2,3,3,3] u) {
            d = Identity(c) [bad] s = ConvTranspose(v, w) [after] u = Sin(s) }> }""",
}


@pytest.mark.parametrize("name", [*EXPECTED, *MORE])
def test_the_fixed_model_is_right_in_plain_onnxruntime_and_the_rest_stays_on_the_device(
    webgpu, checker, tmp_path, name
):
    path, out = (
        text_model(tmp_path, MORE[name], 19, 9) if name in MORE else FOLDER / name,
        tmp_path / "out.onnx",
    )

    def fix(source, output):
        return Fixer(load(source), checker, Options(**webgpu), lambda *_: None).run(output)

    result = fix(path, out)
    assert (result.passed, bool(result.changes)) == (True, name != "healthy.onnxtxt")
    command = [webgpu["python"], Path(__file__).with_name("plain_webgpu.py"), path, out]
    plain = subprocess.run(command, capture_output=True, text=True, check=False)
    assert plain.returncode == 0, plain.stderr
    own = {node.name for node in load(path).nodes if node.name and not node.bodies}
    assert own.intersection(plain.stdout.split()) == own & NEED_THE_CPU
    assert fix(out, tmp_path / "again.onnx").changes == ()
