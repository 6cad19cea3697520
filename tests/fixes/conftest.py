from random import Random

import pytest
from fixes.oracle import OTHER_SIZES, assert_cured, assert_same
from support import text_model

from dmlcheck.fixes.look import Bench
from dmlcheck.fixes.repair import Repair
from dmlcheck.model.load import load
from dmlcheck.options import Options


@pytest.fixture
def repair(checker, tmp_path):
    """The command's own work, with a worker that lives on from test to test."""

    def run(path, **settings):
        options = Options(provider="none", **settings)
        bench = Bench(checker.release(options), options, checker.engines.cpu(options), lambda *_: None)
        out = tmp_path / f"{path.stem}-fixed.onnx"
        return Repair(load(path), bench).run(out), out

    return run


@pytest.fixture(params=range(12))
def rng(request):
    return Random(request.param)


@pytest.fixture
def holds(repair, tmp_path):
    """Asserts that a rule is cured, and that the results are the same at sizes that `fix` never saw."""

    def check(rule, graph, sizes=OTHER_SIZES, opset=17, given=None, **settings):
        domains = ', "com.microsoft": 1' if "com.microsoft" in graph else ""
        path = text_model(tmp_path, graph, opset, ir=10, domains=domains)
        result, out = repair(path, **settings)
        assert_cured(result, rule)
        assert_same(path, out, *sizes, **(given or {}))
        return path, out

    return check
