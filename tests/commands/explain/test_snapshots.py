"""The whole output of the real command. After a wanted change, run pytest with --snapshot-update."""

import pytest
from commands.explain.logs import FACTORY, FALLBACK, PYTHON, core, node
from support import DATA, dmlcheck

LOGS = {
    "node in a loop": PYTHON + node("Loop", "decode") + node("Squeeze", "squeeze") + core(),
    "old DLL": "EP Error " + core("887A0004", "", FACTORY) + FALLBACK,
    "another provider": node() + r"D:\ort\providers\cpu\math\ops.h:9 the shapes differ",
}


@pytest.mark.parametrize("case", LOGS)
def test_a_log(snapshot, case):
    assert dmlcheck("explain", "-", input=LOGS[case]).stdout == snapshot


@pytest.mark.parametrize("subject", ["887A0006", "matmul-rank", "ConvTranspose"])
def test_a_code_a_rule_and_an_operator(snapshot, subject):
    assert dmlcheck("explain", subject).stdout == snapshot


def test_a_log_with_its_model(snapshot):
    log, folder = node("MatMul", "mix") + core(), DATA / "cases" / "matmul-rank-5"
    assert dmlcheck("explain", "-", "--model", "model.onnxtxt", input=log, cwd=folder).stdout == snapshot
