"""The workers of one dmlcheck process. They start early, and live on from model to model."""

import contextlib
from concurrent.futures import Future
from contextlib import ExitStack

from dmlcheck.errors import ProviderUnavailable, UsageError
from dmlcheck.options import Options
from dmlcheck.runtime.client import WorkerDied
from dmlcheck.runtime.providers import CPU, DEVICES, DIRECTML, Provider
from dmlcheck.runtime.runner import Runner


class WorkerPool:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._devices: dict[tuple[str, str | None, int | None], Runner] = {}
        self._refusals: dict[Runner, str] = {}

    def start(self, options: Options) -> None:
        """Lets the workers import the runtime while we read the model."""
        providers = [CPU, DEVICES[options.provider]] if options.names_provider else [CPU]
        for provider in providers:
            device = self._device(provider, options)
            if not device.lost and device not in self._refusals:
                with contextlib.suppress(WorkerDied):  # Opening it will say so.
                    _ = device.worker

    def cpu(self, options: Options) -> Runner:
        """Raises ProviderUnavailable if the runtime does not work, or UsageError if --python is to blame."""
        try:
            return self._opened(self._device(CPU, options))
        except ProviderUnavailable as error:
            if options.python and not options.names_provider:
                raise UsageError(f"--python: {error}") from None
            raise

    def device(self, options: Options) -> tuple[Runner, Future[Runner]]:
        """The device, and its opening, in the background. Either may raise ProviderUnavailable."""
        if options.provider == "none":
            raise ProviderUnavailable("--provider none")
        if options.provider == "auto" and not self.directml_version(options):
            raise ProviderUnavailable("this onnxruntime has no DirectML")
        device = self._device(DEVICES[options.provider], options)
        for other in self._devices.values():  # A lost GPU is not tried again from another interpreter either.
            if other.provider is device.provider:
                device.lost = device.lost or other.lost
        return device, device.background.submit(self._opened, device)

    def directml_version(self, options: Options) -> str | None:
        """Of the runtime in use, if it is a DirectML build."""
        environment = self.cpu(options).environment
        return environment["onnxruntime"] if DIRECTML.name in environment["providers"] else None

    def _opened(self, device: Runner) -> Runner:
        if device not in self._refusals:
            try:
                device.open()
                return device
            except ProviderUnavailable as error:
                self._refusals[device] = str(error)
        raise ProviderUnavailable(self._refusals[device])

    def _device(self, provider: Provider, options: Options) -> Runner:
        key = provider.key, options.python, None if provider is CPU else options.device_id
        if key not in self._devices:
            self._devices[key] = self._stack.enter_context(Runner(provider, *key[1:]))
        self._devices[key].timeout = options.timeout
        return self._devices[key]


def environment(cpu: Runner, device: Runner | None) -> dict[str, str]:
    """What a bug report should say about where it ran."""
    facts = {name: cpu.environment[name] for name in ("onnxruntime", "python", "platform")}
    if device:
        adapter = device.adapter
        facts["provider"] = device.provider.name
        facts["adapter"] = f"{adapter.get('name') or 'unknown'} (device {adapter.get('device_id', 0)})"
        facts["driver"] = adapter.get("driver") or "unknown"
        if library := adapter.get("DirectML.dll"):
            facts["DirectML.dll"] = library
    return facts
