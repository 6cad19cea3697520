source: https://github.com/tucktuckg00se/intersect-stem-models/blob/4d047cd32b35234738f5e80dcc43e5e19aff526f/scripts/patch_onnx_for_directml.py
ort: unknown
fixed_in: null
device: gpu
outcome: throws
culprit: leftover
also_at_fault:
- unpack
trigger: fusion
why: 'A quantised separation model held six Transposes whose results nothing read, and session creation
  failed in graph fusion with 80070057 until they were removed.
  The report does not say what they read: a dequantised weight, which constant folding leaves in place,
  is a guess.'
workaround: Remove the unused nodes.
dims: {}
certainty: inferred from the report
knowable: static
ok_basis: confirmed in the report
