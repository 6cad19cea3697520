"""Einsum: equations that DirectML throws on, or leaves to the CPU."""

import itertools
import string

from dmlcheck.analysis.queries import einsum_terms
from dmlcheck.transforms.builder import NodeBuilder, Size, covers
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_MOST_OPERANDS = 64


def _terms(d: NodeBuilder) -> tuple[list[str], str]:
    """The labels of each input and of the output, with any ellipsis spelt out."""
    equation = d.node.attribute("equation")
    terms, output = einsum_terms(equation)
    if len(terms) > _MOST_OPERANDS:
        raise NoRewrite(f"it has more than {_MOST_OPERANDS} operands")
    if "..." not in equation:
        return terms, output
    hidden = [d.rank(name) - len(term.replace("...", "")) for name, term in zip(d.inputs, terms, strict=True)]
    spare = "".join(letter for letter in string.ascii_lowercase if letter not in equation)[: max(hidden)]
    if len(spare) < max(hidden):
        raise NoRewrite("its equation has no letters to spare")
    terms = [term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden, strict=True)]
    return terms, output.replace("...", spare) if "->" in equation else spare + output


def _spread(d: NodeBuilder, terms: list[str]) -> list[str]:
    """The inputs, each broadcast to the size that its labels have in the others."""
    names = list(d.inputs)
    shapes = [d.info(name).shape or (None,) * len(term) for name, term in zip(names, terms, strict=True)]
    for index, other in itertools.permutations(range(len(terms)), 2):
        sizes: list[Size] = []
        for label, own in zip(terms[index], shapes[index], strict=True):
            axis = terms[other].find(label)
            is_covered = axis < 0 or covers(own, shapes[other][axis])
            sizes.append(1 if is_covered else d.size(d.input(other), axis, rank=len(terms[other])))
        if any(size != 1 for size in sizes):
            names[index] = d.op("Expand", names[index], d.vector(sizes))
    return names


@rewrite("einsum-broadcast", "an Einsum of expanded inputs")
def einsum_broadcast(d: NodeBuilder) -> str:
    return d.same(*_spread(d, _terms(d)[0]))


def _as_matmul(d: NodeBuilder, terms: list[str], output: str) -> str:
    left, right = terms
    batch = [label for label in output if label in left and label in right]
    inner = [label for label in left if label in right and label not in output]
    rows, columns = ([c for c in output if c in term and c not in batch] for term in terms)
    if len(left) != len(batch + rows + inner) or len(right) != len(batch + inner + columns):
        raise NoRewrite("it takes a diagonal, or sums an axis of one input alone")
    a, b = _spread(d, terms)
    size = {
        label: d.size(name, axis, rank=len(term))
        for name, term in ((a, left), (b, right))
        for axis, label in enumerate(term)
    }

    def arranged(name: str, term: str, order: str) -> str:
        return name if term == order else d.op("Transpose", name, perm=[term.index(c) for c in order])

    def matrices(name: str, term: str, *groups: list[str]) -> str:
        ordered = arranged(name, term, "".join(label for group in groups for label in group))
        return d.reshape(ordered, [d.product([size[label] for label in group]) for group in groups])

    product = d.op("MatMul", matrices(a, left, batch, rows, inner), matrices(b, right, batch, inner, columns))
    order = "".join(batch + rows + columns)
    return arranged(d.reshape(product, [size[label] for label in order]), order, output)


@rewrite("cpu-fallback", "products of two tensors at a time, which DirectML has", "Einsum")
def einsum_in_pairs(d: NodeBuilder) -> str:
    terms, output = _terms(d)
    if len(terms) <= 2 and "..." not in d.node.attribute("equation"):
        if len(terms) == 1 or d.info(d.input(0)).type not in ("float", "float16"):
            raise NoRewrite("DirectML has no other operator for it")
        return _as_matmul(d, terms, output)
    names = list(d.inputs)
    while len(terms) > 2:
        needed = "".join(terms[2:]) + output
        kept = "".join(label for label in dict.fromkeys(terms[0] + terms[1]) if label in needed)
        names[:2] = [d.op("Einsum", *names[:2], equation=f"{terms[0]},{terms[1]}->{kept}")]
        terms[:2] = [kept]
    return d.same(*names, equation=f"{','.join(terms)}->{output}")
