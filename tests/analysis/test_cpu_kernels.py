"""scripts/cpu_kernels.py, which writes the CPU's kernels of one release."""

import shutil
import subprocess
import sys

import onnxruntime
import pytest
import yaml
from support import ROOT

DOCUMENT = """
## Operators implemented by CPUExecutionProvider
|**Operator Domain:** *ai.onnx*||||
|Acos|*in* X:**T**|7+|**T** = tensor(float)|
|Det|*in* X:**T**|22+|**T** = tensor(int8)|
|||[11, 21]|**T** = tensor(float)|
"""
pytestmark = pytest.mark.slow


def written(folder, version, source):
    shutil.copytree(ROOT / "opsets", folder / "opsets")
    script = ROOT / "scripts/cpu_kernels.py"
    subprocess.run([sys.executable, script, version, source, "--opsets", "opsets"], cwd=folder, check=True)
    return (folder / "opsets/cpu.yaml").read_text()


@pytest.mark.skipif(
    (onnxruntime.__version__, sys.platform) != ("1.24.4", "linux"),
    reason="the table was read from that wheel",
)
def test_the_table_is_what_the_wheel_lists(tmp_path):
    assert written(tmp_path, "1.24.4", sys.executable) == (ROOT / "opsets/cpu.yaml").read_text()


def test_a_document_replaces_the_rows_of_its_release_only(tmp_path):
    (tmp_path / "kernels.md").write_text(DOCUMENT)
    table = yaml.load(written(tmp_path, "1.14.1", "kernels.md"), yaml.CSafeLoader)
    assert table["Acos"][0] == {"since": 7, "types": {"T": "float"}}
    assert [row["ort"] for row in table["Affine"]] == ["1.12-1.13", "1.15+"]
    assert {"since": 22, "ort": "1.14", "types": {"T": "int8"}} in table["Det"]
    assert table["NonMaxSuppression"][0] == {"since": 10, "types": {}}
