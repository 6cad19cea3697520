"""Times a whole process, and watches the memory of it and all its children."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import psutil

Command = Sequence[str | Path]
Rows = Iterator[tuple[str, object, object, str]]  # The work, our cost, what it is compared with, the ratio.


class Cost(NamedTuple):
    """What a command took, and what it printed."""

    seconds: float
    megabytes: float  # The highest sum of resident sizes. Pages that processes share count once for each.
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def seconds(command: Command, folder: Path | None = None) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    _demand_success(command, result.returncode, result.stderr)
    return time.perf_counter() - start


def once(command: Command, interval: float = 0.02) -> Cost:
    """One run. Its memory is read every `interval` seconds."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with ThreadPoolExecutor(1) as reader:
        streams = reader.submit(process.communicate)
        while not wait([streams], interval).done:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
    output, errors = streams.result()
    _demand_success(command, process.returncode, errors)
    return Cost(time.perf_counter() - start, peak / 1e6, output)


def side_by_side(*commands: Command, repeats: int) -> list[Cost]:
    """Median times, in turns, so that a busy spell of the machine hits all commands.

    A first run of each warms the caches and gives the memory. It is watched closely, so it is not timed.
    """
    first = [once(command, 0.002) for command in commands]
    turns = [list(map(seconds, commands)) for _ in range(repeats)]
    medians = map(statistics.median, zip(*turns, strict=True))
    return [cost._replace(seconds=median) for cost, median in zip(first, medians, strict=True)]


def _demand_success(command: Command, code: int, errors: str) -> None:
    if code not in (0, 1) or "Traceback" in errors:  # 1 only means that there are findings.
        raise RuntimeError(f"{command} exited with {code}: {errors}")
