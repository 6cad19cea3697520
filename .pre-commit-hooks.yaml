- id: dmlcheck
  name: dmlcheck
  description: Check ONNX models for what breaks on DirectML, without running them.
  entry: dmlcheck check --static
  language: python
  files: (?i)\.onnx(te?xt)?$
  require_serial: true # One process for all files: starting it takes longer than most checks.

- id: dmlcheck-full
  name: dmlcheck (with a run)
  description: Also trace each model on the CPU and, where DirectML works, run it there.
  entry: dmlcheck check
  language: python
  files: (?i)\.onnx(te?xt)?$
  require_serial: true # One run at a time on the GPU.
