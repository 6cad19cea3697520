"""--runtime on the real Linux libraries. The Python package is the reference for what they should give."""

import os
import re
import struct
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest
import yaml
from commands.doctor.pe_files import binary
from real_models import real_model
from support import DATA, check_json, dmlcheck, missing, text_model

import dmlcheck as api
from dmlcheck.errors import UsageError
from dmlcheck.runtime.client import Worker, WorkerError
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.worker.protocol import Packed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses the libraries of the Linux wheels")
NEG = "(float[2] x) => (y) { y = Neg(x) }"


def library_of(release):
    installed = Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so.*")
    paths = [*map(str, installed), *os.environ.get("DMLCHECK_TEST_LIBRARIES", "").split(os.pathsep)]
    found = next((path for path in paths if f".so.{release}." in path), None)
    return found or missing(f"no library of onnxruntime {release}: see docs/testing.md")


@pytest.fixture(scope="module")
def wheel():
    with closing(Worker()) as worker:
        yield worker


@pytest.fixture(scope="module")
def library():
    with closing(Worker(runtime=library_of("1.24"))) as worker:
        yield worker


def run(worker, graph, opset=21, **feeds):
    text = f'<ir_version: 11, opset_import: ["": {opset}, "ai.onnx.ml": 3]> g {graph}'
    worker.call("create", 30, model=[onnx.parser.parse_model(text).SerializeToString()], **vars(Settings()))
    return worker.call("run", 30, feeds=list(feeds.items()), keep=False)


def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tolist()
    return [plain(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
@pytest.mark.parametrize(
    "name", "float double float16 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 string".split()
)
def test_a_tensor_comes_back_as_it_went_in(library, name, shape):
    x = np.arange(1, np.prod(shape) + 1).reshape(shape)
    if name == "string":
        x = np.array(["é" * int(n - 1) for n in x.flat], object).reshape(shape)
    x = x.astype(onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, name.upper())))
    declared = f"{name}[{','.join(map(str, shape))}]" if shape else name
    assert plain(run(library, f"({declared} x) => (y) {{ y = Identity(x) }}", x=x)) == plain([x])


@pytest.mark.parametrize(
    "name", "bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4".split()
)
def test_types_that_numpy_lacks_go_in_and_out(library, wheel, name):
    element, x = getattr(onnx.TensorProto, name.upper()), np.array([1, 2, 6], np.float32)
    narrowing = f"(float[3] x) => (y) {{ y = Cast<to={element}>(x) }}"
    (packed,) = run(library, narrowing, x=x)
    assert [packed] == run(wheel, narrowing, x=x)
    assert plain(run(library, f"({name}[3] x) => (y) {{ y = Cast<to=1>(x) }}", x=packed)) == plain([x])


ONES = np.ones(2, np.int64)
# fmt: off
CONTAINERS = {
    "sequence": ("(seq(int64[2]) s, int64[2] x) => (y) { y = SequenceInsert(s, x) }", {"s": [ONES * 3], "x": ONES}),
    "empty sequence in": ("(int64[2] x, seq(int64[2]) s) => (y) { y = SequenceInsert(s, x) }", {"s": [], "x": ONES}),
    "empty sequence out": ("() => (y) { y = SequenceEmpty() }", {}),
    "optional": ("(optional(int64[2]) x) => (y) { y = OptionalGetElement(x) }", {"x": ONES}),
    "empty optional in": ("(optional(int64[2]) x) => (y) { y = OptionalHasElement(x) }", {"x": None}),
    "empty optional out": ("() => (y) { y = Optional<type: type_proto = float[2]>() }", {}),
    "maps": ('(float[1,2] x) => (y) { y = ai.onnx.ml.ZipMap<classlabels_strings=["a", "b"]>(x) }',
             {"x": np.array([[1, 2]], np.float32)}),
    "an input as output": ("(int64[2] x) => (x) {}", {"x": ONES}),
}
# fmt: on


@pytest.mark.parametrize("case", CONTAINERS)
def test_other_values_are_those_of_the_python_package(library, wheel, case):
    graph, feeds = CONTAINERS[case]
    assert plain(run(library, graph, **feeds)) == plain(run(wheel, graph, **feeds))


@pytest.mark.parametrize(
    ("graph", "x"),
    [
        ("(int2[4] x) => (y) { y = Cast<to=1>(x) }", Packed(onnx.TensorProto.INT2, [4], b"\1")),
        ("(float[4] x) => (y) { y = Cast<to=25>(x) }", np.ones(4, np.float32)),
        ("(string[1] x) => (y) { y = Identity(x) }", np.array(["a\0b"], object)),
    ],
)
def test_a_value_that_cannot_be_carried_is_refused_and_never_altered(library, graph, x):
    with pytest.raises(WorkerError) as refusal:
        run(library, graph, opset=25, x=x)
    assert refusal.value.code == "unsupported-value"


def test_an_error_is_worded_as_by_the_python_package(library, wheel):
    texts = []
    for worker in (library, wheel):
        with pytest.raises(WorkerError) as failure:
            run(worker, "(int64[2] x) => (y) <int64 i={7}> { y = Gather(x, i) }", x=ONES)
        texts.append(str(failure.value))
    assert texts[0] == texts[1]


@pytest.mark.slow
def test_memory_stays_flat_over_2000_sessions():
    others = set(psutil.Process().children())
    with closing(Worker(runtime=library_of("1.24"))) as worker:
        (process,) = set(psutil.Process().children()) - others
        graph = """(float[n] x, string[m] t, seq(float[n]) s, int64 i) => (y, u, q)
            { y = Gather(x, i) u = Identity(t) q = SequenceInsert(s, x) }"""
        feeds = {"x": np.ones(4096, np.float32), "t": np.array(["text" * 500] * 2, object), "s": []}
        sizes = []
        for index in range(2200):
            try:  # Every other run fails.
                run(worker, graph, **feeds, i=np.array(index % 2 * 5000))
            except WorkerError:
                assert index % 2
            sizes.append(process.memory_info().rss)
    assert sizes[-1] - sizes[199] < 2**20


@pytest.mark.download
@pytest.mark.parametrize("release", ["1.19", "1.22", "1.24"])
@pytest.mark.parametrize("name", ["minilm", "silero"])
def test_each_release_traces_real_models(check, release, name):
    report = check(real_model(name), runtime=library_of(release))
    assert (report.stages["trace"], report.undecided) == ("done", 0)
    assert [f.rule for f in report.findings if f.rule in ("not-reached", "load-unchecked")] == []
    assert report.environment["onnxruntime"].startswith(release)
    assert (report.ort, report.environment["runtime"]) == (release, library_of(release))


@pytest.mark.parametrize(
    "name", yaml.safe_load((DATA / "provider-faults/expected.yaml").read_text())["models"]
)
def test_webgpu_finds_the_same_through_the_library_as_through_the_package(check, webgpu, name):
    (path,) = (
        Path(webgpu["python"]).parents[1].glob("lib/*/site-packages/onnxruntime/capi/libonnxruntime.so.*")
    )
    model = DATA / "provider-faults" / name
    package, library = (check(model, **webgpu, ort="1.24", runtime=runtime) for runtime in (None, str(path)))
    assert (library.environment["runtime"], library.provider) == (str(path), "webgpu")
    assert library.findings == package.findings
    assert [node.device for node in library.nodes] == [node.device for node in package.nodes]


@pytest.mark.slow
def test_a_folder_is_searched_and_the_report_names_the_library(tmp_path):
    path = Path(library_of("1.22"))
    (folder := tmp_path / "앱 é" / "lib").mkdir(parents=True)
    for name in ("libonnxruntime.so", "libonnxruntime.so.1"):
        (folder / name).symlink_to(path)
    result = dmlcheck(text_model(tmp_path, NEG), "--runtime", "앱 é", "--require", "trace", cwd=tmp_path)
    assert (result.returncode, f"{path} (1.22.0)" in result.stdout) == (0, True)


@pytest.mark.slow
def test_the_oldest_python_loads_a_newer_library_than_its_package(tmp_path):
    python = os.environ.get("DMLCHECK_TEST_OLD_PYTHON") or missing("no Python 3.8: see docs/testing.md")
    code, report = check_json(text_model(tmp_path, NEG), "--python", python, "--runtime", library_of("1.22"))
    assert (code, report["environment"]["onnxruntime"]) == (0, "1.22.0")


@pytest.mark.slow
def test_a_library_too_old_for_the_model_is_the_only_error(tmp_path):
    code, report = check_json(text_model(tmp_path, NEG, opset=23, ir=10), "--runtime", library_of("1.19"))
    assert (code, [f["rule"] for f in report["findings"] if f["severity"] == "error"]) == (
        1,
        ["opset-version"],
    )


@pytest.mark.slow
def test_a_build_without_directml_says_so(tmp_path):
    result = dmlcheck(text_model(tmp_path, NEG), "--runtime", library_of("1.24"), "--provider", "dml")
    assert (result.returncode, "is built without DirectML" in result.stdout + result.stderr) == (3, True)


def elf(machine):
    """Only a header, which is enough for a refusal."""
    return b"\x7fELF\2\1\1" + struct.pack("<9xHHI32xHH", 3, machine, 1, 0, 0).ljust(4096, b"\0")


def changed_library(old, new):
    return Path(library_of("1.24")).read_bytes().replace(old, new)


LIBRARY = "libonnxruntime.so"
# fmt: off
REFUSALS = {
    "absent": ({}, "gone", "gone does not exist"),
    "text": ({"notes.txt": b"hello"}, "notes.txt", "is not a library"),
    "empty": ({LIBRARY: b""}, ".", "is empty"),
    "LFS": ({LIBRARY: b"version https://git-lfs.github.com/spec/v1\n"}, ".", "Git LFS pointer"),
    "no library": ({}, ".", "holds no onnxruntime library"),
    "deeper": ({f"a/b/{LIBRARY}": b"."}, ".", f"a/b/{LIBRARY}, pass that"),
    "several": ({f"{LIBRARY}.1": b".", f"{LIBRARY}.2": b"."}, ".", "holds several"),
    "of Windows": ({"onnxruntime.dll": binary("x64", "1.20.1")}, ".", "add --static"),
    "system": ({}, "system", "of Windows"),
    "architecture": ({LIBRARY: elf(0x28)}, LIBRARY, "is for arm, and this Python is for"),
    "dependency": ({LIBRARY: (b"libm.so.6", b"libQ.so.6")}, LIBRARY, "libQ.so.6: cannot open"),
    "another library": ({LIBRARY: (b"OrtGetApiBase", b"OrtGetApiBasf")}, LIBRARY, "not onnxruntime"),
}
# fmt: on


@pytest.mark.parametrize("case", REFUSALS)
def test_bad_input_gets_one_message(tmp_path, monkeypatch, case):
    files, runtime, words = REFUSALS[case]
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else changed_library(*content))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=f"^--runtime.*{re.escape(words)}"):
        api.check(text_model(tmp_path, NEG), runtime=runtime)


@pytest.mark.parametrize(
    ("name", "content"),
    [("onnxruntime.dll", binary("x64", "1.20.1")), (f"{LIBRARY}.1.20.1", elf(0x3E))],
    ids=["PE", "ELF"],
)
def test_static_reads_the_release_from_a_file_that_could_not_be_loaded(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert api.check(text_model(tmp_path, NEG), runtime=tmp_path, static=True).ort == "1.20"
