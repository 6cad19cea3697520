"""Several releases in one run say what a run for each one would."""

import json
from pathlib import Path

import jsonschema
import pytest
from gate.kit import broken, good, refusal, run, run_json, write
from support import ROOT

import dmlcheck
from dmlcheck.analysis.releases import abbreviate, releases_named
from dmlcheck.report.formats import FORMATS
from dmlcheck.rules import catalogue
from dmlcheck.trace.tracer import Tracer


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text_model(opset, graph, ir=8):
    return write("model.onnxtxt", f'<ir_version: {ir}, opset_import: ["": {opset}]> g {graph}')


def new_opset():
    """Refused up to 1.14, without a kernel in 1.15, and on the CPU up to 1.17."""
    return text_model(19, "(float[2] x) => (int32[2] y) { [cast] y = Cast<to=6>(x) }")


def by_rule(report):
    return {finding["rule"]: abbreviate(finding["releases"]) for finding in report["findings"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.22,1.17", "1.17,1.22"),
        ("1.17-1.24", "1.17-1.24"),
        ("ALL", "1.12-1.30"),
        ("1.28+", "1.28-1.30"),
        ("v1.17.3 - 1.19.2, 1.20 1.24.0-rc1,", "1.17-1.20,1.24"),
        ("1.17\N{EN DASH}1.18,1.18", "1.17-1.18"),
        ("1.20.0-dev-20241016", "1.20"),
    ],
)
def test_releases_are_named_as_people_type_them(text, expected):
    assert abbreviate(map(str, releases_named(text))) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1.17,1.99", "1.99; it knows 1.12 to 1.30"),
        ("1.8-1.17", "1.8; it knows 1.12 to 1.30"),
        ("1.24-1.17", "1.17-1.24"),
        ("latest", "'latest' is not an onnxruntime version"),
        (",", "not an onnxruntime version"),
        ("", "not an onnxruntime version"),
    ],
)
def test_a_release_that_is_not_known_is_refused(text, words):
    assert words in refusal(good(), "--static", "--ort", text)


def test_one_finding_lists_its_releases_and_the_report_has_a_verdict_for_each():
    result = run(new_opset(), "--static", "--ort", "1.12-1.16", "--ort", "1.17,1.24", "--format", "json")
    document = json.loads(result.stdout)
    jsonschema.validate(document, json.loads((ROOT / "docs/report.schema.json").read_text()))
    (report,) = document["models"]
    assert (result.exit_code, report["verdict"], report["ort"]) == (1, "fails", "1.24")
    assert by_rule(report) == {"opset-version": "1.12-1.14", "no-kernel": "1.15", "cpu-fallback": "1.16-1.17"}
    verdicts = [release["verdict"] for release in report["releases"]]
    assert verdicts == ["fails"] * 4 + ["at-risk"] * 2 + ["no-known-issue"]


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"json"}))
def test_every_format_says_which_releases_are_clean(name):
    shown = run(new_opset(), "--static", "--ort", "all", "--format", name).stdout.replace("\\", "")
    assert "Clean releases: 1.18-1.30. At risk: 1.16-1.17. With errors: 1.12-1.15." in shown
    assert "releases: 1.12-1.14" in shown
    assert "kernels in onnxruntime 1.25-1.30 are assumed" in shown


def test_the_table_of_several_models_has_their_clean_releases():
    table = run(new_opset(), broken(), "--static", "--ort", "1.17-1.19").stdout.splitlines()[-6:-3]
    assert ["clean releases" in table[0], "1.18-1.19" in table[1], "none" in table[2]] == [True] * 3


def assert_same_as_each_alone(check, path, **options):
    def nodes_in(finding, ort):
        return sorted(node for node in finding.nodes if ort in finding.releases_at(node.path))

    def facts(findings, ort):
        return sorted(
            (f.rule, f.severity, f.message, nodes_in(f, ort)) for f in findings if ort in f.releases
        )

    together = check(path, **{**options, "ort": "all"})
    for each in together.releases:
        alone = check(path, **{**options, "ort": each.ort})
        assert facts(together.findings, each.ort) == facts(alone.findings, each.ort), each
        assert (each,) == alone.releases


@pytest.mark.slow
def test_all_releases_together_find_what_each_finds_alone(check):
    for rule in catalogue().values():
        if rule.example:
            path = write(f"{rule.slug}.onnxtxt", rule.example.trigger)
            assert_same_as_each_alone(check, path, **{**rule.example.options, "static": True})


def test_one_cause_of_fallbacks_is_one_finding_and_each_node_keeps_its_releases(check):
    nodes = '[cast] c = Cast<to=10>(x) [pad] p = Pad(c, pads) [zoom] y = Resize(p, "", by)'
    constants = "int64[2] pads={1,1}, float[1] by={2}"
    path = text_model(19, f"(float[4] x) => (y) <{constants}> {{ {nodes} }}")
    assert_same_as_each_alone(check, path, static=True)
    _, (report,) = run_json(path, "--static", "--ort", "1.17-1.18")
    (finding,) = (finding for finding in report["findings"] if finding["rule"] == "cpu-fallback")
    assert finding["releases"] == ["1.17", "1.18"]
    assert finding["details"][-1] == "nodes with this cause: 3 in 1.17, 2 in 1.18"
    assert [node.get("releases") for node in finding["nodes"]] == [["1.17"], None, None]

    gate = (path, "--static", "--fail-on", "warning", "--baseline", "known.json")
    for ort in ("1.17", "1.18"):
        run(*gate, "--ort", ort, "--update-baseline")
    one_by_one = Path("known.json").read_text()
    assert run(*gate, "--ort", "1.17-1.18").exit_code == 0
    run(*gate, "--ort", "1.17-1.18", "--update-baseline")
    assert Path("known.json").read_text() == one_by_one


def test_the_rules_of_every_release_see_the_trace(check):
    path = text_model(
        13, "(float[n,m] x, int64[4] pads) => (y) { [pad] y = Pad(x, pads) }".replace("(y)", "(float[a,b] y)")
    )
    assert_same_as_each_alone(check, path, dims={"n": 4, "m": 4}, values={"pads": [0, -1, 0, 0]})


def test_the_model_is_traced_as_often_for_all_releases_as_for_one(check, monkeypatch):
    calls, trace = [], Tracer.run
    monkeypatch.setattr(Tracer, "run", lambda *args, **kwargs: calls.append(1) or trace(*args, **kwargs))
    check(good(), ort="1.24")
    for_one = len(calls)
    assert check(good(), ort="all").stages["trace"] == "done"
    assert len(calls) == 2 * for_one > 0


def test_a_node_may_have_a_cpu_kernel_in_some_releases_only():
    deform = "(float[1,1,3,3] x, float[1,1,2,2] w, float[1,8,2,2] o) => (y) { y = DeformConv(x, w, o) }"
    _, (report,) = run_json(text_model(19, deform), "--static", "--ort", "1.15+")
    assert by_rule(report) == {"no-kernel": "1.15-1.24", "cpu-fallback": "1.25-1.30"}


def test_a_kernel_that_the_old_documents_omit_is_known():
    graph = "(float[1,2,4] b, float[1,1,2] s) => (y) { y = NonMaxSuppression(b, s) }"
    _, (report,) = run_json(text_model(13, graph), "--static", "--ort", "all")
    assert by_rule(report)["cpu-fallback"] == "1.12-1.30"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "rule"),
    [
        ("(float[2,2,2,2,2] x) => (y) { y = MatMul(x, x) }", "matmul-rank"),
        ("(float[2,2] x) => (y) { p = Gemm(x, x) y = Relu(p) }", "fused-gemm-without-bias"),
    ],
)
def test_a_simulated_pass_overrules_only_the_release_that_ran(inject, graph, rule):
    inject(pretend="1.22.0")
    code, (report,) = run_json(text_model(13, graph), "--ort", "1.21-1.23")
    assert by_rule(report) == {rule: "1.21,1.23", "prediction-overruled": "1.22"}
    assert [release["verdict"] for release in report["releases"]] == ["fails", "verified", "fails"]
    assert (code, report["verdict"], report["ort"]) == (1, "fails", "1.22")


@pytest.mark.slow
def test_a_simulated_fault_belongs_to_the_release_that_ran(inject):
    inject({"nodes": ["neg"], "scale": "nan"})
    shown = run(text_model(13, "(float[2] x) => (y) { [neg] y = Neg(x) }"), "--ort", "1.23-1.24").stdout
    assert "Clean releases: 1.23. With errors: 1.24." in shown
    assert "Only onnxruntime 1.24.4 ran on DirectML." in shown


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--adapter", "warp", "--device-id", "0"], "only one of them"),
        (["--adapter", " "], "empty value"),
        (["--static", "--runtime", ""], "empty value"),
        (["--static", "--runtime", "missing.dll", "--ort", "1.20"], "does not exist"),
    ],
)
def test_a_bad_choice_of_what_runs_is_refused(flags, words):
    assert words in refusal(good(), *flags)


def test_the_limit_on_fallbacks_holds_for_the_worst_release():
    result = run(new_opset(), "--static", "--ort", "1.17,1.24", "--max-cpu-nodes", 0)
    assert (result.exit_code, "CPU in onnxruntime 1.17" in result.stderr) == (1, True)


@pytest.mark.parametrize("value", ['"1.14,1.24"', '["1.14", "1.24"]'])
def test_the_configuration_names_several_and_the_flag_replaces_them(value):
    write("dmlcheck.toml", f"ort = {value}")
    assert [r["ort"] for r in run_json(good(), "--static")[1][0]["releases"]] == ["1.14", "1.24"]
    assert [r["ort"] for r in run_json(good(), "--static", "--ort", "1.20")[1][0]["releases"]] == ["1.20"]


@pytest.mark.parametrize("value", ['["1.17", 1.20]', '"1.17-1.99"', "[]"])
def test_a_bad_release_in_the_configuration_names_the_file(value):
    write("dmlcheck.toml", f"ort = {value}")
    assert "dmlcheck.toml: ort: " in refusal(good(), "--static")


def test_the_python_api_takes_a_list():
    report = dmlcheck.check(new_opset(), static=True, ort=["1.13-1.14", "1.20"])
    assert report.findings[0].releases == ("1.13", "1.14")
    assert [release.verdict for release in report.releases] == ["fails", "fails", "no-known-issue"]


def test_a_baseline_joins_the_releases_and_an_update_keeps_those_it_did_not_check():
    def update(path, ort):
        run(path, "--static", "--ort", ort, "--baseline", "b.json", "--update-baseline")
        (entries,) = json.loads(Path("b.json").read_text())["models"].values() or [[]]
        return [entry["ort"] for entry in entries]

    assert update(broken("m.onnx"), "1.17-1.20") == ["1.17-1.20"]
    assert run("m.onnx", "--static", "--ort", "1.17,1.20", "--baseline", "b.json").exit_code == 0
    assert update("m.onnx", "1.21") == ["1.17-1.21"]
    assert update(good("m.onnx", "1"), "1.18") == ["1.17,1.19-1.21"]
    assert update("m.onnx", "1.15+") == []


@pytest.mark.parametrize(
    "graph",
    [
        "(float[2,2,2,2,2] x) => (float[2,2,2,2,2] y) { y = MatMul(x, x) }",
        "(float[2,4] x, float[4,3] w) => (float[2,3] y) { g = Gemm(x, w) y = Gelu(g) }",
    ],
)
def test_the_result_of_fix_suits_every_release(graph):
    result = run("fix", text_model(20, graph, ir=10), "-o", "fixed.onnx", "--ort", "all")
    assert (result.exit_code, "(onnxruntime 1.12-1.30, GPU)" in result.stdout) == (0, True), result.output
    assert dmlcheck.check("fixed.onnx", static=True, ort="all").verdict == "no-known-issue"
