"""`fix --freeze`: fixes the sizes, folds what follows from them, and compares the result."""

from dmlcheck.commands.fix.conversion import Conversion, Workbench, complete_runs
from dmlcheck.commands.fix.verify_model import ModelVerifier, OutputComparison
from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.report.wording import count
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import MARK
from dmlcheck.transforms.freeze import RULE, folded, with_sizes
from dmlcheck.transforms.inline import inlined
from dmlcheck.transforms.invariants import Invariants

_SHOWN_INPUTS = 4


def to_fixed_sizes(
    model: Model, given: UserInputs, bench: Workbench, *, allow_unproved: bool
) -> tuple[Model, Conversion]:
    sizes = with_sizes(model, given)
    sized = bench.saved(apply_edits(model, [sizes])) if sizes.shapes else model
    results = bench.check(sized)
    assert results.trace
    if not allow_unproved:
        complete_runs(results, "--freeze has to run the model at these sizes", ", or pass --allow-unproved")
    invariants = Invariants(sized, [run.trace.infos for run in results.trace.runs])
    frozen = model if sized is model and _only_cures_are_left(invariants) else _simplified(invariants)
    if frozen is model:
        return model, Conversion(RULE, "the sizes are fixed already", changed=False)

    frozen = bench.saved(frozen)
    bench.progress("running both models", 0, 0)
    outputs = ModelVerifier(results, bench.options.seed).compare(frozen.path)
    if sized is not model:
        bench.discard(sized)
    if outputs.kind == "different":
        raise UsageError(f"--freeze cannot be used on this model: {outputs.detail}")
    return frozen, _conversion(model, frozen, outputs)


def _only_cures_are_left(invariants: Invariants) -> bool:
    """Cures come after --freeze. The runtime folds their constants, so a second run need not."""
    nodes = [*folded(invariants).patches, *inlined(invariants.model).patches]
    return bool(nodes) and all(MARK in node.path for node in nodes)


def _simplified(invariants: Invariants) -> Model:
    """An inlined branch can give inference more to fold."""
    model = invariants.model
    while True:
        if (edit := folded(invariants)).patches or edit.shapes:
            model = apply_edits(model, [edit])
        if not (edit := inlined(model)).patches:
            return model
        model = apply_edits(model, [edit])
        invariants = Invariants(model)


def _conversion(model: Model, frozen: Model, outputs: OutputComparison) -> Conversion:
    inputs = [f"{value.name} {value.declared}" for value in frozen.inputs]
    more = f", and {len(inputs) - _SHOWN_INPUTS} more" if len(inputs) > _SHOWN_INPUTS else ""
    notes = [
        f"inputs: {', '.join(inputs[:_SHOWN_INPUTS]) or 'none'}{more}",
        f"{len(frozen.nodes):,} of {count(len(model.nodes), 'node')} are left",
        _compared(outputs),
    ]
    if dynamic := [v.name for v in frozen.graph.outputs if v.declared.is_tensor and v.declared.sizes is None]:
        notes.append(f"the size of output '{dynamic[0]}' is not fixed: it may depend on the inputs' values")
    facts = {
        "inputs": {value.name: value.declared.sizes for value in frozen.inputs},
        "nodes_before": len(model.nodes),
        "nodes_after": len(frozen.nodes),
        "largest_difference": outputs.largest if outputs.kind == "equal" else None,
    }
    return Conversion(RULE, "fixed the sizes, and folded the shape computations", tuple(notes), facts)


def _compared(outputs: OutputComparison) -> str:
    if outputs.kind == "equal":
        return f"the outputs match the original's on the CPU (largest difference {outputs.largest:.3g})"
    if outputs.kind == "unstable":
        return "the outputs could not be compared: they are random, or too sensitive to rounding errors"
    return f"the outputs were not compared: {outputs.detail.rstrip('.')}"
