"""Corrects the declared shapes that are not true for every input.

The model's inputs are its contract with the caller, and stay as they are. A correction only ever says less
than the declaration did, or what is proved, so a second one has nothing to undo.
"""

from collections.abc import Container, Iterable, Iterator

from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import Dim, Shape
from dmlcheck.transforms.invariants import Invariants

RULE, OFFER = "declared-shape", "a model with corrected shape declarations"

Shapes = dict[Value, Shape | None]  # New declarations. None declares no shape at all.


def corrected(invariants: Invariants, measured: Iterable[Value] = ()) -> Shapes:
    """Without what a run contradicts, and without all that is unproved on the way to the `measured` values.

    Those are the values whose sizes a rewrite reads at run time. The runtime folds such a Shape into
    whatever is declared of its input, or follows from earlier declarations.
    """
    return _corrections(invariants, invariants.values, _sources(invariants, measured))


def unproved(invariants: Invariants, measured: Iterable[Value]) -> list[Value]:
    """The values on the way to the `measured` ones that declare more than is proved."""
    sources = _sources(invariants, measured)
    return list(_corrections(invariants, sources, sources))


def _corrections(invariants: Invariants, values: Iterable[Value], must_be_proved: Container[Value]) -> Shapes:
    input_names = {
        proved: stated if isinstance(stated, str) else None
        for value in invariants.model.graph.inputs
        for proved, stated in zip(invariants[value].shape or (), value.declared.shape or (), strict=False)
        if isinstance(proved, str)
    }
    shapes = {
        value: _shape(invariants, value, input_names, must_be_proved=value in must_be_proved)
        for value in values
        if value.declared.shape is not None and not _is_enforced(value)
    }
    return {value: shape for value, shape in shapes.items() if shape != value.declared.shape}


def _shape(
    invariants: Invariants, value: Value, input_names: dict[str, str | None], must_be_proved: bool
) -> Shape | None:
    declared, proved = value.declared.shape or (), invariants[value].shape
    seen = [info.shape for info in invariants.seen(value) if info.shape is not None]
    if any(len(shape) != len(declared) for shape in seen) or (
        must_be_proved and (proved is None or len(proved) != len(declared))
    ):
        is_settled = proved is not None and all(len(shape) == len(proved) for shape in seen)
        return (None,) * len(proved or ()) if is_settled else None
    if proved is None or len(proved) != len(declared):
        proved = (None,) * len(declared)

    def dim(axis: int, stated: Dim, real: Dim) -> Dim:
        sizes = {size for shape in seen if isinstance(size := shape[axis], int)}
        is_doubtful = sizes - {stated} or real in input_names or (must_be_proved and real != stated)
        if not isinstance(stated, int) or not is_doubtful:
            return stated
        if isinstance(real, str):
            return input_names.get(real)
        return real if sizes <= {real} else None

    return tuple(map(dim, range(len(declared)), declared, proved))


def _is_enforced(value: Value) -> bool:
    """The runtime checks the model's inputs, and makes a Loop's counter and condition as declared."""
    owner = value.graph.owner
    return value.is_model_input or bool(owner and owner.op == "Loop" and value in value.graph.inputs[:2])


def _sources(invariants: Invariants, values: Iterable[Value]) -> dict[Value, None]:
    """These values, and all from whose shapes the runtime may infer theirs."""
    found, pending = dict[Value, None](), list(values)
    while pending:
        if (value := pending.pop()) not in found:
            found[value] = None
            if invariants[value].sizes is None:
                pending.extend(_inferred_from(value))
    return found


def _inferred_from(value: Value) -> Iterator[Value]:
    if node := value.producer or (value.graph.owner if value.is_input else None):
        yield from node.reads
    if value.producer:
        for body in value.producer.bodies.values():
            yield from body.outputs


def shapes_an_empty_loop(value: Value) -> bool:
    """A Loop of no rounds gives its stacked outputs the shapes that its body declares."""
    owner = value.graph.owner
    return bool(owner and owner.op == "Loop" and value in value.graph.outputs[len(owner.inputs) - 1 :])
