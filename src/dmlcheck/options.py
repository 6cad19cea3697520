"""The options of a check. Only the commands and the layers above them take an `Options`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dmlcheck.errors import UsageError, unknown

PROVIDERS = ("auto", "dml", "webgpu", "none")
DEFAULT_TIMEOUT = 120.0

Data = Path | tuple[Mapping[str, object], ...]  # Stored tensors, or sets of arrays by name.


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user asked for, for one model. Each field is a flag."""

    static: bool = False
    provider: str = "auto"
    device_id: int | None = None
    adapter: str | None = None  # "all", "npu", "warp", or part of a name, which may be a number: 4090.
    python: str | None = None
    runtime: str | None = None  # A library, an application's folder, or "system".
    ort: str | None = None  # One release or several, as in "1.17,1.22-1.24".
    target: str = "gpu"
    dims: Mapping[str, int] = field(default_factory=dict)
    shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # One value that fills the input, or one for each element. Text is split at commas.
    values: Mapping[str, object] = field(default_factory=dict)
    inputs: Data | None = None
    seed: int = 0
    atol: float | None = None
    rtol: float | None = None
    timeout: float = DEFAULT_TIMEOUT
    repro: Path | None = None

    @property
    def wanted_adapter(self) -> int | str | None:
        """The one choice that --device-id and --adapter both make."""
        return self.adapter.strip().lower() if self.adapter else self.device_id

    @property
    def names_provider(self) -> bool:
        """Whether a device was asked for by name, and so has to work."""
        return self.provider in ("dml", "webgpu") or self.adapter is not None

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS:
            raise unknown("provider", self.provider, PROVIDERS)
        if self.adapter is not None and (self.static or self.provider == "none"):
            raise UsageError(
                "--adapter needs a device, so it cannot be used with --static or --provider none"
            )
        if self.static and self.names_provider:
            raise UsageError(f"--static runs nothing, so it cannot be used with --provider {self.provider}")
        if self.adapter is not None and self.device_id is not None:
            raise UsageError("--adapter and --device-id both choose the adapter; pass only one of them")
        for name, text in {"adapter": self.adapter, "runtime": self.runtime}.items():
            if text is not None and not text.strip():
                raise UsageError(f"--{name} was given an empty value")
        for name in ("device_id", "seed", "atol", "rtol"):
            number = getattr(self, name)
            if number is not None and not 0 <= number < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be zero or more, not {number}")
        if not 0 < self.timeout < math.inf:
            raise UsageError(f"--timeout must be a number of seconds above zero, not {self.timeout}")
        sizes = [*self.dims.items(), *((name, n) for name, shape in self.shapes.items() for n in shape)]
        for name, size in sizes:
            if not 0 <= size < 2**63:
                raise UsageError(f"{size} is not a possible size for '{name}'")
