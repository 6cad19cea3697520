"""Ends a worker on Windows, also where a wrapper such as `python.bat` started the interpreter."""

import ctypes
import struct
import sys
import weakref

_EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101


class Job:
    """A process and its children. They end when we do, however we end. Outside Windows it does nothing."""

    def __init__(self, pid: int) -> None:
        if sys.platform == "win32":
            kernel32 = self._kernel32 = ctypes.WinDLL("kernel32")
            kernel32.CreateJobObjectW.restype = kernel32.OpenProcess.restype = ctypes.c_void_p
            job = self._handle = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
            weakref.finalize(self, kernel32.CloseHandle, job)
            limits = ctypes.create_string_buffer(144 if sys.maxsize > 2**32 else 112)
            struct.pack_into("<I", limits, 16, _KILL_ON_JOB_CLOSE)  # BasicLimitInformation.LimitFlags
            kernel32.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, len(limits))
            process = ctypes.c_void_p(kernel32.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
            kernel32.AssignProcessToJobObject(job, process)
            kernel32.CloseHandle(process)

    def terminate(self) -> None:
        if sys.platform == "win32":
            self._kernel32.TerminateJobObject(self._handle, 1)
