"""Runs dmlcheck and its peers side by side, and prints the rows of docs/performance.md."""

import json
import os
from collections.abc import Callable

import click
import models
import onnx
from device_sessions import sessions
from growth import TRACE, growth, lopsided
from measure import Rows, once, seconds, side_by_side
from tools import WORK, floor, plain_run, real_model, tool

WHISPER_SIZES = ("batch_size=1", "feature_size=80", "encoder_sequence_length=3000")


def static() -> Rows:
    for name in ("minilm", "piper", "kokoro"):
        path = real_model(name)
        check = [tool("dmlcheck"), "--static", path]
        ours, theirs = side_by_side(check, [tool("trtcheck"), path], repeats=31)
        ratio = f"{theirs.seconds / ours.seconds:.1f}x as fast"
        yield f"`--static`, {name}", ours, f"trtcheck: {theirs}", ratio


def releases() -> Rows:
    check = [tool("dmlcheck"), "--static", real_model("kokoro")]
    every, one = side_by_side([*check, "--ort", "all"], check, repeats=5)
    ratio = f"{every.seconds / one.seconds:.1f}x the time"
    yield "`--static --ort all`, kokoro", every, f"one release: {one}", ratio


def culprit() -> Rows:
    model = models.with_backwards_slice(real_model("minilm"), WORK / "faulty.onnx")
    dims = {"batch_size": 1, "sequence_length": 16}
    sizes = [f"--dim={name}={size}" for name, size in dims.items()]
    check = [tool("dmlcheck"), model, "--provider", "webgpu", *sizes, "--format", "json"]
    ours, least = side_by_side(check, floor("webgpu", model, dims=dims), repeats=7)
    findings = json.loads(ours.output)["models"][0]["findings"]
    named = [node["name"] for each in findings if each["stage"] == "device" for node in each["nodes"]]
    assert named == [models.FAULTY_NODE], named

    shapes = [f"{name}:[1,16]" for name in ("input_ids", "attention_mask", "token_type_ids")]
    prepare = ["surgeon", "sanitize", model, "--fold-constants", "-o", "folded.onnx"]
    reduce = ["debug", "reduce", "folded.onnx", "-o", "reduced.onnx", "--check", *plain_run("polygraphy")]
    theirs = seconds([tool("polygraphy"), *prepare, "--override-input-shapes", *shapes], WORK)
    theirs += seconds([tool("polygraphy"), *reduce, "polygraphy_debug.onnx", "webgpu"], WORK)
    left = [node.name for node in onnx.load(WORK / "reduced.onnx").graph.node]
    assert models.FAULTY_NODE in left, left
    peer, ratio = f"Polygraphy: {theirs:.1f} s, {len(left)} nodes", f"{theirs / ours.seconds:.1f}x as fast"
    yield "Model to culprit on WebGPU, minilm", f"{ours}, the node", peer, ratio
    yield "Its floor: onnxruntime alone", least, peer, f"{theirs / least.seconds:.1f}x as fast"


def fix() -> Rows:
    model, fixed = real_model("kokoro"), WORK / "fixed.onnx"
    command = [tool("dmlcheck"), "fix", model, "-o", fixed]
    fixed.unlink(missing_ok=True)
    run = [*plain_run(), model, "cpu", "sequence_length=16"]
    ours, least, plain = side_by_side(command, floor("cpu", model, fixed), run, repeats=3)
    assert fixed.exists(), ours.output
    for work, cost in (("`fix`, kokoro", ours), ("Its floor: onnxruntime alone", least)):
        yield work, cost, f"plain run: {plain}", f"{cost.seconds / plain.seconds:.1f}x the time"


def trace() -> Rows:
    for name in ("whisper-encoder", "whisper-encoder-float16"):
        model = real_model(name)
        check, run = [tool("dmlcheck"), model, *TRACE], [*plain_run(), model, "cpu", *WHISPER_SIZES]
        ours, plain = side_by_side(check, run, repeats=3)
        time, memory = ours.seconds / plain.seconds, ours.megabytes / plain.megabytes
        yield f"Trace, {name}", ours, f"plain run: {plain}", f"{time:.1f}x the time, {memory:.1f}x the memory"


def weights() -> Rows:
    model = models.heavy(WORK / "heavy.onnx")
    for label, flags in {
        "`--static`": ("--static",),
        "Trace": TRACE,
        "WebGPU": ("--provider", "webgpu", "--require", "device", "--dim", "n=1"),
    }.items():
        ours = once([tool("dmlcheck"), model, *flags, "--format", "json"])
        assert json.loads(ours.output)["models"][0]["verdict"] == "no-known-issue", ours.output
        yield f"{label}, 2.4 GB of external weights", ours, "", ""
    model.with_suffix(".data").unlink()


def start() -> Rows:
    for arguments in (["--version"], ["--help"], ["explain", "80070057"]):
        (ours,) = side_by_side([tool("dmlcheck"), *arguments], repeats=7)
        yield f"`{' '.join(arguments)}`", ours, "", ""


BENCHMARKS: dict[str, Callable[[], Rows]] = {
    each.__name__: each
    for each in (sessions, culprit, fix, trace, static, releases, growth, lopsided, weights, start)
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    os.chdir(WORK)  # Away from any configuration file of the checkout.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.pop("PYTHONPATH", None)  # Each tool runs as it was installed.
    click.echo("| Work | dmlcheck | Compared with | Ratio |\n| --- | --- | --- | --- |")
    for name in names or BENCHMARKS:
        for row in BENCHMARKS[name]():
            click.echo(f"| {' | '.join(map(str, row))} |")


if __name__ == "__main__":
    main()
