# What the `File.cpp(LINE)` of an error means. scripts/throw_sites.py finds the lines, and writes lines.yaml.

# The commits that were read, in https://github.com/microsoft/onnxruntime. A patch can move lines. One that is
# not listed is taken to have the lines of the patch before it. The last is the main branch on 2026-08-22.
releases:
  1.8.0: "d4106deeb6"
  1.10.0: "0d9030e798"
  1.11.0: "b713855a98"
  1.11.1: "366f4ebcb4"
  1.12.0: "f466364176"
  1.12.1: "70481649e3"
  1.13.1: "b353e0b41d"
  1.14.0: "6ccaeddefa"
  1.14.1: "c57cf374b6"
  1.15.0: "638146b79e"
  1.16.0: "e7a0495a87"
  1.17.0: "5f0b62cde5"
  1.17.1: "8f5c79cb63"
  1.18.0: "45737400a2"
  1.19.0: "26250ae74d"
  1.20.0: "c4fb724e81"
  1.21.0: "e0b66cad28"
  1.22.0: "f217402897"
  1.23.0: "be835efc56"
  1.24.1: "470ae16099"
  1.24.2: "058787ceea"
  1.24.3: "3a728b7506"
  1.24.4: "2d924974ef"
  1.30.dev: "89b01b406c"

# What the provider does in a file. This is used when the line is not that of a site below.
files:
  dml_provider_factory.cc:
    activity: ""
    meaning: DirectML could not start. The model is not the cause.
    steps: [choose-adapter, old-dll, driver]
  AbiCustomRegistry.cpp: {activity: creating one node's kernel}
  MLOperatorAuthorImpl.cpp: {activity: preparing or executing one node}
  DmlGraphFusionHelper.cpp: &fused
    activity: compiling or running a fused group of nodes
    steps: [fusion-off, operator, old-dll, check-model, driver]
  FusedGraphKernel.cpp: *fused
  DmlRuntimeFusedGraphKernel.cpp: *fused
  GraphDescBuilder.cpp: *fused
  ExecutionProvider.cpp: {activity: copying data or submitting work}
  DmlCommandRecorder.cpp: &submitting
    activity: submitting work to the GPU
    steps: [threads, earlier-error, too-much-work, driver]
  CommandQueue.cpp: *submitting
  BucketizedBufferAllocator.cpp: &allocating
    activity: allocating memory
    steps: [memory, huge-dimension, bindings]
  DmlCommittedResourceAllocator.cpp: *allocating
  PooledUploadHeap.cpp: *allocating
  ReadbackHeap.cpp: *allocating

# The statements that reach logs. Their meanings are read from the source. Their steps are inferred.
#   anchors  the file, a pattern for the function, and a pattern for the statement without white space.
#            Each must match `count` statements (default 1) in each of its `releases` (default all).
#   steps    for a general code, these replace the code's own
#   counter  the usual n of `Exception(n)`. Above 1, the site passes on an earlier exception, so n is never 1.
#   code     the usual code, where it tells two sites with one line apart
#   rules    the rules that throw here. With `only_these_rules`, no other rule of an operator does.
sites:
  late-kernel-creation:
    title: late kernel creation
    meaning: The node's kernel could not be created at run time, once its sizes were known. Its output shapes
      were accepted.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: "AbiOpKernel::Compute", statement: ->CreateKernel}]
    counter: 3
    rules: [reshape-allowzero]
    steps: &creation [operator, old-dll, check-model, on-cpu, driver]
  kernel-creation:
    title: kernel creation
    meaning: A node's kernel could not be created. Its sizes are static, and its output shapes were accepted.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: "AbiOpKernel::AbiOpKernel", statement: ->CreateKernel}]
    counter: 3
    rules: [reshape-allowzero]
    steps: *creation
  shape-inference:
    title: shape inference
    meaning: The provider's own shape code rejected a node's attributes or inputs. DirectML was not asked, so
      the DLL and the driver are not the cause.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: InferAndVerifyOutputSizes, statement: ->InferOutputShapes}]
    counter: 2
    steps: [operator, on-cpu, check-model]
    only_these_rules: true
    rules: [convtranspose-1d-output-padding, convtranspose-output-shape, convtranspose-dynamic-pads,
      pool-window-too-large, einsum-broadcast, squeeze-without-axes, slice-steps-without-axes, gathernd-scalar,
      resize-roi-with-axes, attention-packed-qkv, attention-present-without-past]
  size-check:
    title: the size check
    meaning: The provider computed a size for a node's output that differs from the declared or inferred size.
      The DLL and the driver are not the cause.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: InferAndVerifyOutputSizes, statement: expected_size==}]
    counter: 1
    steps: [operator, declared-shape, on-cpu]
    only_these_rules: true
    rules: [declared-shape, reshape-allowzero, convtranspose-same-padding, resize-keep-aspect-ratio]
  rank-check:
    title: the rank check
    meaning: The provider computed a rank for a node's output that differs from the declared or inferred rank.
      The DLL and the driver are not the cause.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: InferAndVerifyOutputSizes, statement: dim_size}]
    counter: 1
    steps: [operator, declared-shape, on-cpu]
    only_these_rules: true
    rules: [declared-shape, squeeze-inferred-scalar, squeeze-without-axes]
  kernel-execution:
    title: kernel execution
    meaning: The node's kernel was created, and failed when it got its outputs or ran.
    anchors: [{file: MLOperatorAuthorImpl.cpp, function: "AbiOpKernel::Compute", statement: ->Compute, count: 2}]
    steps: [operator, bound-output, on-cpu, check-model, driver]
    only_these_rules: true
    rules: [reshape-allowzero, convtranspose-large-kernel, matmul-batch-size, matmulnbits-batch-size]
  kernel-creation-for-fusion:
    title: kernel creation for fusion
    meaning: The kernel of one node could not be created while a fused group of nodes was built. The error does
      not say which node.
    anchors: [{file: AbiCustomRegistry.cpp, statement: ->CreateKernel}]
    counter: 3
    steps: [check-model, old-dll, fusion-off, driver]
  operator-creation:
    title: operator creation (CreateOperator)
    meaning: DirectML refused to create one operator of a fused group of nodes. The error does not say which.
    anchors:
      - {file: GraphDescBuilder.cpp, statement: ->CreateOperator, releases: 1.8-1.17}
      - {file: DmlGraphFusionHelper.cpp, function: ConvertGraphDesc, statement: ->CreateOperator, releases: 1.18+}
    steps: [check-model, old-dll, fusion-off, driver]
  graph-compilation:
    title: graph compilation
    meaning: Each node was accepted, and DirectML then failed to compile the fused group of them.
    anchors:
      - {file: FusedGraphKernel.cpp, statement: ->CompileGraph, releases: 1.8-1.13}
      - {file: DmlGraphFusionHelper.cpp, statement: ->CompileGraph, releases: 1.14+}
    steps: [fusion-off, check-model, old-dll, driver]
  fused-execution:
    title: fused execution
    meaning: The work of a fused group of nodes could not be submitted to the GPU.
    anchors:
      - {file: FusedGraphKernel.cpp, statement: ->ExecuteCommandList, releases: 1.8-1.13}
      - {file: FusedGraphKernel.cpp, statement: \(hr\), releases: 1.14-1.17}
      - {file: DmlGraphFusionHelper.cpp, statement: \(hr\), releases: 1.18-1.24}
      - {file: DmlGraphFusionHelper.cpp, statement: \(hr\), releases: 1.30+, count: 2}
    steps: [bindings, fusion-off, too-much-work, driver]
  closing-the-command-list:
    title: closing the command list
    meaning: The work that was recorded for the GPU is invalid. This is the effect of something earlier.
    anchors: [{file: DmlCommandRecorder.cpp, function: ".*::CloseAndExecute", statement: ->Close\(}]
    steps: [threads, earlier-error, memory, new-process]
  device-removed:
    title: device removed
    meaning: The provider only noticed this here, after it had submitted work.
    anchors:
      - {file: DmlCommandRecorder.cpp, statement: GetDeviceRemovedReason, count: 2, releases: 1.8-1.16}
      - {file: DmlCommandRecorder.cpp, statement: GetDeviceRemovedReason, count: 4, releases: 1.17+}
      - {file: FusedGraphKernel.cpp, statement: GetDeviceRemovedReason, releases: 1.14-1.17}
      - {file: DmlGraphFusionHelper.cpp, statement: GetDeviceRemovedReason, releases: 1.18-1.24}
    steps: [too-much-work, threads, driver, new-process]
  tensor-copy:
    title: tensor copy
    meaning: A tensor could not be copied to or from the GPU.
    anchors: [{file: ExecutionProvider.cpp, statement: \(CopyTensor\(&}]
    steps: [earlier-error, bindings, too-much-work, threads]
  allocation:
    title: allocation
    meaning: Direct3D could not create a buffer.
    anchors:
      - {file: BucketizedBufferAllocator.cpp, statement: CreateCommittedResource, count: 2, releases: 1.8-1.13}
      - {file: DmlCommittedResourceAllocator.cpp, statement: CreateCommittedResource, releases: 1.14+}
      - {file: DmlGraphFusionHelper.cpp, statement: CreateCommittedResource, count: 2, releases: 1.14+}
      - {file: PooledUploadHeap.cpp, statement: CreateCommittedResource}
      - {file: ReadbackHeap.cpp, statement: CreateCommittedResource}
    steps: [huge-dimension, memory]
  directml-device:
    title: DirectML device creation
    meaning: DirectML could not start with the feature level that onnxruntime asks for. The model is not the cause.
    anchors: [{file: dml_provider_factory.cc, statement: DMLCreateDevice1}]
    code: 887A0004
    steps: [old-dll, driver, choose-adapter]
  no-such-adapter:
    title: no such adapter
    meaning: Windows has no adapter with this device_id. The model is not the cause.
    anchors: [{file: dml_provider_factory.cc, statement: EnumAdapters1}]
    code: 887A0002
    steps: [choose-adapter]
  software-adapter:
    title: a software adapter
    meaning: The device_id names a software adapter, which the provider refuses. The model is not the cause.
    anchors: [{file: dml_provider_factory.cc, statement: IsSoftwareAdapter}]
    code: C0262002
    steps: [choose-adapter, driver]
  direct3d-device:
    title: Direct3D device creation (D3D12CreateDevice)
    meaning: Direct3D 12 could not start on this adapter. The model and DirectML are not the cause.
    anchors:
      - {file: dml_provider_factory.cc, statement: \(D3D12CreateDevice, releases: 1.8-1.16}
      - {file: dml_provider_factory.cc, statement: \(D3D12CreateDevice, count: 2, releases: 1.17+}
    steps: [driver, choose-adapter]
  command-queue:
    title: command queue creation
    meaning: Direct3D 12 could not create a command queue on this adapter. The model is not the cause.
    anchors: [{file: dml_provider_factory.cc, statement: CreateCommandQueue}]
    steps: [driver, choose-adapter]
