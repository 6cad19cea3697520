"""Writes a folder that shows one device finding to someone who does not have dmlcheck."""

import itertools
import math
import pprint
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from dmlcheck._version import __version__
from dmlcheck.device.anonymize import Anonymizer
from dmlcheck.device.fault import Fault
from dmlcheck.device.sub_model import SubModelRun
from dmlcheck.errors import UsageError
from dmlcheck.model.build import build
from dmlcheck.model.extract import joined
from dmlcheck.model.tensor_info import is_native
from dmlcheck.results import Finding
from dmlcheck.runtime.runner import COMPILE_FACTOR, Runner, probe_model
from dmlcheck.text import plain
from dmlcheck.trace.values import TracedTensor
from dmlcheck.transforms.references import with_references

_LISTED_NODES = 20


def sharing_notice(has_user_data: bool) -> str:
    """What to know before the folder is sent to someone."""
    data = "your own input data, or values computed from it, and weights"
    content = data if has_user_data else "weights and values"
    return f"It contains {content} from the model: check that you may share them."


def write_repro(
    root: Path,
    finding: Finding,
    fault: Fault,
    failing: SubModelRun,
    runner: Runner,
    environment: Mapping[str, str],
    notice: str,
) -> Path:
    name = re.sub(
        r"[^A-Za-z0-9-]", "", "-".join([finding.rule, *(node.op[:40] for node in finding.nodes[:1])])
    )
    folder = None
    try:
        folder = _new_folder(root, name)
        model = onnx.load_from_string(joined(failing.sub_model.pieces))
        anonymizer = Anonymizer(model)
        anonymizer.clean(model)
        report = _report(finding, model, environment, notice, anonymizer)  # Before inputs are embedded.
        runs = [
            {anonymizer.name(value.name): tensor for value, tensor in run.items()} for run in failing.runs
        ]
        fed = _embed_what_numpy_lacks(model, runs[0])
        reference = "model.onnx" if fault.is_wrong_result else None
        if reference and failing.needs_reference:
            reference = "reference.onnx"
            onnx.save(with_references(build(model, folder / reference)).proto, folder / reference)
        inputs = ["inputs.npz", *(f"inputs-{number}.npz" for number in range(2, len(runs) + 1))]
        onnx.save(model, folder / "model.onnx")
        for file, tensors in zip(inputs, runs, strict=True):
            _write_npz(folder / file, {name: tensors[name] for name in fed})
        sequences = [name for name in fed if isinstance(runs[0][name].data, list)]
        recorded = anonymizer.text(_recorded(environment, runner))
        case = {"recorded": recorded, "inputs": inputs, "sequences": sequences, "reference": reference}
        (folder / "repro.py").write_text(_script(fault, failing, runner, case), "utf-8")
        (folder / "report.md").write_text(report, "utf-8")
    except BaseException as error:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise UsageError(f"--repro {root}: cannot write there: {error.strerror}") from None
        raise
    return folder


def _new_folder(root: Path, name: str) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    folder, numbers = root / name, itertools.count(2)
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            folder = root / f"{name}-{next(numbers)}"


def _embed_what_numpy_lacks(model: onnx.ModelProto, tensors: Mapping[str, TracedTensor]) -> list[str]:
    """Turns inputs of types such as bfloat16 into initializers. Returns the inputs that remain."""
    remaining = []
    for name, tensor in tensors.items():
        if isinstance(tensor.data, np.ndarray) and not is_native(tensor.data.dtype):
            model.graph.initializer.append(numpy_helper.from_array(tensor.data, name))
            model.graph.input.remove(next(info for info in model.graph.input if info.name == name))
        elif tensor.data is not None:
            remaining.append(name)
    return remaining


def _write_npz(path: Path, tensors: Mapping[str, TracedTensor]) -> None:
    """np.savez takes names as keyword arguments, and an input may well be called "file"."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, tensor in tensors.items():
            is_list = isinstance(tensor.data, list)
            for index, array in enumerate(tensor.data if is_list else [tensor.data]):
                with archive.open(
                    f"{name}{f'#{index}' if is_list else ''}.npy", "w", force_zip64=True
                ) as file:
                    np.save(file, array.astype(str) if array.dtype.kind == "O" else array)


def _recorded(environment: Mapping[str, str], runner: Runner) -> str:
    """The library and the adapter that showed the fault."""
    library = f" ({environment['runtime']})" if "runtime" in environment else ""
    text = f"onnxruntime {environment['onnxruntime']}{library} on {environment['adapter']}"
    if runner.adapter.get("kind", "gpu") != "gpu":
        text += ". This script cannot select such an adapter, and uses a GPU"
    return plain(text)


def _script(fault: Fault, failing: SubModelRun, runner: Runner, case: Mapping[str, object]) -> str:
    provider = runner.provider
    constants = {
        "provider": provider.name,
        "plugin": provider.plugin,
        "by_adapter": provider.by_adapter,
        "device_id": runner.adapter.get("device_id") or 0,
        "provider_options": dict(failing.settings.options),
        "optimise": failing.settings.optimise,
        "config": dict(failing.settings.config),
        **case,
        "compare_values": fault.kind in ("values", "non-finite"),
        "rtol": fault.tolerance.rtol,
        "atol": float(f"{fault.tolerance.atol:.3g}"),
        "bias": fault.tolerance.bias if math.isfinite(fault.tolerance.bias) else 0,
        "timeout": math.ceil(runner.timeout * COMPILE_FACTOR) + 10,  # It has to start Python, too.
        "trivial_model": probe_model().hex(),
    }
    template = Path(__file__).with_name("repro_script.py").read_text("utf-8")
    return template.replace("CASE: Any = {}", f"CASE: Any = {pprint.pformat(constants, sort_dicts=False)}")


def _report(
    finding: Finding,
    model: onnx.ModelProto,
    environment: Mapping[str, str],
    notice: str,
    anonymizer: Anonymizer,
) -> str:
    def block(lines: list[str]) -> str:  # Indented, since names from the model must stay plain text.
        return "\n".join(f"    {plain(line)}" for line in lines)

    outline = onnx.ModelProto()
    outline.CopyFrom(model)
    for tensor in outline.graph.initializer:
        if math.prod(tensor.dims) > 16:
            tensor.CopyFrom(onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type))
    graph = onnx.printer.to_text(outline).splitlines()
    nodes = [f"{node.op} {anonymizer.name(node.path)}" for node in finding.nodes[:_LISTED_NODES]]
    versions = [f"{key}: {value}" for key, value in {**environment, "dmlcheck": __version__}.items()]
    title = anonymizer.text(finding.message)
    sections = (
        f"# {title[0].upper()}{title[1:]}",
        f"## What happens\n\n{block([*nodes, *map(anonymizer.text, finding.details)])}",
        "## To reproduce\n\nRun `python repro.py` in the attached folder. It needs only NumPy and "
        "onnxruntime. It exits with code 1 if the fault occurs, and with 2 if the adapter cannot run even a "
        f"trivial model. `--device-id N` selects another adapter.\n\n{notice}",
        f"## Model\n\n{block([line[:300] for line in graph[:60]])}",
        f"## Environment\n\n{block([*map(anonymizer.text, versions)])}",
    )
    return "\n\n".join(sections) + "\n"
