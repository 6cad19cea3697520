"""What `explain` takes, and what it refuses to guess at."""

import subprocess
import sys

import pytest
from commands.explain.logs import DOTNET, FACTORY, FUSION, HIDDEN, INIT, LOG, PYTHON, core, node

from dmlcheck.commands.explain.knowledge import step

NOTHING = "no DirectML error found"


@pytest.mark.parametrize(
    "spelling", ["80070057", "0x80070057", "-2147024809", "2147942487", "e_invalidarg", "0xffffffff80070057"]
)
def test_a_code_is_understood_in_any_spelling(run, explain, spelling):
    for shown in (run("explain", spelling), run("explain", "--", spelling), explain(f"{spelling}\r\n")):
        assert (shown.code, shown.stdout.splitlines()[0]) == (0, "80070057 E_INVALIDARG")


def test_a_code_outside_the_table_is_said_to_be_unknown(run):
    assert "does not know this code" in run("explain", "8AB00001")


def test_the_code_of_every_dotnet_exception_is_said_to_mean_nothing(run):
    assert "for any cause" in run("explain", "0x80131500")


def test_a_file_and_a_quoted_message_read_like_standard_input(run, explain, tmp_path):
    log = node() + core()
    (tmp_path / "my log.txt").write_text(log, encoding="utf-16")
    assert run("explain", tmp_path / "my log.txt").stdout == run("explain", log).stdout == explain(log).stdout


@pytest.mark.parametrize(
    "text",
    [
        "",
        "All 12 tests passed.",
        "test_upload ... [FAILED]",
        "onnxruntime loaded at 00007FF880070057, state STATE_FAILED, HResult=0x80131500",
        "copying a.txt to D:\\backup failed: The parameter is incorrect.",
        f'Traceback:\n  File "report.py", line 3, in read_csv\nUnicodeDecodeError: {HIDDEN}',
        "import onnxruntime\ntry:\n    run()\nexcept RuntimeError:\n\n    pass",
        "Loaded 'C:\\onnx\\DirectML.dll'.\nonecore\\com\\call.cpp(12)\\combase.dll!00007FF800001000: "
        "(caller: 00007FF800002000) ReturnHr(1) tid(1a2b) 80070057 The parameter is incorrect.",
        "D:\\ort\\core\\providers\\dml\\DmlOperatorPad.cpp(12): error C2065: undeclared identifier",
        "[I:onnxruntime:, ExecutionProvider.cpp:812 GetCapability] 12 nodes are supported",
        "Evaluating (device = CPU, iteration = 1)...[FAILED]",
        node("Gather", "g") + "indices element out of data bounds, idx=9",
        node("Gather", "g") + "\nindices element out of data bounds, idx=9",
        INIT + "/src/onnxruntime/core/graph/graph.cc:12 something else was false.",
        bytes(range(256)) * 8,
    ],
)
def test_text_that_does_not_point_at_directml_gets_no_guess(explain, text):
    shown = explain(text)
    assert shown.stdout.startswith(NOTHING)
    assert "Try, in order" not in shown


def test_an_empty_log_is_said_to_be_empty(explain):
    assert "The log is empty" in explain("\r\n")


def test_a_common_code_in_a_foreign_log_is_only_pointed_out(explain):
    shown = explain("Windows Update could not install the package: 0x80070057")
    assert shown.stdout.startswith(NOTHING)
    assert "`dmlcheck explain 80070057`" in shown


def test_an_error_of_another_provider_is_not_laid_on_directml(explain):
    shown = explain(
        f"WinRT originate error - 0x80004005 : '{node()}D:\\ort\\providers\\cpu\\math\\ops.h:9 no"
    )
    assert shown.stdout.startswith(NOTHING)
    assert "Add '/block.0/Add' failed, but in the cpu provider" in shown


def test_one_code_gets_different_advice_at_different_stages(explain):
    at_start, at_compilation = (explain(INIT + core("887A0004", "", file)) for file in (FACTORY, FUSION))
    assert "The model is not the cause" in at_start
    assert "NPU" not in at_start
    assert "DirectML.dll" in at_start.first_step
    assert "NPU" in at_compilation.first_step


def test_no_step_is_about_the_model_when_the_device_could_not_be_created(explain):
    for code in ("80070057", "80004005", "887A0005"):
        assert "model.onnx" not in explain(core(code, "", FACTORY))


@pytest.mark.parametrize(
    "after", ["", "C:\\app>", "C:\\app\\a.exe (process 4) exited", "   在 Microsoft.ML.X()"]
)
def test_an_empty_message_points_at_the_dll_whatever_follows_it(explain, after):
    assert "DirectML.dll" in explain(f"{DOTNET}{INIT}\n{after}").first_step


def test_different_errors_are_kept_apart_and_repeats_are_not(explain):
    hung, removed = node("Conv", "a") + core("887A0006", ""), node("Relu", "b") + core("887A0005", "")
    shown = explain(hung + removed + hung + removed)
    assert "2 different errors" in shown
    assert shown.flat.index("HUNG site") < shown.flat.index("Conv 'a'") < shown.flat.index("REMOVED site")


def test_a_node_is_not_given_the_code_of_an_earlier_error(explain):
    shown = explain(core("80004005", "") + node() + core("887A0005", ""))
    assert shown.flat.index("887A0005") < shown.flat.index("node Add")
    assert shown.flat.count("node Add") == 1


def test_only_the_first_errors_are_explained(explain):
    shown = explain("".join(node(name=f"n{number}") + core() for number in range(5)))
    assert "5 different errors" in shown
    assert "Only the first 3" in shown
    assert shown.stdout.count("Try, in order") == 3


def test_a_pipe_is_not_wrapped(explain, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert f"  1. {step('old-dll').text}\n" in explain(node() + core()).stdout


def test_control_codes_in_a_name_do_not_reach_the_terminal(explain):
    assert "\x07" not in explain(node(name="a\x1b]0;title\x07b") + core()).stdout


@pytest.mark.slow
def test_an_error_is_found_at_the_end_of_a_long_log(explain):
    chatter = f"{LOG}[V] placed node 'x' on DmlExecutionProvider (file.cc)\n" * 20_000
    shown = explain(chatter + (PYTHON + node() + core()) * 500)
    assert "node Add" in shown


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("shot.png", b"\x89PNG\r\n\x1a\n", "is an image"),
        ("logs.zip", b"PK\x03\x04", "is an archive"),
        ("net.onnx", b"\x08\x07", "is a model, not a log"),
        ("gone.log", None, "no such file"),
        ("", None, "is a folder"),
    ],
)
def test_what_is_not_a_log_is_named(run, tmp_path, name, contents, cause):
    if contents:
        (tmp_path / name).write_bytes(contents)
    shown = run("explain", tmp_path / name)
    assert shown.code == 2
    assert cause in shown.stderr


@pytest.mark.parametrize("number", ["0", "-1", "8007005", "0x123", "12345678"])
def test_a_number_that_is_no_error_code_is_refused(run, number):
    shown = run("explain", number)
    assert shown.code == 2
    assert "not an error code" in shown.stderr


@pytest.mark.parametrize(
    "args", [["explain", "80070057"], ["explain", "-"], ["doctor", "--help"], ["--help"]]
)
@pytest.mark.slow
def test_nothing_heavy_is_imported(args):
    command = [sys.executable, "-X", "importtime", "-m", "dmlcheck", *args]
    result = subprocess.run(command, input=core(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"onnx", "numpy", "onnxruntime", "pefile"}


@pytest.mark.parametrize(
    ("typo", "meant"), [("matmul-rnk", "matmul-rank"), ("E_INVALIDARGS", "E_INVALIDARG")]
)
def test_a_misspelt_subject_gets_a_suggestion(run, typo, meant):
    shown = run("explain", typo)
    assert shown.code == 2
    assert f"did you mean '{meant}'?" in shown.stderr


def test_a_decoding_error_of_an_unknown_program_is_only_pointed_out(explain):
    shown = explain(f'Traceback:\n  File "app.py", line 3, in run\nUnicodeDecodeError: {HIDDEN}')
    assert shown.stdout.startswith(NOTHING)
    assert "mbcs" in shown


def test_a_number_does_not_run_into_the_next_line(explain):
    shown = explain("Unsupported model IR version: 10, max supported IR version: 9\n2025-01-01 done")
    assert "max supported IR version: 9\n" in shown.stdout
