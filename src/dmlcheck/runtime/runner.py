"""The Runner, which makes and runs sessions in a worker, and the errors that it raises."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from onnx import parser

from dmlcheck.analysis.releases import parse_version, spell
from dmlcheck.errors import ProviderUnavailable, UsageError
from dmlcheck.model.extract import Pieces
from dmlcheck.options import DEFAULT_TIMEOUT
from dmlcheck.runtime.client import Worker, WorkerDied
from dmlcheck.runtime.providers import CPU, Provider, Settings
from dmlcheck.runtime.worker.protocol import ErrorCode, WorkerError

FailureKind = Literal["create-error", "run-error", "crash", "hang", "lost", "on-cpu"]
Limit = Literal["timeout", "result-size", "loop-rounds"]

# Removed, hung, reset, and the driver's internal error; then WebGPU's words for the same.
_DEVICE_LOST = re.compile(r"(?i)(\b|0x)887A00(05|06|07|20)\b|\bdevice (is |was )?lost\b")
_PROBE = (
    '<ir_version: 7, opset_import: ["": 12]> probe (float[2] a, float[2] b) => (float[2] c) { c = Max(a, b) }'
)


class RunError(Exception):
    """A session could not be made or run."""

    def __init__(
        self, kind: FailureKind, text: str, *, killed: bool = False, code: ErrorCode = "failed"
    ) -> None:
        super().__init__(text)
        self.kind: FailureKind = kind
        self.code: ErrorCode = code
        self.killed = killed  # The crash came from outside the worker.


class OverLimit(RunError):
    """A node asks for more than dmlcheck allows. The model may be sound."""

    def __init__(self, limit: Limit, text: str) -> None:
        super().__init__("hang" if limit == "loop-rounds" else "run-error", text)
        self.limit: Limit = limit


class CannotOpen(ProviderUnavailable):
    """The provider is not installed, or cannot run even a trivial model."""

    def __init__(self, provider: Provider, error: Exception) -> None:
        self.cause = " ".join(str(error).split())
        code = error.code if isinstance(error, WorkerError) else "failed"
        remedy = provider.remedy if code == "not-installed" else "run `dmlcheck doctor`"
        advice = (
            "" if code in ("no-gpu", "no-library", "not-built-in") else f"; {remedy}"
        )  # These say what to do.
        super().__init__(f"{provider.title} cannot be used: {self.cause}{advice}")


class Runner:
    """Runs models on one execution provider, in a worker process.

    After a crash, the next session gets a new worker. After a lost device, nothing more is run.
    A worker that was killed from outside proves nothing, so its session is tried once more. The CPU's
    sessions are not: they read values that were kept in the worker.
    """

    def __init__(
        self,
        provider: Provider,
        python: str | None = None,
        device_id: int | str | None = None,
        library: str | None = None,
    ) -> None:
        """`device_id` is an index, or the text of --adapter. `library` is that of --runtime."""
        self.provider = provider
        self.timeout = DEFAULT_TIMEOUT
        self.adapter: dict[str, Any] = {}  # device_id, and where known name, driver and DirectML.dll.
        self.environment: dict[str, Any] = {}  # The worker's, once it has been opened.
        self.losses = 0  # How often the GPU may have been reset.
        self.lost: str | None = None
        self._python, self._device_id, self._library = python, device_id, library
        self._worker: Worker | None = None
        self._opened: Worker | None = None
        self._history: list[Callable[[], Any]] = []  # The making of the session, and its runs.
        # One thread, which outlives any worker that it starts. Never use the device from two at once.
        self.background = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.lost = self.lost or "it is closed"
        self.background.shutdown(wait=False, cancel_futures=True)
        self.close()
        self.background.shutdown()
        self.close()  # The last task may have been starting a worker.

    @property
    def worker(self) -> Worker:
        if self._worker is None or not self._worker.alive:
            self._worker = Worker(self._python, self._library)
        return self._worker

    @property
    def alive(self) -> bool:
        return self._worker is not None and self._worker.alive

    def open(self) -> None:
        """Runs a trivial model in each new worker, so that a broken installation is not blamed on a node."""
        if self.lost:
            raise ProviderUnavailable(f"{self.provider.title} is not tried again: {self.lost}")
        if self._opened and self._opened.alive:
            return
        for may_retry in (True, False):
            try:
                self._select_provider()
                self._opened = self.worker
                if self.provider is not CPU:
                    self._probe()
                return
            except (WorkerDied, WorkerError, RunError) as error:
                self.close()
                if isinstance(error, WorkerError) and error.code == "no-adapter":
                    raise UsageError(str(error)) from None
                if isinstance(error, WorkerError) or not (error.killed and may_retry):
                    raise CannotOpen(self.provider, error) from None

    def load(self, model: Pieces | Path, *, optimise: bool) -> None:
        """Has the CPU runtime load a model, and keeps no session."""
        _again_if_killed([lambda: self._send_model("load", model, optimise=optimise)])

    def create(self, model: Pieces | Path, settings: Settings) -> None:
        """Makes the session that `run` runs."""
        self._history = []
        self._in_session(lambda: self._send_model("create", model, **vars(settings)))

    def run(self, feeds: Mapping[str, Any], *, keep: bool = False) -> list[Any]:
        """With `keep`, large results stay in the worker, and come back as `Kept`."""
        results: list[Any] = self._in_session(lambda: self._run(feeds, keep))
        return results

    def fetch(self, key: int) -> Any:
        return self._call("fetch", "run-error", key=key)

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _in_session(self, request: Callable[[], Any]) -> Any:
        if self.provider is CPU:
            return request()
        self._history.append(request)
        return _again_if_killed(self._history)

    def _send_model(self, method: str, model: Pieces | Path, **arguments: Any) -> None:
        self.open()
        source = str(model.absolute()) if isinstance(model, Path) else model
        self._call(method, "create-error", model=source, **arguments)

    def _run(self, feeds: Mapping[str, Any], keep: bool = False) -> Any:
        return self._call("run", "run-error", feeds=list(feeds.items()), keep=keep)

    def _select_provider(self) -> None:
        environment = self.environment = self.worker.environment
        provider, version = self.provider, environment["onnxruntime"]
        if provider.name not in environment["providers"] and parse_version(version) < provider.plugin_needs:
            raise WorkerError(f"it needs onnxruntime {spell(provider.plugin_needs)} or later, not {version}")
        self.adapter = self.worker.call(
            "use_provider",
            DEFAULT_TIMEOUT,
            name=provider.name,
            plugin=provider.plugin,
            by_adapter=provider.by_adapter,
            device_id=self._device_id,
        )

    def _probe(self) -> None:
        timeout, self.timeout = self.timeout, max(self.timeout, DEFAULT_TIMEOUT)
        try:
            self._send_model(
                "create", [parser.parse_model(_PROBE).SerializeToString()], **vars(Settings(device_only=True))
            )
            (result,) = self._run({"a": np.array([1, 4], np.float32), "b": np.array([3, 2], np.float32)})
        except RunError as failure:
            failure.args = (f"even a trivial model fails: {failure}",)
            raise
        finally:
            self.timeout = timeout
        if not np.allclose(result, [3, 4], rtol=0.1):
            raise RunError("run-error", "even a trivial model gives wrong results")
        self.adapter |= self._call("pin", "run-error")

    def _call(self, method: str, on_error: FailureKind, **arguments: Any) -> Any:
        assert self._opened
        try:
            return self._opened.call(method, self.timeout, **arguments)
        except WorkerError as error:
            text, code, killed = str(error), error.code, False
            kind = "on-cpu" if code == "on-cpu" else on_error
            evidence = re.sub(r"Name:'.*?' Status", "", text)  # A node's name proves nothing.
        except WorkerDied as death:
            text, code, evidence, killed = str(death), "failed", death.log, death.killed
            kind = "hang" if death.timed_out else "crash"
        if self.provider is not CPU and _DEVICE_LOST.search(evidence):
            kind, self.lost = "lost", "the device was lost"
        elif kind == "hang" and self.provider.hang_resets_gpu:
            self.lost = "the device did not answer"
        if self.lost:  # Six GPU resets in a minute crash Windows.
            self.close()
        raise RunError(kind, text, killed=killed and not self.lost, code=code)


def _again_if_killed(requests: list[Callable[[], Any]]) -> Any:
    """Makes the last request. If the worker is killed, makes them all again, in a new one."""
    try:
        return requests[-1]()
    except RunError as failure:
        if not failure.killed:
            raise
    for request in requests[:-1]:
        request()
    return requests[-1]()
