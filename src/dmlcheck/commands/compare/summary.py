"""The text and the JSON of a comparison."""

from collections.abc import Iterator, Sequence

from dmlcheck._version import __version__
from dmlcheck.commands.compare.result import ComparedModel, Comparison, FirstDifference, OutputResult
from dmlcheck.report.json import SCHEMA_VERSION
from dmlcheck.report.text import Line, block
from dmlcheck.report.wording import count
from dmlcheck.text import clip

_STYLES = {"equal": "bold green", "unknown": "bold yellow", "different": "bold red"}
_HEADLINES = {
    "equal": "{} agrees with {}",
    "unknown": "It is not known whether {} agrees with {}",
    "different": "{} differs from {}",
}
_SHOWN = 8


def lines(comparison: Comparison) -> Iterator[Line]:
    for index, model in enumerate(comparison.models):
        if index:
            yield Line()
        yield from _model(model, comparison.reference)


def document(comparison: Comparison) -> dict[str, object]:
    return {
        "schema": SCHEMA_VERSION,
        "dmlcheck": __version__,
        "equal": comparison.equal,
        "verdict": comparison.verdict,
        "reference": comparison.reference,
        "models": [
            {
                **vars(model),
                "equal": model.equal,
                "verdict": model.verdict,
                "outputs": [{**output._asdict(), "equal": output.equal} for output in model.outputs],
                "first_difference": model.first_difference and _first_difference(model.first_difference),
            }
            for model in comparison.models
        ],
    }


def _first_difference(found: FirstDifference) -> dict[str, object]:
    return {"a": found.a and found.a._asdict(), "b": found.b and found.b._asdict(), "details": found.details}


def _model(model: ComparedModel, reference: str) -> Iterator[Line]:
    if found := model.first_difference:
        sides = (("A", found.a), ("B", found.b))
        places = [f"{side}: {clip(node.path)} ({node.op})" for side, node in sides if node]
        yield from block(
            "different", "the models first differ here", places, found.details, _STYLES["different"]
        )
        yield Line()
    headline = _HEADLINES[model.verdict].format(model.path, reference)
    tried = f" ({count(len(model.inputs), 'set')} of inputs, on {model.ran_on})" if model.inputs else ""
    yield Line(f"{headline}{tried}.", lead_style=_STYLES[model.verdict])
    outputs = sorted(model.outputs, key=lambda output: (output.verdict != "different", output.equal))
    sections = (
        [_output(output) for output in outputs],
        [model.failure] if model.failure else [],
        [f"Not tested: {reason.rstrip('.')}." for reason in model.untested],
        model.notes,
        [f"Inputs: {clip(inputs, 300)}" for inputs in model.inputs],
    )
    yield from (Line("  ", clip(fact, 600), hang=4) for facts in sections for fact in _shortened(facts))


def _output(output: OutputResult) -> str:
    largest = output.largest_difference
    verdict = {"equal": "agrees", "unknown": "cannot be judged", "different": "differs"}[output.verdict]
    size = "" if largest is None else f" (largest difference {largest:.3g})"
    return f"Output '{clip(output.name)}' {verdict}{size}{output.detail and ': '}{output.detail}."


def _shortened(facts: Sequence[str]) -> Sequence[str]:
    if len(facts) <= _SHOWN + 1:
        return facts
    return [*facts[:_SHOWN], f"... and {len(facts) - _SHOWN:,} more, which --format json lists."]
