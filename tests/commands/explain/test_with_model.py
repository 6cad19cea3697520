"""`explain --model`, and the cases whose cause is not a node."""

import re

import pytest
from commands.explain.logs import DOTNET, FACTORY, FUSION, INIT, LOG, core, node
from support import DATA

CASES = DATA / "cases"
CALLER, INSTALL, UNKNOWN, NPU = (
    CASES / name / "model.onnxtxt"
    for name in (
        "dynamic-output-bound-too-small",
        "old-system-directml-dll",
        "matting-net-cause-unknown",
        "npu-float32-conv1d",
    )
)
pytestmark = pytest.mark.slow  # Each model is run in a new worker.
RANK_5 = CASES / "matmul-rank-5" / "model.onnxtxt"
LOST_TEXT = core("8007023E", "{Application Error}\nThe exception %s (0x", line=1758)


@pytest.mark.parametrize("with_model", [False, True])
def test_the_install_case_leads_to_the_dll(explain, with_model):
    shown = explain(f"`{DOTNET}{INIT.strip()}`", *["--model", INSTALL] * with_model)
    assert "dmlcheck doctor --app ." in shown.first_step
    assert "Any CPU" in shown
    assert "-->" not in shown


@pytest.mark.parametrize("with_model", [False, True])
def test_the_caller_case_leads_to_the_bound_outputs(explain, with_model):
    message = node("Gemm", "classifier") + LOST_TEXT
    log = f"Running on 'A GPU '\n{LOG}{message}Failed to execute dispatchable: {message}"
    shown = explain(log, *["--model", CALLER] * with_model)
    assert "a correct node fails" in shown
    assert "dynamic dimension unbound" in shown.first_step
    assert "-->" not in shown


def test_the_model_points_at_the_caller_when_the_log_does_not(explain):
    shown = explain(node("Gemm", "classifier") + core(line=2597), "--model", CALLER)
    assert "writes the output 'scores' (float32[rows,5])" in shown
    assert "dynamic dimension unbound" in shown.first_step
    assert "writes the output" not in explain(node("Conv", "stem") + core(line=2597), "--model", CALLER)


@pytest.mark.parametrize("with_model", [False, True])
def test_the_unknown_case_leads_to_windows_ml_and_blames_no_node(explain, with_model):
    log = "**_[FAILED]\nEvaluating (device = GPU, iteration = 1, inputBinding = CPU)...[FAILED]_**"
    shown = explain(log, *["--model", UNKNOWN] * with_model)
    assert "opsets 7 to 9" in shown.first_step
    assert "2. The GPU or its driver" in shown
    assert ("It has opset 10" in shown) == with_model
    assert "-->" not in shown


def test_a_named_node_is_shown_with_its_finding(explain):
    shown = explain(node("MatMul", "mix") + core(), "--model", RANK_5)
    assert "node mix (MatMul) inputs float32[" in shown
    assert "error[matmul-rank]" in shown
    assert "matmul-rank" in shown.first_step


def test_a_log_without_a_node_gets_the_findings_of_the_whole_model(explain, run):
    shown = explain(INIT + core(file=FUSION), "--model", RANK_5)
    assert "The log names no node" in shown
    assert "error[matmul-rank]" in shown
    assert "error[matmul-rank]" in run("explain", "80070057", "--model", RANK_5)


def test_a_refusal_to_compile_is_held_against_the_rules_for_an_npu(explain):
    shown = explain(INIT + core("887A0004", "", FUSION), "--model", NPU)
    assert "NPU)" in shown
    assert "--> conv1d" in shown


def test_a_device_that_never_started_clears_the_model(explain):
    assert "The model did not cause this" in explain(core("887A0004", "", FACTORY), "--model", INSTALL)


@pytest.mark.parametrize(
    ("op", "name", "found"),
    [
        ("Conv", "stem_token_3", ["stem"]),
        ("DmlFusedConv", "fused op (#1 'stem') + (#2 'activate')", ["stem", "activate"]),
        ("FusedConv", "stem", ["stem"]),
        ("Gemm", "classifier/MatMulAddFusion", ["classifier"]),
        ("Gemm", "classifier/MatMulAddFusion/GemmTransposeFusion/_token_7", ["classifier"]),
        ("Gemm", "class...", ["classifier"]),
    ],
)
def test_a_name_that_the_runtime_changed_is_traced_back(explain, op, name, found):
    lines = explain(node(op, name) + core(), "--model", CALLER).stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("  node ")][1:] == found


@pytest.mark.parametrize(
    ("op", "name", "why"),
    [
        ("DmlFusedNode_0_0", "DmlFusedNode_0_0", "DirectML made it by fusing nodes"),
        ("MemcpyToHost", "Memcpy_token_4", "The runtime added it"),
        ("Conv", "elsewhere", "the log is from another model"),
        ("Softmax", "stem", "the log is from another model"),
    ],
)
def test_a_name_that_is_not_in_the_model_is_said_to_be_absent(explain, op, name, why):
    shown = explain(node(op, name) + core(), "--model", CALLER)
    assert "is not in the model" in shown
    assert why in shown


def test_a_node_without_a_name_is_narrowed_down_by_operator_and_owner(explain, tmp_path):
    model = tmp_path / "branches.onnxtxt"
    model.write_text("""
        <ir_version: 8, opset_import: ["": 17]>
        main (bool c, float[2] x) => (float[2] y) {
          a = Relu(x)
          [choose] y = If (c) <
            then_branch = t () => (float[2] b) { b = Relu(a) },
            else_branch = e () => (float[2] d) { d = Neg(a) }>
        }""")
    shown = explain(node("If", "choose") + node("Relu", "") + core(), "--model", model)
    assert shown.flat.count("(Relu)") == 1
    assert "node choose/then_branch/" in shown


def test_an_unreadable_model_is_named(run, tmp_path):
    shown = run("explain", "80070057", "--model", tmp_path / "gone.onnx")
    assert shown.code == 2
    assert "gone.onnx" in shown.stderr


@pytest.fixture
def squeeze(tmp_path):
    path = tmp_path / "my model.onnxtxt"
    path.write_text("""<ir_version: 8, opset_import: ["": 12]>
        g (float[n,3,1] x) => (y) { [flat] y = Squeeze(x) }""")
    return path


def test_the_model_is_checked_for_the_release_of_the_log_and_settles_its_line(explain, run, squeeze):
    shown = explain(node("Squeeze", "flat") + core(line=2804), squeeze)
    assert "The model agrees with the log: squeeze-inferred-scalar" in shown
    assert "the rank check" in shown
    assert "shape inference" not in shown.flat.partition("Certain")[0]


def test_a_finding_of_another_release_is_not_laid_on_the_log(explain, squeeze):
    shown = explain(node("Squeeze", "flat") + core(line=2844), squeeze)
    assert "does not confirm the log. No rule for onnxruntime 1.23-1.24" in shown


def test_a_finding_that_throws_elsewhere_is_not_called_the_cause(explain):
    shown = explain(node("MatMul", "mix") + core(line=2853), RANK_5)
    assert "does not confirm the log" in shown
    assert "may declare a shape" in shown.first_step


def test_the_printed_fix_cures_the_model(explain, run, squeeze, monkeypatch):
    monkeypatch.chdir(squeeze.parent)
    squeeze.rename("model.onnxtxt")
    log = node("Squeeze", "flat") + core(line=2804, counter=1)
    (command,) = re.findall(r"`dmlcheck (fix [^`]*)`", explain(log, "model.onnxtxt").first_step)
    assert run(*command.split()).code == 0
    assert "squeeze-inferred-scalar" not in run("fixed.onnx", "--ort", "1.19")
