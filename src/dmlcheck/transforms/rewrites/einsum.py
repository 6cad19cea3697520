"""Rewrites of the Einsum equations that DirectML fails on, or leaves to the CPU."""

import itertools
import string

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


def _expanded(g: NodeBuilder, terms: list[str]) -> list[str]:
    """The inputs, each broadcast to the size that its labels have in the others."""
    names = list(g.inputs)
    shapes = [g.info(name).shape or (None,) * len(term) for name, term in zip(names, terms, strict=True)]
    for index, other in itertools.permutations(range(len(terms)), 2):
        sizes: list[Size] = []
        for label, own in zip(terms[index], shapes[index], strict=True):
            axis = terms[other].find(label)
            is_covered = axis < 0 or covers(own, shapes[other][axis])
            sizes.append(1 if is_covered else g.size(g.input(other), axis, rank=len(terms[other])))
        if any(size != 1 for size in sizes):
            names[index] = g.op("Expand", names[index], g.vector(sizes))
    return names


@rewrite("einsum-broadcast", "an Einsum of expanded inputs")
def einsum_broadcast(g: NodeBuilder) -> str:
    return g.copy(*_expanded(g, _terms(g)[0]))


def _as_matmul(g: NodeBuilder, terms: list[str], output: str) -> str:
    left, right = terms
    batch = [label for label in output if label in left and label in right]
    inner = [label for label in left if label in right and label not in output]
    rows, columns = ([c for c in output if c in term and c not in batch] for term in terms)
    if len(left) != len(batch + rows + inner) or len(right) != len(batch + inner + columns):
        raise NoRewrite("it takes a diagonal, or sums an axis of one input alone")
    a, b = _expanded(g, terms)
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


@rewrite("cpu-fallback", "products of two tensors at a time", "Einsum")
def einsum_in_pairs(g: NodeBuilder) -> str:
    terms, output = _terms(g)
    if len(terms) <= 2 and "..." not in g.node.attribute("equation"):
        if len(terms) == 1 or g.info(g.input(0)).type not in ("float", "float16"):
            raise NoRewrite("no equivalent form is known that DirectML supports")
        return _as_matmul(g, terms, output)
    names = list(g.inputs)
    while len(terms) > 2:
        needed = "".join(terms[2:]) + output
        kept = "".join(label for label in dict.fromkeys(terms[0] + terms[1]) if label in needed)
        names[:2] = [g.op("Einsum", *names[:2], equation=f"{terms[0]},{terms[1]}->{kept}")]
        terms[:2] = [kept]
    return g.copy(*names, equation=f"{','.join(terms)}->{output}")
