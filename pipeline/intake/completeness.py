"""Tells whether a scanner has finished with a file."""

import os
import signal
import sys
from enum import Enum

from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.splitter import LONGEST_START, START, Splitter

LARGEST_CHECKED = 64 * 2**20
BARE_HEADER = 16  # bytes; a TIFF no longer than this has no page yet
PDF_TAIL = 2048


class Progress(Enum):
    """What a file's contents say about it."""

    CUT_SHORT = 1
    MAY_GROW = 2  # sound, or of an unknown kind, but pages can be added to it
    FINAL = 3


def progress(path: str, limits: Limits) -> Progress:
    """Looks at the file's structure, and decodes nothing."""
    with open(path, "rb") as file:
        size, start = os.fstat(file.fileno()).st_size, START.match(head := file.read(LONGEST_START))
        if len(head) < LONGEST_START or not any(head):
            return Progress.CUT_SHORT
        if start and start.lastgroup == "PDF":
            file.seek(max(size - PDF_TAIL, 0))
            return Progress.MAY_GROW if b"%%EOF" in file.read() else Progress.CUT_SHORT
        if not start or size > LARGEST_CHECKED:
            return Progress.MAY_GROW
        file.seek(0)
        first = next(iter(Splitter(file, limits)))
    if not isinstance(first, bytes) or (start.lastgroup == "TIFF" and len(first) <= BARE_HEADER):
        return Progress.CUT_SHORT
    return Progress.FINAL if start.lastgroup in ("PNG", "JPEG") else Progress.MAY_GROW


def may_be_open(path: str) -> bool:
    """False only if the system vouches that nobody has the file open for writing.

    Linux does so by granting a read lease, on a local disk, to the file's owner. Call this on the main thread.
    """
    if sys.platform != "linux":
        return True
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_IGN)  # sent if someone opens the file during the lease
    try:
        with open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False
