import pytest
from report.samples import finding, gated, report, webgpu_report

from dmlcheck.gate.policy import Ignore
from dmlcheck.report import terminal
from dmlcheck.report.text import render
from dmlcheck.results import Report


def test_a_finding_reads_like_a_compilers_and_the_end_says_what_ran():
    assert render(gated(report(finding("a", "b")))) == (
        "error[matmul-rank]: DirectML rejects this MatMul\n"
        "  --> a, and 1 more\n"
        "   = input float32[1,8]\n"
        "   = help: `dmlcheck fix` rewrites it\n"
        "\n"
        "model.onnx fails on DirectML: 1 error. Checked statically and traced on the CPU;"
        " not run on a device (DirectML needs Windows).\n"
        "  Predicted for onnxruntime 1.24 (gpu): 2 of 3 nodes on DirectML, in 1 partition with"
        " 1 CPU/GPU crossing; 1 falling back to the CPU, 2 undecided.\n"
    )


def test_a_stage_that_stopped_early_is_not_called_done():
    stages = {"static": "done", "trace": "partial", "device": "skipped"}
    text = render(gated(report(stages=stages, stage_reasons={"trace": "no input for 'sr'"})))
    assert "partly traced on the CPU (no input for 'sr'); not run on a device." in text


def test_a_webgpu_fault_is_not_held_against_directml():
    text = render(gated(webgpu_report()))
    assert "model.onnx has no known issue on DirectML. On WebGPU: 1 error." in text
    assert "and run on WebGPU; not run on DirectML." in text
    assert "Measured on WebGPU: 1 node passed, 1 failed, 1 ran on the CPU." in text


def test_quiet_prints_only_what_fails_the_gate():
    warning = finding("c", rule="cpu-fallback", severity="warning")
    assert render(gated(report(warning), report()), "quiet") == ""
    text = render(gated(report(finding("a"), warning)), "quiet")
    assert "error[matmul-rank]" in text
    assert "cpu-fallback" not in text


def test_verbose_lists_every_node_and_every_place():
    lines = render(gated(report(finding("a", "b"))), "verbose").splitlines()
    assert [line.split() for line in lines[1:4]] == [
        ["dml", "MatMul", "a"],
        ["dml", "MatMul", "b"],
        ["cpu", "MatMul", "c", "(no", "kernel)"],
    ]
    assert {"  --> a", "  --> b"} <= set(lines)


def test_an_ignored_finding_shrinks_to_a_count_and_keeps_the_verdict():
    text = render(gated(report(finding("a")), ignore=(Ignore("matmul-rank"),)))
    assert text.startswith("model.onnx fails on DirectML")
    assert text.endswith("  Ignored: 1 error (matmul-rank).\n")


def test_several_models_end_in_one_table():
    reports = report(finding("a")), report(path="모델.onnx"), Report.unreadable("x.onnx", "empty")
    assert render(gated(*reports)).splitlines()[-6:] == [
        "model       DirectML        findings  last stage  gate",
        "model.onnx  fails           1 error   trace       FAIL",
        "모델.onnx   no-known-issue  -         trace       pass",
        "x.onnx      unreadable      -         -           FAIL",
        "",
        "3 models checked; 2 failed the gate.",
    ]


@pytest.mark.parametrize("width", [20, 40, 80])
def test_a_narrow_window_wraps_and_loses_nothing(width, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("NO_COLOR", "1")
    name = "/encoder" * 20
    terminal.show(gated(report(finding(name)), report()), "normal")
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= width
    assert name in "".join(line.strip() for line in lines)
