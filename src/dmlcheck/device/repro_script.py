"""Shows a fault of one ONNX Runtime provider. Needs only NumPy and that runtime.

Exits with 1 while the fault shows, 0 once it is gone, and 2 if this machine cannot tell.
"""

import argparse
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


def session_on_device(model: bytes, device_id: int) -> Any:
    options = ort.SessionOptions()
    options.enable_mem_pattern = False
    if not CASE["optimise"]:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in CASE["config"].items():
        options.add_session_config_entry(key, value)
    adapter = {"device_id": str(device_id)} if CASE["by_adapter"] else {}
    providers = [(CASE["provider"], {**adapter, **CASE["provider_options"]})]
    if CASE["provider"] not in ort.get_available_providers():
        if not CASE["plugin"]:
            raise RuntimeError(f"onnxruntime {ort.__version__} has no {CASE['provider']}")
        plugin = importlib.import_module(CASE["plugin"])
        ort.register_execution_provider_library(CASE["plugin"], plugin.get_library_path())
        devices = [device for device in ort.get_ep_devices() if device.ep_name == CASE["provider"]]
        if device_id >= len(devices):
            raise RuntimeError(f"there is no device {device_id}; {CASE['provider']} has {len(devices)}")
        options.add_provider_for_devices([devices[device_id]], CASE["provider_options"])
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


def expected_results() -> Any:
    """For each set of inputs. An error needs none, and the CPU may lack the operator."""
    if not CASE["reference"]:
        return [None] * len(CASE["inputs"])
    on_cpu = ort.InferenceSession((HERE / CASE["reference"]).read_bytes(), providers=["CPUExecutionProvider"])
    return [on_cpu.run(None, feeds_from(HERE / name)) for name in CASE["inputs"]]


def setup(device_id: int) -> str:
    """What must work before a failure means anything: the CPU, and a trivial model on the adapter."""
    expected_results()
    ones = np.ones(2, np.float32)
    session_on_device(bytes.fromhex(CASE["trivial_model"]), device_id).run(None, {"a": ones, "b": ones})
    return ""


def trial(device_id: int) -> str:
    on_device = session_on_device((HERE / "model.onnx").read_bytes(), device_id)
    for name, expected in zip(CASE["inputs"], expected_results()):  # noqa: B905 (it runs on Python 3.8)
        actual = on_device.run(None, feeds_from(HERE / name))
        if expected is not None and (found := difference(expected, actual)):
            return found
    return ""


STEPS = {"setup": (setup, "CANNOT TELL", 2), "trial": (trial, "FAULT", 1)}


def run_step(name: str, device_id: int) -> None:
    step, label, code = STEPS[name]
    try:
        problem = step(device_id)
    except UnicodeDecodeError as error:  # Windows wrote the message in its own code page.
        problem = error.object.decode("mbcs" if os.name == "nt" else "utf-8", "replace")
    except Exception as error:
        problem = str(error) or type(error).__name__
    if problem:
        print(f"{label}: {problem}", flush=True)
    os._exit(code if problem else 0)  # Some drivers crash when they are unloaded, which is not this fault.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device-id", type=int, default=CASE["device_id"], help="the adapter to run on")
    parser.add_argument("--step", choices=STEPS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if arguments.step:
        run_step(arguments.step, arguments.device_id)
    print(f"Recorded with {CASE['recorded']}.")
    print(f"Running with onnxruntime {ort.__version__} on device {arguments.device_id}.")
    print("Pass --device-id N to use another adapter.", flush=True)
    for name, (_, label, failed) in STEPS.items():  # Each has a process of its own: it may crash or hang.
        command = [sys.executable, __file__, "--step", name, "--device-id", str(arguments.device_id)]
        try:
            code = subprocess.run(command, timeout=CASE["timeout"]).returncode
        except subprocess.TimeoutExpired:
            print(f"{label}: no result after {CASE['timeout']} s")
            return failed
        if code not in (0, failed):
            print(f"{label}: the process crashed with exit code {code}")
        if code:
            return failed
    print("OK: the fault does not show")
    return 0


if __name__ == "__main__":
    sys.exit(main())
