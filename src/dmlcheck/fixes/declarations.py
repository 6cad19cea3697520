"""Frees the declared sizes that are not true of every input."""

from dmlcheck.fixes.known import Known
from dmlcheck.model.facts import Dim, Shape
from dmlcheck.model.graph import Value

RULE, OFFER = "declared-shape", "a model that declares those sizes as free"


def corrected(known: Known) -> dict[Value, Shape]:
    """The model's inputs are its contract with the caller, and stay as they are."""
    names = {
        dim for value in known.model.inputs for dim in value.declared.shape or () if isinstance(dim, str)
    }
    shapes = {}
    for value in known.values:
        declared = value.declared.shape
        if declared is None or value.is_model_input:
            continue
        seen = [fact.shape for fact in known.seen(value) if fact.shape is not None]
        proved = known[value].shape
        if real := next((shape for shape in seen if len(shape) != len(declared)), None):
            declared = (None,) * len(real)
        elif () in seen and declared:
            declared = ()
        if proved is None or len(proved) != len(declared):
            proved = (None,) * len(declared)
        seen = [shape for shape in seen if len(shape) == len(declared)]
        shape = tuple(
            _dim(told, proved[axis], [sizes[axis] for sizes in seen], names)
            for axis, told in enumerate(declared)
        )
        if shape != value.declared.shape:
            shapes[value] = shape
    return shapes


def _dim(told: Dim, proved: Dim, seen: list[Dim], names: set[str]) -> Dim:
    is_contradicted = any(isinstance(size, int) and size != told for size in seen)
    if not isinstance(told, int) or not (is_contradicted or isinstance(proved, str)):
        return told
    return proved if isinstance(proved, int) or proved in names else None
