"""Runs the original model whole in a second worker, while the first one is still tracing it.

A trace leaves most cores idle. Each set of inputs waits for its own trace, which refuses inputs that would
exhaust the memory.
"""

from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.memory import weight_bytes
from dmlcheck.device.whole_model import AS_USERS_DO, run_whole
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import source
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.loading import can_optimise
from dmlcheck.trace.search import Run

_WORTH_A_WORKER = 16 * 2**20  # Bytes of weights. A smaller model is done before a worker has started.
_LARGEST_VALUE = 64 * 2**20  # Bytes. A run with larger values does not share the memory with a trace.


class EarlyRuns:
    """One session of the original on the CPU, and its outputs for each run."""

    def __init__(self, original: Analysis, runner: Runner) -> None:
        self._original, self._runner = original, runner
        self._session: Future[None] | None = None
        self._pending: list[Future[None]] = []
        self._outputs: dict[Run, list[Any]] = {}

    def start(self) -> None:
        model, runner = self._original.model, self._runner
        if any(node.is_random for node in model.nodes):  # Two sessions draw alike only in one process.
            return
        if weight_bytes(model) >= _WORTH_A_WORKER and can_optimise(self._original):
            self._session = runner.background.submit(lambda: runner.create(source(model), AS_USERS_DO))

    def add(self, run: Run) -> None:
        largest = max(run.trace.sizes.largest.values(), default=0)
        if self._session and not run.trace.stop and largest <= _LARGEST_VALUE:
            self._pending.append(self._runner.background.submit(self._run, self._session, run))

    def end(self) -> None:
        """No more runs will be added, so the worker ends after the last, and frees its memory."""
        if self._pending:
            self._pending.append(self._runner.background.submit(self._runner.close))
        else:
            self._runner.retire()

    def outputs(self) -> dict[Run, list[Any]]:
        """Waits for them. A run that failed is left out, so that the first worker tries it."""
        for pending in self._pending:
            pending.result()
        return self._outputs

    def _run(self, session: Future[None], run: Run) -> None:
        with suppress(ProviderUnavailable):
            for results in run_whole(self._runner, session.result, [run.inputs.feeds]).results:
                self._outputs[run] = results
