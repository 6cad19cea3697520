"""A large original runs whole in a second worker, and is compared as if the first had run it."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import text_model

from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import verify_nodes
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.runtime.client import WorkerDied
from dmlcheck.runtime.providers import CPU
from dmlcheck.runtime.runner import Runner
from dmlcheck.transforms.opset.choose import VersionChooser

GRAPH = "(float[n,2048] x) => (y) { a = MatMul(x, w) b = Identity(a) y = Flatten(b) }"


@pytest.fixture
def large(tmp_path, request):
    graph = getattr(request, "param", GRAPH)
    model = onnx.parser.parse_model(text_model(tmp_path, graph, 21).read_text())
    weights = np.random.default_rng(0).standard_normal((2048, 2048), np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    onnx.save(model, path := tmp_path / "large.onnx")
    return path


@pytest.fixture
def loaded_by(monkeypatch):
    """The runners that made a session of each file, by its name."""
    runners, create = {}, Runner.create

    def recorded(self, model, settings):
        runners.setdefault(getattr(model, "name", None), []).append(self)
        create(self, model, settings)

    monkeypatch.setattr(Runner, "create", recorded)
    return runners


def test_the_original_is_loaded_once_by_a_worker_that_then_ends(run_fixer, large, loaded_by):
    result, out = run_fixer(large, ort="1.18")
    assert (result.outputs.kind, len(result.outputs.inputs), result.loads) == ("equal", 2, True)
    (early,), (first,) = loaded_by[large.name], loaded_by[out.name]
    assert (early.alive, first.alive) == (False, True)


def test_a_model_that_needs_no_edit_is_not_run_whole(run_fixer, large, loaded_by):
    assert not run_fixer(large)[0].applied
    assert large.name not in loaded_by


def test_the_first_worker_steps_in_if_the_second_cannot_start(run_fixer, large, monkeypatch, tmp_path):
    broken = Runner(CPU, str(tmp_path / "no-python"))
    monkeypatch.setattr(Checker, "spare_cpu", lambda self, options: self.enter_context(broken))
    assert run_fixer(large, ort="1.18")[0].outputs.kind == "equal"


def test_a_wrong_edit_that_no_node_showed_is_caught_by_the_outputs(run_fixer, large, monkeypatch):
    real = VersionChooser._converted

    def converted(self, node, opset):
        wrong = [helper.make_node("Neg", node.proto.input, node.proto.output)]
        return wrong if node.op == "Identity" else real(self, node, opset)

    monkeypatch.setattr(VersionChooser, "_converted", converted)
    monkeypatch.setattr(verify_nodes.NodeVerifier, "_compare", lambda *_: None)
    result, _ = run_fixer(large, ort="1.18")
    assert not result.applied
    assert result.dropped[0][1].startswith("it changes output 'y'")


@pytest.mark.parametrize("large", [GRAPH.replace("Identity", "RandomNormalLike")], indirect=True)
def test_a_random_model_draws_the_same_numbers_as_its_original(run_fixer, large):
    assert run_fixer(large, ort="1.18")[0].outputs.kind == "equal"


def test_a_retired_runner_starts_no_new_worker(monkeypatch):
    started = []

    def retired_meanwhile(self):
        started.append(self.worker)
        self.retire()
        raise WorkerDied("killed", killed=True)

    monkeypatch.setattr(Runner, "_select_provider", retired_meanwhile)
    with Runner(CPU) as runner, pytest.raises(ProviderUnavailable, match="it is closed"):
        runner.open()
    assert len(started) == 1
