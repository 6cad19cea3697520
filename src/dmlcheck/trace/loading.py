"""Loads the whole model on the CPU. onnxruntime's answer overrides what the rules say of its validity.

The trace cannot replace this: it runs single nodes, without their declared shapes.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import parse_version
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import fits_protobuf, source, whole
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import byte_size
from dmlcheck.results import Finding
from dmlcheck.rules import loading, observed
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.providers import BUILDS
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.transforms.references import with_references

LoadState = Literal[
    "loaded", "refused", "crashed", "no-kernel", "unregistered", "too-new", "too-large", "cut-short"
]

# The runtime's words for failures that say nothing about the model.
_INCONCLUSIVE: dict[LoadState, str] = {
    "too-new": r"Unsupported model IR version|official support for domain ai\.onnx(\.ml)? is",
    "unregistered": r"is not a registered function/op|No Op registered for",
    "no-kernel": r"Could not find an implementation|Failed to find kernel|Kernel not found|NOT_IMPLEMENTED"
    r"|Batchwise recurrent operations|Failed to construct locale",
    "cut-short": r"bad[_ ]alloc|Failed to allocate memory",
}
# The static errors that already say why the runtime got no further.
_REPORTED_BY = {
    "too-new": (loading.ir_version.slug, loading.opset_version.slug),
    "unregistered": (loading.no_kernel.slug,),
    "no-kernel": (loading.no_kernel.slug,),
}
_INVALID = (loading.invalid_node.slug, loading.load_error.slug)
_FOLDED_BYTES = 2**30  # A model that would fold more is loaded without optimisations.


@dataclass(frozen=True)
class LoadResult:
    """Whether the installed onnxruntime loaded the whole model, and if not, why."""

    state: LoadState
    version: str
    reason: str = ""
    loads_unoptimised: bool = False


def load_on_cpu(analysis: Analysis, cpu: Runner) -> LoadResult:
    version = cpu.environment["onnxruntime"]
    if not analysis.model.runs_from_file and not fits_protobuf(analysis.model):
        return LoadResult("too-large", version, "a model above 2 GiB must be .onnx, with names in UTF-8")
    model = source(analysis.model)

    def load(*, optimise: bool) -> LoadResult:
        try:
            cpu.load(model, optimise=optimise)
        except RunError as failure:
            reason = re.sub(r"Load model from .*? failed: ?", "", str(failure), count=1)
            return LoadResult(_state(failure, analysis), version, short_error(reason))
        return LoadResult("loaded", version)

    optimise = can_optimise(analysis)
    result = load(optimise=optimise)
    if result.state == "no-kernel" and fits_protobuf(analysis.model):
        referenced = with_references(analysis.model, analysis.assumed.infos)
        if referenced is not analysis.model:  # The rest of the model can still be judged.
            model = whole(referenced)
            if (second := load(optimise=optimise)).state == "loaded":
                return second
    if optimise and result.state in ("refused", "crashed"):
        return replace(result, loads_unoptimised=load(optimise=False).state == "loaded")
    return result


def with_load_result(findings: list[Finding], result: LoadResult, analysis: Analysis) -> list[Finding]:
    """The findings of the other stages, corrected by what the runtime said."""
    if result.state == "loaded":
        return [finding for finding in findings if finding.rule not in _INVALID]
    quote = f"onnxruntime {result.version}: {result.reason}"
    if result.state not in ("refused", "crashed"):
        if any(finding.rule in _REPORTED_BY.get(result.state, ()) for finding in findings):
            return findings
        unchecked = loading.LOAD_UNCHECKED.finding("trace", details=(quote,))
        if result.state == "cut-short":
            advice = "pass a longer --timeout, or free some memory"
            unchecked = replace(unchecked, severity="warning", help=advice)
        return [*findings, unchecked]

    # No inputs could have made such a model run.
    findings = [finding for finding in findings if finding.rule != observed.TRACE_INCOMPLETE.slug]
    if predicted := next((finding for finding in findings if finding.rule in _INVALID), None):
        confirmed = replace(predicted, details=(*predicted.details, quote))
        return [confirmed if finding is predicted else finding for finding in findings]
    return [*findings, _refusal(result, quote, analysis)]


def no_runtime(error: ProviderUnavailable) -> Finding:
    advice = "pass --python with an interpreter that has onnxruntime, or run `dmlcheck doctor`"
    return observed.TRACE_INCOMPLETE.finding("trace", details=(str(error),), help=advice)


def mixed_builds(cpu: Runner) -> tuple[Finding, ...]:
    """A finding if several builds of onnxruntime are installed over each other."""
    builds = sorted(set(filter(BUILDS.fullmatch, cpu.environment["packages"])))
    details = (f"{' and '.join(builds)}, in {cpu.environment['executable']}",)
    return (loading.MIXED_RUNTIMES.finding("trace", details=details),) if len(builds) > 1 else ()


def is_unsupported(error: str) -> bool:
    """Whether onnxruntime's error says that it lacks the opset or the kernel. No inputs can help then."""
    return _inconclusive_state(error) in _REPORTED_BY


def _inconclusive_state(reason: str) -> LoadState | None:
    return next((state for state, words in _INCONCLUSIVE.items() if re.search(words, reason)), None)


def _state(failure: RunError, analysis: Analysis) -> LoadState:
    if failure.kind == "hang" or failure.killed or failure.code == "no-memory":
        return "cut-short"
    if failure.kind == "crash":
        return "crashed"
    state = _inconclusive_state(str(failure))
    if state == "unregistered" and any(
        not node.schema and "::" not in node.op and analysis.placement[node].where != "none"
        for node in analysis.model.nodes
    ):
        return "refused"  # An unknown ONNX operator is refused even where an optimiser would remove it.
    return state or "refused"


def can_optimise(analysis: Analysis) -> bool:
    """Whether the runtime would compute little at load. A few bytes of a file can ask for any amount."""
    infos, constants = analysis.assumed.infos, analysis.optimizations.constants
    folded = sum(byte_size(infos[v].type, infos[v].count or 0) for v in constants if v.producer)
    return folded <= _FOLDED_BYTES


def _refusal(result: LoadResult, quote: str, analysis: Analysis) -> Finding:
    nodes = _named_nodes(result.reason, analysis)
    finding = loading.load_error.finding("trace", nodes, evidence="observed", details=(quote,))
    if result.state == "crashed":
        finding = replace(finding, effect="crash", message="onnxruntime crashes when it loads the model")
    if result.loads_unoptimised:
        finding = replace(finding, details=(*finding.details, "it loads with graph optimisations off"))
    # The runtime's own operators gain inputs and attributes from release to release, under one version.
    own = {node.op_type for node in analysis.model.nodes if node.schema and not node.schema.onnx}
    may_be_new = own.intersection(re.findall(r"\w+", result.reason)) or "MLDataType for" in result.reason
    if may_be_new and parse_version(result.version) < analysis.release.version:
        caveat = f"onnxruntime {analysis.release} is newer, and may accept this"
        finding = replace(finding, severity="warning", details=(*finding.details, caveat))
    return finding


def _named_nodes(reason: str, analysis: Analysis) -> list[Node]:
    """The innermost node that the runtime names, if only one has that name."""
    names = re.findall(r"""[Nn]ode,? ?\("?([^()"]+)[)"]""", reason)
    nodes = [node for node in analysis.model.nodes if [node.name] == names[-1:]]
    return nodes if len(nodes) == 1 else []
