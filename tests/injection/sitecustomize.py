"""Injects faults into the real worker, below the runtime's own Python wrapper.

With "pretend", the runtime claims to have DirectML, and the CPU does that provider's work. This tests
how dmlcheck handles what DirectML says and does. It is no evidence of what DirectML says or does.
"""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

DML, CPU = "DmlExecutionProvider", "CPUExecutionProvider"
BROKEN = []  # The error of every later run on the device, in this process.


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
            self._model = parsed(model, is_path)
            self._faults = self._matching(self._model, options, (provider_options or [{}])[0])
            self._strike("create")
            if any(fault.get("has_kernel") for fault in self._faults):
                self._arguments = options, with_identities(self._model), False, False
        elif any(
            f.get("saturates") and has_signed_product(parsed(model, is_path).graph) for f in PLAN["faults"]
        ):
            self._faults = [{"nodes": [], "scale": 0.5}]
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
        if BROKEN and self._providers != [CPU]:
            raise native.RuntimeException(BROKEN[0])
        self._strike("run")
        for word in (word for fault in self._faults for word in fault.get("zeroes", ())):
            feeds = {name: 0 * data if word in name else data for name, data in feeds.items()}
        results = self._real.run(names, feeds, options)
        for fault in self._faults:
            if "scale" in fault and self._runs > fault.get("after_runs", 0):
                for i in self._outputs_of(fault["nodes"]) or [0]:
                    results[i] = (results[i].astype("float64") * float(fault["scale"])).astype(
                        results[i].dtype
                    )
        return results

    def _outputs_of(self, wanted):
        """The first output of each of these nodes, where it is an output of the session."""
        if not wanted:
            return []
        graph = self._model.graph
        written = {
            node.output[0] for node in graph.node if {node.name.rstrip("+"), node.op_type} & set(wanted)
        }
        return [index for index, output in enumerate(graph.output) if output.name in written]

    def _matching(self, model, options, provider_options):
        nodes = list(nodes_of(model.graph))
        names = {name for node in nodes for name in (node.name.rstrip("+"), node.op_type)}
        written = {name for node in nodes for name in node.output}
        weights = {tensor.name for tensor in model.graph.initializer}
        state = {
            "optimised": options.graph_optimization_level != ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
            "fused": entry(options, "ep.dml.disable_graph_fusion") != "1",
            "metacommands": provider_options.get("disable_metacommands") != "true",
            "alone": entry(options, "session.disable_cpu_ep_fallback") == "1",
            "shared": entry(options, "session.disable_cpu_ep_fallback") == "1" and len(nodes) > 1,
            "connected": any(written.intersection(node.input) - {""} for node in nodes),
            "device_id": provider_options.get("device_id"),
            "opset": model.opset_import[0].version if model.opset_import else None,
        }
        with Path(PLAN["log"]).open("a") as log:
            settings = {"mem_pattern": options.enable_mem_pattern, "options": provider_options}
            print(json.dumps({"pid": os.getpid(), "names": sorted(names), **settings, **state}), file=log)
        return [
            fault
            for fault in PLAN["faults"]
            if names.issuperset(fault["nodes"])
            and (not fault.get("placed") or set(fault["nodes"]) <= names_on_device(model.graph))
            and (not fault.get("adjacent") or feeds_directly(nodes, *fault["nodes"]))
            and all(fault.get(key, value) == value for key, value in state.items())
            and not (state["shared"] and len(fault["nodes"]) > 1 and not fault.get("shared"))  # Never fused.
            and (
                not fault.get("constant")
                or any(
                    node.name.rstrip("+") in fault["nodes"] and weights & set(node.input) for node in nodes
                )
            )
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
            if "breaks" in fault:
                BROKEN.append(fault["breaks"])
            if "log" in fault:
                with Path(fault["log"]).open("a") as log:
                    print("struck", file=log)
            if "error" not in fault:
                continue
            text = fault["error"].encode(fault.get("encoding", "utf-8")).decode()  # As pybind11 does.
            raise (RuntimeError if fault.get("plain") else native.RuntimeException)(text)


def parsed(model, is_path):
    return onnx.load_from_string(Path(model).read_bytes() if is_path else model)


def entry(options, key):
    try:
        return options.get_session_config_entry(key)
    except RuntimeError:
        return None


def with_identities(model):
    """Stands in for kernels that only the device has."""
    for node in model.graph.node:
        if node.domain == "com.microsoft":
            node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output, node.name))
    return model.SerializeToString()


def has_signed_product(graph):
    """Whether a MatMulInteger gets an int8 factor as it is, which a CPU without VNNI computes wrongly."""
    signed = {tensor.name for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.INT8}
    signed |= {info.name for info in graph.input if info.type.tensor_type.elem_type == onnx.TensorProto.INT8}
    return any(node.op_type == "MatMulInteger" and node.input[1] in signed for node in nodes_of(graph))


def names_on_device(graph):
    """Leaves out the nodes that DirectML would leave to the CPU: in float64, or behind a Compress."""
    nodes = list(nodes_of(graph))
    writer = {name: node for node in nodes for name in node.output}
    off = {info.name for info in graph.input if info.type.tensor_type.elem_type == onnx.TensorProto.DOUBLE}
    for name, node in writer.items():
        is_double = node.op_type == "Cast" and node.attribute[0].i == onnx.TensorProto.DOUBLE
        is_compressed = node.op_type == "Squeeze" and "Compress" in node.input[0]
        off |= {name} if is_double or is_compressed else set()
    return {name for node in nodes if not off.issuperset(node.input) for name in (node.name, node.op_type)}


def feeds_directly(nodes, first, second):
    written = {name for node in nodes if first in (node.name, node.op_type) for name in node.output}
    return any(second in (node.name, node.op_type) and written & set(node.input) for node in nodes)


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


if any("worker" in Path(word).parts or word == "--step" for word in sys.orig_argv):  # The latter is a repro.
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
    if PLAN["adapters"] is not None:
        windows = SimpleNamespace(adapters=lambda **_: PLAN["adapters"], loaded_library=lambda name: None)
        sys.modules["dmlcheck_worker.windows"] = windows
    print("Noise on stdout, before the worker has moved its protocol away.", flush=True)
