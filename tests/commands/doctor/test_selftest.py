"""`doctor --selftest`, with injected faults. They show how it counts, and nothing about DirectML."""

import pytest
from commands.doctor.hardware import LAPTOP, SOFTWARE
from commands.explain.logs import core

from dmlcheck.commands.doctor.selftest import Seen, _shows
from dmlcheck.rules import catalogue
from dmlcheck.rules.hardware import DEPEND_ON_THE_ADAPTER
from dmlcheck.runtime.messages import short_error


@pytest.fixture
def selftest(run, monkeypatch):
    """Runs it for some rules only."""

    def invoke(slugs, *flags):
        rules = [catalogue()[slug] for slug in slugs.split()]
        monkeypatch.setattr("dmlcheck.commands.doctor.selftest.testable_rules", lambda: rules)
        return run("doctor", "--selftest", *flags)

    return invoke


@pytest.fixture
def once(tmp_path):
    """A fault of the first session with this operator alone, which is that of the bad model."""
    return lambda op, error, **more: {
        "nodes": [op],
        "alone": True,
        "at": "create",
        "error": error,
        "once": str(tmp_path / op),
        **more,
    }


@pytest.mark.slow
def test_the_predicted_error_confirms_a_rule_and_is_printed(pc, selftest, once):
    pc(once("MatMul", core()))
    shown = selftest("matmul-rank gemm-without-bias float16-sum-overflow")
    assert shown.code == 0, shown
    assert "| matmul-rank | throws | throws | passes | yes |" in shown
    assert "| gemm-without-bias | passes | passes | passes | not for this release |" in shown
    assert "| float16-sum-overflow | wrong-result | passes | passes | not on this adapter |" in shown
    assert "1 of 1 prediction held" in shown
    assert "MLOperatorAuthorImpl.cpp(2482) 80070057" in shown
    assert "adapter: Big GPU (device 1) - driver: 31.0.1.2" in shown


@pytest.mark.slow
def test_a_bad_model_that_passes_refutes_its_rule_and_so_does_a_fault_that_should_be_fixed(
    pc, selftest, once
):
    pc(once("Gemm", core()))
    shown = selftest("gemm-without-bias matmul-rank")
    assert shown.code == 1, shown
    assert "| matmul-rank | throws | passes | passes | NO |" in shown
    assert "| gemm-without-bias | passes | throws | passes | NO |" in shown


@pytest.mark.slow
def test_unrelated_faults_decide_nothing_and_exit_3(pc, selftest, once):
    pc(once("MatMul", core("8007000E", "")), {"nodes": ["Transpose"], "at": "create", "error": core()})
    shown = selftest("matmul-rank transpose-scalar gemm-without-bias")
    assert shown.code == 3, shown
    assert "| matmul-rank | throws | throws | passes | undecided |" in shown
    assert "| transpose-scalar | throws | throws | throws | undecided |" in shown
    assert "0 of 2 predictions held, 0 did not, and 2 could not be decided" in shown


@pytest.mark.slow
def test_a_rule_that_loses_the_device_costs_no_other_its_result(pc, selftest, once):
    pc(once("MatMul", core()), {"nodes": ["Pad"], "at": "run", "error": core("887A0006", "")})
    shown = selftest("pad-negative matmul-rank")
    assert "| matmul-rank | throws | throws | passes | yes | | pad-negative |" in shown
    assert "1 of 2 predictions held, 0 did not" in shown


@pytest.mark.slow
def test_each_gpu_gets_a_table_of_its_own(pc, selftest, once):
    pc(once("MatMul", core(), device_id="0"), adapters=LAPTOP)
    shown = selftest("matmul-rank", "--adapter", "all")
    _, fastest, other = shown.flat.split("## dmlcheck selftest")
    assert ("Big GPU" in fastest, "| NO |" in fastest) == (True, True), shown
    assert ("Small GPU" in other, "| yes |" in other) == (True, True), shown
    assert shown.code == 1


@pytest.mark.slow
def test_on_warp_it_says_what_it_cannot_show(pc, selftest, once):
    pc(once("MatMul", core()), adapters=[SOFTWARE])
    shown = selftest("matmul-rank", "--adapter", "warp")
    assert shown.code == 0, shown
    assert "adapter: WARP" in shown
    assert "It cannot show those of a GPU" in shown


def test_on_webgpu_it_tests_no_prediction(webgpu, selftest):
    shown = selftest("matmul-rank", "--provider", "webgpu", "--python", webgpu["python"])
    assert shown.code == 0, shown
    assert "bad model on WebGPU" in shown
    assert "neither confirms nor refutes" in shown
    assert "held" not in shown


@pytest.mark.parametrize(
    ("error", "confirms"),
    [
        (core(), True),
        (core(file="AbiCustomRegistry.cpp", text="Falscher Parameter."), True),
        (core(file="DmlGraphFusionHelper.cpp", module="onnxruntime_pybind11_state.pyd"), True),
        (core(file="DmlCommandRecorder.cpp"), False),
        (core("80004005", "Unspecified error"), False),
    ],
)
def test_an_error_confirms_a_rule_only_with_the_right_code_and_site(error, confirms):
    seen = Seen("throws", f"input float32[2]; {short_error(error)}")
    assert _shows(catalogue()["matmul-rank"], seen) == confirms


def test_the_rules_that_depend_on_the_adapter_exist():
    assert catalogue().keys() >= DEPEND_ON_THE_ADAPTER
