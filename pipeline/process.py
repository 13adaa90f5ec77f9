"""Sets up a process of samehand's own. The Python API leaves its caller's process as it is."""

import io
import os
import sys


def tune_process() -> None:
    """Call before numpy is imported. A page's arrays are too small for threads, which only spin."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


def write_utf8() -> None:
    """Makes standard output and error UTF-8. Windows gives a pipe its own code page, which few names fit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
