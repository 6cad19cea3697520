- id: dmlcheck
  name: dmlcheck
  description: Check ONNX models for what breaks on DirectML, without running them.
  entry: dmlcheck check --static --skip-other-files
  language: python
  # Models, and the names that exporters give to weights. dmlcheck skips a file that no model uses.
  files: &models-and-weights |
    (?ix)
      \.onnx(te?xt)?$
    | \.onnx[._-][^/]*$
    | [._](data|bin|pb|raw|weights?|bias)([._-]?\d+)?$
    | (^|/)(onnx__[^/]+|[^/]*_attr__[^/]+)$
  require_serial: true # One process for all files: starting it takes longer than most checks.

- id: dmlcheck-full
  name: dmlcheck (with a run)
  description: Also trace each model on the CPU and, where DirectML works, run it there.
  entry: dmlcheck check --skip-other-files
  language: python
  files: *models-and-weights
  require_serial: true # One run at a time on the GPU.
