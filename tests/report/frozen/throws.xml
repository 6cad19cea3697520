<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="dmlcheck" tests="4" failures="1" errors="0" skipped="2">
  <testsuite name="throws.onnxtxt" tests="4" failures="1" errors="0" skipped="2">
    <testcase classname="throws.onnxtxt" name="static stage ran" />
    <testcase classname="throws.onnxtxt" name="trace stage ran">
      <skipped message="skipped: --static" />
    </testcase>
    <testcase classname="throws.onnxtxt" name="device stage ran">
      <skipped message="skipped: --static" />
    </testcase>
    <testcase classname="throws.onnxtxt" name="error[matmul-rank] at scores">
      <failure message="DirectML rejects MatMul above rank 4">DirectML rejects MatMul above rank 4
at scores
input float32[1,4,2,9,8] and float32[1,4,2,8,9]
fails with 80070057 "The parameter is incorrect" in every release (reported)
help: `dmlcheck fix` rewrites it as a product of rank 4 or less, between Reshapes; by hand: fold the leading dimensions into one with Reshape, multiply, and unfold the result</failure>
    </testcase>
    <system-out>throws.onnxtxt fails on DirectML: 1 error.
Checked statically; not traced and not run on a device (--static).
Predicted for onnxruntime 1.24 (gpu): 3 of 3 nodes on DirectML, in 1 partition with 0 CPU/GPU crossings; 0 undecided.</system-out>
  </testsuite>
</testsuites>
