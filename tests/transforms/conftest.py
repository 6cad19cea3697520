"""Fixtures that run the steps of `fix` in this process, with one worker for all tests."""

import itertools
from random import Random

import onnx
import pytest
from support import text_model
from transforms.oracle import OTHER_SIZES, assert_cured, assert_same, feeds_for, name_of
from transforms.unseen import assert_same_where_accepted, at_every_size, at_other_shapes, disguised

from dmlcheck.commands.fix.driver import Fixer
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.plan import Planner
from dmlcheck.transforms.rewrites import catalogue

_SEEDS_WITH_DISGUISE = 2
_HIDDEN = ("sizes", "ranks")


def _no_progress(*_):
    pass


@pytest.fixture
def rewritten(checker):
    """The planned edits alone, without the comparisons that could catch a wrong one. None if there is none."""

    def run(path, **settings):
        options, model, out = Options(**settings), load(path), None
        for _ in range(2):  # The declarations, and then the nodes.
            results = checker.run_trace(checker.run_static(model, options), options, _no_progress)
            planner = Planner(
                results.corrected, results.findings, [run.trace.infos for run in results.trace.runs]
            )
            edits = planner.next_edits(())
            model = apply_edits(model, edits)
            if any(edit.patches for edit in edits):
                onnx.save(model.proto, out := path.with_name(f"{path.stem}-rewritten.onnx"))
                break
        return out

    return run


@pytest.fixture
def run_fixer(checker, tmp_path):
    """The command's own work, with a worker that lives on from test to test."""

    def run(path, **settings):
        out = tmp_path / f"{path.stem}-fixed.onnx"
        return Fixer(load(path), checker, Options(**settings), _no_progress).run(out), out

    return run


@pytest.fixture(params=range(6))
def rng(request):
    return Random(request.param)


@pytest.fixture
def holds(run_fixer, rewritten, tmp_path, request):
    """Asserts that a rule is cured, and that the results are the same on inputs that `fix` never saw."""
    seed, used = request.node.callspec.params["rng"] if "rng" in request.fixturenames else 0, set()

    def check(rule, graph, sizes=OTHER_SIZES, opset=17, given=None, only=None, hide=_HIDDEN, **settings):
        """`only` picks feeds, and `hide` what may vary, where the original's kernel crashes on the rest."""
        domains = ', "com.microsoft": 1' if "com.microsoft" in graph else ""
        path, given = text_model(tmp_path, graph, opset, ir=10, domains=domains), given or {}
        result, out = run_fixer(path, **settings)
        assert_cured(result, rule)
        used.update(_rewrites_in(result))
        assert_same(path, out, *sizes, **given)
        assert_same_where_accepted(path, out, filter(only, at_every_size(path, sizes[0], given)))

        # In disguise the node may have to stay. If it is rewritten, that must hold at any shape.
        sample = feeds_for(path, max(sizes, key=lambda entry: min(entry.values())), given)
        shapes = {name: array.shape for name, array in sample.items()}
        told = settings | {"dims": {}, "shapes": {name: shape for name, shape in shapes.items() if shape}}
        for what in hide if seed < _SEEDS_WITH_DISGUISE else ():
            hidden = disguised(path, shapes, hides_ranks=what == "ranks")
            if changed := rewritten(hidden, **told):
                feeds = [sample, *at_other_shapes(sample, Random(seed))]
                assert_same_where_accepted(hidden, changed, filter(only, feeds))
        return path, out

    failures = request.session.testsfailed
    yield check
    assert request.session.testsfailed > failures or used >= getattr(request.function, "rewrites", set())


def _rewrites_in(result):
    for edit in (applied.edit for applied in result.applied):
        for rewrite, node in itertools.product(catalogue(), edit.patches):
            if rewrite.rule == edit.rule and node.op in (rewrite.ops or [node.op]) and not edit.opsets:
                yield name_of(rewrite)
