# ONNX Runtime releases. Other patches of a minor release are taken to equal the one listed.
#   commit    where directml.yaml's rows were read, in https://github.com/microsoft/onnxruntime
#             (docs/OperatorKernels.md and OperatorRegistration.cpp). Without one, the release was
#             not read: it is taken to have the rows of the one before. No row changed on main
#             between 1.24.4 and 89b01b406c (2026-08-22).
#   directml  the DirectML.dll it was built with (cmake/external/dml.cmake)
#   opset, ml_opset, ir   the highest ai.onnx opset, ai.onnx.ml opset and IR version that load
#   limits    observed: tried on that release's CPU wheel
#   cpu       where cpu.yaml's rows were read: that version's wheel for Linux x86-64, or its
#             docs/OperatorKernels.md. Without it, a node with no known kernel is not called an error
"1.12": {"patch": "1.12.1", "commit": "70481649e3", "directml": "1.9.0", "opset": 17, "ml_opset": 3, "ir": 8, "limits": "observed", "cpu": "document 1.12.1"}
"1.13": {"patch": "1.13.1", "commit": "b353e0b41d", "directml": "1.9.1", "opset": 17, "ml_opset": 3, "ir": 8, "limits": "observed", "cpu": "document 1.13.1"}
"1.14": {"patch": "1.14.1", "commit": "c57cf374b6", "directml": "1.10.1", "opset": 18, "ml_opset": 3, "ir": 8, "limits": "observed", "cpu": "document 1.14.1"}
"1.15": {"patch": "1.15.1", "commit": "baeece44ba", "directml": "1.12.0", "opset": 19, "ml_opset": 3, "ir": 9, "limits": "observed", "cpu": "document 1.15.0"}
"1.16": {"patch": "1.16.3", "commit": "2ac381c553", "directml": "1.12.1", "opset": 19, "ml_opset": 3, "ir": 9, "limits": "observed", "cpu": "wheel 1.16.3"}
"1.17": {"patch": "1.17.3", "commit": "56b660f369", "directml": "1.13.1", "opset": 20, "ml_opset": 4, "ir": 9, "limits": "observed", "cpu": "wheel 1.17.3"}
"1.18": {"patch": "1.18.1", "commit": "387127404e", "directml": "1.14.1", "opset": 21, "ml_opset": 5, "ir": 10, "limits": "observed", "cpu": "wheel 1.18.1"}
"1.19": {"patch": "1.19.2", "commit": "ffceed9d44", "directml": "1.15.1", "opset": 21, "ml_opset": 5, "ir": 10, "limits": "observed", "cpu": "wheel 1.19.2"}
"1.20": {"patch": "1.20.1", "commit": "5c1b7ccbff", "directml": "1.15.2", "opset": 21, "ml_opset": 5, "ir": 10, "limits": "observed", "cpu": "wheel 1.20.1"}
"1.21": {"patch": "1.21.1", "commit": "8f7cce3a49", "directml": "1.15.4", "opset": 22, "ml_opset": 5, "ir": 10, "limits": "observed", "cpu": "wheel 1.21.1"}
"1.22": {"patch": "1.22.0", "commit": "f217402897", "directml": "1.15.4", "opset": 22, "ml_opset": 5, "ir": 10, "limits": "observed", "cpu": "wheel 1.22.0"}
"1.23": {"patch": "1.23.0", "commit": "be835efc56", "directml": "1.15.4", "opset": 23, "ml_opset": 5, "ir": 11, "limits": "observed", "cpu": "wheel 1.23.0"}
"1.24": {"patch": "1.24.4", "commit": "2d924974ef", "directml": "1.15.4", "opset": 25, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.24.4"}
# 1.24.4 is the last onnxruntime-directml wheel. Later releases ship the provider with Windows ML.
"1.25": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.25.1"}
"1.26": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.26.0"}
"1.27": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.27.0"}
"1.28": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.28.0"}
"1.29": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.29.0"}
"1.30": {"opset": 26, "ml_opset": 5, "ir": 13, "limits": "observed", "cpu": "wheel 1.30.0"}
