"""The daemon that owns a state folder: its lock, the settings that it reads with, and its latest status."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.folders import LOCK, SETTINGS, STATUS, write_whole

GLANCE = 0.1  # seconds; whoever only wants to know whether the lock is held has it for less than this
TRIES = 10  # Windows lets nobody replace a file while it is being read, nor read it while it is being replaced

Result = TypeVar("Result")


@contextmanager
def own(state: Path) -> Iterator[None]:
    """Holds the folder's lock, which the system takes back however the process ends."""
    with _locked(state, 5 * GLANCE) as ours:
        if not ours:
            raise UsageError(f"another samehand serve is already running on the state folder {state}")
        for name in (SETTINGS, STATUS):
            _patiently(partial((state / name).unlink, missing_ok=True))
        yield


def is_owned(state: Path) -> bool:
    """Whether a daemon is running on the folder."""
    if not (state / LOCK).exists():
        return False
    with _locked(state, GLANCE) as ours:
        return not ours


def publish(state: Path, name: str, facts: dict[str, Any]) -> None:
    """Writes SETTINGS or STATUS. If that fails, the old one goes, so that it cannot pass for current."""
    try:
        _patiently(lambda: write_whole(state / name, json.dumps(facts).encode(), durably=False))
    except OSError:
        (state / name).unlink(missing_ok=True)
        raise


def published(state: Path, name: str) -> dict[str, Any] | None:
    """What the last daemon wrote there, if anything."""
    try:
        return json.loads(_patiently((state / name).read_bytes))
    except (FileNotFoundError, ValueError):  # a power cut may leave it empty
        return None


@contextmanager
def _locked(state: Path, timeout: float) -> Iterator[bool]:
    """Tries for the lock, and says whether it got it."""
    from filelock import FileLock, Timeout  # slow to import, and needed only where a daemon has run

    lock = FileLock(state / LOCK, timeout, mode=0o600, poll_interval=GLANCE / 20)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _patiently(act: Callable[[], Result]) -> Result:
    for _ in range(TRIES - 1):
        with suppress(PermissionError):
            return act()
        time.sleep(0.01)
    return act()
