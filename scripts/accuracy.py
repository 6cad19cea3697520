"""Counts hits and false alarms on tests/data/cases, and prints the table of docs/accuracy.md."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dmlcheck.analysis.releases import LAST_WHEEL, OLDEST, parse_version, spell
from dmlcheck.commands.check.checker import Checker
from dmlcheck.options import Options
from dmlcheck.results import Finding

CASES = Path(__file__).parent.parent / "tests" / "data" / "cases"


class Score(NamedTuple):
    """How the rules did on one case."""

    expected: bool  # Whether a check without a device should name a node.
    hit: Finding | None
    controls: int  # Runs on which the finding, or for the other cases any error, would be false.
    false_alarms: list[str]


def score(folder: Path, checker: Checker) -> Score:
    case: dict[str, Any] = yaml.safe_load((folder / "case.yaml").read_text())
    seen_on = LAST_WHEEL if case["ort"] == "unknown" else max(parse_version(case["ort"]), OLDEST)
    fixed_in = parse_version(case["fixed_in"]) if case["fixed_in"] not in (None, "unknown") else None

    def findings(file: str, version: tuple[int, int]) -> list[Finding]:
        dims = {name: size for name, size in case["dims"].items() if name in (folder / file).read_text()}
        options = Options(provider="none", ort=spell(version), target=case["device"], dims=dims)
        return [f for f in checker.check(str(folder / file), options).findings if f.severity != "note"]

    found = findings("model.onnxtxt", seen_on)
    expected = case["trigger"] == "graph" and not (fixed_in and fixed_in <= seen_on)
    if not expected:
        return Score(False, None, 1, [f.rule for f in found if f.severity == "error" or case["culprit"]])
    guilty = {case["culprit"], *case.get("also_at_fault", ())}
    hits = [f for f in found if f.effect == case["outcome"] and case["culprit"] in {n.name for n in f.nodes}]
    alarms = [f.rule for f in found if not guilty.issuperset(node.name for node in f.nodes)]
    controls = [findings("ok.onnxtxt", seen_on), *([findings("model.onnxtxt", fixed_in)] if fixed_in else [])]
    return Score(
        True, next(iter(hits), None), len(controls), alarms + [f.rule for run in controls for f in run]
    )


def table(checker: Checker) -> str:
    scores = {folder.name: score(folder, checker) for folder in sorted(CASES.iterdir()) if folder.is_dir()}
    lines = ["| Case | Found by | As | False alarms |", "| --- | --- | --- | --- |"]
    for name, (expected, hit, _, alarms) in scores.items():
        found = (
            f"`{hit.rule}` | {hit.severity}" if hit else "**missed** | " if expected else "nothing to find | "
        )
        lines.append(f"| {name} | {found} | {', '.join(alarms) or 'none'} |")
    every = scores.values()
    alarm_count, controls = sum(len(s.false_alarms) for s in every), sum(s.controls for s in every)
    return "\n".join(lines) + (
        f"\n\n{sum(bool(s.hit) for s in every)} of {sum(s.expected for s in every)} culprits found; "
        f"{alarm_count} false alarms in {controls} control runs."
    )


if __name__ == "__main__":
    with Checker() as shared_checker:
        print(table(shared_checker))
