"""The daemon that owns a state folder: its lock, the settings that it reads with, and its latest status."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.folders import write_whole

LOCK, SETTINGS, STATUS = "daemon.lock", "daemon.json", "status.json"
TRIES = 10  # others hold the lock for an instant, to see whether it is held


@contextmanager
def own(state: Path) -> Iterator[None]:
    """Holds the folder's lock, which the system takes back however the process ends."""
    with open(os.open(state / LOCK, os.O_RDWR | os.O_CREAT, 0o600)) as lock:
        for _ in range(TRIES):
            if _try_lock(lock.fileno(), exclusive=True):
                break
            time.sleep(0.05)
        else:
            raise UsageError(f"another samehand serve is already running on the state folder {state}")
        for name in (SETTINGS, STATUS):
            (state / name).unlink(missing_ok=True)
        yield


def is_owned(state: Path) -> bool:
    """Whether a daemon is running on the folder."""
    try:
        with open(state / LOCK) as lock:
            return not _try_lock(lock.fileno(), exclusive=False)
    except (FileNotFoundError, NotADirectoryError):
        return False


def publish(state: Path, name: str, facts: dict[str, Any]) -> None:
    """Writes SETTINGS or STATUS. If that fails, the old one goes, so that it cannot pass for current."""
    try:
        write_whole(state / name, json.dumps(facts).encode(), durably=False)
    except OSError:
        (state / name).unlink(missing_ok=True)
        raise


def published(state: Path, name: str) -> dict[str, Any] | None:
    """What the last daemon wrote there, if anything."""
    try:
        return json.loads((state / name).read_bytes())
    except (FileNotFoundError, ValueError):  # a power cut may leave it empty
        return None


def _try_lock(handle: int, exclusive: bool) -> bool:
    import fcntl  # which Windows lacks, and `read --state` needs only where a daemon has run

    try:
        fcntl.flock(handle, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
