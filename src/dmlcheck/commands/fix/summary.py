"""What `fix` prints: what changed, what was dropped, what is left, and what was compared."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dmlcheck.commands.fix.driver import ROUNDS, AppliedEdit, FixResult
from dmlcheck.model.tensor_info import shape_text
from dmlcheck.report import wording
from dmlcheck.text import clip
from dmlcheck.transforms.edit import Edit, origin
from dmlcheck.transforms.plan import keys_of

_SHOWN_DECLARATIONS = 3


def lines(result: FixResult, model: str, out: Path | None, *, is_written: bool) -> Iterator[str]:
    groups: dict[tuple[str, str], list[AppliedEdit]] = {}
    for made in result.made:
        groups.setdefault((made.edit.rule, made.edit.description), []).append(made)
    for (rule, description), group in groups.items():
        yield from _block(
            f"fixed[{rule}]: rewritten as {description}", [m.edit for m in group], list(_proof(group))
        )
    for edit, why in result.dropped:
        yield from _block(f"dropped[{edit.rule}]: not rewritten as {edit.what}", [edit], [why])

    left = [finding for finding in result.final.findings if finding.severity != "note"]
    for finding in left:
        reasons = [result.refusals[key] for key in keys_of(finding) if key in result.refusals]
        yield f"{finding.severity}[{finding.rule}]: {finding.message}"
        yield f"  --> {wording.location(finding.nodes)}"
        notes = [*(f"no exact rewrite: {reason}" for reason in reasons[:1]), *wording.notes(finding)]
        yield from (f"   = {note}" for note in notes)
        yield ""

    if result.ran_out_of_rounds:
        yield f"Stopped after {ROUNDS} rounds of changes. Run `dmlcheck fix` on the result to continue."
    yield from _equality(result)
    if result.load and not result.loads and not result.equality:
        yield f"The model does not load: {result.load.reason}"
    edits = wording.count(len(result.made), "change") if result.made else "no change"
    outcome = f"Wrote {out}: {edits}" if is_written else f"Nothing written; {model} would get {edits}"
    analysis = result.final.analysis
    yield (
        f"{outcome}, {wording.tally(left) or 'no error or warning'} left. "
        f"Predicted for onnxruntime {analysis.release} ({analysis.target.name}); not run on DirectML."
    )


def _block(headline: str, edits: Sequence[Edit], notes: Sequence[str]) -> Iterator[str]:
    yield headline
    cured = sorted(path for edit in edits if not edit.opsets for _, path in edit.cures if path)
    own = [edit.subject for edit in edits if edit.patches and not edit.opsets]
    yield f"  --> {_listed(own or cured) or 'the model'}"
    yield from (f"   = {note}" for note in notes)
    yield ""


def _listed(paths: Sequence[str]) -> str:
    first, *others = dict.fromkeys(map(origin, paths)) or [""]
    return clip(first) + (f", and {len(others):,} more" if others else "")


def _proof(group: Sequence[AppliedEdit]) -> Iterator[str]:
    shapes = [item for made in group for item in made.edit.shapes.items()]
    for value, shape in shapes[:_SHOWN_DECLARATIONS]:
        now = "now has no declared shape" if shape is None else f"is now {shape_text(shape)}"
        yield f"'{value.name}' was declared {value.declared}, and {now}"
    if len(shapes) > _SHOWN_DECLARATIONS:
        yield f"and {wording.count(len(shapes) - _SHOWN_DECLARATIONS, 'more declaration')}"

    proofs = [proof for made in group for proof in made.proofs.values()]
    unproved = [node.path for made in group for node in made.unproved]
    if equal := [proof for proof in proofs if proof.matches]:
        largest = max(proof.largest for proof in equal)
        yield f"{wording.count(len(equal), 'node')} compared alone; largest difference {largest:.3g}"
    if not_run := len(proofs) - len(equal) - len(unproved):
        yield f"{wording.count(not_run, 'node')} not run; the operator means the same in both opsets"
    if unproved:
        yield f"not compared: no inputs were found that run {_listed(unproved)}"


def _equality(result: FixResult) -> Iterator[str]:
    if not (equality := result.equality):
        return
    original = "the original model"
    if result.compared_from and result.loads:
        original = f"its conversion to opset {result.compared_from}"
        yield "The installed onnxruntime cannot load the original model, so that was not run."

    compared = sum(bool(proof.matches) for made in result.made for proof in made.proofs.values())
    if equality.kind == "equal" and result.compared_from and not compared:
        yield "The result runs on the CPU, but there was nothing to compare its outputs with."
    elif equality.kind == "equal":
        sets = wording.count(len(equality.inputs), "set")
        evidence = f"{sets} of inputs, largest difference {equality.largest:.3g}"
        yield f"Outputs match {original} on the CPU ({evidence})."
    elif equality.kind == "unstable":
        yield "Outputs could not be compared: they are random, or rounding alone changes them as much."
    else:
        yield f"Outputs were not compared: {equality.detail.rstrip('.')}."
    yield from (f"  Inputs: {clip(inputs, 300)}" for inputs in equality.inputs)

    if compared and equality.kind != "equal":
        yield f"{wording.count(compared, 'rewritten node')} matched the original on the CPU, each run alone."
    if result.unproved:
        yield f"{wording.count(len(result.unproved), 'rewritten node')} could not be compared."
