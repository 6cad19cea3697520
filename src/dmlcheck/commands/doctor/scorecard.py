"""The text of a selftest: Markdown that also reads well in a terminal, ready for a bug report."""

from collections.abc import Iterator, Sequence

from dmlcheck._version import __version__
from dmlcheck.commands.doctor.selftest import Selftest
from dmlcheck.report.adapters import WARP_LIMITS
from dmlcheck.report.wording import count
from dmlcheck.results import PROVIDER_TITLES
from dmlcheck.text import clip, plain

HELD = {
    "held": "yes",
    "refuted": "NO",
    "undecided": "undecided",
    "other-release": "not for this release",
    "other-adapter": "not on this adapter",
}


def format_scorecard(result: Selftest) -> str:
    title = PROVIDER_TITLES[result.provider]
    environment = {"dmlcheck": __version__, **result.environment}
    table = [["rule", "predicted for DirectML", f"bad model on {title}", f"good model on {title}", "held"]]
    for rule, predicted, trigger, twin, outcome in result.rows:
        table.append([rule, predicted, trigger.behaviour, twin.behaviour, HELD[outcome]])
    if result.provider == "dml":
        details, closing = list(_details(result)), list(_closing(result))
    else:
        table, details = [line[:-1] for line in table], []
        closing = [f"This ran on {title}, not on DirectML: it neither confirms nor refutes any prediction."]
    blocks = [
        [f"## dmlcheck selftest on {title}"],
        [f"- {key}: {value}" for key, value in environment.items()],
        _aligned(table),
        details,
        closing,
    ]
    return "\n\n".join("\n".join(map(plain, block)) for block in blocks if block)


def _details(result: Selftest) -> Iterator[str]:
    """All that the device said, also where a prediction held: it is the evidence."""
    for row in result.rows:
        for model, seen in (("bad", row.trigger), ("good", row.twin)):
            if seen.detail:
                yield f"- {row.rule}, {model} model: `{clip(seen.detail, 1000).replace('`', '')}`"


def _closing(result: Selftest) -> Iterator[str]:
    outcomes = result.outcomes
    held, refuted, undecided = outcomes["held"], outcomes["refuted"], outcomes["undecided"]
    total = count(held + refuted + undecided, "prediction")
    yield f"{held} of {total} held, {refuted} did not, and {undecided} could not be decided."
    if number := outcomes["other-release"]:
        yield f"Not counted: {count(number, 'rule')} for other releases of onnxruntime."
    if number := outcomes["other-adapter"]:
        yield f"Not counted: {count(number, 'rule')} whose fault only some adapters have."
    if any(adapter.kind == "warp" for adapter in result.adapters):
        yield WARP_LIMITS


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    heading, *body = table
    lines = (heading, ["-" * width for width in widths], *body)
    return [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
