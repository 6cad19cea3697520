"""Checks this machine: the runtime, the adapters, the DirectML.dll in use, and a trivial model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dmlcheck._version import __version__
from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.doctor.checkup import Checkup, Item
from dmlcheck.commands.doctor.versions import DIRECTML, check_directml
from dmlcheck.commands.explain.explanation import diagnose
from dmlcheck.commands.explain.knowledge import step
from dmlcheck.commands.explain.parse import read_log
from dmlcheck.errors import UsageError
from dmlcheck.options import Options
from dmlcheck.runtime import providers
from dmlcheck.runtime.binaries import DamagedBinary, read_binary
from dmlcheck.runtime.client import WorkerDied, WorkerError
from dmlcheck.runtime.runner import CannotOpen, Runner

QUERY_TIMEOUT = 30.0
ADD_GPU = (
    "Install the GPU's driver. A virtual machine needs a GPU passed through to it. "
    "Without a GPU, `--adapter warp` runs DirectML in software."
)


class DllReportingRunner(Runner):
    """Asks which DLL was loaded before the worker ends. That matters most when the trivial model failed."""

    def close(self) -> None:
        if self.alive and DIRECTML not in self.adapter:
            with suppress(WorkerDied, WorkerError):
                self.adapter |= self.worker.call("pin", QUERY_TIMEOUT)
        super().close()


def check_machine(options: Options) -> Checkup:
    provider = providers.DEVICES[options.provider]
    items = [Item("ok", "dmlcheck", __version__)]
    with _runner(options, options.wanted_adapter) as device:
        try:
            worker = device.worker
        except WorkerDied as error:
            raise UsageError(str(error)) from None
        try:
            environment = worker.environment
            installation = worker.call("installation", QUERY_TIMEOUT)
        except (WorkerDied, WorkerError) as error:
            reinstall = step("reinstall").text
            remedy = f"{reinstall} Outside Windows, install `onnxruntime` instead."
            if "DLL load failed" in str(error):
                remedy = f"{step('visual-c').text} If that does not help: {reinstall}"
            return Checkup((*items, Item("problem", "onnxruntime", str(error), remedy)))

        wants_directml = provider is providers.DIRECTML
        needs_gpu = (
            wants_directml and _on_windows(environment) and options.wanted_adapter not in ("warp", "npu")
        )
        items += _runtime(environment, installation["distributions"])
        items += _adapters(installation["adapters"], needs_gpu=needs_gpu)
        if wants_directml and provider.name not in environment["providers"]:
            return Checkup((*items, _no_directml(environment, options)))
        trials = [_trivial_model(device)]
    for gpu in device.adapter.get("not_tried", ()) if options.wanted_adapter == "all" else ():
        with _runner(options, gpu["device_id"]) as other:
            trials.append(_trivial_model(other))
    if wants_directml:
        items.append(_loaded_directml(device.adapter.get(DIRECTML), environment))
    return Checkup((*items, *trials), device_works=all(trial.state == "ok" for trial in trials))


def _runner(options: Options, adapter: int | str | None) -> Runner:
    return DllReportingRunner(providers.DEVICES[options.provider], options.python, adapter, options.runtime)


def _on_windows(environment: Mapping[str, Any]) -> bool:
    return bool(environment["platform"].startswith("Windows"))


def _package(environment: Mapping[str, Any]) -> str:
    """The build of onnxruntime for this machine. On Arm, one suits both a native and an x64 Python."""
    if not _on_windows(environment):
        return "onnxruntime"
    return "onnxruntime-windowsml" if environment["platform"].endswith("ARM64") else "onnxruntime-directml"


def _runtime(environment: Mapping[str, Any], packages: Mapping[str, str]) -> Iterator[Item]:
    yield Item("ok", "system", environment["platform"])
    yield Item(
        "ok",
        "Python",
        f"{environment['python']} for {environment['interpreter']}, {environment['executable']}",
    )
    available = ", ".join(environment["providers"])
    yield Item("ok", "onnxruntime", f"{environment['onnxruntime']}, with {available}")
    if environment["runtime"]:
        yield Item("ok", "library", environment["runtime"])
    listed = [f"{name} {version}" for name, version in sorted(packages.items())]
    builds = [name for name in sorted(packages) if providers.BUILDS.fullmatch(name)]
    if len(builds) > 1:
        keep = _package(environment)
        remedy = f"Remove all, then install one: `pip uninstall {' '.join(builds)}`, `pip install {keep}`."
        text = f"{', '.join(listed)}; {' and '.join(builds)} overwrite each other's files"
        yield Item("problem", "packages", text, remedy)
    elif listed:
        yield Item("ok", "packages", ", ".join(listed))


def _adapters(adapters: Sequence[Mapping[str, Any]], *, needs_gpu: bool) -> Iterator[Item]:
    gpus = [adapter for adapter in adapters if adapter["kind"] == "gpu"]
    for adapter in adapters:
        name, driver = f"{_flag(adapter)}: {adapter['name']}", f"driver {adapter['driver'] or 'unknown'}"
        if adapter["kind"] == "warp":
            yield Item("note", "adapter", f"{name}; a software adapter, which is used only on request")
        elif adapter["kind"] == "npu":
            yield Item("ok", "adapter", f"{name}, {driver}")
        else:
            roles = "; the fastest, which dmlcheck uses by default" * (adapter is gpus[0])
            roles += "; C#, C++ and Node.js programs usually get this one" * (adapter["device_id"] == 0)
            text = f"{name}, {adapter['memory'] / 2**30:.1f} GiB, {driver}"
            yield Item("ok", "adapter", text + roles if len(gpus) > 1 else text)
    if needs_gpu and not adapters:
        yield Item("unknown", "adapter", "Windows listed no adapter")
    elif needs_gpu and not gpus:
        yield Item("problem", "adapter", "there is no hardware GPU", ADD_GPU)


def _flag(adapter: Mapping[str, Any]) -> str:
    """The flag that chooses it."""
    kind = adapter.get("kind", "gpu")
    return f"--device-id {adapter.get('device_id', 0)}" if kind == "gpu" else f"--adapter {kind}"


def _no_directml(environment: Mapping[str, Any], options: Options) -> Item:
    if not _on_windows(environment):
        text = "exists only on Windows. Here dmlcheck predicts what DirectML does, and runs models on the CPU"
        if not options.names_provider:
            return Item("note", "DirectML", text)
        flag = "--adapter" if options.adapter else "--provider dml"
        return Item("problem", "DirectML", text, f"Leave out `{flag}`, or run this on Windows.")
    package = _package(environment)
    if options.runtime:
        remedy = "Take the library from the NuGet package Microsoft.ML.OnnxRuntime.DirectML."
    elif environment["interpreter"] == "win32":
        remedy = f"There is no 32-bit package. Pass a 64-bit Python that has {package} as `--python`."
    else:
        remedy = f"Uninstall every onnxruntime package, then run `pip install {package}`."
    return Item("problem", "DirectML", "this onnxruntime is built without DirectML", remedy)


def _trivial_model(device: Runner) -> Item:
    title = device.provider.title
    try:
        device.open()
    except CannotOpen as error:
        cause, remedy = _cause_and_remedy(error.cause, device.provider)
        return Item(
            "problem", title, f"on {name}, {cause}" if (name := device.adapter.get("name")) else cause, remedy
        )
    where = _flag(device.adapter)
    text = f"a trivial model ran correctly on {device.adapter.get('name') or 'the device'} ({where})"
    if device.provider is not providers.DIRECTML:
        text += ". This says nothing about DirectML"
    return Item("ok", title, text)


def _cause_and_remedy(cause: str, provider: providers.Provider) -> tuple[str, str]:
    if provider is not providers.DIRECTML:
        return cause, f"{provider.remedy[:1].upper()}{provider.remedy[1:]}."
    steps = "Solve any problem above first. Then try another `--adapter`, or install the newest driver."
    log = read_log(cause)
    if error := next((error for error in log.errors if error.concerns_directml), None):
        advice = diagnose(error, log).advice
        meaning = f"{advice.meaning} " if error.before_model else ""
        return f"even a trivial model fails, with {advice.title}", meaning + steps
    return cause, steps


def _loaded_directml(path: str | None, environment: Mapping[str, Any]) -> Item:
    if path is None:
        return Item("unknown", DIRECTML, "cannot tell which copy was loaded")
    version = None
    with suppress(DamagedBinary):
        version = read_binary(Path(path)).version
    restore = f"Restore the DLL of the package: run `pip install --force-reinstall {_package(environment)}`."
    remedy = step("ship-dll").text if environment["runtime"] else restore
    item = check_directml(version, parse_version(environment["onnxruntime"]), path, remedy)
    if item.state == "ok" and re.search(r"[\\/](system32|syswow64)[\\/]", path, re.IGNORECASE):
        return Item("note", DIRECTML, f"{item.text}; new enough, but it is Windows' own copy", remedy)
    return item
