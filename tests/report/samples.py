"""Reports made by hand, so that each format is tested on results that no small model would give."""

from dataclasses import replace

from dmlcheck.gate.policy import IgnoreList, Policy
from dmlcheck.results import Finding, NodeRef, NodeReport, ReleaseReport, Report, ValueReport, verdict_of

HOSTILE_NAMES = [
    "</script><script>window.hacked=1</script><img src=x onerror='window.hacked=1'><!--",
    "x\n::error::forged\r::stop-commands::t%0A::error::forged",
    "::error::forged",
    "##[error]forged ##vso[task.complete result=Succeeded]",
    "\x1b[2J\x1b]0;title\x07\x9b31m\x00\u202e\u2028\udcff\uffff",
    "[bold red]x[/nothing] :smile: ]]> &amp; {0}",
    "[click](https://example.com) ![x](y) www.example.com | `code` **bold** _it_ <b>b</b> ~~s~~ \\",
    "# 1. 노드 ✓ é",
]


def node(path, index=0, *, op="MatMul", placement="dml", device="not-run", **others):
    """The node at `index` of a chain."""
    return NodeReport(
        name=path,
        op=op,
        path=path,
        placement=placement,
        reason=others.pop("reason", ""),
        device=device,
        inputs=(ValueReport(f"v{index}", "float32[1,8]"),),
        outputs=(ValueReport(f"v{index + 1}", "float32[1,8]"),),
        **others,
    )


def finding(*paths, **changes):
    return replace(
        Finding(
            rule="matmul-rank",
            severity="error",
            stage="static",
            effect="throws",
            evidence="reported",
            source="https://example.com/report",
            message="DirectML rejects this MatMul",
            details=("input float32[1,8]",),
            help="`dmlcheck fix` rewrites it",
            releases=("1.24",),
            nodes=tuple(NodeRef(path, "MatMul", path) for path in paths),
        ),
        **changes,
    )


def report(*findings, **changes):
    return replace(
        Report(
            path="model.onnx",
            verdict=verdict_of(findings),
            directml_verdict=verdict_of(findings),
            stages={"static": "done", "trace": "done", "device": "skipped"},
            stage_reasons={"device": "DirectML needs Windows"},
            findings=findings,
            nodes=(node("a"), node("b", 1), node("c", 2, placement="cpu", reason="no kernel", copies=1)),
            ort="1.24",
            releases=(ReleaseReport("1.24", verdict_of(findings), 1, False),),
            target="gpu",
            partitions=1,
            crossings=1,
            undecided=2,
        ),
        **changes,
    )


def webgpu_report():
    """Fine by every prediction for DirectML, and wrong on WebGPU."""
    seen = finding(
        "b",
        rule="device-wrong-result",
        stage="device",
        provider="webgpu",
        evidence="observed",
        message="wrong values",
    )
    return report(
        seen,
        directml_verdict="no-known-issue",
        releases=(ReleaseReport("1.24", "no-known-issue", 1, False),),
        provider="webgpu",
        stages={"static": "done", "trace": "done", "device": "done"},
        stage_reasons={},
        nodes=(
            node("a", device="passed", error=0.01),
            node("b", 1, device="failed", error=float("inf")),
            node("c", 2, device="on-cpu"),
        ),
    )


def hostile_report(name):
    """Has the name wherever a model's author could put it."""
    value = (ValueReport(name, f"float32[{name}]"),)
    return report(
        finding(name, message=name, details=(name,), help=name),
        path=name.replace("\0", ""),
        nodes=(NodeReport(name, name, name, "cpu", name, "failed", value, value, name, 1, 2.0),),
        provider="dml",
        stages={"static": "done", "trace": "partial", "device": "partial"},
        stage_reasons={"trace": name, "device": name},
        inputs=(name,),
        environment={"adapter": name},
    )


def gated(*reports, ignore=(), **policy):
    return [Policy(ignore=(IgnoreList(ignore),), **policy).apply(one) for one in reports]
