"""Rewrites of the Einsum equations that DirectML fails on, or leaves to the CPU."""

import itertools
import string
from collections.abc import Callable

from dmlcheck.analysis.queries import einsum_terms
from dmlcheck.transforms.builder import NodeBuilder, Size, covers
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_MOST_OPERANDS = 64


def _terms(g: NodeBuilder) -> tuple[list[str], str]:
    """The labels of each input and of the output, with any ellipsis spelt out."""
    equation = g.node.attribute("equation")
    terms, output = einsum_terms(equation)
    if len(terms) > _MOST_OPERANDS:
        raise NoRewrite(f"it has more than {_MOST_OPERANDS} operands")
    if "..." not in equation:
        return terms, output
    hidden = [g.rank(name) - len(term.replace("...", "")) for name, term in zip(g.inputs, terms, strict=True)]
    spare = "".join(letter for letter in string.ascii_lowercase if letter not in equation)[: max(hidden)]
    if len(spare) < max(hidden):
        raise NoRewrite("its equation has too few unused letters to write out '...'")
    terms = [term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden, strict=True)]
    return terms, output.replace("...", spare) if "->" in equation else spare + output


def _expanded(g: NodeBuilder, operands: list[str], terms: list[str]) -> list[str]:
    """The operands, each broadcast to the size that its labels have in the others."""
    names = list(operands)
    shapes = [g.info(name).shape or (None,) * len(term) for name, term in zip(names, terms, strict=True)]
    for index, other in itertools.permutations(range(len(terms)), 2):
        sizes: list[Size] = []
        for label, own in zip(terms[index], shapes[index], strict=True):
            axis = terms[other].find(label)
            is_covered = axis < 0 or covers(own, shapes[other][axis])
            sizes.append(1 if is_covered else g.size(operands[other], axis, rank=len(terms[other])))
        if any(size != 1 for size in sizes):
            names[index] = g.op("Expand", names[index], g.vector(sizes))
    return names


@rewrite("einsum-broadcast", "an Einsum of expanded inputs")
def einsum_broadcast(g: NodeBuilder) -> str:
    return g.copy(*_expanded(g, g.inputs, _terms(g)[0]))


def _summed(g: NodeBuilder, name: str, term: str, needed: str) -> tuple[str, str]:
    """The operand and its labels, without the axes that nothing else has."""
    if len(set(term)) < len(term):
        raise NoRewrite("it takes a diagonal")
    if axes := [axis for axis, label in enumerate(term) if label not in needed]:
        name = g.squeeze(g.reduce("ReduceSum", name, axes), axes)
    return name, "".join(label for label in term if label in needed)


def _as_matmul(g: NodeBuilder, operands: list[str], terms: list[str], output: str) -> str:
    a, left = _summed(g, operands[0], terms[0], terms[1] + output)
    b, right = _summed(g, operands[1], terms[1], left + output)
    batch = [label for label in output if label in left and label in right]
    inner = [label for label in left if label in right and label not in output]
    rows, columns = ([c for c in output if c in term and c not in batch] for term in (left, right))
    a, b = _expanded(g, [a, b], [left, right])
    size = {
        label: g.size(name, axis, rank=len(term))
        for name, term in ((a, left), (b, right))
        for axis, label in enumerate(term)
    }

    def arranged(name: str, term: str, order: str) -> str:
        return name if term == order else g.op("Transpose", name, perm=[term.index(c) for c in order])

    def matrices(name: str, term: str, *groups: list[str]) -> str:
        ordered = arranged(name, term, "".join(label for group in groups for label in group))
        return g.reshape(ordered, [g.product([size[label] for label in group]) for group in groups])

    product = g.op("MatMul", matrices(a, left, batch, rows, inner), matrices(b, right, batch, inner, columns))
    order = "".join(batch + rows + columns)
    return arranged(g.reshape(product, [size[label] for label in order]), order, output)


def _as_einsum(g: NodeBuilder, operands: list[str], terms: list[str], output: str) -> str:
    return g.copy(*operands, equation=f"{','.join(terms)}->{output}")


def _in_pairs(g: NodeBuilder, multiply: Callable[[NodeBuilder, list[str], list[str], str], str]) -> str:
    (terms, output), names = _terms(g), list(g.inputs)
    while len(terms) > 2:
        needed = "".join(terms[2:]) + output
        kept = "".join(label for label in dict.fromkeys(terms[0] + terms[1]) if label in needed)
        names[:2], terms[:2] = [multiply(g, names[:2], terms[:2], kept)], [kept]
    return multiply(g, names, terms, output)


@rewrite("einsum-labels einsum-expanded-product", "a MatMul between Reshapes")
def einsum_as_matmuls(g: NodeBuilder) -> str:
    if len(g.inputs) == 1 or g.type(g.input(0)) not in ("float", "float16"):
        raise NoRewrite("no equivalent form is known that DirectML supports")
    return _in_pairs(g, _as_matmul)


@rewrite("cpu-fallback", "products of two tensors at a time", "Einsum")
def einsum_in_pairs(g: NodeBuilder) -> str:
    if len(g.inputs) <= 2:
        keeps_einsum = "..." in g.node.attribute("equation")
    else:  # The CPU's Einsum fails on some pairs of empty tensors, where it accepts all operands together.
        keeps_einsum = all(g.info(name).count for name in g.inputs)
    return _in_pairs(g, _as_einsum) if keeps_einsum else einsum_as_matmuls(g)
