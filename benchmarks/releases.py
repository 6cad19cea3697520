"""What it costs to check every release of onnxruntime in one run."""

from collections.abc import Iterator
from pathlib import Path

from measure import side_by_side


def all_releases(dmlcheck: Path, kokoro: Path) -> Iterator[tuple[str, object, object, str]]:
    every, one = side_by_side(
        [dmlcheck, "--static", "--ort", "all", kokoro], [dmlcheck, "--static", kokoro], 11
    )
    ratio = f"{every.seconds / one.seconds:.1f}x the time"
    yield "`--static --ort all`, kokoro", every, f"one release: {one}", ratio
