# Error messages from public reports. Only the runtime's own strings are kept: paths, addresses and names are
# made up. The labels are model-labelled, and none was checked on DirectML.
#   must_contain        groups of word beginnings: the first 30 lines of the answer have one of each group
#   must_not_lead_with  words that do not belong in step 1
threads-command-recorder.txt:
  source: https://github.com/microsoft/onnxruntime/issues/25577
  kind: threads
  cause: Several Python threads run DirectML at once, each with its own session.
  cure: None seen here; in issue 20713, one lock round every run.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [one thread, threads, concurren, serialis, serializ, lock, mutex]
  must_not_lead_with: [directml.dll]
two-sessions-at-once.txt:
  source: https://github.com/immich-app/immich/issues/31469
  kind: threads
  cause: Two sessions of different models run at the same moment.
  cure: Run them one after the other.
  certainty: confirmed in the report
  text: rebuilt
  must_contain:
  - [one thread, threads, concurren, serialis, serializ, lock, mutex]
  must_not_lead_with: [directml.dll]
out-of-memory-no-code.txt:
  source: https://github.com/Anush008/fastembed-rs/issues/245
  kind: memory
  cause: An allocation failed. The reporter blames memory patterns and parallel mode, but the runtime turns both
    off by itself.
  cure: Both settings were turned off; the effect was not seen.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [smaller, float16, fp16, reduce, tile]
  must_not_lead_with: [directml.dll]
memory-pattern-warning.txt:
  source: https://github.com/microsoft/onnxruntime/issues/6970
  kind: setting
  cause: Only a warning. The runtime has already changed the setting, so it does not explain the reporter's slow
    runs.
  cure: enable_mem_pattern = False silences it.
  certainty: confirmed in the report
  text: as reported
  must_contain:
  - [harmless, only a warning, just a warning, not an error, no harm, ignore, nothing is wrong, nothing failed,
    not the cause]
  - [enable_mem_pattern, disablemempattern, enablememorypattern]
graph-capture-genai.txt:
  source: https://github.com/microsoft/Olive/issues/1892
  kind: setting
  cause: onnxruntime-genai turns graph capture on, and a node of this model falls back to the CPU.
  cure: None seen. Remove the fallback, or turn capture off, which onnxruntime-genai allows since its pull request
    2300.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [cpu]
  - [enable_graph_capture, capture off, turn off, turn it off, switch off, disabl, without graph capture]
second-provider.txt:
  source: https://github.com/microsoft/onnxruntime/issues/25504
  kind: setting
  cause: The session has DirectML and another provider than the CPU, here through automatic selection.
  cure: None seen. List only DirectML and the CPU.
  certainty: confirmed in the report
  text: as reported
  must_contain:
  - [remove, drop, leave out, take out, no other, other provider, another provider, second provider]
genai-unknown-provider.txt:
  source: https://github.com/microsoft/onnxruntime-genai/issues/1283
  kind: package
  cause: The model's genai_config.json asks for dml, and the CUDA package is installed.
  cure: None seen. Install the DirectML package, or change the provider in that file.
  certainty: confirmed in the report
  text: as reported
  must_contain:
  - [genai.directml, genai-directml, directml package, without directml, directml build, has no directml]
no-kernel-attention.txt:
  source: https://github.com/microsoft/Olive/issues/1213
  kind: no-kernel
  cause: Neither DirectML nor, before 1.20, the CPU has this operator.
  cure: None seen. Export without the operator, or use 1.20 or later.
  certainty: reproduced on the CPU
  text: as reported
  must_contain:
  - [kernel, no provider, neither, cannot run]
  - [export, replace, change the, upgrade, update, newer, later]
convtranspose-wrapped.txt:
  source: https://github.com/echogarden-project/echogarden/issues/94
  kind: operator
  cause: A 1-D ConvTranspose has output_padding.
  cure: Rewrite the model without it.
  certainty: confirmed in the report
  text: as reported
  must_contain:
  - [output_padding]
  - [dmlcheck fix, 2-d, 2d]
  must_not_lead_with: [directml.dll]
add-python.txt:
  source: https://github.com/microsoft/onnxruntime/issues/20464
  kind: unknown
  cause: Not found. The wheel brings its own DirectML.dll, so it is not that. Shapes that do not broadcast are a
    suspect, and the CPU would name them.
  cure: None seen.
  certainty: cause not found
  text: as reported
  must_contain:
  - [on the cpu, cpu provider, cpuexecutionprovider, broadcast]
  must_not_lead_with: [directml.dll]
reshape-empty-message.txt:
  source: https://github.com/openutau/OpenUtau/issues/1036
  kind: not-directml
  cause: The export baked a sequence length into a Reshape, so the model fails on every provider.
  cure: Export with the older PyTorch that had worked.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [on the cpu, cpu provider, cpuexecutionprovider]
resize-dotnet.txt:
  source: https://github.com/microsoft/onnxruntime/issues/24928
  kind: old-dll
  cause: A .NET program gets the DirectML.dll of System32.
  cure: None seen here; in issues 13429 and 17307, build for x64.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [directml.dll]
  - [beside, next to, same folder, x64, any cpu]
old-gpu-unnamed-node.txt:
  source: https://github.com/MaaXYZ/MaaFramework/issues/490
  kind: old-gpu
  cause: The GPU is too old.
  cure: The application keeps such GPUs on the CPU.
  certainty: confirmed in the report
  text: as reported
  must_contain:
  - [driver, old gpu, older gpu, another gpu, adapter, graphics card]
hidden-retyped.txt:
  source: https://github.com/microsoft/onnxruntime-genai/issues/725
  kind: hidden
  cause: A localised Windows message is not UTF-8. The paste has lost the word 'decode'.
  cure: None seen. Decode the exception's bytes to get the real error.
  certainty: inferred from the report
  text: as reported
  must_contain:
  - [code page, mbcs, hidden, hides, localis, localiz]
