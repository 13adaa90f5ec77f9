"""Where files go in a state folder and an outbox, and how they are written so that a crash leaves no half."""

import os
import sys
from pathlib import Path

LEDGER, LOCK, SETTINGS, STATUS = "ledger.sqlite", "daemon.lock", "daemon.json", "status.json"


def is_state_file(path: Path) -> bool:
    """Whether a state folder keeps a file of its own at this path."""
    path = path.resolve()
    own = (LEDGER, f"{LEDGER}-wal", f"{LEDGER}-shm", LOCK, SETTINGS, STATUS, "archive", "quarantine")
    return any(one.name.lower() in own and one.with_name(LEDGER).exists() for one in (path, *path.parents))


def archive_folder(state: Path, arrival: int) -> Path:
    """Holds one original, under the name it arrived with."""
    return state / "archive" / f"{arrival // 1000:06}" / f"{arrival:09}"


def incoming_folder(state: Path) -> Path:
    """Holds the files that are being copied in. What a crash leaves there was never submitted."""
    return state / "archive" / "incoming"


def quarantine_folder(state: Path, arrival: int) -> Path:
    """Holds a copy of a file that failed, and the reason."""
    return state / "quarantine" / f"{arrival:09}"


def outbox_name(number: int, page_id: str) -> str:
    """The same for every revision of a page. Names sort in order of arrival."""
    return f"{number:09}-{page_id}.json"


def make_private(folder: Path) -> None:
    """Makes the folder, and any missing above it, for its owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def partial_of(path: Path) -> Path:
    """Where the file is while it is being written."""
    return path.with_name(f".{path.name}.partial")


def write_whole(path: Path, data: bytes, mode: int = 0o600, durably: bool = True) -> None:
    """Replaces the file in one step."""
    partial = partial_of(path)
    with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        if durably:
            os.fsync(file.fileno())
    partial.replace(path)


def sync(*folders: Path) -> None:
    """Waits until the names in these folders would survive a power cut. Windows offers no such call."""
    for folder in folders if sys.platform != "win32" else ():
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
