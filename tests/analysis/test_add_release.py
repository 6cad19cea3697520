import shutil
import subprocess
import sys

import yaml
from support import ROOT

DOCUMENT = """
## Operators implemented by CPUExecutionProvider
|Abs|*in* X:**T**|13+|**T** = tensor(double)|
## Operators implemented by DmlExecutionProvider
|**Operator Domain:** *ai.onnx*||||
|Conv|*in* X:**T**|22+|**T** = tensor(float), tensor(float16)|
|||11+|**T** = tensor(float), tensor(float16)|
|Reshape|*in* data:**T**|23+|**T** = seq(tensor(float)), tensor(float)|
|**Operator Domain:** *com.microsoft*||||
|Novel|*in* X:**T**|1+|**T** = tensor(float)<br/> **U** = tensor(int8)|
"""


def test_a_release_adds_only_what_changed(tmp_path):
    shutil.copytree(ROOT / "opsets", tmp_path / "opsets")
    (tmp_path / "kernels.md").write_text(DOCUMENT)
    infos = "--commit abc123 --directml 1.15.4 --opset 26 --ml-opset 5 --ir 13".split()
    command = [
        sys.executable,
        ROOT / "scripts/add_release.py",
        "1.25.1",
        "kernels.md",
        "--opsets",
        "opsets",
        *infos,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    table = yaml.safe_load((tmp_path / "opsets/directml.yaml").read_text())
    assert [(row["since"], row["ort"]) for row in table["Conv"]] == [
        (1, "1.12-1.24"),
        (11, "1.12+"),
        (22, "1.25+"),
    ]
    assert table["Reshape"][-1] == {
        "since": 23,
        "ort": "1.25+",
        "cpu_inputs": [1],
        "types": {"T": "float seq(float)"},
    }
    assert table["com.microsoft::Novel"][0]["types"] == {"T": "float", "U": "int8"}
    assert yaml.safe_load((tmp_path / "opsets/releases.yaml").read_text())["1.25"]["commit"] == "abc123"
    assert b"already has 1.25" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr
