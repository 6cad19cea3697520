"""Says which lines of the user's code made the nodes of a finding."""

from dmlcheck.results import Finding
from dmlcheck.text import clip

_MOST_LINES = 3


def details(finding: Finding) -> list[str]:
    """One line, or none if the exporter recorded nothing. Terminals and editors follow `file:line`."""
    places = [f"{clip(file)}:{line}" for file, line in dict.fromkeys(finding.locations.values())]
    if len(places) > _MOST_LINES:
        places[_MOST_LINES:] = [f"and {len(places) - _MOST_LINES:,} more"]
    return [f"code: {', '.join(places)}"] if places else []
