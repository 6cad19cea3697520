# The codes that DirectML errors carry. The names and values are Microsoft's. The steps are inferred.
#   meaning   what the code alone makes certain
#   steps     names in steps.yaml, the likeliest cause first
#   english   how Windows' own text starts, for pastes that lack the code
#   kind      general: the throwing statement says more than the code. lost: the device is gone.
#             crash: the exit code of a process. wrapper: it says nothing, and is ignored in a log.
"80070057":
  name: E_INVALIDARG
  kind: general
  english: The parameter is incorrect
  meaning: DirectML or its execution provider rejected something, such as a rank, type, attribute or shape.
  steps: [operator, check-model, old-dll, bound-output, on-cpu, driver]
"8007023E":
  name: ERROR_UNHANDLED_EXCEPTION
  kind: general
  meaning: A C++ exception was turned into this code, and its text was lost. It does not mean a crash or a lack
    of memory.
  steps: [operator, bound-output, on-cpu, check-model]
"80004005":
  name: E_FAIL
  kind: general
  english: Unspecified error
  meaning: The execution provider failed. This general code does not say why.
  steps: [operator, old-dll, check-model, threads, driver, optimizations-off]
"80004001":
  name: E_NOTIMPL
  meaning: The provider has the operator but not this variant of it.
  steps: [operator, check-model, keep-on-cpu]
"80004002":
  name: E_NOINTERFACE
  meaning: DirectML or Direct3D lacks an interface that onnxruntime needs.
  steps: [old-dll, driver]
"8000FFFF":
  name: E_UNEXPECTED
  english: Catastrophic failure
  meaning: An internal check of the execution provider failed.
  steps: [operator, check-model, fusion-off, report]
"8007000E":
  name: E_OUTOFMEMORY
  english: Not enough memory resources
  meaning: An allocation failed.
  steps: [memory, huge-dimension]
"80070715":
  name: ERROR_RESOURCE_TYPE_NOT_FOUND
  english: The specified resource type cannot be found
  meaning: A DLL lacks a resource that it needs.
  steps: [old-dll, fusion-off, driver]
"800736B1":
  name: ERROR_SXS_CANT_GEN_ACTCTX
  meaning: Windows could not load a component.
  steps: [check-installation, visual-c, driver, fusion-off]
"887A0001":
  name: DXGI_ERROR_INVALID_CALL
  meaning: Direct3D received an invalid call.
  steps: [shared-past, old-dll, fusion-off, threads, driver]
"887A0002":
  name: DXGI_ERROR_NOT_FOUND
  meaning: Windows did not find the adapter that was asked for.
  steps: [choose-adapter]
"887A0004":
  name: DXGI_ERROR_UNSUPPORTED
  english: The specified device interface or feature level
  meaning: The device, its driver or DirectML does not support what was asked.
  steps: [old-dll, driver, npu, choose-adapter]
"887A0005":
  name: DXGI_ERROR_DEVICE_REMOVED
  kind: lost
  english: The GPU device instance has been suspended
  meaning: The device was lost. Every later call in the process fails too.
  steps: [threads, too-much-work, driver, new-process]
"887A0006":
  name: DXGI_ERROR_DEVICE_HUNG
  kind: lost
  english: The GPU will not respond to more commands
  meaning: The GPU stopped answering, and Windows reset it.
  steps: [too-much-work, metacommands-off, driver, threads, new-process]
"887A0007":
  name: DXGI_ERROR_DEVICE_RESET
  kind: lost
  meaning: The device failed on a bad command, and is lost.
  steps: [too-much-work, driver, threads, new-process]
"887A0020":
  name: DXGI_ERROR_DRIVER_INTERNAL_ERROR
  kind: lost
  english: An internal issue prevented the driver
  meaning: The driver failed, and the device was lost.
  steps: [driver, metacommands-off, new-process]
"887A002D":
  name: DXGI_ERROR_SDK_COMPONENT_MISSING
  meaning: The debug layer is not installed.
  steps: [graphics-tools]
"C0262002":
  name: ERROR_GRAPHICS_INVALID_DISPLAY_ADAPTER
  english: Specified display adapter handle is invalid
  meaning: The adapter is the Basic Render Driver of Windows.
  steps: [choose-adapter, driver]
"88900001": {name: WINML_ERR_INVALID_DEVICE, meaning: Windows ML cannot use the device., steps: [choose-adapter, driver]}
"88900002": {name: WINML_ERR_INVALID_BINDING, meaning: Windows ML rejected a binding., steps: [bindings]}
"88900003": {name: WINML_ERR_VALUE_NOTFOUND, meaning: The model has no value of that name., steps: [bindings]}
"88900004": {name: WINML_ERR_SIZE_MISMATCH, meaning: A bound value has the wrong size., steps: [bindings]}
"80070570":
  name: ERROR_FILE_CORRUPT
  meaning: This is how Windows ML reports an invalid graph or file.
  steps: [check-file, winml-limits]
"80131500":
  name: COR_E_EXCEPTION
  kind: wrapper
  meaning: Every OnnxRuntimeException has this code, for any cause.
  steps: [whole-message]
"C0000005":
  name: STATUS_ACCESS_VIOLATION
  kind: crash
  english: Access violation
  meaning: The process crashed on a bad memory access. The code does not say in which library.
  steps: [threads, check-model, old-dll, driver]
"C0000409":
  name: STATUS_STACK_BUFFER_OVERRUN
  kind: crash
  meaning: The process ended itself (fail-fast). The code does not say why, or in which library.
  steps: [old-dll, check-model, driver]
