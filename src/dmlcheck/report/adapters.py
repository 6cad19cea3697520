"""The sentences about where DirectML ran, and where it did not."""

from collections.abc import Iterator

from dmlcheck.results import Report

WARP_LIMITS = (
    "WARP is the software adapter of Windows. It shows the faults of DirectML and of onnxruntime. It cannot "
    "show those of a GPU: its driver, metacommands, float16 arithmetic, memory or timeouts."
)


def names(report: Report) -> str:
    """Of the adapters that ran the model."""
    return " and ".join(adapter.name for adapter in report.adapters if adapter.tried)


def coverage(report: Report) -> Iterator[str]:
    tried = [adapter for adapter in report.adapters if adapter.tried]
    others = [adapter for adapter in report.adapters if not adapter.tried]
    if report.provider == "dml" and tried:
        yield f"DirectML ran on {' and '.join(adapter.label for adapter in tried)}."
    if any(adapter.kind == "warp" for adapter in tried):
        yield WARP_LIMITS
    if others:
        sentence = f"Not tried: {', '.join(adapter.label for adapter in others)}."
        first = [other for other in others if other.device_id == 0]
        if first and report.provider == "dml" and tried[0].kind == "gpu":
            sentence += f" C#, C++ and Node.js programs usually get {first[0].name}, because it is device 0."
        yield f"{sentence} `--adapter all` tries every GPU."
