"""The file and line of an error give its site and its releases."""

import subprocess
import sys

import pytest
from commands.explain.logs import FACTORY, FUSION, INIT, LOG, core, node
from support import ROOT

AUTHOR, RECORDER = "MLOperatorAuthorImpl.cpp", "DmlCommandRecorder.cpp"


def sites(shown):
    return [" ".join(line.split()[1:]) for line in shown.stdout.splitlines() if line.startswith("  site ")]


# Public reports: the release that each states, and what its line must give.
@pytest.mark.parametrize(
    ("stated", "file", "line", "code", "site", "fits"),
    [
        ("1.19.0", AUTHOR, 2804, "80070057", "the rank check", "1.18 or 1.19"),
        (None, AUTHOR, 1758, "8007023E", "kernel execution", "1.10 or 1.11"),
        (None, FUSION, 451, "887A0004", "graph compilation", "1.17"),
        ("1.8", AUTHOR, 1736, "80070057", "the size check", "1.8"),
        ("1.17.0", AUTHOR, 2476, "80070057", "late kernel creation", "1.17.0"),
        ("1.17.3", AUTHOR, 2482, "80070057", "late kernel creation", "1.17.1"),
        ("1.17.3", FUSION, 451, "80070057", "graph compilation", "1.17"),
        ("1.19.0", AUTHOR, 2468, "80070057", "late kernel creation", "1.18 or 1.19"),
        ("1.19.2", AUTHOR, 2813, "80070057", "the size check", "1.18 or 1.19"),
        ("1.20.1", AUTHOR, 2804, "80070057", "shape inference", "1.20 or 1.21"),
        ("1.22", FACTORY, 520, "887A0004", "DirectML device creation", "1.19 to 1.22"),
        ("1.22", FUSION, 365, "80070057", "operator creation (CreateOperator)", "1.22 to 1.24"),
        ("1.23.0", FUSION, 588, "800736B1", "graph compilation", "1.22 to 1.24"),
        ("1.23.4", FUSION, 1078, "887A0006", "fused execution", "1.22 to 1.24"),
        ("1.24.4", AUTHOR, 2818, "80070057", "shape inference", "1.23 or 1.24"),
        (
            "1.24.4",
            RECORDER,
            342,
            "80004005",
            "closing the command list",
            "1.17 to 1.24 or main (after 1.24)",
        ),
        ("1.24.4", FACTORY, 513, "887A0002", "no such adapter", "1.24"),
        ("1.31.1", AUTHOR, 2591, "80070057", "late kernel creation", "main (after 1.24)"),
    ],
)
def test_a_reported_line_gets_its_site_and_releases(explain, stated, file, line, code, site, fits):
    log, expected = core(code, "", file, line=line), f"{site}, which fits onnxruntime {fits}"
    assert any(each.endswith(expected) for each in sites(explain(log))), explain(log)
    if stated:
        assert sites(explain(log, "--ort", stated)) == [f"{file}({line}): {expected}"]


@pytest.mark.parametrize(
    ("before", "counter", "expected"),
    [
        ("", 2, ["shape inference", "the rank check"]),
        ("", 1, ["the rank check"]),
        ("onnxruntime-directml==1.20.1\n", 7, ["shape inference"]),
        ("ONNX Runtime version: 1.18.1\n", 7, ["the rank check"]),
        (LOG.replace("516", "572"), 7, ["shape inference"]),
    ],
)
def test_a_line_with_two_meanings_is_narrowed_by_the_rest_of_the_log(explain, before, counter, expected):
    found = sites(explain(before + node() + core(line=2804, counter=counter)))
    assert len(found) == len(expected)
    assert all(title in site for title, site in zip(expected, found, strict=True))


def test_the_code_tells_two_meanings_apart(explain):
    (site,) = sites(explain(core("C0262002", "", FACTORY, line=520)))
    assert "a software adapter" in site


def test_the_line_of_the_runtimes_log_gives_a_release_to_an_empty_message(explain):
    shown = explain(f"[E:onnxruntime:, inference_session.cc:2045 operator ()] {INIT}")
    assert "release the lines in the log fit 1.18" in shown


def test_a_line_beside_a_site_matches_nothing(explain):
    assert "2803) matches nothing" in explain(core(line=2803))


def test_a_line_of_another_release_than_the_stated_one_is_not_trusted(explain):
    shown = explain(core(line=2844), "--ort", "1.19")
    assert "matches nothing in 1.19" in shown
    assert "are not the cause" not in shown


def test_a_bare_file_name_is_found_in_any_case(explain):
    assert "the size check" in explain("mloperatorauthorimpl.CPP(2853) Exception(1) tid(1a) 80070057")


def test_what_is_no_version_is_refused(run):
    assert run("explain", "80070057", "--ort", "newest").code == 2


SOURCE = """
#define CHECK(x) \\
    THROW_IF_FAILED(x)
namespace Dml {
void Kernel::Run(int a) {
    // THROW_HR(E_FAIL);
    Log("THROW_HR(E_FAIL) {");
    auto later = [&]() { ML_CHECK_BOOL(a > 0); };
    ORT_THROW_IF_FAILED(device->Compile(
        a));
    ORT_THROW("has a message of its own");
    ORT_THROW_HR(E_OUTOFMEMORY);
}}
"""


def test_the_script_reports_statements_as_the_compiler_does():
    program = (
        "import sys, throw_sites\nfor s in throw_sites.statements(sys.stdin.read()): print(s[0], *s[2:])"
    )
    command = [sys.executable, "-c", program]
    found = subprocess.check_output(command, input=SOURCE, text=True, cwd=ROOT / "scripts").splitlines()
    assert found == ["Kernel::Run 8 80070057", "Kernel::Run 10 None", "Kernel::Run 12 8007000E"]
