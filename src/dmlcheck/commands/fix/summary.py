"""The text that `fix` prints: what changed, what was dropped, what is left, and what was compared."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dmlcheck.analysis.releases import abbreviate
from dmlcheck.commands.fix import on_cpu
from dmlcheck.commands.fix.driver import ROUNDS
from dmlcheck.commands.fix.result import AppliedEdit, Change, FixResult
from dmlcheck.commands.fix.search import device_faults
from dmlcheck.model.tensor_info import shape_text
from dmlcheck.report.adapters import WARP_LIMITS
from dmlcheck.report.text import Line, block, finding_lines
from dmlcheck.report.wording import count, tally
from dmlcheck.results import PROVIDER_TITLES, Finding
from dmlcheck.rules import catalogue
from dmlcheck.rules.observed import NOT_REACHED
from dmlcheck.text import clip, first_few
from dmlcheck.transforms.edit import MARK, Edit, origin
from dmlcheck.transforms.forms import FormEdit
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.plan import keys_of

_SHOWN_DECLARATIONS = 3
_FAULTS = ("throws", "crash", "hang", "wrong-result")


def lines(result: FixResult, path: str) -> Iterator[Line]:
    for step in result.conversions:
        title = f"{'converted' if step.changed else 'unchanged'}[{step.name}]"
        yield from (*block(title, step.description, [], step.notes, "bold"), Line())
    groups: dict[tuple[str, str], list[AppliedEdit]] = {}
    for each in result.applied:
        groups.setdefault((each.edit.rule, each.edit.description), []).append(each)
    for group in groups.values():
        yield from _block("fixed", "rewritten", [each.edit for each in group], _notes(group))
    for edit, why in result.dropped:
        yield from _block("dropped", "not rewritten", [edit], [why])
    left = [finding for finding in result.final.findings if finding.severity != "note"]
    for finding in left:
        reasons = [f"not fixed: {result.refusals[key]}" for key in keys_of(finding) if key in result.refusals]
        shown = replace(finding, details=(*reasons[:1], *finding.details), help=help_for(finding, result))
        yield from (*finding_lines(shown), Line())

    if result.ran_out_of_rounds:
        yield Line(f"Stopped after {ROUNDS} rounds of changes. Run `dmlcheck fix` on the result to continue.")
    yield from map(Line, _comparison(result))
    yield from map(Line, _on_device(result))
    changes = count(len(result.changes), "change") if result.changes else "no change"
    outcome = f"Wrote {result.written} with" if result.written else f"Nothing was written. {path} would get"
    if result.provider and not result.final.device:
        changes += f", untested on {PROVIDER_TITLES[result.provider]}"
    release = abbreviate(str(each.analysis.release) for each in result.final.by_release)
    target = result.final.analysis.target.name
    yield Line(f"{outcome} {changes}. Findings left: {tally(left) or 'no errors or warnings'}.")
    target = target.upper() if target in ("gpu", "npu") else target
    if not result.final.target_run:
        subject = "For DirectML, this" if result.provider else "This"
        where = "in that release" if result.provider == "dml" and result.final.device else "on DirectML"
        yield Line(
            f"{subject} is a prediction (onnxruntime {release}, {target}). The model was not run {where}."
        )


def help_for(finding: Finding, result: FixResult) -> str:
    """Offers --on-cpu for a predicted fault, if there is a way. A device's fault has had that try."""
    if finding.effect == "cpu-fallback" and all(MARK in n.path and n.op == "Compress" for n in finding.nodes):
        return "`dmlcheck fix` added these nodes, to move work to the CPU; accept the cost of the copies"
    moved = {each.edit.subject for each in result.applied if isinstance(each.edit, FormEdit)}
    if finding.effect == "cpu-fallback" and finding.nodes and all(n.path in moved for n in finding.nodes):
        return "`dmlcheck fix` moved this work to the CPU on purpose; accept the cost of the copies"
    is_node_fault = catalogue()[finding.rule].kind == "node" and finding.effect in _FAULTS
    if not is_node_fault or finding.stage == "device" or not finding.nodes:
        return finding.help
    model = result.final.analysis.model
    node = next(node for node in model.nodes if node.path == finding.nodes[0].path)
    edits = on_cpu.candidates(node, Invariants(model))
    if MARK in node.path or not any(on_cpu.moves_to_cpu(result.final, edit) for edit in edits):
        return finding.help
    return f'{finding.help}, or keep the node on the CPU with --on-cpu "{node.path}"'


def _on_device(result: FixResult) -> Iterator[str]:
    if not result.provider:
        return
    title, run, final = PROVIDER_TITLES[result.provider], result.final.device, result.final
    if not run:
        yield f"The fixed model was not run on {title}: {final.skip_reason}."
        yield f"Wait a minute, and then check it with --provider {result.provider}."
        return
    place = f"{title} ({final.environment['adapter']}, onnxruntime {final.environment['onnxruntime']})"
    if run.whole_passed:
        yield f"The whole model ran on {place}, with the same outputs as on the CPU."
        if unseen := [node.path for f in final.findings if f.rule == NOT_REACHED.slug for node in f.nodes]:
            yield f"No run reached {_listed(unseen)}. To find faults there, pass --inputs that do."
    elif device_faults(final):
        yield f"The whole model did not pass on {place}."
    else:
        why = run.stop_reason or "`dmlcheck check` with the same flags says why"
        yield f"The whole model could not be compared on {place}: {why}."
    if result.is_on_warp:
        yield WARP_LIMITS


def _block(title: str, verb: str, edits: Sequence[Edit], notes: Iterable[str]) -> list[Line]:
    place = _listed([path for edit in edits for path in Change.of(edit).nodes]) or "the model"
    rule, description = edits[0].rule, edits[0].description
    return [*block(f"{title}[{rule}]", f"{verb} as {description}", [place], notes, "bold"), Line()]


def _listed(paths: Sequence[str]) -> str:
    return first_few(list(dict.fromkeys(map(origin, paths))))


def _notes(group: Sequence[AppliedEdit]) -> Iterator[str]:
    shapes = [item for each in group for item in each.edit.shapes.items()]
    for value, shape in shapes[:_SHOWN_DECLARATIONS]:
        now = "now has no declared shape" if shape is None else f"is now {shape_text(shape)}"
        yield f"'{value.name}' was declared as {value.declared}, and {now}"
    if len(shapes) > _SHOWN_DECLARATIONS:
        yield f"and {count(len(shapes) - _SHOWN_DECLARATIONS, 'more declaration')}"

    comparisons = [comparison for each in group for comparison in each.comparisons.values()]
    not_compared = [node.path for each in group for node in each.not_compared]
    has_reference = any(comparison.has_reference for comparison in comparisons)
    if gaps := [comparison.largest for comparison in comparisons if comparison.matched]:
        rival = "dmlcheck's reference" if has_reference else "the original"
        yield f"{count(len(gaps), 'node')} matched {rival} (largest difference {max(gaps):.3g})"
    if has_reference:
        yield "the CPU cannot run the original node exactly, so it was not run"
    if not_run := len(comparisons) - len(gaps) - len(not_compared):
        yield f"{count(not_run, 'node')} did not run; the operator is the same in both opsets"
    if not_compared:
        yield f"not compared: no inputs were found that run {_listed(not_compared)}"


def _comparison(result: FixResult) -> Iterator[str]:
    if not (outputs := result.outputs):
        if result.final.load and not result.loads:
            yield f"The model does not load: {result.final.load.reason}"
        return
    is_converted = any(step.changed for step in result.conversions)
    original = "the converted model" if is_converted else "the original model"
    if result.converted_opset and result.loads:
        original = f"its conversion to opset {result.converted_opset}"
        yield "The installed onnxruntime cannot load the original model, so the original was not run."
    if result.with_reference:
        places = _listed([node.path for node in result.with_reference])
        yield f"The CPU cannot run {places} exactly, so the original model was not run as it is."
        yield "dmlcheck's reference stood in. A rewrite that is built like it can only be shown to run."
        original = "those of the model with that reference,"

    matched = sum(comparison.matched for each in result.applied for comparison in each.comparisons.values())
    if outputs.kind == "equal" and result.converted_opset and not matched:
        yield "The fixed model runs on the CPU, but there was nothing to compare its outputs with."
    elif outputs.kind == "equal":
        evidence = f"{count(len(outputs.inputs), 'set')} of inputs, largest difference {outputs.largest:.3g}"
        yield f"Outputs match {original} on the CPU ({evidence})."
    elif outputs.kind == "unstable":
        yield "Outputs could not be compared: they are random, or too sensitive to rounding errors."
    else:
        yield f"Outputs were not compared: {outputs.detail.rstrip('.')}."
    yield from (f"  Inputs: {clip(inputs, 300)}" for inputs in dict.fromkeys(outputs.inputs))

    if (exact := matched - len(result.with_reference)) and outputs.kind != "equal":
        yield f"{count(exact, 'rewritten node')} matched the original on the CPU, each run alone."
    if result.not_compared:
        yield f"{count(len(result.not_compared), 'rewritten node')} could not be compared."
