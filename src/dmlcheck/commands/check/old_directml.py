"""The finding for an application whose DirectML.dll is too old for its onnxruntime."""

from dmlcheck.results import Finding
from dmlcheck.rules.observed import OLD_DIRECTML


def old_directml(runtime: str | None) -> tuple[Finding, ...]:
    """`runtime` is the value of --runtime. This only reads files."""
    if not runtime:
        return ()
    from dmlcheck.runtime.libraries import directml_problem

    problem = directml_problem(runtime)
    return (OLD_DIRECTML.finding("static", details=(problem,)),) if problem else ()
