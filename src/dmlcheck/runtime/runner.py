"""The Runner, which makes and runs sessions in a worker, and the errors that it raises."""

import re
import time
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
from dmlcheck.runtime import resets
from dmlcheck.runtime.client import Worker, WorkerDied
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.providers import CPU, Provider, Settings
from dmlcheck.runtime.worker.protocol import ErrorCode, WorkerError

FailureKind = Literal["create-error", "run-error", "crash", "hang", "slow", "lost", "on-cpu"]
Limit = Literal["timeout", "result-size", "loop-rounds"]

COMPILE_FACTOR = 5  # Compiling shaders may take this many times the time limit.
_MOST_LOSSES = 2  # Six GPU resets in a minute crash Windows.
_RESET_SECONDS = 5  # For a GPU to come back.
# Removed, hung, reset, and the driver's internal error; then WebGPU's words for the same.
_DEVICE_LOST = re.compile(r"(?i)(\b|0x)887A00(05|06|07|20)\b|\bdevice (is |was )?lost\b")
_PROBE_FAILS = "even a trivial model fails"
_PROBE_FEEDS = [("a", np.array([1, 4], np.float32)), ("b", np.array([3, 2], np.float32))]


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

    All sessions of a worker share one device, and a fault can leave it broken. So a trivial model, the probe,
    runs after each request. If it fails, that request is at fault, and the next session gets a new worker.
    After the second lost device, nothing more is run.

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
        self.adapter: dict[str, Any] = {}  # What the worker knows of it, such as its name.
        self.environment: dict[str, Any] = {}  # The worker's, once it has been opened.
        self.losses = 0  # How often the GPU may have been reset.
        self.lost: str | None = None  # Why the device is not tried again.
        self._python, self._device_id, self._library = python, device_id, library
        self._worker: Worker | None = None
        self._opened: Worker | None = None
        self._history: list[Callable[[], Any]] = []  # The making of the session, and its runs.
        # One thread, which outlives any worker that it starts. Never use the device from two at once.
        self.background = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.retire()

    def retire(self) -> None:
        """Ends the worker and any work in the background, for good."""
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
        self._refuse_if_lost()
        if self._opened and self._opened.alive:
            return
        if self.provider is not CPU:
            resets.wait_until_safe()
        for may_retry in (True, False):
            try:
                self._select_provider()
                self._opened = self.worker
                if self.provider is not CPU:
                    self._start_probe()
                break
            except (WorkerDied, WorkerError, RunError) as error:
                self.close()
                if isinstance(error, WorkerError) and error.code == "no-adapter":
                    raise UsageError(str(error)) from None
                was_killed = not isinstance(error, WorkerError) and error.killed
                if not may_retry or not (was_killed or self.losses):
                    raise CannotOpen(self.provider, error) from None
                self._refuse_if_lost()  # It was `retire` that killed the worker.
                time.sleep(_RESET_SECONDS if self.losses else 0)
        self._refuse_if_lost()

    def load(self, model: Pieces | Path, *, optimise: bool) -> None:
        """Has the CPU runtime load a model, and keeps no session."""
        _again_if_killed([lambda: self._send_model("load", model, optimise=optimise)])

    def create(self, model: Pieces | Path, settings: Settings) -> None:
        """Makes the session that `run` runs."""
        self._history = []
        self._in_session(lambda: self._send_model("create", model, **vars(settings)))

    def run(
        self, feeds: Mapping[str, Any], *, keep: bool = False, compiles: bool = False, slot: int | None = None
    ) -> list[Any]:
        """With `keep`, large results stay in the worker, and come back as `Kept`.

        With `compiles`, a device has as long as for making a session: it builds some kernels as it runs them.
        `slot` is that of a saved session, to run in place of the current one.
        """
        arguments = {"feeds": list(feeds.items()), "keep": keep, "slot": slot}
        results: list[Any] = self._in_session(lambda: self._request("run", "run-error", compiles, arguments))
        return results

    def save(self, slot: int) -> None:
        self._call("save", "create-error", self.timeout, slot=slot)

    def fetch(self, key: int) -> Any:
        return self._call("fetch", "run-error", self.timeout, key=key)

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _refuse_if_lost(self) -> None:
        if self.lost:
            raise ProviderUnavailable(f"{self.provider.title} is not tried again: {self.lost}")

    def _in_session(self, request: Callable[[], Any]) -> Any:
        if self.provider is CPU:
            return request()
        self._history.append(request)
        return _again_if_killed(self._history)

    def _send_model(self, method: str, model: Pieces | Path, **arguments: Any) -> None:
        self.open()
        source = str(model.absolute()) if isinstance(model, Path) else model
        self._request(method, "create-error", True, {"model": source, **arguments})

    def _request(self, method: str, on_error: FailureKind, compiles: bool, arguments: dict[str, Any]) -> Any:
        """Makes one request. On a device, also tests what it left behind, and counts the losses."""
        if self.provider is CPU:
            return self._call(method, on_error, self.timeout, **arguments)
        try:
            result = self._call(
                method, on_error, self.timeout * (COMPILE_FACTOR if compiles else 1), **arguments
            )
        except RunError as error:
            failure = error
            if (after := self.alive and self._probe_failure()) and self._is_loss(after):
                failure = RunError(after.kind, f"{error} ({after})")
        else:
            if not (after := self._probe_failure()):  # The work is asynchronous, so it can fail late.
                return result
            failure = RunError(after.kind, f"afterwards, {after}", killed=after.killed)
        if self._is_loss(failure):
            self.losses += 1
            resets.record()
        if self.losses >= _MOST_LOSSES:
            self.lost = "the device was lost twice, or did not answer"
        raise failure

    def _is_loss(self, failure: RunError) -> bool:
        resets = self.provider.hang_resets_gpu and self.adapter.get("kind") != "warp"
        return failure.kind == "lost" or (failure.kind == "hang" and resets)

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

    def _start_probe(self) -> None:
        """Its session stays in the worker, which also keeps the device alive between other sessions."""
        model, settings = [probe_model()], vars(Settings(device_only=True))
        try:
            self._call("create", "create-error", max(self.timeout, DEFAULT_TIMEOUT), model=model, **settings)
            self._probe(pinned=False)
        except RunError as failure:
            raise RunError(failure.kind, f"{_PROBE_FAILS}: {failure}", killed=failure.killed) from None
        self.adapter |= self._call("pin", "run-error", DEFAULT_TIMEOUT)

    def _probe(self, *, pinned: bool) -> None:
        limit = max(self.timeout, DEFAULT_TIMEOUT)
        (result,) = self._call("run", "run-error", limit, feeds=_PROBE_FEEDS, keep=False, pinned=pinned)
        if not np.allclose(result, [3, 4], rtol=0.1):
            raise RunError("run-error", "its results are wrong")

    def _probe_failure(self) -> RunError | None:
        """Ends the worker if its device no longer works."""
        try:
            self._probe(pinned=True)
        except RunError as failure:
            self.close()
            return RunError(
                failure.kind, f"{_PROBE_FAILS}: {short_error(str(failure))}", killed=failure.killed
            )
        return None

    def _call(self, method: str, on_error: FailureKind, limit: float, **arguments: Any) -> Any:
        assert self._opened
        try:
            return self._opened.call(method, limit, **arguments)
        except WorkerError as error:
            text, code, killed = str(error), error.code, False
            kind = "on-cpu" if code == "on-cpu" else on_error
            evidence = re.sub(r"Name:'.*?' Status", "", text)  # A node's name proves nothing.
        except WorkerDied as death:
            text, code, evidence, killed = str(death), "failed", death.log, death.killed
            kind = "hang" if death.timed_out else "crash"
        if self.provider is not CPU and _DEVICE_LOST.search(evidence):
            kind, killed = "lost", False
            self.close()
        elif self.provider is not CPU and (kind, method) == ("hang", "create"):
            kind = "slow"  # Shaders are compiled on the CPU, so ending that resets no GPU.
        raise RunError(kind, text, killed=killed, code=code)


def probe_model() -> bytes:
    """A trivial model, which any working device runs."""
    graph = "probe (float[2] a, float[2] b) => (float[2] c) { c = Max(a, b) }"
    return parser.parse_model(f'<ir_version: 7, opset_import: ["": 12]> {graph}').SerializeToString()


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
