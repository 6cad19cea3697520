"""The sentences about the releases of onnxruntime that a report is for."""

from collections.abc import Iterator

from dmlcheck.analysis.releases import LAST_WHEEL, abbreviate, spell
from dmlcheck.results import Report, Verdict

_CLEAN: tuple[Verdict, ...] = ("no-known-issue", "verified")
_HEADINGS: dict[Verdict, str] = {"verified": "Verified", "at-risk": "At risk", "fails": "With errors"}


def clean(report: Report) -> str:
    """Those with no error and no warning."""
    return _with_verdict(report, *_CLEAN)


def in_headline(report: Report) -> str | None:
    """Those of which the model's verdict is true."""
    verdicts = _CLEAN if report.directml_verdict in _CLEAN else (report.directml_verdict,)
    return _with_verdict(report, *verdicts) or report.ort


def coverage(report: Report) -> Iterator[str]:
    if len(report.releases) > 1:
        groups = {"Clean releases": clean(report) or "none"}
        groups |= {heading: _with_verdict(report, verdict) for verdict, heading in _HEADINGS.items()}
        yield " ".join(f"{heading}: {names}." for heading, names in groups.items() if names)
        if report.provider == "dml":
            ran = report.environment["onnxruntime"]
            yield f"Only onnxruntime {ran} ran on DirectML. A fault that was seen there may be in others too."
    if assumed := abbreviate(release.ort for release in report.releases if release.assumed):
        yield f"DirectML's kernels in onnxruntime {assumed} are assumed to be those of {spell(LAST_WHEEL)}."


def _with_verdict(report: Report, *verdicts: Verdict) -> str:
    return abbreviate(release.ort for release in report.releases if release.verdict in verdicts)
