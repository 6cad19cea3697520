"""Names the files that are most often mistaken for an ONNX model. Protobuf calls them all corrupt."""

import re

_EXPORT = "not an ONNX model; export it to ONNX first"
_CONVERT = "convert it with onnx.save(onnx.load(FILE, format='{}'), 'model.onnx')"
_SIGNATURES = (
    (rb"\x08.\x12[^\0]", None),  # Most models start so. It spares compiling the other patterns.
    (rb"\Z", "the file is empty"),
    (rb"version https://git-lfs", "this is a Git LFS pointer, not the model; run `git lfs pull`"),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml)", "this is an HTML page; download the raw file"),
    (
        rb'(\xef\xbb\xbf)?\s*\{\s*"(ir_?[vV]ersion|producer_?[nN]ame|opset_?[iI]mport|graph)"',
        f"this is a model in protobuf JSON; {_CONVERT.format('json')}",
    ),
    (rb'(\xef\xbb\xbf)?\s*\{\s*"', "this is JSON, not an ONNX model"),
    (
        rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*(ir_version:|producer_name:|graph \{)",
        f"this is a model in protobuf text format; {_CONVERT.format('textproto')}",
    ),
    (rb"PK\x03\x04", f"this is a zip archive, such as a PyTorch checkpoint, {_EXPORT}"),
    (rb"\x80[\x02-\x05]", f"this is a pickle, such as an old PyTorch checkpoint, {_EXPORT}"),
    (rb'....\0\0\0\0\{\s*["}]', f"this is a safetensors file, {_EXPORT}"),
    (rb"....ORTM", "this is a model in .ort format; check the .onnx file that it was made from"),
    (rb"....TFL3", f"this is a TensorFlow Lite model, {_EXPORT}"),
    (rb"GGUF", f"this is a GGUF file, {_EXPORT}"),
    (rb"\x89HDF", f"this is an HDF5 file, such as a Keras model, {_EXPORT}"),
    (rb"\x93NUMPY", "this is a NumPy array, not a model; pass inputs with --inputs"),
    (rb"\x1f\x8b", "this is a gzip archive; unpack it first"),
    (
        rb"(\x08[\x80-\xff]*[\x00-\x7f])*\x10[\x01-\x1f][\x22\x2a\x3a\x42\x4a]",
        "this is a tensor, not a model",
    ),
)


def other_format(head: bytes) -> str | None:
    return next((cause for pattern, cause in _SIGNATURES if re.match(pattern, head, re.DOTALL)), None)
