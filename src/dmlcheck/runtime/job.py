"""Ties a process to ours on Windows, so that it ends when we do, however we end."""

import ctypes
import struct
import sys


def end_with_us(pid: int) -> None:
    if sys.platform != "win32":
        return
    extended_limit_information, kill_on_job_close, set_quota_and_terminate = 9, 0x2000, 0x0101
    kernel32 = ctypes.WinDLL("kernel32")
    kernel32.CreateJobObjectW.restype = kernel32.OpenProcess.restype = ctypes.c_void_p
    # The job's handle stays open on purpose: Windows closes it when this process ends.
    job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
    limits = ctypes.create_string_buffer(144 if sys.maxsize > 2**32 else 112)
    struct.pack_into("<I", limits, 16, kill_on_job_close)  # BasicLimitInformation.LimitFlags
    kernel32.SetInformationJobObject(job, extended_limit_information, limits, len(limits))
    process = ctypes.c_void_p(kernel32.OpenProcess(set_quota_and_terminate, False, pid))
    kernel32.AssignProcessToJobObject(job, process)
    kernel32.CloseHandle(process)
