"""A repro is meant for a public bug report: it tells nothing of its author, and says what data it holds."""

import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from support import dmlcheck, text_model

from dmlcheck.device.anonymize import Anonymizer

SECRET = "jane"
TRACE = f'File "/home/{SECRET}/project/net.py", line 7, in forward'
ERRORS = (
    rf"80070057 cannot open C:\Users\{SECRET} doe\my models\weights.bin in node /encoder/layer.0/Op",
    f"80070057 Load model from /srv/{SECRET}/my models/weights.bin failed in node /encoder/layer.0/Op",
)
PLAIN = '(float[2,3] x) => (y) <float[3] w = {1,2,3}> { ["/encoder/layer.0/Op"] y = Add(x, w) }'
NESTED = """(float[2,3] x, bool c) => (y) {
  ["/encoder/layer.0/Op"] y = If(c) <
    then_branch = t () => (float[2,3] a) <float[3] w = {1,2,3}, float[2,3] s> { s = Add(x, w) a = local.Twice(s) },
    else_branch = e () => (float[2,3] b) { k = Constant<value = float[1] {2}>() b = Mul(x, k) }>
}
<domain: "local", opset_import: ["": 17]> Twice (v) => (r) { r = Add(v, v) }
<domain: "local", opset_import: ["": 17]> janes_other_work (v) => (r) { r = Neg(v) }
"""


def annotate(message):
    """Writes a stack trace into every place that ONNX has for one."""
    for field, content in message.ListFields():
        if field.message_type:
            for child in [content] if hasattr(content, "ListFields") else content:
                annotate(child)
    fields = message.DESCRIPTOR.fields_by_name
    for name in {"doc_string", "denotation", "producer_name"} & set(fields):
        setattr(message, name, TRACE)
    if "metadata_props" in fields:
        message.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=TRACE)
    if isinstance(message, onnx.GraphProto):
        message.name = f"converted from {SECRET}"


def parsed(folder, graph):
    return onnx.parser.parse_model(text_model(folder, graph, ir=10, domains=', "local": 1').read_text())


def repro_of(model, tmp_path, *flags, external=False):
    """The command's output, and the only repro that it wrote."""
    path = tmp_path / SECRET / "model.onnx"
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=external, location=f"{SECRET}.data", size_threshold=0)
    result = dmlcheck(path, "--provider", "dml", "--repro", tmp_path / "repro", *flags)
    (folder,) = (tmp_path / "repro").iterdir()
    return " ".join(result.stdout.split()), folder


def assert_anonymous_and_runnable(folder):
    for file in folder.iterdir():
        assert SECRET.encode() not in file.read_bytes(), file.name
    script = folder / "repro.py"
    on_cpu = script.read_text("utf-8").replace("DmlExecutionProvider", "CPUExecutionProvider")
    script.write_text(on_cpu.replace("session.disable_cpu_ep_fallback", "unused"), "utf-8")
    assert subprocess.run([sys.executable, "-E", script]).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "op", "error"), [(PLAIN, "Add", ERRORS[0]), (NESTED, "If", ERRORS[1])], ids=["plain", "nested"]
)
def test_notes_and_paths_are_left_out(inject, tmp_path, graph, op, error):
    model = parsed(tmp_path, graph)
    annotate(model)
    inject({"nodes": [op], "at": "run", "error": error})
    output, folder = repro_of(model, tmp_path)
    report = (folder / "report.md").read_text("utf-8")
    assert all(words in report for words in ("80070057", "weights.bin", "in node /encoder/layer.0/Op"))
    assert "my models" not in report
    assert "your own" not in output + report
    assert_anonymous_and_runnable(folder)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            r"DirectML.dll: C:\Users\Jane Doe\venv\DirectML.dll (1.15.4)",
            "DirectML.dll: DirectML.dll (1.15.4)",
        ),
        (r"cannot open \\server\jane\m.onnx", "cannot open m.onnx"),
        ("cannot open ... ne/my models/m.onnx", "cannot open ... m.onnx"),
        ("cannot open 'jane/models/m.onnx'", "cannot open 'm.onnx'"),
        ("cannot write to '/home/jane'", "cannot write to ''"),
        ("1/2 of the CPU/GPU copies", "1/2 of the CPU/GPU copies"),
    ],
)
def test_paths_in_text_lose_their_folders(text, shown):
    assert Anonymizer(onnx.ModelProto()).text(text) == shown


def test_names_that_hold_paths_are_replaced(inject, tmp_path):
    graph = f'(float["/home/{SECRET}/n",3] x) => (y) {{ ["/home/{SECRET}/net.py:7"] y = Add(x, w) }}'
    model = parsed(tmp_path, graph.replace("=> (y)", "=> (y) <float[3] w = {1,2,3}>"))
    model.graph.input[0].name = model.graph.node[0].input[0] = rf"C:\{SECRET}\x"
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([1, 2, 3]), "w"))
    inject({"nodes": ["Add"], "at": "run", "error": f"80070057 Name:'/home/{SECRET}/net.py:7'"})
    assert_anonymous_and_runnable(repro_of(model, tmp_path, external=True)[1])


@pytest.mark.slow
def test_the_notice_says_that_the_users_data_is_in_the_folder(inject, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.full((2, 3), 424242, "f"))
    inject({"nodes": ["Add"], "at": "run", "error": "80070057"})
    output, folder = repro_of(parsed(tmp_path, PLAIN), tmp_path, "--inputs", tmp_path / "in.npz")
    report = (folder / "report.md").read_text("utf-8")
    assert (np.load(folder / "inputs.npz")["x"] == 424242).all()
    for text in (output, report):
        assert "your own input data" in text
        assert "424242" not in text


@pytest.mark.slow
def test_the_script_turns_telemetry_off_before_any_session(inject, tmp_path):
    inject({"nodes": ["Add"], "at": "run", "error": "80070057"})
    _, folder = repro_of(parsed(tmp_path, PLAIN), tmp_path)
    spy = (
        "import os, runpy, sys, onnxruntime as ort\n"
        "del os.environ['ORT_DISABLE_TELEMETRY']\n"
        "ort.disable_telemetry_events = lambda: print('off', os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "ort.get_available_providers = lambda: ['DmlExecutionProvider']\n"
        "ort.InferenceSession = lambda *args, **kwargs: sys.exit(print('session'))\n"
        "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    )
    command = [sys.executable, "-E", "-c", spy, folder / "repro.py", "--step", "setup"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "off 1\nsession\n"


@pytest.mark.slow
def test_the_script_tells_a_wrong_adapter_from_the_fault(inject, tmp_path):
    fault = {"nodes": ["Add"], "at": "run", "error": "80070057"}
    inject(fault)
    _, folder = repro_of(parsed(tmp_path, PLAIN), tmp_path, "--device-id", 1)
    inject(fault, {"nodes": [], "device_id": "1", "at": "create", "error": "C0262002"})
    for flags, code, said in (([], 2, "CANNOT TELL: C0262002"), (["--device-id", "0"], 1, "FAULT: 80070057")):
        shown = subprocess.run([sys.executable, folder / "repro.py", *flags], capture_output=True, text=True)
        assert (shown.returncode, said in shown.stdout) == (code, True)
        assert re.search(r"Recorded with onnxruntime 1\.24\.4 on .* \(device 1\)", shown.stdout)
