"""The workers of one dmlcheck process. They start early, and live on from model to model."""

from contextlib import ExitStack, suppress

from dmlcheck.errors import ProviderUnavailable
from dmlcheck.runtime import libraries
from dmlcheck.runtime.client import WorkerDied
from dmlcheck.runtime.providers import CPU, DEVICES
from dmlcheck.runtime.runner import Runner


class WorkerPool:
    """One Runner for each provider, interpreter, adapter and library. They close with the stack."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._runners: dict[tuple[str, str | None, int | str | None, str | None], Runner] = {}
        self._refusals: dict[Runner, str] = {}

    def runner(
        self,
        provider_key: str,
        python: str | None,
        adapter: int | str | None,
        timeout: float,
        library: str | None = None,
    ) -> Runner:
        """`provider_key` is "cpu" or a value of --provider. The runner may not be open yet."""
        provider = CPU if provider_key == "cpu" else DEVICES[provider_key]
        key = provider.key, python, None if provider is CPU else adapter, library
        if key not in self._runners:
            self._runners[key] = self._stack.enter_context(Runner(provider, *key[1:]))
        runner = self._runners[key]
        runner.timeout = timeout
        for other in self._runners.values():  # Windows counts the resets of all GPUs and processes together.
            if other.provider is provider:
                runner.lost, runner.losses = runner.lost or other.lost, max(runner.losses, other.losses)
        return runner

    def start(self, runner: Runner) -> None:
        """Starts the worker process, and does not wait for it."""
        if not runner.lost and runner not in self._refusals:
            with suppress(WorkerDied):  # Opening it will say so.
                _ = runner.worker

    def open(self, runner: Runner) -> Runner:
        """Raises ProviderUnavailable. A runner that failed to open is not tried again."""
        if runner not in self._refusals:
            try:
                runner.open()
                return runner
            except ProviderUnavailable as error:
                self._refusals[runner] = str(error)
        raise ProviderUnavailable(self._refusals[runner])


def environment(cpu: Runner, runner: Runner | None) -> dict[str, str]:
    """What a bug report should say about where it ran."""
    summary = {name: cpu.environment[name] for name in ("onnxruntime", "python", "platform")}
    if runner:
        adapter = runner.adapter
        number = "" if adapter.get("device_id") is None else f" (device {adapter['device_id']})"
        summary["provider"] = runner.provider.name
        summary["adapter"] = f"{adapter.get('name') or 'unknown'}{number}"
        summary["driver"] = adapter.get("driver") or "unknown"
    return summary | libraries.describe(cpu.environment, runner.adapter if runner else {})
