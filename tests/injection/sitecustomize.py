"""Injects faults into the real worker, below the runtime's own Python wrapper.

With "pretend", the runtime claims to have DirectML, and the CPU does that provider's work. This tests
how dmlcheck handles what DirectML says and does. It is no evidence of what DirectML says or does.
"""

import json
import os
import sys
import time
from pathlib import Path

DML, CPU = "DmlExecutionProvider", "CPUExecutionProvider"


class NativeSession:
    """Stands in for the runtime's C++ session."""

    def __init__(self, options, model, is_path, read_config):
        self._arguments = options, model, is_path, read_config
        self._runs = 0

    def __getattr__(self, name):
        return getattr(self._real, name)

    def initialize_session(self, providers, provider_options, disabled):
        options, model, is_path, _ = self._arguments
        self._providers, self._faults = providers, []
        if providers != [CPU]:
            data = Path(model).read_bytes() if is_path else model
            self._faults = self._matching(onnx.load_from_string(data), options, (provider_options or [{}])[0])
            self._strike("create")
        if DML in providers:
            providers, provider_options = [CPU], [{}]
            if entry(options, "session.disable_cpu_ep_fallback"):
                options.add_session_config_entry("session.disable_cpu_ep_fallback", "0")
        self._real = RealSession(*self._arguments)
        self._real.initialize_session(providers, provider_options, disabled)

    def get_providers(self):
        return [DML, CPU] if DML in self._providers else self._real.get_providers()

    def run(self, names, feeds, options):
        self._runs += 1
        self._strike("run")
        results = self._real.run(names, feeds, options)
        for fault in self._faults:
            if "scale" in fault and self._runs > fault.get("after_runs", 0):
                results[0] = (results[0].astype("float64") * float(fault["scale"])).astype(results[0].dtype)
        return results

    def _matching(self, model, options, provider_options):
        names = {name for node in nodes_of(model.graph) for name in (node.name, node.op_type)}
        state = {
            "optimised": options.graph_optimization_level != ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
            "fused": entry(options, "ep.dml.disable_graph_fusion") != "1",
            "metacommands": provider_options.get("disable_metacommands") != "true",
            "alone": len(model.graph.node) == 1 and entry(options, "session.disable_cpu_ep_fallback") == "1",
        }
        with Path(PLAN["log"]).open("a") as log:
            settings = {"mem_pattern": options.enable_mem_pattern, "options": provider_options}
            print(json.dumps({"pid": os.getpid(), "names": sorted(names), **settings, **state}), file=log)
        return [
            fault
            for fault in PLAN["faults"]
            if names.issuperset(fault["nodes"])
            and all(fault.get(key, value) == value for key, value in state.items())
        ]

    def _strike(self, phase):
        for fault in self._faults:
            if fault.get("at") != phase or (phase == "run" and self._runs <= fault.get("after_runs", 0)):
                continue
            if "once" in fault:  # A file, so that the next worker knows.
                if Path(fault["once"]).exists():
                    continue
                Path(fault["once"]).touch()
            if fault.get("kill"):  # As the out-of-memory killer does.
                os.kill(os.getpid(), 1 if sys.platform == "win32" else 9)
            if fault.get("crash"):
                os.abort()
            time.sleep(fault.get("hang", 0))
            text = fault["error"].encode(fault.get("encoding", "utf-8")).decode()  # As pybind11 does.
            raise (RuntimeError if fault.get("plain") else native.RuntimeException)(text)


def entry(options, key):
    try:
        return options.get_session_config_entry(key)
    except RuntimeError:
        return None


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


if "worker" in Path(sys.orig_argv[-1]).parts:
    import onnx
    import onnxruntime as ort
    from onnxruntime.capi import _pybind_state as native

    PLAN = json.loads(os.environ["DMLCHECK_TEST_FAULTS"])
    RealSession, native.InferenceSession = native.InferenceSession, NativeSession
    if PLAN["pretend"]:
        ort.get_available_providers = native.get_available_providers = lambda: [DML, CPU]
        ort.__version__ = PLAN["pretend"]
    if PLAN["pretend"] and PLAN["pretend"] < "1.23":  # These ignore enable_fallback.
        construct = ort.InferenceSession.__init__
        ort.InferenceSession.__init__ = lambda *args, enable_fallback=1, **kwargs: construct(*args, **kwargs)
    print("Noise on stdout, before the worker has moved its protocol away.", flush=True)
