# What to try. A code, a site or a message lists its steps, the likeliest cause first. The clues in a log then
# drop some (`never_with`, `only_with`) and move others to the front (`first_with`). Each of these is a list of
# alternatives, and an alternative is one or more clues that must all be there.
#
# The clues are: the code and its kind; the site; the stage; the program, and own-dll or system-dll; op:NAME;
# node, fused-group, copy or optimizer-node; before-model or model-read; dxdispatch; genai; has-rules; debug-layer;
# directml-has-it, directml-has-another-version or directml-lacks-it.
#
# $model and $output are paths, $ort is the flag for the log's release, and $op is the operator.

steps:
  # The model
  operator: {text: $rules, only_with: [has-rules], first_with: ["op:Reshape 8007023E"]}
  check-model:
    text: The model may have a node that DirectML rejects. Run `dmlcheck $model$ort`, and pass the real input
      sizes with `--shape`. On a PC with DirectML, this also runs each node alone.
    never_with: [before-model]
  declared-shape:
    text: The model may declare a shape that is wrong for your inputs. The CPU accepts that, and DirectML does
      not. Run `dmlcheck fix $model -o $output$ort`, and pass the real input sizes with `--shape`.
  on-cpu:
    text: The inputs may not fit the model, such as shapes that do not broadcast. Run the same inputs on the CPU
      provider. If that fails too, it prints the reason, and DirectML is not the cause.
    never_with: [before-model, session]
  check-file: {text: "Run `dmlcheck $model --static`, which names what is wrong with an ONNX file."}
  keep-on-cpu: {text: "Change the node's attributes, or run this model on the CPU."}
  huge-dimension:
    text: If the model is small, a dimension may be far too large. Run `dmlcheck $model$ort` to find it.
    never_with: [before-model]
  npu:
    text: An NPU runs only what its driver accepts, so try the GPU. For an NPU, run
      `dmlcheck $model --target npu$ort`, which lists the likely problems.
    never_with: [before-model]
    first_with: [model-read]
  report:
    text: Make a small failing model with `dmlcheck $model --repro repro`, and report it to ONNX Runtime.
    never_with: [before-model]
  lower-ir:
    text: Use a newer runtime. Or export again for an older opset, and set the model's `ir_version` to match,
      because both are checked.
  winml-limits:
    text: The model may be too new. The built-in Windows ML is documented for opsets 7 to 9 on Windows 10, and for
      7 to 12 on the first Windows 11. For Windows 10, run `dmlcheck $model --target winml-19041`.

  # The calling program
  threads:
    text: Do several threads run DirectML at once, even in different sessions? If so, put one lock around every
      run and every creation of a session.
  too-much-work:
    text: One run may be too much work, because Windows resets a GPU that is busy for two seconds or out of
      memory. Use a smaller batch, tile or prompt.
    never_with: [before-model]
    first_with: [lost node, lost fused-execution, lost allocation, lost genai]
  memory:
    text: The GPU may be out of memory. Use smaller inputs, or close other programs that use it. To halve the
      model, run `dmlcheck fix $model -o $output --float16`.
    never_with: [before-model]
  bound-output:
    text: The program may have bound an output with the wrong size, and then a correct node fails. Leave outputs
      with a dynamic dimension unbound, or give them their real size. Older versions of DxDispatch bind them all.
    never_with: [before-model, session]
    first_with: [dxdispatch node, 8007023E node]
  bindings: {text: "Compare the names, types, shapes and devices that the program binds with those of the model."}
  shared-past:
    text: In onnxruntime-genai, DirectML needs `past_present_share_buffer` to be true. Check the search options
      and genai_config.json.
    only_with: [genai]
  earlier-error: {text: "Look for an earlier error in the program, such as a lack of memory, and solve that one."}
  new-process:
    text: Start a new process, because the device does not recover. Wait a minute between tries, because six GPU
      resets in one minute crash Windows.

  # Settings
  fusion-off:
    text: Turn graph fusion off, which may cure the error or name its node. Set the session's config entry
      `ep.dml.disable_graph_fusion` to "1".
    never_with: [before-model]
  optimizations-off:
    text: Turn graph optimizations off (`ORT_DISABLE_ALL`).
    never_with: [before-model]
  metacommands-off:
    text: The driver's own kernels may be at fault. Set the provider option `disable_metacommands` to "true".
    never_with: [before-model]

  # The installation and the device
  old-dll:
    text: The program may load the old DirectML.dll of System32. Put the one that came with this onnxruntime
      beside the executable. In .NET, build for x64, because Any CPU does not copy it. To check, run
      `dmlcheck doctor --app .` in that folder.
    never_with: [own-dll]
    # A current runtime uses parts of DirectML 1.9 or 1.15 for these operators.
    first_with: ["system-dll op:Resize", "system-dll op:Softmax", "system-dll op:Trilu",
      "system-dll op:LayerNormalization", system-dll kernel-creation-for-fusion, system-dll operator-creation]
  ship-dll:
    text: Put the DirectML.dll that came with this onnxruntime beside the executable. From onnxruntime 1.21, a
      copy beside onnxruntime.dll is loaded first, so replace that too. In .NET, build for x64, because Any CPU
      does not copy it.
  driver:
    text: The GPU or its driver may be too old, especially if only some PCs fail. Install the newest driver, use
      another adapter, or keep that PC on the CPU.
  choose-adapter: {text: "List the adapters with `dmlcheck doctor`, and pass a hardware GPU's number as `device_id`."}
  check-installation:
    text: Check the installation. Run `dmlcheck doctor` for Python, or `dmlcheck doctor --app .` in the folder of
      another program.
  reinstall:
    text: "Uninstall every onnxruntime package, then run `pip install onnxruntime-directml`
      (on Arm: `onnxruntime-windowsml`)."
    never_with: [system-dll]
  visual-c: {text: Install the newest Microsoft Visual C++ Redistributable.}
  graphics-tools: {text: "Install Windows' optional feature Graphics Tools, or turn the debug layer off."}
  newer-winml:
    text: Use a runtime that ships with the program, such as the NuGet package Microsoft.AI.MachineLearning
      (MicrosoftMLRunner.exe), or ONNX Runtime with DirectML.
  whole-message: {text: "Give dmlcheck the whole error message, up to the code after `tid(...)`."}

# What a clue adds to the meaning of any error.
remarks:
  - {text: The message of the debug layer gives the real reason., only_with: [debug-layer]}
  - text: The GPU works asynchronously, so an earlier node may have caused the error.
    only_with: [lost node, copy]
  - {text: The named node is a group that DirectML fused. It is not in the model., only_with: [fused-group]}
  - {text: The optimizer made the named node from several others., only_with: [optimizer-node]}

# The program that printed a log, by the first of these patterns that the log has. The module in an error's
# record comes before them. A program with `own-dll` installs the DirectML.dll that its onnxruntime needs.
programs:
  Python:
    clue: own-dll
    patterns: [onnxruntime_pybind11_state, '\.pyd!', "traceback \\(most recent call last", site-packages, onnxruntime\.capi]
  Node.js: {clue: own-dll, patterns: [onnxruntime-node, onnxruntime_binding]}
  .NET: {clue: system-dll, patterns: [microsoft\.ml\.onnxruntime, "\\[errorcode:"]}
  Java: {clue: system-dll, patterns: [ai\.onnxruntime\.]}
