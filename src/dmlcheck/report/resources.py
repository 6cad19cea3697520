"""The words for time and memory. Each says that the figure is an estimate, or that it is the CPU's."""

from collections.abc import Iterator

from dmlcheck.results import Cost, Report

COLUMNS = ("fallbacks", "weights", "peak", "fused")
LEGEND = (
    "Estimates: fallbacks are nodes on the CPU; peak is the most memory that values take at once; "
    "fused is the share of DirectML's nodes that graph fusion can take."
)


def size(byte_count: int) -> str:
    """Such as "1.5 MiB"."""
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if (amount := byte_count / scale) >= 1:
            return f"{amount:.1f} {unit}" if amount < 100 else f"{amount:,.0f} {unit}"
    return f"{byte_count:,} B"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def cost(of: Cost) -> str:
    seconds = of.cpu_seconds
    time = (
        "under 1 ms" if seconds < 0.001 else f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    )
    words = f"{time} on this CPU, and {size(of.bytes_crossed)} to copy between the CPU and the GPU"
    return words if of.is_complete else f"{words}, for the part that was traced"


def coverage(report: Report) -> Iterator[str]:
    if not (resources := report.resources):
        return
    memory = f"Estimated memory: {size(resources.weight_bytes)} of weights"
    if (peak := resources.peak_activation_bytes) is None:
        yield f"{memory}. The size of the other values is not known."
    else:
        sizes = " at the traced sizes" if report.stages["trace"] == "done" else ""
        yield f"{memory}, and a peak of {size(peak)} for the other values{sizes}."
    if resources.fused_share is not None and resources.fused_share < 1:
        yield from _fusion(report, resources.fused_share)


def _fusion(report: Report, share: float) -> Iterator[str]:
    now = f"Graph fusion can take {percent(share)} of the nodes on DirectML"
    if frozen := report.freezing:
        then = percent(frozen.fused_share)
        yield f"{now}, and about {then} with fixed sizes. Put your own sizes in this command:"
        yield frozen.command
    elif report.stages["trace"] == "skipped" and any(f.rule == "dynamic-shapes" for f in report.findings):
        yield f"{now}. A run on the CPU would show what fixed sizes gain."
    else:
        yield f"{now}."


def is_command(line: str, report: Report) -> bool:
    """Whether a line of `coverage` is there to be pasted."""
    return report.freezing is not None and line == report.freezing.command


def cells(report: Report) -> list[str]:
    """One for each of `COLUMNS`."""
    if not (resources := report.resources):
        return ["-"] * len(COLUMNS)
    peak, share = resources.peak_activation_bytes, resources.fused_share
    return [
        f"{sum(node.placement == 'cpu' for node in report.nodes):,}",
        size(resources.weight_bytes),
        "unknown" if peak is None else size(peak),
        "-" if share is None else percent(share),
    ]
