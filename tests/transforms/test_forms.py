"""Every form gives the original's results on the CPU, at sizes that it was not built for."""

from functools import cache

import onnx
import pytest
from support import text_model
from transforms.oracle import OTHER_SIZES, WITH_EMPTY, assert_same, ints

from dmlcheck.model.build import build
from dmlcheck.model.load import load
from dmlcheck.transforms import forms, keep_on_cpu
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.forms.form import DECLARED
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.references import FORMS

SLICE = ", ".join(ints(*pair) for pair in {"s": [-1, 1], "e": [-9, 7], "a": [-1, 0], "t": [-2, 1]}.items())
GRU = "float[m,n,2] x, float[1,9,2] w, float[1,9,3] r, float[1,n,3] h"
# The node under test is named `it`. Those in the first list also take empty tensors.
ANY_SIZE = [
    *(
        f"(float[n,m] x) => (y) {{ [it] y = {op}(x) }}"
        for op in "Abs Neg Reciprocal Sigmoid Softsign".split()
    ),
    *(f"(float[n,m] x) => (y) {{ [it] y = {op}(x) }}" for op in "Relu Softplus HardSwish".split()),
    "(float[n,1] x, float[m] z) => (y) { [it] y = Sub(x, z) }",
    "(float[n,m] x) => (y) { c = Less(x, x) [it] b = Not(c) y = Where(b, x, x) }",
    "(float[m,n] x, float[n,2] z) => (y) { [it] y = MatMul(x, z) }",
    f"(float[n,m,5] x) => (y) <{SLICE}> {{ [it] y = Slice(x, s, e, a, t) }}",
    "(float[n,4,m] x) => (y, z) { [it] y, z = Split<axis = 1>(x) }",
    "(float[n,m] x, float[1,m] z) => (y) { s = Shape(x) [it] y = Expand(z, s) }",
    "(float[n,2,m] x, float[2,2,1] w, float[2] b) => (y) { [it] y = Conv<pads = [2, 1]>(x, w, b) }",
]
NOT_EMPTY = [
    "(float[n,2,m,2,3] x, float[3] z) => (y) { [it] y = MatMul(x, z) }",
    '(float[n,1] x, float[n,m] z) => (y) { [it] y = Einsum<equation = "ij,ij->ji">(x, z) }',
    "(float[m,n] x, float[2,m] z, float[2] c) => (y) {"
    " [it] y = Gemm<transA = 1, transB = 1, alpha = 2.0, beta = 0.5>(x, z, c) }",
    "(float[n,2,m] x, float[2,1,3] w, float[1] b) => (y) {"
    ' [it] y = ConvTranspose<strides = [2], auto_pad = "SAME_UPPER">(x, w, b) }',
    *(f"(float[n,m,2] x) => (y) {{ [it] y = {op}<axis = 1>(x) }}" for op in ("Softmax", "LogSoftmax")),
    *(f"(float[n,2,m,3] x) => (y) {{ [it] y = Global{op}Pool(x) }}" for op in ("Average", "Max")),
    "(float[n,m] x) => (y) { [it] y = ReduceLogSumExp<axes = [1]>(x) }",
    "(float[n,m,4] x, float[4] s) => (y, mean) { [it] y, mean = LayerNormalization(x, s) }",
    '(float[n,2,m,2,2] x) => (y) <float[5] s = {1, 1, 2, 1, 2}> { [it] y = Resize(x, "", s) }',
    '(float[n,m] x) => (y) { s = Shape(x) t = Add(s, s) [it] y = Resize(x, "", "", t) }',
    f'({GRU}) => (y) {{ [it] "", y = GRU<hidden_size = 3>(x, w, r, "", "", h) }}',
    "(float[n,1,4,4] x) => (y, i) { [it] y, i = MaxPool<kernel_shape = [2, 2]>(x) }",
]


@cache
def edits_of(model):
    (node,), invariants = (node for node in model.nodes if node.name == "it"), Invariants(model)
    group = [node, *node.writes[0].consumers]
    edits = *forms.on_device(group, invariants), *forms.with_detour(group, invariants)
    return [edit for edit in (*edits, *forms.on_cpu(node, invariants)) if edit.subject == "it"]


def lacks_cpu_kernel(edit, error):
    return "float64" in edit.description and any(word in str(error) for word in ("NOT_IMPLEMENTED", "double"))


@pytest.mark.parametrize("graph", ANY_SIZE + NOT_EMPTY)
def test_every_form_of_a_node_gives_its_results(tmp_path, graph):
    model = load(path := text_model(tmp_path, graph))
    assert edits_of(model)
    for edit in edits_of(model):
        onnx.save(apply_edits(model, [edit]).proto, out := tmp_path / "form.onnx")
        try:
            assert_same(path, out, *(WITH_EMPTY if graph in ANY_SIZE else OTHER_SIZES))
        except Exception as error:
            if not lacks_cpu_kernel(edit, error):  # `fix` finds that out by running it.
                error.add_note(edit.description)
                raise


def test_every_form_has_a_case(tmp_path):
    texts = (text_model(tmp_path, graph).read_text() for graph in ANY_SIZE + NOT_EMPTY)
    models = [build(onnx.parser.parse_model(text), tmp_path) for text in texts]
    tested = {edit.description for model in models for edit in edits_of(model)}
    wanted = {form.description for form in DECLARED if form.ops[0] not in FORMS}
    assert {*wanted, keep_on_cpu.BETWEEN_NODES, keep_on_cpu.IN_A_LOOP} - tested == set()


def test_no_form_lowers_the_precision(tmp_path):
    model = load(text_model(tmp_path, "(double[3] x) => (y) { [it] y = Sqrt(x) }"))
    assert not [edit for edit in edits_of(model) if "float32" in edit.description]
