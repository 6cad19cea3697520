# The Windows ML that is built into Windows (Windows.AI.MachineLearning), by the first build of each
# range. Opsets are from https://learn.microsoft.com/windows/ai/windows-ml/onnx-versions. Each IR
# version is that of the matching ONNX release, unless a report gives it. A missing limit is unknown.
17763: {"name": "Windows 10 1809", "opset": 7, "opset_evidence": "documented", "ir": 3, "ir_evidence": "inferred"}
18362: {"name": "Windows 10 1903 and 1909", "opset": 8, "opset_evidence": "documented", "ir": 3, "ir_evidence": "inferred"}
# IR 6 is refused: https://github.com/microsoft/Windows-Machine-Learning/issues/386
19041: {"name": "Windows 10 2004", "opset": 9, "opset_evidence": "documented", "ir": 4, "ir_evidence": "inferred", "refused_ir": 6}
19042: {"name": "Windows 10 20H2 to 22H2", "opset": 9, "opset_evidence": "inferred", "ir": 4, "ir_evidence": "inferred"}
22000: {"name": "Windows 11 21H2", "opset": 12, "opset_evidence": "documented", "ir": 7, "ir_evidence": "inferred"}
22621: {"name": "Windows 11 22H2 and 23H2"}
# https://github.com/microsoft/WindowsAppSDK/issues/5706
26100: {"name": "Windows 11 24H2", "opset": 20, "opset_evidence": "inferred", "ir": 9, "ir_evidence": "reported"}
26200: {"name": "Windows 11 after 24H2"}
