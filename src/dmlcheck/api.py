"""The Python entry point."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from dmlcheck.errors import ProviderUnavailable
from dmlcheck.options import DEFAULT_TIMEOUT, Options
from dmlcheck.results import Report


def check(
    path: str | os.PathLike[str],
    *,
    static: bool = False,
    provider: str = "auto",
    device_id: int | None = None,
    adapter: str | None = None,
    python: str | os.PathLike[str] | None = None,
    runtime: str | os.PathLike[str] | None = None,
    ort: str | Sequence[str] | None = None,
    target: str = "gpu",
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    values: Mapping[str, object] | None = None,
    inputs: str | os.PathLike[str] | None = None,
    seed: int = 0,
    atol: float | None = None,
    rtol: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Report:
    """Check one model. Each keyword does what its command-line flag does.

    Raises `UnreadableModel`, `UsageError`, or `ProviderUnavailable` if a named provider does not work.
    """
    from dmlcheck.commands.check.checker import Checker  # Late: it imports onnx and numpy.

    options = Options(
        static=static,
        provider=provider,
        device_id=device_id,
        adapter=adapter,
        python=None if python is None else os.fspath(python),
        runtime=None if runtime is None else os.fspath(runtime),
        ort=ort if ort is None or isinstance(ort, str) else ",".join(ort),
        target=target,
        dims=dims or {},
        shapes=shapes or {},
        values=values or {},
        inputs=None if inputs is None else Path(inputs),
        seed=seed,
        atol=atol,
        rtol=rtol,
        timeout=timeout,
    )
    with Checker() as checker:
        report = checker.check(os.fspath(path), options)
    if report.provider_error:
        raise ProviderUnavailable(report.provider_error)
    return report
