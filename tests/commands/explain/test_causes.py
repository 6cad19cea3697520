"""The first step is the likeliest cause, and never one that the log rules out."""

import json
import re
import shlex

import onnx
import pytest
import yaml
from commands.explain.logs import DOTNET, FACTORY, FUSION, INIT, PYTHON, core, node
from support import DATA, ROOT

from dmlcheck.commands.explain import excerpt, knowledge
from dmlcheck.rules import catalogue

EXPECTED = yaml.safe_load((DATA / "logs" / "expected.yaml").read_text("utf-8"))
PYD = "onnxruntime_pybind11_state.pyd"
FUSION_FILES = ("AbiCustomRegistry", "DmlGraphFusionHelper")
WRAPPINGS = {
    "as reported": str,
    "cut at 60": lambda log: "\r\n".join(re.findall(r".{1,60}", log)),
    "in JSON": json.dumps,
    "UTF-16": lambda log: log.encode("utf-16"),
    "a hundred times": lambda log: log * 100,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_public_report_gets_its_answer(explain, name):
    for way, wrap in WRAPPINGS.items():
        shown = explain(wrap((DATA / "logs" / name).read_text("utf-8")))
        screen = "\n".join(shown.stdout.lower().splitlines()[:30])
        for group in EXPECTED[name]["must_contain"]:
            assert any(re.search(rf"\b{re.escape(word)}", screen) for word in group), f"{way}:\n{shown}"
        for word in EXPECTED[name].get("must_not_lead_with", ()):
            assert word not in shown.first_step.lower(), f"{way}:\n{shown}"
        assert shown.stdout.count("  1. ") == 1, f"{way}:\n{shown}"


def test_a_squeeze_in_a_loop_gets_its_rule_and_cure_without_a_model(explain):
    shown = explain(
        PYTHON + node("Loop", "l") + node("Squeeze", "s") + core(line=2804, counter=1, module=PYD)
    )
    assert "the rank check, which fits onnxruntime 1.18 or 1.19" in shown.stdout.splitlines()[1]
    assert "squeeze-inferred-scalar" in shown.first_step
    assert "set the axes" in shown.first_step
    assert "`dmlcheck fix model.onnx -o fixed.onnx --ort 1.19`" in shown.first_step


@pytest.mark.parametrize(
    ("log", "first", "absent"),
    [
        (node("MatMul") + core(line=2508), "matmul-rank", "declare"),
        (node("MatMul") + core(line=2853), "declare a shape", "matmul-rank"),
        (node("ConvTranspose") + core(line=2508), "operator-rank", "1d-output-padding"),
        (node("Add") + core(line=2818, counter=2), "same inputs on the CPU", "System32"),
        (node("Softmax") + core(line=2508), "System32", "rule"),
        (node("Softmax") + core(line=2508, module=PYD), "dmlcheck model.onnx --ort 1.23-1.24", "System32"),
        ("at node_modules/onnxruntime-node/x.js " + node() + core(), "dmlcheck model.onnx", "System32"),
        (core("887A0004", "", FACTORY, PYD, line=549), "driver", "System32"),
        (core("887A0004", "", FACTORY, line=549), "System32", "NPU"),
        (node("Reshape") + core("8007023E", "", line=2597), "reshape-allowzero", "System32"),
        (node("MatMul") + core("8007023E", "", line=2597), "bound an output", "matmul-rank"),
        (node("MatMul") + core("8007000E", "", line=2508), "out of memory", "matmul-rank"),
        (node("MemcpyToHost") + core("887A0005", "", "ExecutionProvider.cpp", line=952), "batch", "System32"),
        (INIT + core(file=FUSION, line=588), "graph fusion off", "bound"),
        (node("Gemm") + core(line=2508), "System32", "gemm-without-bias"),
        ("Could not find an implementation for Relu(14) node with name 'r'", "not be using", "Export"),
        ("Could not find an implementation for Conv(22) node with name ''", "at an opset", "not be using"),
        (DOTNET + "Specified provider is not supported.", "Another onnxruntime.dll", "driver"),
        ("Process finished with exit code -1073741819 (0xC0000005)", "threads", "no DirectML error"),
        (node() + core().partition("horImpl")[0], "whole error message", "nothing in the message"),
    ],
)
def test_the_evidence_decides_the_first_step(explain, log, first, absent):
    shown = explain(log)
    assert first in shown.first_step, shown
    assert absent not in shown


def test_a_harmless_warning_neither_hides_an_error_nor_counts_as_one(explain):
    warning = "Parallel execution mode does not support the DML Execution Provider.\n"
    assert "no DirectML error found a harmless warning" in explain(warning)
    shown = explain(warning + node() + core())
    assert shown.stdout.startswith("80070057")
    assert "also has a harmless warning" in shown


@pytest.mark.parametrize(
    ("words", "first"),
    [(["slow"], "fall back"), (["wrong output"], "float16"), (["wrong", "output"], "float16")],
)
def test_a_fault_without_a_log_gets_first_steps(run, words, first):
    assert first in run("explain", *words).first_step
    assert "net.onnx" in run("explain", *words, "--model", "net.onnx").first_step


def test_a_fixed_model_is_not_its_own_output(run):
    assert "fix fixed.onnx -o fixed-again.onnx" in run("explain", "wrong output", "fixed.onnx")


def test_the_tables_name_only_rules_that_exist():
    assert {slug for site in knowledge.sites().values() for slug in site.rules} <= set(catalogue())


def test_every_keyword_is_long_enough_to_be_rare_in_a_large_log():
    assert [word for word in excerpt.keywords() if len(word) < 5] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_a_report_amid_a_large_log_gets_the_same_answer(explain, name):
    log = (DATA / "logs" / name).read_text("utf-8")
    chatter = "".join(f"10:11:12 frame {number} took 8 ms\n" for number in range(20_000))
    for encoding in ("utf-8", "utf-16"):
        assert explain((chatter + log + chatter).encode(encoding)).first_step == explain(log).first_step


@pytest.mark.slow
def test_another_error_is_found_amid_endless_repeats(explain):
    repeats = (node() + core()) * 4000
    shown = explain(repeats + node("Relu", "late") + core("887A0006", "") + repeats)
    assert "2 different errors" in shown
    assert "Another error can be among the rest" in shown


@pytest.mark.slow
def test_the_same_code_at_other_nodes_is_not_taken_for_a_repeat(explain):
    chatter = "10:11:12 a frame took 8 ms\n" * 3000
    names = [*["first"] * 10, *(f"late_{number}" for number in range(10))]
    assert "11 different errors" in explain("".join(node("Relu", name) + core() + chatter for name in names))


def test_two_sessions_that_fail_at_different_sites_are_two_errors(explain):
    one, other = (INIT + core().replace("MLOperatorAuthorImpl", file) for file in FUSION_FILES)
    assert "2 different errors" in explain(one + other + one + other)


@pytest.mark.parametrize("prefix", ["     | ", "// ", "# ", "E   ", "app-1  | ", "2026-01-02T10:11:12.123Z "])
def test_a_prefix_on_each_wrapped_line_changes_nothing(explain, prefix):
    log = node("Relu", "/encoder/layers.0/act/Relu") + core()
    wrapped = "".join(f"{prefix}{line}\n" for line in re.findall(r".{1,40}", log))
    assert explain(wrapped).stdout == explain(log).stdout


@pytest.mark.slow
def test_the_printed_fix_cures_both_releases_that_fit(explain, run, tmp_path, monkeypatch):
    """From 1.21 the runtime turns this MatMul into a Gemm, so a fix for 1.21 alone changes nothing."""
    monkeypatch.chdir(tmp_path)
    graph = """<ir_version: 8, opset_import: ["": 13]> linear (float[2,2,2,3,2] x) => (y)
        <float[2,2] w={1,2,3,4}, float[2] b={1,2}> { p = MatMul(x, w) y = Add(p, b) }"""
    onnx.save(onnx.parser.parse_model(graph), "model.onnx")
    shown = explain(node("MatMul", "linear") + re.sub(r"cpp\(\d+\)", "cpp(2494)", core()))
    (command,) = re.findall(r"`dmlcheck (fix model[^`]*)` rewrites", " ".join(shown.stdout.split()))
    assert run(*shlex.split(command)).code == 0
    codes = [run("--static", "--ort", "1.20", name).code for name in ("model.onnx", "fixed.onnx")]
    assert codes == [1, 0]


@pytest.mark.slow
def test_every_command_in_the_tables_runs_as_printed(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.parser.parse_model((ROOT / "examples/healthy.onnxtxt").read_text()), "model.onnx")
    text = str([knowledge.table("steps"), knowledge.table("messages")])
    text = text.replace("$model", "model.onnx").replace("$ort", " --ort 1.18-1.19").replace("$op", "Conv")
    text = text.replace("$output", "fixed.onnx")
    commands = set(re.findall(r"`dmlcheck ([^`]*)`", text))
    assert len(commands) > 8
    for command in sorted(commands):
        shown = run(*shlex.split(command))
        assert shown.code in (0, 1), f"{command}: {shown}"
