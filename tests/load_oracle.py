"""Asks the real runtime whether models load."""

import json
import subprocess
import sys

# In a process of its own, with the default settings, as an application loads a model.
ORACLE = """
import json, sys, onnxruntime
for path in sys.stdin.read().splitlines():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], enable_fallback=0)
        print(json.dumps(""), flush=True)
    except Exception as error:
        print(json.dumps(str(error)), flush=True)
"""


def refusals(paths):
    """The runtime's reason for each, which is empty if it loads."""
    reasons = []
    while rest := paths[len(reasons) :]:
        listed = "\n".join(map(str, rest))
        result = subprocess.run([sys.executable, "-c", ORACLE], input=listed, capture_output=True, text=True)
        reasons += [*map(json.loads, result.stdout.splitlines()), *["crash"] * bool(result.returncode)]
    return reasons
