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
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.advice import advise, headline
from dmlcheck.commands.explain.parse import read_log
from dmlcheck.errors import UsageError
from dmlcheck.options import Options
from dmlcheck.runtime import providers
from dmlcheck.runtime.binaries import DamagedBinary, read_binary
from dmlcheck.runtime.client import WorkerDied, WorkerError
from dmlcheck.runtime.runner import CannotOpen, Runner

QUERY_TIMEOUT = 30.0
ADD_GPU = "Install the GPU's driver. A virtual machine needs a GPU passed through to it."
RESTORE_DLL = "Restore the DLL of the package: run `pip install --force-reinstall onnxruntime-directml`."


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
    with DllReportingRunner(provider, options.python, options.device_id) as device:
        try:
            worker = device.worker
        except WorkerDied as error:
            raise UsageError(str(error)) from None
        try:
            environment = worker.environment
            installation = worker.call("installation", QUERY_TIMEOUT)
        except (WorkerDied, WorkerError) as error:
            remedy = f"{do.REINSTALL_RUNTIME} Outside Windows, install `onnxruntime` instead."
            if "DLL load failed" in str(error):
                remedy = f"{do.INSTALL_VC_RUNTIME} If that does not help: {do.REINSTALL_RUNTIME}"
            return Checkup((*items, Item("problem", "onnxruntime", str(error), remedy)))

        on_windows = environment["platform"].startswith("Windows")
        wants_directml = provider is providers.DIRECTML
        items += _runtime(environment, installation["distributions"], on_windows)
        items += _adapters(installation["adapters"], needed=on_windows and wants_directml)
        if wants_directml and provider.name not in environment["providers"]:
            return Checkup((*items, _no_directml(environment["platform"], options)))
        trial = _trivial_model(device)
        if wants_directml:
            items.append(_loaded_directml(device.adapter.get(DIRECTML), environment["onnxruntime"]))
        return Checkup((*items, trial), device_works=trial.state == "ok")


def _runtime(environment: Mapping[str, Any], packages: Mapping[str, str], on_windows: bool) -> Iterator[Item]:
    yield Item("ok", "system", environment["platform"])
    yield Item("ok", "Python", f"{environment['python']}, {environment['executable']}")
    available = ", ".join(environment["providers"])
    yield Item("ok", "onnxruntime", f"{environment['onnxruntime']}, with {available}")
    listed = [f"{name} {version}" for name, version in sorted(packages.items())]
    builds = [name for name in sorted(packages) if providers.BUILDS.fullmatch(name)]
    if len(builds) > 1:
        keep = "onnxruntime-directml" if on_windows else "onnxruntime"
        remedy = f"Remove all, then install one: `pip uninstall {' '.join(builds)}`, `pip install {keep}`."
        text = f"{', '.join(listed)}; {' and '.join(builds)} overwrite each other's files"
        yield Item("problem", "packages", text, remedy)
    elif listed:
        yield Item("ok", "packages", ", ".join(listed))


def _adapters(adapters: Sequence[Mapping[str, Any]], *, needed: bool) -> Iterator[Item]:
    for adapter in adapters:
        name = f"--device-id {adapter['device_id']}: {adapter['name']}"
        if adapter["software"]:
            yield Item("note", "adapter", f"{name}; a software adapter, which DirectML refuses")
        else:
            memory = f"{adapter['memory'] / 2**30:.1f} GiB"
            yield Item("ok", "adapter", f"{name}, {memory}, driver {adapter['driver'] or 'unknown'}")
    if needed and not adapters:
        yield Item("unknown", "adapter", "Windows listed no adapter")
    elif needed and all(adapter["software"] for adapter in adapters):
        yield Item("problem", "adapter", "there is no hardware GPU", ADD_GPU)


def _no_directml(platform: str, options: Options) -> Item:
    if not platform.startswith("Windows"):
        text = "exists only on Windows. Here dmlcheck predicts what DirectML does, and runs models on the CPU"
        if options.provider == "auto":
            return Item("note", "DirectML", text)
        return Item("problem", "DirectML", text, "Leave out `--provider dml`, or run this on Windows.")
    if not platform.endswith("AMD64"):
        remedy = "Pass an x64 Python that has onnxruntime-directml as `--python`."
        return Item("problem", "DirectML", "its package is built for x64 Python only", remedy)
    return Item("problem", "DirectML", "this onnxruntime is built without DirectML", do.REINSTALL_RUNTIME)


def _trivial_model(device: Runner) -> Item:
    title = device.provider.title
    try:
        device.open()
    except CannotOpen as error:
        return Item("problem", title, *_cause_and_remedy(error.cause, device.provider))
    where = f"--device-id {device.adapter.get('device_id', 0)}"
    text = f"a trivial model ran correctly on {device.adapter.get('name') or 'the device'} ({where})"
    if device.provider is not providers.DIRECTML:
        text += ". This says nothing about DirectML"
    return Item("ok", title, text)


def _cause_and_remedy(cause: str, provider: providers.Provider) -> tuple[str, str]:
    if provider is not providers.DIRECTML:
        return cause, f"{provider.remedy[:1].upper()}{provider.remedy[1:]}."
    steps = f"Solve any problem above first. Then try another `--device-id`. {do.UPDATE_DRIVER}"
    log = read_log(cause)
    if error := next((error for error in log.errors if error.concerns_directml), None):
        meaning = f"{advise(error, log).meaning} " if error.before_model else ""
        return f"even a trivial model fails, with {headline(error)}", meaning + steps
    return cause, steps


def _loaded_directml(path: str | None, runtime: str) -> Item:
    if path is None:
        return Item("unknown", DIRECTML, "cannot tell which copy was loaded")
    version = None
    with suppress(DamagedBinary):
        version = read_binary(Path(path)).version
    item = check_directml(version, parse_version(runtime), path, RESTORE_DLL)
    if item.state == "ok" and re.search(r"[\\/](system32|syswow64)[\\/]", path, re.IGNORECASE):
        return Item("note", DIRECTML, f"{item.text}; new enough, but it is Windows' own copy", RESTORE_DLL)
    return item
