"""Checks this machine: the runtime, the adapters, the DirectML.dll in use, and a trivial model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dmlcheck._version import __version__
from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.doctor.binaries import DamagedBinary, read_binary
from dmlcheck.commands.doctor.checkup import Check
from dmlcheck.commands.doctor.versions import DIRECTML, judge_directml
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.advice import advise, headline
from dmlcheck.commands.explain.parse import read_log
from dmlcheck.errors import UsageError
from dmlcheck.options import Options
from dmlcheck.runtime import providers
from dmlcheck.runtime.client import WorkerDied, WorkerError
from dmlcheck.runtime.runner import CannotOpen, Runner

QUESTION_TIMEOUT = 30.0
GIVE_GPU = "Install the GPU's driver. A virtual machine needs a GPU passed through to it."
RESTORE_DLL = (
    "Reinstall the package, which brings its own: `pip install --force-reinstall onnxruntime-directml`."
)


class Examination(NamedTuple):
    checks: list[Check]
    device_works: bool


class ExaminedDevice(Runner):
    def close(self) -> None:
        """Which DLL was loaded matters most when the trivial model failed, so ask before the worker goes."""
        if self.alive and DIRECTML not in self.adapter:
            with suppress(WorkerDied, WorkerError):
                self.adapter |= self.worker.call("pin", QUESTION_TIMEOUT)
        super().close()


def examine(options: Options) -> Examination:
    provider = providers.DEVICES[options.provider]
    checks = [Check("ok", "dmlcheck", __version__)]
    with ExaminedDevice(provider, options.python, options.device_id) as device:
        try:
            worker = device.worker
        except WorkerDied as error:
            raise UsageError(str(error)) from None
        try:
            environment = worker.environment
            installation = worker.call("installation", QUESTION_TIMEOUT)
        except (WorkerDied, WorkerError) as error:
            return Examination([*checks, Check("problem", "onnxruntime", str(error), _revive(error))], False)

        on_windows = environment["platform"].startswith("Windows")
        wants_directml = provider is providers.DIRECTML
        checks += _runtime(environment, installation["distributions"], on_windows)
        checks += _adapters(installation["adapters"], needed=on_windows and wants_directml)
        if wants_directml and provider.name not in environment["providers"]:
            return Examination([*checks, _no_directml(environment["platform"], options)], False)
        trial = _trivial_model(device)
        if wants_directml:
            checks.append(_loaded_directml(device.adapter.get(DIRECTML), environment["onnxruntime"]))
        return Examination([*checks, trial], trial.state == "ok")


def _revive(error: Exception) -> str:
    if "DLL load failed" in str(error):
        return f"{do.INSTALL_VC_RUNTIME} If that does not help: {do.REINSTALL_RUNTIME}"
    return f"{do.REINSTALL_RUNTIME} Outside Windows, install `onnxruntime` instead."


def _runtime(
    environment: Mapping[str, Any], packages: Mapping[str, str], on_windows: bool
) -> Iterator[Check]:
    yield Check("ok", "system", environment["platform"])
    yield Check("ok", "Python", f"{environment['python']}, {environment['executable']}")
    yield Check(
        "ok", "onnxruntime", f"{environment['onnxruntime']}, with {', '.join(environment['providers'])}"
    )
    listed = [f"{name} {version}" for name, version in sorted(packages.items())]
    builds = [name for name in sorted(packages) if providers.BUILDS.fullmatch(name)]
    if len(builds) > 1:
        keep = "onnxruntime-directml" if on_windows else "onnxruntime"
        remedy = (
            f"Removing only one breaks the other. Run `pip uninstall {' '.join(builds)}`, then install one "
            f"alone: `pip install {keep}`."
        )
        text = f"{', '.join(listed)}; {' and '.join(builds)} overwrite each other's files"
        yield Check("problem", "packages", text, remedy)
    elif listed:
        yield Check("ok", "packages", ", ".join(listed))


def _adapters(adapters: Sequence[Mapping[str, Any]], *, needed: bool) -> Iterator[Check]:
    for adapter in adapters:
        name = f"--device-id {adapter['device_id']}: {adapter['name']}"
        if adapter["software"]:
            yield Check("note", "adapter", f"{name}; software, which DirectML refuses")
        else:
            memory = f"{adapter['memory'] / 2**30:.1f} GiB"
            yield Check("ok", "adapter", f"{name}, {memory}, driver {adapter['driver'] or 'unknown'}")
    if needed and not adapters:
        yield Check("unknown", "adapter", "Windows listed none")
    elif needed and all(adapter["software"] for adapter in adapters):
        yield Check("problem", "adapter", "there is no hardware GPU", GIVE_GPU)


def _no_directml(platform: str, options: Options) -> Check:
    if not platform.startswith("Windows"):
        text = "exists only on Windows. Here dmlcheck checks a model statically and traces it on the CPU"
        if options.provider == "auto":
            return Check("note", "DirectML", text)
        return Check("problem", "DirectML", text, "Leave out `--provider dml`, or run this on Windows.")
    if not platform.endswith("AMD64"):
        remedy = "Pass an x64 Python that has onnxruntime-directml as `--python`."
        return Check("problem", "DirectML", "its package is built for x64 Python only", remedy)
    return Check("problem", "DirectML", "this onnxruntime is built without it", do.REINSTALL_RUNTIME)


def _trivial_model(device: Runner) -> Check:
    title = device.provider.title
    try:
        device.open()
    except CannotOpen as error:
        return Check("problem", title, *_cause_and_remedy(error.cause, device.provider))
    where = f"--device-id {device.adapter.get('device_id', 0)}"
    text = f"a trivial model ran correctly on {device.adapter.get('name') or 'the device'} ({where})"
    if device.provider is not providers.DIRECTML:
        text += ". This says nothing about DirectML"
    return Check("ok", title, text)


def _cause_and_remedy(cause: str, provider: providers.Provider) -> tuple[str, str]:
    if provider is not providers.DIRECTML:
        return cause, f"{provider.remedy[:1].upper()}{provider.remedy[1:]}."
    steps = f"Deal with any problem above first. Then try another `--device-id`. {do.UPDATE_DRIVER}"
    log = read_log(cause)
    for failure in (failure for failure in log.failures if failure.concerns_directml):
        meaning = f"{advise(failure, log).meaning} " if failure.before_model else ""
        return f"even a trivial model fails, with {headline(failure)}", meaning + steps
    return cause, steps


def _loaded_directml(path: str | None, runtime: str) -> Check:
    if path is None:
        return Check("unknown", DIRECTML, "none was seen loaded")
    version = None
    with suppress(DamagedBinary):
        version = read_binary(Path(path)).version
    check = judge_directml(version, parse_version(runtime), path, RESTORE_DLL)
    if check.state == "ok" and re.search(r"[\\/](system32|syswow64)[\\/]", path, re.IGNORECASE):
        return Check("note", DIRECTML, f"{check.text}; new enough, but Windows' own copy", RESTORE_DLL)
    return check
