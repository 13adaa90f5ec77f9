"""The hot folder. It is polled, since network shares send no events."""

import logging
import os
import stat
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.completeness import Progress, is_open, progress
from samehand.pipeline.intake.names import is_scan, may_hold_scans, natural_order

POLL = 0.25  # seconds
IDLE_REST, BUSY_REST = 5, 100  # times as long as a walk takes, without and with files still on offer
LONGEST_PAUSE = 600  # seconds that a scanner may sit on an open file
TEMPORARY = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".lock", "~")
log = logging.getLogger("samehand")


class Stamp(NamedTuple):
    """Changes whenever a file does, or another takes its name."""

    size: int
    changed: int
    inode: int
    mode: int


def stamp_of(path: str) -> Stamp | None:
    """None unless the path leads to an ordinary file."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stamp(found.st_size, found.st_mtime_ns, found.st_ino, found.st_mode) if stat.S_ISREG(found.st_mode) else None


@dataclass(slots=True)
class SeenFile:
    """A file as it has been since some time. The times are this machine's own, since a share's clock may be off."""

    path: str
    stamp: Stamp
    since: float
    progress: Progress | None = None

    def is_abandoned(self, patience: float) -> bool:
        """Whether whoever wrote it is not going to add more."""
        quiet = time.monotonic() - self.since
        return quiet >= LONGEST_PAUSE or (quiet >= patience and is_open(self.path) is False)

    def is_ready(self, patience: float) -> bool:
        """Whether it is whole, or has had its time to become so."""
        if self.progress is Progress.ENDS_IN_ZEROS and time.monotonic() - self.since >= patience:
            return not is_open(self.path) or self.is_abandoned(patience)
        return self.progress in (Progress.MAY_GROW, Progress.FINAL) or self.is_abandoned(patience)


@lru_cache(1024)
def warn_once(message: str) -> None:
    """For what would otherwise be said at every look."""
    log.warning("%s", message)


class Inbox:
    """Offers files in the order they stopped changing, and by path among those that stopped together."""

    def __init__(self, folder: str, limits: Limits, settle: float, patience: float, spared: list[Path]) -> None:
        """The `spared` files are never offered."""
        self.spared = {os.path.realpath(path) for path in spared}
        self._spared_names = {os.path.basename(name).lower() for path in spared for name in (path, path.resolve())}
        self.folder, self.limits, self.settle, self.patience = folder, limits, settle, patience
        self.seen: dict[str, SeenFile] = {}
        self.settled: deque[SeenFile] = deque()
        self.looked = self.cost = 0.0  # when the last walk began, and how long it took

    def look(self, taken: dict[str, SeenFile]) -> None:
        """Walks the folder, leaving out what is `taken`. A huge or slow folder is walked less often."""
        now = time.monotonic()
        if now - self.looked < POLL + self.cost * (BUSY_REST if self.settled else IDLE_REST):
            return
        seen = {}
        for path, stamp in self.walk(self.folder):
            if path not in taken or taken[path].stamp != stamp:
                known = self.seen.get(path)
                seen[path] = known if known and known.stamp == stamp else SeenFile(path, stamp, now)
        still = [one for one in seen.values() if now > one.since and now - one.since >= self.settle]
        self.seen, self.settled = seen, deque(sorted(still, key=lambda one: one.since))
        self.looked, self.cost = now, time.monotonic() - now

    def ready(self) -> Iterator[SeenFile]:
        """The files to take. One that is cut short is given time to grow."""
        while self.settled:
            one = self.settled.popleft()
            try:
                if stamp_of(one.path) != one.stamp:
                    continue
                one.progress = one.progress or progress(one.path, self.limits)
            except OSError:
                one.progress = Progress.CUT_SHORT  # Windows locks a file that is being written
            if one.is_ready(self.patience):
                yield one

    def walk(self, folder: str) -> Iterator[tuple[str, Stamp]]:
        """In the order that `read` takes a folder. Links to folders are not followed, since files get removed."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: natural_order(entry.name))
        for entry in entries:
            if entry.name.startswith((".", "~")) or entry.name.lower().endswith(TEMPORARY):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from self.walk(entry.path) if may_hold_scans(entry.name) else []
                elif entry.name.lower() in self._spared_names and os.path.realpath(entry.path) in self.spared:
                    continue
                elif is_scan(entry.name) and (stamp := stamp_of(entry.path)):
                    yield entry.path, stamp
                elif is_scan(entry.name) and os.path.lexists(entry.path):
                    warn_once(f"{entry.path} is passed over: it is not an ordinary file or folder")
            except OSError as error:
                warn_once(f"{entry.path} is passed over: {error.strerror}")
