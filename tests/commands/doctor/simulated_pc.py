"""Copied to sitecustomize.py, it makes a worker see the Windows PC of pc.json. The CPU does the work."""

import json
import platform
import sys
import types
from pathlib import Path

import onnxruntime as ort

PC = json.loads(Path(__file__).with_name("pc.json").read_text())
PROVIDERS = ["DmlExecutionProvider"] * PC["has_provider"] + ["CPUExecutionProvider"]


class Session(ort.InferenceSession):
    def __init__(self, model, settings, **_):
        if PC["error"]:
            raise RuntimeError(PC["error"])
        super().__init__(model, providers=["CPUExecutionProvider"])

    def get_providers(self):
        return PROVIDERS


ort.InferenceSession, ort.get_available_providers, ort.get_ep_devices = Session, lambda: PROVIDERS, list
platform.system, platform.machine = lambda: "Windows", lambda: "AMD64"
sys.modules["dmlcheck_worker.windows"] = types.SimpleNamespace(
    adapters=lambda: PC["adapters"], loaded_library=lambda name: PC["dll"]
)
