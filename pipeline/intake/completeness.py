"""Tells whether a scanner has finished with a file."""

import os
import signal
import sys
from enum import Enum
from pathlib import Path

import numpy as np

from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.signatures import HEAD, format_of
from samehand.pipeline.intake.splitter import LONGEST_START, START, Splitter

LARGEST_CHECKED = 64 * 2**20
BARE_HEADER = 16  # bytes; a TIFF no longer than this has no page yet
PDF_TAIL = 2048
ZEROS = 512  # bytes at the end of a file that may be space set aside for the rest of it


class Progress(Enum):
    """What a file's contents say about it."""

    CUT_SHORT = 1
    MAY_GROW = 2  # sound, or of an unknown kind, but pages can be added to it
    FINAL = 3
    ENDS_IN_ZEROS = 4  # as a preallocated file does, and a sound one with a plain margin


def progress(path: str, limits: Limits) -> Progress:
    """Looks at the file's structure, and decodes nothing."""
    with open(path, "rb") as file:
        size, start = os.fstat(file.fileno()).st_size, START.match(head := file.read(LONGEST_START))
        if len(head) < LONGEST_START or not any(head):
            return Progress.CUT_SHORT
        if format_of(head + file.read(HEAD - len(head))) == "PDF":
            file.seek(max(size - PDF_TAIL, 0))
            return Progress.MAY_GROW if b"%%EOF" in file.read() else Progress.CUT_SHORT
        file.seek(max(size - ZEROS, 0))
        sound = Progress.MAY_GROW if any(file.read()) else Progress.ENDS_IN_ZEROS
        if not start or size > LARGEST_CHECKED:
            return sound
        file.seek(0)
        first = next(iter(Splitter(file, limits)))
    if not isinstance(first, bytes) or (start.lastgroup == "TIFF" and len(first) <= BARE_HEADER):
        return Progress.CUT_SHORT
    return Progress.FINAL if start.lastgroup in ("PNG", "JPEG") else sound


def grew_from(earlier: Path, later: Path) -> bool:
    """Whether the later file is the earlier one with more written: at its end, or over zeros that kept a place."""
    with earlier.open("rb") as old_file, later.open("rb") as new_file:
        while chunk := old_file.read(2**20):
            old, new = (np.frombuffer(data, np.uint8) for data in (chunk, new_file.read(len(chunk))))
            if old[len(new) :].any() or old[: len(new)][old[: len(new)] != new].any():
                return False
    return True


def is_open(path: str) -> bool | None:
    """Whether anybody has the file open for writing. None if the system will not say.

    Linux tells by granting a read lease, on a local disk, to the file's owner. Call this on the main thread.
    """
    if sys.platform != "linux":
        return None
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_IGN)  # sent if someone opens the file during the lease
    try:
        with open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except OSError as error:
        return False if isinstance(error, FileNotFoundError) else None
    return False
