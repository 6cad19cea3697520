"""A check with --runtime compares the version of the application's DirectML.dll with its onnxruntime."""

import pytest
from commands.doctor.pe_files import binary
from support import findings, text_model

WITH_DML = ("OrtGetApiBase", "OrtSessionOptionsAppendExecutionProvider_DML")


@pytest.mark.parametrize(
    ("exports", "directml", "said"),
    [
        (WITH_DML, "1.9.0", "is 1.9.0; too old: onnxruntime 1.20 needs 1.15.2"),
        (WITH_DML, "10.0.18362", "Windows' own copy"),
        (WITH_DML, "1.15.0", None),
        (WITH_DML[:1], "1.9.0", None),
    ],
)
def test_only_a_directml_that_is_used_and_too_old_is_reported(check, tmp_path, exports, directml, said):
    (tmp_path / "onnxruntime.dll").write_bytes(binary("x64", "1.20.1", exports=exports))
    (tmp_path / "DirectML.dll").write_bytes(binary("x64", directml))
    model = text_model(tmp_path, "(float[2] x) => (y) { y = Relu(x) }")
    found = findings(check(model, static=True, runtime=str(tmp_path)), "old-directml")
    assert [(f.severity, said in f.details[0]) for f in found] == ([("warning", True)] if said else [])
