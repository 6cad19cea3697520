"""Runs under Wine, in the folder that test_library_on_windows.py made. Prints what happened, as JSON."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import onnx

import dmlcheck
from dmlcheck.errors import DmlcheckError
from dmlcheck.runtime.client import Worker
from dmlcheck.runtime.providers import DIRECTML, Settings
from dmlcheck.runtime.worker.backend import SessionOptions
from dmlcheck.runtime.worker.c_api import OrtError
from dmlcheck.runtime.worker.com import ComObject
from dmlcheck.runtime.worker.library import Library

MODEL = Path("모델 é/模型.onnx")
REFUSED = "text.dll", "arm64.dll", "needy.dll", "app/DirectML.dll", "empty", "system"
os.environ |= {
    "CALLS": str(Path("calls").absolute()),
    "REAL_RUNTIME": str(Path("앱 é/onnxruntime.dll").absolute()),
}


def outcome(runtime, **options):
    try:
        report = dmlcheck.check(MODEL, runtime=runtime, **options)
    except DmlcheckError as error:
        return str(error)
    return {**report.environment, **report.stages, "verdict": report.verdict}


said = {runtime: outcome(runtime) for runtime in ("앱 é", "app", *REFUSED)}
said["no provider"] = outcome("앱 é", provider="dml")
said["no DirectML.dll"] = outcome("bare", provider="dml")
with closing(Worker(runtime="app")) as worker:
    worker.call("use_provider", 60, name=DIRECTML.name, plugin=None, by_adapter=True, device_id=1)
    for options in ({}, {"disable_metacommands": "true"}):
        worker.call(
            "create", 60, model=[onnx.load(MODEL).SerializeToString()], **vars(Settings(options=options))
        )

# As for WARP with the Python package, on a device that is only two numbers and is then removed.
shutil.copytree("bare", "package/capi")
shutil.copy("app/DirectML.dll", "package/capi")
library = Library.of_wheel(str(Path("package").absolute()))
said["of the package"] = library.load_directml()
library.device = SimpleNamespace(directml=ComObject(7), queue=ComObject(8), removed=lambda: "it was removed")
try:
    library.session(b"no model", SessionOptions(DIRECTML.name))
except OrtError as error:
    said["removed"] = str(error)
said["calls"] = Path("calls").read_text().splitlines()
print(json.dumps(said))
