"""The text of a selftest: Markdown that also reads well in a terminal, ready for a bug report."""

from collections.abc import Sequence

from dmlcheck._version import __version__
from dmlcheck.commands.doctor.selftest import Selftest
from dmlcheck.report.wording import count
from dmlcheck.results import PROVIDER_TITLES
from dmlcheck.text import clip, plain

HELD = {True: "yes", False: "NO", None: "undecided"}


def format_scorecard(result: Selftest) -> str:
    title = PROVIDER_TITLES[result.provider]
    environment = {"dmlcheck": __version__, **result.environment}
    table = [["rule", "predicted for DirectML", f"bad model on {title}", f"good model on {title}", "held"]]
    table += [[row.rule, row.predicted, row.trigger, row.twin, HELD[row.held]] for row in result.rows]
    if result.provider == "dml":
        held = [row.held for row in result.rows]
        closing = (
            f"{held.count(True)} of {count(len(held), 'prediction')} held, {held.count(False)} did not, "
            f"and {held.count(None)} could not be decided."
        )
        remarkable = [row for row in result.rows if not row.held and row.detail]
    else:
        table, remarkable = [line[:-1] for line in table], []
        closing = f"This ran on {title}, not on DirectML: it neither confirms nor refutes any prediction."
    blocks = [
        [f"## dmlcheck selftest on {title}"],
        [f"- {key}: {value}" for key, value in environment.items()],
        _aligned(table),
        [f"- {row.rule}: `{clip(row.detail, 1000).replace('`', '')}`" for row in remarkable],
        [closing],
    ]
    return "\n\n".join("\n".join(map(plain, block)) for block in blocks if block)


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    heading, *body = table
    lines = (heading, ["-" * width for width in widths], *body)
    return [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
