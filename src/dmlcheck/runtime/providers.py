"""What differs between execution providers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# Each installs the one `onnxruntime` folder. Others, such as onnxruntime-genai, have their own.
BUILDS = re.compile(
    r"onnxruntime([-_](directml|windowsml|gpu|openvino|qnn|rocm|migraphx|cann|vitisai|azure|silicon|coreml"
    r"|webgpu|noopenmp|training([-_]cpu)?))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a session is made."""

    optimise: bool = True
    device_only: bool = False  # Fail rather than leave any node to the CPU.
    threads: int = 1  # 0 lets the runtime choose.
    config: Mapping[str, str] = field(default_factory=dict)  # Session configuration entries.
    options: Mapping[str, str] = field(default_factory=dict)  # Provider options.


NO_FUSION = Settings(config={"ep.dml.disable_graph_fusion": "1"})
NO_OPTIMISATION = Settings(optimise=False)


@dataclass(frozen=True, kw_only=True)
class Provider:
    """An execution provider, and how to select and configure it."""

    key: str
    title: str
    name: str
    remedy: str = ""  # How to get it.
    plugin: str | None = None  # The module that brings it, where the runtime itself lacks it.
    plugin_needs: tuple[int, int] = (0, 0)  # With an older runtime the plugin loads, and then misbehaves.
    by_adapter: bool = False  # Takes the DXGI index of an adapter as `device_id`.
    hang_resets_gpu: bool = False
    needs_shared_past: bool = False  # Its GroupQueryAttention expects the past in the present's buffer.
    unfused: Settings = field(default_factory=Settings)  # Its path for graphs with control flow.
    # To try when only the whole model fails.
    workarounds: Mapping[str, Settings] = field(default_factory=dict)


CPU = Provider(key="cpu", title="the CPU", name="CPUExecutionProvider")
DIRECTML = Provider(
    key="dml",
    title="DirectML",
    name="DmlExecutionProvider",
    remedy="it needs Windows and the onnxruntime-directml package (on Arm, onnxruntime-windowsml)",
    by_adapter=True,
    hang_resets_gpu=True,
    needs_shared_past=True,
    unfused=NO_FUSION,
    workarounds={
        "graph fusion off": NO_FUSION,
        "graph optimisations off": NO_OPTIMISATION,
        "metacommands off": Settings(options={"disable_metacommands": "true"}),
    },
)
WEBGPU = Provider(
    key="webgpu",
    title="WebGPU",
    name="WebGpuExecutionProvider",
    remedy="it needs the onnxruntime-ep-webgpu package and a GPU driver",
    plugin="onnxruntime_ep_webgpu",
    plugin_needs=(1, 25),
    workarounds={"graph optimisations off": NO_OPTIMISATION},
)
DEVICES = {"auto": DIRECTML, "dml": DIRECTML, "webgpu": WEBGPU}
