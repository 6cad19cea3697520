# Kinds of message that say what went wrong without a code, or say more than the code does. A new kind needs
# only an entry here.
#   title, meaning  what the message makes certain
#   patterns  regular expressions for the log in lower case and without white space. Their own spaces are
#             ignored. Each starts with some plain words, by which it is found in a large log. The group `detail`
#             is shown, and the groups `op`, `since` and `name` are those of a node.
#   steps     names in steps.yaml, or steps written out in the same form
#   stage     install, device, load, session, bind or run
#   guess     the steps are guesses, because the message does not state the cause
#   weak      a code beside it says more
#   opens     it starts a message, and the cause may follow
#   generic   programs that have nothing to do with DirectML print it too
#   harmless  it is a warning, and nothing failed
#   asked_as  for a fault that leaves no log: a pattern for what the user types

# Shapes
output-size:
  title: an output has the wrong size
  patterns: ['shape verification failed \.? (?P<detail> current shape: \{[^}]*\} requested shape: \{[^}]*\} )?']
  meaning: The shape of a node's output differs from the shape of its buffer.
  guess: true
  steps: [bound-output, shared-past, declared-shape]
declared-shape:
  title: an output's shape is not the declared one
  patterns: [inferandverifyoutputsizes, shape mismatch attempting to re-use buffer]
  meaning: The node computed a shape that contradicts the one declared in the model.
  guess: true
  steps: [operator, declared-shape, bound-output]

# The model
old-winml-ir:
  title: the model is too new for this Windows ML
  patterns: [unknown model file format version]
  stage: load
  meaning: The model's IR version is above what this runtime reads. DirectML was never reached.
  steps: [winml-limits, lower-ir, newer-winml]
ir-version:
  title: the model is too new for this runtime
  patterns: ['(?P<detail> unsupported model ir version (?: : \d{1,2} , max supported ir version: 1?\d )? )']
  stage: load
  meaning: The runtime refuses this IR version on every execution provider. DirectML is not the cause.
  steps: [lower-ir]
opset:
  title: the model's opset is too new for this runtime
  patterns: ['(?P<detail> current official support for domain [\w.]{0,40}? is till opset \d{1,2} )']
  stage: load
  meaning: The runtime refuses this opset on every execution provider. DirectML is not the cause.
  steps: [{text: "Use a newer runtime, or export again for an older opset."}]
no-kernel:
  title: no provider of the session has a kernel for an operator
  patterns:
    - could not find an implementation for (?P<op> \w{1,60}? ) \( (?P<since> \d+ ) \) (?:node with name '(?P<name> [^']{0,300} )')?
    - could not find an implementation for the node (?P<name> .{0,300}? ) :? (?<=:) (?P<op> \w{1,60} ) \( (?P<since> \d+ ) \)
  stage: session
  meaning: No execution provider in the session can run $op at this version and with these types. $kernels
  guess: true
  steps:
    - text: Export the model without $op, or use a newer onnxruntime in which the CPU has it.
      only_with: [directml-lacks-it]
    - text: Export the model at an opset where DirectML has $op, or use a newer onnxruntime.
        `dmlcheck explain $op` lists the opsets.
      only_with: [directml-has-another-version]
    - text: The session may not be using DirectML. Print its providers, and run `dmlcheck doctor`.
      only_with: [directml-has-it]
    - text: The node may have a type that no kernel takes, or the runtime may be too old. Run
        `dmlcheck $model$ort`, which names the reason.

# Settings
memory-pattern:
  title: DirectML does not use memory patterns
  patterns: [having memory pattern enabled is not supported]
  harmless: true
  meaning: The runtime turned the setting off by itself. This does not explain an error or a slow run.
  steps:
    - text: To silence it, set `enable_mem_pattern = False` in the session options (`EnableMemoryPattern` in C#,
        `DisableMemPattern` in C++).
parallel-mode:
  title: DirectML does not use the parallel execution mode
  patterns: [parallel execution mode does not support (?!the cuda)]
  harmless: true
  meaning: The runtime changed to the sequential mode by itself. This does not explain an error or a slow run.
  steps: [{text: "To silence it, set `execution_mode` to `ORT_SEQUENTIAL` in the session options."}]
nodes-on-cpu:
  title: some nodes run on the CPU
  patterns: [some nodes were not assigned to the preferred]
  harmless: true
  meaning: Most models get this warning, because the runtime keeps computations of shapes on the CPU on purpose.
    Another node on the CPU can make the model slower.
  steps:
    - text: If the model is slow, run `dmlcheck $model$ort`. It lists the nodes that fall back to the CPU, and why.
    - text: To silence it, set `log_severity_level = 3` in the session options.
capture-with-shape-nodes:
  title: graph capture is on, and shapes are computed on the CPU
  patterns: [this model has shape massaging nodes]
  harmless: true
  meaning: The captured graph is right as long as the sizes inside the model depend only on the sizes of its inputs.
  steps: [{text: "If they also depend on the values of an input, turn `enable_graph_capture` off."}]
graph-capture:
  title: graph capture cannot be used with this model
  patterns: [cannot use the graph capture feature]
  stage: session
  meaning: Graph capture needs every node on the GPU. This model has a node on the CPU, or a Loop, Scan or If.
  steps:
    - text: Turn `enable_graph_capture` off. In a program it is the config entry `ep.dml.enable_graph_capture`.
        onnxruntime-genai turns it on by itself, and only its newer versions let genai_config.json turn it off.
    - text: Or remove the fallback. `dmlcheck $model$ort` lists the nodes that run on the CPU, and why.
cpu-fallback-refused:
  title: a node needs the CPU, and the session forbids that
  patterns: [fallback to cpu ep has been explicitly disabled]
  stage: session
  meaning: The config entry `session.disable_cpu_ep_fallback` is on, and some node was placed on the CPU.
  steps: [{text: "Remove that entry, or run `dmlcheck $model$ort` to see which nodes run on the CPU, and why."}]
second-provider:
  title: the session has DirectML and another provider
  patterns: [dml ep can be used with only cpu, dml ep can only be used with cpu]
  stage: session
  meaning: The only execution provider that can share a session with DirectML is the CPU.
  steps:
    - text: Remove the other provider, so that the session lists only DirectML and the CPU. Automatic selection
        and `get_available_providers()` can add one, so name the two yourself.
npu-filter:
  title: this build cannot select an NPU
  patterns: [invalid filter provided for directml]
  stage: device
  meaning: Only a build with NPU enumeration takes a device_filter other than gpu.
  steps: [{text: "Leave out `device_filter`, or use the NPU maker's own provider."}]

# The installation and the device
genai-package:
  title: this onnxruntime-genai has no DirectML
  patterns:
    - "unknown provider type :? '? dml"
    - unknown provider name '? dml
    - dml provider requested, but the installed genai
  stage: install
  meaning: The model's genai_config.json or the program asks for dml, and the installed package is built without it.
  steps:
    - text: Install the DirectML package, and remove every other onnxruntime-genai package. It is
        `onnxruntime-genai-directml` in Python, and `Microsoft.ML.OnnxRuntimeGenAI.DirectML` in .NET.
    - text: Or use a model that was built for the provider that you have.
no-directml:
  title: this onnxruntime has no DirectML
  patterns:
    - specified provider '? dmlexecutionprovider '? is not in available
    - entry point named '? ortsessionoptionsappendexecutionprovider_dml
    - not compiled with directml support
    - please use the directml package of onnxruntime
    - dml execution provider is not supported in this build
    - dml execution provider is not enabled in this build
  stage: install
  meaning: The runtime that was loaded is built without DirectML. Python only warns, and runs the model on the CPU.
  guess: true
  steps:
    - {text: "Another onnxruntime package may have overwritten the right one. Run `dmlcheck doctor`.", never_with: [system-dll]}
    - reinstall
    - text: Use the NuGet package Microsoft.ML.OnnxRuntime.DirectML, and no other runtime package. To check, run
        `dmlcheck doctor --app .` in the program's folder.
      never_with: [own-dll]
provider-not-built:
  title: this onnxruntime lacks the provider that was asked for
  patterns: [specified provider is not supported]
  stage: install
  generic: true
  meaning: The onnxruntime.dll that was loaded is built without that provider.
  guess: true
  steps:
    - text: Another onnxruntime.dll may be loaded in place of the DirectML one, such as that of System32 or of a
        second package. Keep only the DirectML package, and run `dmlcheck doctor --app .` in the program's folder.
not-loaded:
  title: the runtime could not be loaded
  patterns:
    - unable to load dll '? (?:onnxruntime|directml)
    - dll load failed while importing onnxruntime
    - type initializer for '? microsoft\.ml\.onnxruntime\.nativemethods
    - failed loading bundled directml
    - initialization routine failed .{0,300}? onnxruntime
  stage: install
  meaning: Windows could not load a DLL that the runtime needs. The model is not the cause.
  guess: true
  steps: [check-installation, visual-c]
older-runtime:
  title: the program loaded an older onnxruntime than it was built for
  patterns: ['the requested api version \[ \d+ \] is not available', 'the given version \[ \d+ \] is not supported']
  stage: install
  meaning: The onnxruntime.dll that was loaded lacks the program's API version. The model is not the cause.
  steps:
    - text: Put the program's own onnxruntime.dll beside the executable, because Windows finds the one in System32
        before those on the PATH. To check, run `dmlcheck doctor --app .` in that folder.
no-gpu:
  title: no GPU was found
  patterns: [no devices detected that match the filter, no gpus or npus detected]
  stage: device
  meaning: There is no adapter that DirectML can use. The provider refuses software adapters, so it cannot run in
    a virtual machine without a GPU. The model is not the cause.
  steps: [choose-adapter, driver]
no-float16:
  title: the device has no float16
  patterns: [current device does not support 16-bit float]
  stage: session
  meaning: Windows ML refuses a model with any float16 value if the adapter lacks that type. It assumes that old
    Intel drivers lack it.
  steps: [driver, {text: Use the float32 model.}]
torch-memory:
  title: the GPU is out of memory
  patterns: [not enough gpu video memory available]
  meaning: DirectML could not allocate a tensor.
  steps: [memory]

# Messages that hide the error
missing-key:
  title: the runtime failed in its own bookkeeping
  patterns: ['invalid unordered_map <? (?: k , t > )? key']
  generic: true
  weak: true
  meaning: The message names neither a node nor a provider. It has been reported with DirectML.
  guess: true
  steps: [fusion-off, optimizations-off, check-model]
hidden:
  title: the real error is hidden
  patterns: ["unicodedecodeerror :? '? utf-?8 '? codec", "utf-8 '? codec can '? t (?:decode)? byte"]
  weak: true
  generic: true
  meaning: Python failed to read a text as UTF-8. If onnxruntime raised this, that text is an error which Windows
    wrote in the system's code page, and it could be any error.
  steps:
    - text: Catch the UnicodeDecodeError, print `error.object.decode("mbcs", "replace")`, and explain that text.
        Pass `enable_fallback=False` to InferenceSession, or it hides the error and uses the CPU.
    - text: Or run `dmlcheck $model` on that PC, which recovers the text by itself.
cut-off:
  title: the message is cut off
  patterns:
    - status message :? [^']{0,250}? providers [\\/]* dml
    - during initialization :? [^']{0,250}? providers [\\/]* dml
    - providers [\\/]+ dml [\\/] [\w\\/.]{0,80} \W{0,8} $
  weak: true
  meaning: The path shows that the DirectML execution provider failed. The rest of the message says why.
  guess: true
  steps: [whole-message, operator, check-model]
empty:  # It is recognised by what is absent, so it has no pattern.
  title: the error has no text
  weak: true
  meaning: The runtime failed, and its message was lost. So the log does not show that DirectML is the cause.
  guess: true
  steps:
    - text: An empty message can hide an error that the CPU has too. Run the same inputs on the CPU provider,
        which prints the reason.
      only_with: [node]
    - operator
    - old-dll
    - check-model
    - driver

# WinMLRunner and DxDispatch
runner-load: &runner
  title: WinMLRunner could not load the model
  patterns: ['load model [^\[]{0,300} \[failed\]', 'loading model [^\[]{0,300} \[failed\]']
  stage: load
  weak: true
  opens: true
  meaning: WinMLRunner gives no reason and names no node. It uses the Windows ML that is built into Windows.
  guess: true
  steps: [winml-limits, driver, newer-winml, check-model]
runner-session:
  <<: *runner
  title: WinMLRunner could not create a session
  patterns: ['creating session (?: \( [^()]{0,200} \) )? [.*_…]* \[failed\]']
  stage: session
runner-bind:
  <<: *runner
  title: WinMLRunner could not bind the inputs
  patterns: ['binding \( device [^()]{0,200} \) [.*_…]* \[failed\]', 'binding model on \w{3} [.*_…]* \[failed\]']
  stage: bind
  meaning: It could not make or bind an input.
  steps: [{text: "Update WinMLRunner. Before 1.2.1.2, it refuses GPU inputs above rank 4."}, bindings]
runner-run:
  <<: *runner
  title: WinMLRunner failed without a message
  patterns: ['evaluating (?: \( [^()]{0,200} \) | model on \w{3} )? [.*_…]* \[failed\]']
  stage: run
runner-bare: {<<: *runner, title: WinMLRunner failed without a message, patterns: [], stage: null, opens: false}
dxdispatch-device: &dxdispatch
  title: DxDispatch could not create a device
  patterns: ["failed to create a device:"]
  stage: device
  weak: true
  opens: true
  generic: true
  meaning: DirectML could not start. The model is not the cause.
  guess: true
  steps: [choose-adapter, driver]
dxdispatch-load:
  <<: *dxdispatch
  title: DxDispatch could not read its model
  patterns: ["failed to parse the model:"]
  stage: load
  meaning: The file, or DxDispatch's JSON description of it, is invalid. DirectML was never reached.
  steps: [check-file]
dxdispatch-session:
  <<: *dxdispatch
  title: DxDispatch could not initialise an operator
  patterns: ["error while initializing '[^']{0,200}':"]
  stage: session
  generic: false
  meaning: The message does not say why.
  steps: [check-model, old-dll]
dxdispatch-run:
  <<: *dxdispatch
  title: DxDispatch could not run the model
  patterns: ["failed to execute dispatchable:"]
  stage: run
  generic: false
  meaning: The message does not say why.
  steps: [bound-output, check-model]

# Faults that leave no log
slow:
  title: the model is slow on DirectML
  asked_as: '(?:.* )?(?:slow|slower|slowly|slowness|performance)(?: .*)?'
  guess: true
  steps:
    - text: Nodes may fall back to the CPU, which copies their data each time. `dmlcheck $model$ort` lists them.
    - text: Dynamic dimensions prevent graph fusion, and each new size compiles the kernels again. If your sizes
        are fixed, write them into the model with `--freeze` and `--dim`. `dmlcheck fix --help` has an example.
    - text: The program may use the wrong adapter. On a laptop, `device_id` 0 is often the integrated GPU.
        `dmlcheck doctor` lists the adapters, and shows whether DirectML works at all.
    - text: The first run compiles the kernels, so measure the later ones.
wrong-output:
  title: the output is wrong on DirectML
  asked_as: '(?:.* )?(?:wrong|wrong-(?:output|result)s?|incorrect|garbage|nans?|black images?|(?:different|bad) (?:output|result)s?)(?: .*)?'
  guess: true
  steps:
    - text: A float16 value may overflow, or a node may have a known fault. Run `dmlcheck $model$ort`, and pass
        real inputs with `--inputs`. On a PC with DirectML, it compares each node with the CPU.
    - text: If that finds an overflow in float16, run `dmlcheck fix $model -o $output --float16`.
    - text: Graph fusion may be at fault. Set the session's config entry `ep.dml.disable_graph_fusion` to "1".
    - metacommands-off
    - driver
