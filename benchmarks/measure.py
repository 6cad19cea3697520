"""Times a whole process, and watches the memory of it and all its children."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def seconds(command: Command, folder: Path | None = None) -> tuple[float, str]:
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):  # 1 only means that there are findings.
        raise RuntimeError(f"{command} exited with {result.returncode}: {result.stderr}")
    return time.perf_counter() - start, result.stdout


def megabytes(command: Command) -> float:
    """The highest sum of resident sizes. Pages that the processes share count once for each."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        time.sleep(0.002)
    return peak / 1e6


def side_by_side(ours: Command, theirs: Command, repeats: int) -> tuple[Cost, Cost]:
    """Turn about, so that a busy spell of the machine hits both."""
    peaks = megabytes(ours), megabytes(theirs)
    times = zip(*((seconds(ours)[0], seconds(theirs)[0]) for _ in range(repeats)), strict=True)
    first, second = (Cost(statistics.median(runs), peak, "") for runs, peak in zip(times, peaks, strict=True))
    return first, second


def measure(command: Command, repeats: int = 3) -> Cost:
    """The median time, with warm caches. Memory has a run of its own, since watching it costs time."""
    peak = megabytes(command)
    runs = [seconds(command) for _ in range(repeats)]
    return Cost(statistics.median(run[0] for run in runs), peak, runs[-1][1])
