"""The worker's calls to DXGI, DXCore and Direct3D, under Wine, on the library in stand_in/."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, missing

pytestmark = pytest.mark.wine
SOURCES = Path(__file__).with_name("stand_in")
COMPILER = "x86_64-w64-mingw32-gcc"
HEADERS = Path("/usr/include/directx")
QUEUE = "D3D12_COMMAND_QUEUE_PRIORITY_NORMAL D3D12_COMMAND_QUEUE_FLAG_DISABLE_GPU_TIMEOUT, node mask 0"
DIRECTML = "DMLCreateDevice1 device, flags 0, level 5000"


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """The lines of one run of drive.py, by their heading."""
    python = os.environ.get("DMLCHECK_TEST_WINDOWS_PYTHON") or missing("no Wine rig: see docs/testing.md")
    if not shutil.which(COMPILER) or not HEADERS.exists():
        missing("no mingw-w64 or no DirectX-Headers: see docs/testing.md")
    folder = tmp_path_factory.mktemp("stand_in")
    (folder / "directx").symlink_to(HEADERS)  # The other headers in its parent are for Linux.
    sources = SOURCES / "graphics.c", SOURCES / "dxcore.cpp"
    flags = "-w", "-shared", "-static", f"-I{folder}", "-o", folder / "stand_in.dll"
    subprocess.run([COMPILER, *sources, "-lstdc++", *flags], check=True)
    command = python, f"Z:{SOURCES / 'drive.py'}", f"Z:{folder / 'stand_in.dll'}"
    env = {**os.environ, "PYTHONPATH": f"Z:{ROOT / 'src'}"}
    result = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    sections = (section.splitlines() for section in result.stdout.split("# ")[1:])
    return {heading: lines for heading, *lines in sections}


def test_the_fastest_gpu_is_listed_first_and_keeps_its_index(said):
    assert said["adapters"] == [
        "gpu 1 'Discrete GPU' 31.0.15.50000 8",
        r"gpu 0 'Integrated\xae GPU' 31.0.15.50000 16",
        "warp 2 'Software' 31.0.15.50000 0",
        "npu None 'Neural Unit' 32.0.100.3104 0",
        "leaked 0",
    ]


def test_without_a_ranking_the_gpu_with_the_most_memory_is_first(said):
    assert [line[:5] for line in said["old adapters"][:-1]] == ["gpu 0", "gpu 1", "warp ", "npu N"]
    assert said["old adapters"][-1] == "leaked 0"


def test_warp_gets_the_level_and_the_queue_of_a_gpu(said):
    assert said["warp"] == [
        "EnumWarpAdapter",
        "D3D12CreateDevice warp D3D_FEATURE_LEVEL_11_0",
        f"CreateCommandQueue D3D12_COMMAND_LIST_TYPE_DIRECT {QUEUE}",
        DIRECTML,
        "kept 3",
    ]


def test_an_npu_gets_the_core_level_or_else_the_generic_one_and_a_compute_queue(said):
    start = ["GetAdapterByLuid", "D3D12CreateDevice the_npu D3D_FEATURE_LEVEL_1_0_CORE"]
    end = [f"CreateCommandQueue D3D12_COMMAND_LIST_TYPE_COMPUTE {QUEUE}", DIRECTML, "kept 3"]
    assert said["old npu"] == [*start, *end]
    assert said["npu"] == [*start, "D3D12CreateDevice the_npu LEVEL_1_0_GENERIC", *end]


def test_a_removed_device_says_which_and_why(said):
    assert said["removed"] == [
        "None",
        "the DirectML device was removed, with 8007000E",
        "the Direct3D device was removed, with 887A0006",
    ]


def test_wine_itself_has_neither_warp_nor_an_npu(said):
    assert said["Wine itself"] == [
        "warp is refused with OSError",
        "npu is refused with this machine has no NPU that the provider can use",
    ]
