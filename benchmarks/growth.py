"""Ten times as much of one thing may cost at most 12 times the time and the memory."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import models
from measure import Command, Rows, once, seconds
from tools import WORK, tool

TRACE = ("--provider", "none", "--require", "trace")


def _nodes(count: int, folder: Path) -> Command:
    return ["--static", models.chain(count, folder / "model.onnx")]


def _traced_nodes(count: int, folder: Path) -> Command:
    return [models.chain(count, folder / "model.onnx"), *TRACE]


def _device_nodes(count: int, folder: Path) -> Command:
    return [models.chain(count, folder / "model.onnx"), "--provider", "webgpu", "--require", "device"]


def _models(count: int, folder: Path) -> Command:
    first = models.chain(20, folder / "model0.onnx")
    for i in range(1, count):
        shutil.copy(first, folder / f"model{i}.onnx")
    return ["--static", folder]


def _sections(count: int, folder: Path) -> Command:
    config = folder / "dmlcheck.toml"
    config.write_text("".join(f'[models."model{i}.*"]\ndim = {{ n = {i + 1} }}\n' for i in range(count)))
    return [*_models(count, folder), "--config", config]


def _ignores(count: int, folder: Path) -> Command:
    config = folder / "dmlcheck.toml"
    config.write_text(f"ignore = {json.dumps([f'matmul-rank:/v{i + 1}/*' for i in range(count)])}")
    return ["--static", models.faulty(count, folder / "model.onnx"), "--config", config]


def _baseline(count: int, folder: Path) -> Command:
    check = ["--static", models.faulty(count, folder / "model.onnx"), "--baseline", folder / "baseline.json"]
    seconds([tool("dmlcheck"), *check, "--update-baseline"])
    return check


def _rewrites(count: int, folder: Path) -> Command:
    return ["fix", models.faulty(count, folder / "model.onnx"), "-o", folder / "fixed.onnx"]


# What grows, the smaller count, and what makes the arguments. At the larger count, the start is a small part.
CASES: dict[str, tuple[int, Callable[[int, Path], Command]]] = {
    "nodes, `--static`": (5_000, _nodes),
    "nodes, traced at sizes that are solved for": (400, _traced_nodes),
    "nodes, on WebGPU": (100, _device_nodes),
    "models, `--static`": (50, _models),
    "models, each with a section": (50, _sections),
    "faulty nodes, each with an `ignore`": (500, _ignores),
    "faulty nodes in a baseline": (500, _baseline),
    "rewrites in `fix`": (100, _rewrites),
}


def growth() -> Rows:
    for what, (count, arguments) in CASES.items():
        yield from _tenfold(what, count, *(arguments(n, _empty_folder(n)) for n in (count, 10 * count)))


def lopsided() -> Rows:
    few, many = (models.lopsided(count, _empty_folder(count)) for count in (2_000, 20_000))
    for what in few:
        yield from _tenfold(f"{what}, `--static`", 2_000, ["--static", few[what]], ["--static", many[what]])


def _tenfold(what: str, count: int, few: Command, many: Command) -> Rows:
    small, large = (once([tool("dmlcheck"), *arguments]) for arguments in (few, many))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    yield (
        f"{10 * count:,} {what}",
        large,
        f"{count:,}: {small}",
        f"{time:.1f}x the time, {memory:.1f}x the memory",
    )


def _empty_folder(count: int) -> Path:
    folder = WORK / "growth" / str(count)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
