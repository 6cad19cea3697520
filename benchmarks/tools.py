"""dmlcheck and its peers, each installed with pip in an environment of its own."""

import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from real_models import CACHE  # noqa: E402
from real_models import real_model as real_model  # noqa: E402

WORK = CACHE / "benchmarks"
WEBGPU = ("onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.4.0")
PACKAGES = {
    "dmlcheck": (str(ROOT), *WEBGPU),
    "trtcheck": ("trtcheck==1.1.0",),
    "polygraphy": ("polygraphy==0.53.6", "onnx", "onnx-graphsurgeon", "colored", *WEBGPU),
}


@cache
def tool(name: str) -> Path:
    """The tool's command. dmlcheck is installed anew from this checkout."""
    if not (WORK / name).exists():
        venv.create(WORK / name, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--quiet", *PACKAGES[name]]
    subprocess.run([WORK / name / "bin/python", *install], check=True)
    return WORK / name / "bin" / name


def plain_run(environment: str = "dmlcheck") -> list[str | Path]:
    return [tool(environment).with_name("python"), ROOT / "benchmarks" / "plain_run.py"]
