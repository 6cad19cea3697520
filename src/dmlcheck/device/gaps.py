"""Why a result of the device was not compared, and what the user can do about that."""

from typing import NamedTuple

from dmlcheck.device.fault import Fault
from dmlcheck.runtime.runner import RunError
from dmlcheck.trace.loading import is_unsupported


class Gap(NamedTuple):
    """One reason why nothing can be said of a result."""

    details: tuple[str, ...]
    advice: str | None = None  # None for the rule's own, which is to pass other inputs.


NO_CPU_KERNEL = Gap(
    ("the device ran the node, but the CPU has no kernel for it",),
    "compare the model's outputs with those of the framework that it came from",
)
SHARED_PAST = Gap(
    ("DirectML reads the past only from the buffer of the present, and dmlcheck binds no buffers",),
    "bind past and present to one buffer in the application, and compare its outputs with the CPU's",
)


def not_carried(failure: RunError) -> Gap:
    return Gap((str(failure),), "check again without --runtime")


def fails_on_both(what: str, on_cpu: RunError, on_device: RunError) -> Gap:
    details = (
        f"{what} fails on the CPU too: {Fault.of(on_cpu).detail}",
        f"the device says: {Fault.of(on_device).detail}",
    )
    if is_unsupported(str(on_cpu)):
        return Gap(details, "pass --python or --runtime with an onnxruntime that supports the model")
    return Gap(details, "correct the model or its inputs")
