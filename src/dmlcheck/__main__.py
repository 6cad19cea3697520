"""The `dmlcheck` process, tuned for a short life."""

import gc
import os
import sys
from contextlib import suppress


def run() -> None:
    """Skips Python's slow exit: by then the command has closed its files and its workers."""
    gc.set_threshold(400_000)  # A graph is millions of objects and no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that we never use.
    from dmlcheck.cli.main import main

    try:
        main()
    except SystemExit as end:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):  # The command has reported that.
                stream.flush()
        os._exit(int(end.code or 0))


if __name__ == "__main__":
    run()
