"""Shows a fault of one ONNX Runtime provider. Needs only NumPy and that runtime.

Exits with 1 while the fault shows, 0 once it is gone, and 2 if the provider cannot be used.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime as ort

ort.disable_telemetry_events()  # On Windows, the variable above is not enough.

CASE: Any = {}
HERE = Path(__file__).resolve().parent


def session_on_device(model: bytes) -> Any:
    options = ort.SessionOptions()
    options.enable_mem_pattern = False
    if not CASE["optimise"]:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in CASE["config"].items():
        options.add_session_config_entry(key, value)
    providers = [(CASE["provider"], CASE["provider_options"])]
    if CASE["provider"] not in ort.get_available_providers():
        try:
            plugin = importlib.import_module(CASE["plugin"])
        except (ImportError, ValueError):
            print(f"{CASE['provider']} is not available in onnxruntime {ort.__version__}")
            sys.exit(2)
        ort.register_execution_provider_library(CASE["plugin"], plugin.get_library_path())
        devices = [device for device in ort.get_ep_devices() if device.ep_name == CASE["provider"]]
        if not devices:
            print(f"{CASE['provider']} finds no device")
            sys.exit(2)
        options.add_provider_for_devices(devices[:1], {})
        providers = []
    session = ort.InferenceSession(model, options, providers=providers or None, enable_fallback=0)
    session.disable_fallback()
    if CASE["provider"] not in session.get_providers():
        raise RuntimeError("the session could not be made, and the runtime fell back to the CPU")
    return session


def feeds_from(path: Path) -> Any:
    feeds: Any = {name: [] for name in CASE["sequences"]}
    for key, array in np.load(path).items():
        array = array.astype(object) if array.dtype.kind == "U" else array
        if key.rpartition("#")[0] in CASE["sequences"]:
            feeds[key.rpartition("#")[0]].append(array)
        else:
            feeds[key] = array
    return feeds


def difference(expected: Any, actual: Any) -> str:
    if isinstance(expected, list):
        if len(expected) != len(actual):
            return f"{len(actual)} tensors where the CPU gives {len(expected)}"
        return "; ".join(filter(None, map(difference, expected, actual)))
    if np.shape(expected) != np.shape(actual):
        return f"shape {np.shape(actual)} where the CPU gives {np.shape(expected)}"
    if not CASE["compare_values"]:
        return ""
    if expected.dtype.kind != "f" and not CASE["atol"]:
        wrong = expected != actual
    else:
        expected, actual = expected.astype(np.float64), actual.astype(np.float64)
        wrong = ~np.isclose(actual, expected, CASE["rtol"], CASE["atol"]) & ~np.isnan(expected)
        large = np.isfinite(expected) & (np.abs(expected) > 100 * CASE["atol"] * CASE["bias"])
        if (
            CASE["bias"]
            and large.any()
            and abs(np.median(actual[large] / expected[large]) - 1) > CASE["bias"]
        ):
            return "the values are all a little off, in the same direction"
    if not wrong.any():
        return ""
    return f"{wrong.sum()} of {wrong.size} values differ; first: {actual[wrong][0]}, CPU {expected[wrong][0]}"


def trial() -> None:
    model = (HERE / "model.onnx").read_bytes()
    on_cpu = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    try:
        on_device = session_on_device(model)
        for name in CASE["inputs"]:
            feeds = feeds_from(HERE / name)
            if found := difference(on_cpu.run(None, feeds), on_device.run(None, feeds)):
                sys.exit(f"FAULT: {found}")
    except UnicodeDecodeError as error:  # Windows wrote the message in its own code page.
        sys.exit(f"FAULT: {error.object.decode('mbcs' if os.name == 'nt' else 'utf-8', 'replace')}")
    except Exception as error:
        sys.exit(f"FAULT: {error}")
    print("OK: the provider agrees with the CPU", flush=True)
    os._exit(0)  # Some drivers crash when they are unloaded, which is not this fault.


def main() -> int:
    """The trial has a process of its own, since the fault may be a crash or a hang."""
    try:
        code = subprocess.run([sys.executable, __file__, "--trial"], timeout=CASE["timeout"]).returncode
    except subprocess.TimeoutExpired:
        print(f"FAULT: no result after {CASE['timeout']} s")
        return 1
    if code not in (0, 1, 2):
        print(f"FAULT: the process crashed with exit code {code}")
    return code if code in (0, 2) else 1


if __name__ == "__main__":
    if "--trial" in sys.argv:
        trial()
    sys.exit(main())
