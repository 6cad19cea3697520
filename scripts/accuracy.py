"""Scores the rules on each body of evidence in tests/data, and prints the tables of docs/accuracy.md."""

import json
import lzma
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from onnx.numpy_helper import to_array
from onnx.parser import parse_model

from dmlcheck.analysis.releases import LAST_WHEEL, OLDEST, Version, parse_version, releases, spell
from dmlcheck.commands.check.checker import Checker
from dmlcheck.options import Options
from dmlcheck.results import Finding

DATA = Path(__file__).parent.parent / "tests" / "data"
FOLDERS = {"First reports": "cases", "Newer reports": "newer-cases", "Fusion cases": "fusion-cases"}


class Score(NamedTuple):
    """How the rules did on one case."""

    name: str
    expected: bool  # Whether a check without a device should name a node.
    hit: Finding | None
    controls: int  # Checks of a model that has no fault to find.
    false_alarms: list[str]


def score_folder(folder: Path, checker: Checker) -> Score:
    case: dict[str, Any] = yaml.safe_load((folder / "case.yaml").read_text())
    seen_on = LAST_WHEEL if case["ort"] == "unknown" else max(parse_version(case["ort"]), OLDEST)
    fixed_in = parse_version(case["fixed_in"]) if case["fixed_in"] not in (None, "unknown") else None

    def findings(path: Path, version: Version) -> list[Finding]:
        dims = {name: size for name, size in case["dims"].items() if name in path.read_text()}
        static = case["knowable"] == "static"
        options = Options(
            static=static, provider="none", ort=spell(version), target=case["device"], dims=dims
        )
        return [f for f in checker.check(str(path), options).findings if f.severity != "note"]

    model = folder / "model.onnxtxt"
    found = findings(model, seen_on)
    if case["trigger"] not in ("graph", "fusion") or (fixed_in and fixed_in <= seen_on):
        alarms = [f.rule for f in found if f.severity == "error" or case["culprit"]]
        return Score(folder.name, False, None, 1, alarms)
    guilty = {case["culprit"], *case.get("also_at_fault", ())}
    hits = [f for f in found if f.effect == case["outcome"] and case["culprit"] in {n.name for n in f.nodes}]
    alarms = [f.rule for f in found if guilty.isdisjoint(node.name for node in f.nodes) and f.nodes]
    controls = [findings(twin, seen_on) for twin in sorted(folder.glob("ok*.onnxtxt"))]
    if fixed_in and fixed_in <= releases()[-1].version:  # The cure for a missing kernel is a fallback.
        cure = "cpu-fallback" if case["outcome"] == "no-kernel" else None
        controls.append([f for f in findings(model, fixed_in) if f.effect != cure])
    alarms += [f.rule for run in controls for f in run]
    return Score(folder.name, True, next(iter(hits), None), len(controls), alarms)


def executed_cases() -> list[dict[str, Any]]:
    with lzma.open(DATA / "executed.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def score_executed(case: dict[str, Any], checker: Checker, path: Path) -> Score:
    path.write_text(case["model"])
    graph = parse_model(case["model"]).graph
    inputs = {value.name for value in graph.input}
    defaults = {t.name: to_array(t).ravel().tolist() for t in graph.initializer if t.name in inputs}
    report = checker.check(str(path), Options(static=True, ort="1.24", values=defaults))
    if case["truth"] == "ok":
        errors = [f.rule for f in report.findings if f.severity == "error" and not case["error_allowed"]]
        return Score(case["name"], False, None, 1, errors)
    faults = (f for f in report.findings if f.effect in ("throws", "crash", "wrong-result") and f.nodes)
    return Score(case["name"], True, next(faults, None), 0, [])


def summary_row(body: str, scores: list[Score]) -> str:
    faults, found = sum(s.expected for s in scores), sum(bool(s.hit) for s in scores)
    controls, alarms = sum(s.controls for s in scores), sum(len(s.false_alarms) for s in scores)
    precision, recall = (100 * found // max(total, 1) for total in (found + alarms, faults))
    return f"| {body} | {faults} | {found} | {controls:,} | {alarms} | {precision} % | {recall} % |"


def case_row(body: str, score: Score) -> str:
    hit = score.hit
    found = f"`{hit.rule}` ({hit.severity})" if hit else "**missed**" if score.expected else "nothing to find"
    return f"| {body} | {score.name} | {found} | {', '.join(score.false_alarms) or 'none'} |"


def tables(checker: Checker) -> str:
    bodies = {
        body: [score_folder(path.parent, checker) for path in sorted((DATA / folder).glob("*/case.yaml"))]
        for body, folder in FOLDERS.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.onnxtxt"
        executed = [score_executed(case, checker, path) for case in executed_cases()]
    wrong = [s for s in executed if s.false_alarms or (s.expected and not s.hit)]
    return "\n".join(
        [
            "| Evidence | Faults | Found | Controls | False alarms | Precision | Recall |",
            "| --- | ---: | ---: | ---: | ---: | ---: | ---: |",
            *(summary_row(*entry) for entry in {**bodies, "Executed cases": executed}.items()),
            "",
            "| Evidence | Case | Found by | False alarms |",
            "| --- | --- | --- | --- |",
            *(
                case_row(body, s)
                for body, scores in {**bodies, "Executed cases": wrong}.items()
                for s in scores
            ),
        ]
    )


if __name__ == "__main__":
    with Checker() as shared_checker:
        print(tables(shared_checker))
