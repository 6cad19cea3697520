"""dmlcheck and its peers, each installed with pip in an environment of its own."""

import shutil
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

import numpy as np

from dmlcheck.commands.check.checker import Checker
from dmlcheck.model.load import load
from dmlcheck.options import Options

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


def floor(provider: str, *models: Path, dims: dict[str, int] | None = None) -> list[str | Path]:
    """The command that runs the models with plain onnxruntime, on the inputs that dmlcheck generates."""
    options, folder = Options(dims=dims or {}), WORK / "inputs"
    with Checker() as checker:
        traced = checker.run_trace(checker.run_static(load(models[0]), options), options, lambda *_: None)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index, run in enumerate(traced.trace.runs):
        np.savez(folder / str(index), **{value.name: data for value, data in run.inputs.feeds.items()})
    return [tool("dmlcheck").with_name("python"), ROOT / "benchmarks" / "floor.py", provider, folder, *models]
