"""Takes files from the hot folder: submits each, and only then removes it."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import xxhash

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.completeness import Progress, grew_from
from samehand.pipeline.intake.hot_folder import Inbox, SeenFile, Stamp, stamp_of, warn_once
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.store import arrivals, leftovers
from samehand.pipeline.store.archive import IncomingFile, receive, submit
from samehand.pipeline.store.erasure import remove
from samehand.pipeline.store.folders import incoming_folder
from samehand.pipeline.store.ledger import Ledger, Row


class Collector:
    """A file that could still grow is left in the inbox for a while, and is taken again if it does."""

    def __init__(self, ledger: Ledger, settings: Settings, folder: Path) -> None:
        self.ledger, self.settings, self.folder = ledger, settings, folder
        drawings = [form.with_name(f"{form.stem}-{kind}.png") for form in settings.form for kind in ("fields", "check")]
        self.inbox = Inbox(
            os.path.abspath(folder), settings, settings.settle, settings.patience, settings.files() + drawings
        )
        remove(incoming_folder(ledger.folder))
        stamps = leftovers.stamps(ledger, (path for path, _ in self.inbox.walk(self.inbox.folder)))
        self.leftovers = {path: SeenFile(path, Stamp(*stamp), time.monotonic()) for path, stamp in stamps.items()}

    def look(self) -> None:
        """Sees what is new in the inbox."""
        self.inbox.look(self.leftovers)

    def take(self, most: int) -> None:
        """Takes up to this many files. After a failure the inbox offers the same ones again, in the same order."""
        files = list(itertools.islice(filter(self._is_due, self.inbox.ready()), most))
        if not files:
            return
        try:
            self._take(files)
        except BaseException:
            self.inbox.settled.extendleft(reversed(files))
            raise
        self._clear([one for one in files if one.progress is Progress.FINAL and self.leftovers.get(one.path) is one])

    def tidy(self, stopping: bool = False) -> None:
        """Removes the taken files that have stopped growing."""
        patience = 0 if stopping else self.settings.patience
        self._clear([one for one in self.leftovers.values() if one.is_abandoned(patience)])

    def _is_due(self, one: SeenFile) -> bool:
        """A file that has grown waits until its shorter self has been read."""
        earlier = self._earlier(one)
        return not earlier or bool(earlier["finished"])

    def _earlier(self, one: SeenFile) -> Row | None:
        return leftovers.arrival_of(self.ledger, one.path) if one.path in self.leftovers else None

    def _take(self, files: list[SeenFile]) -> None:
        """They share one commit. A file that changed while it was being copied is left for later."""
        with ExitStack() as cleanup:
            copies = []
            for one in files:
                source = os.path.join(self.folder, os.path.relpath(one.path, self.inbox.folder))
                copies.append(receive(self.ledger.folder, source, _chunks(one, self.settings), self.settings))
                cleanup.callback(copies[-1].discard)
            with self.ledger.transaction():
                taken = [
                    (one, copy) for one, copy in zip(files, copies, strict=True) if stamp_of(one.path) == one.stamp
                ]
                for one, copy in taken:
                    self._submit(one, copy)
        for one, _ in taken:
            self.leftovers[one.path] = one
            del self.inbox.seen[one.path]

    def _submit(self, one: SeenFile, copy: IncomingFile) -> None:
        earlier = self._earlier(one)
        grown = bool(earlier and self._is_same_scan(earlier, one, copy))
        continues = earlier and (grown or one.stamp.size > self.leftovers[one.path].stamp.size)
        follows = earlier["number"] if earlier and continues else None
        number = submit(self.ledger, copy, self.settings.writer_of(copy.source), None, follows, grown)
        leftovers.add(self.ledger, one.path, one.stamp, number, stays=bool(copy.refusal))

    def _is_same_scan(self, earlier: Row, one: SeenFile, copy: IncomingFile) -> bool:
        """Whether the file is its earlier self, perhaps with more written, and not a new scan under its name."""
        archived = arrivals.original(self.ledger.folder, earlier)
        if archived.exists() and not copy.refusal:
            return grew_from(archived, copy.copy)
        return one.stamp.inode == self.leftovers[one.path].stamp.inode

    def _clear(self, files: list[SeenFile]) -> None:
        gone = []
        for one in files:
            try:
                stays = leftovers.stays(self.ledger, one.path)
                if not os.path.lexists(one.path) if stays else _remove_unchanged(one):
                    gone.append(one.path)
            except OSError as error:
                warn_once(f"{one.path} has been taken, but cannot be removed: {error.strerror}")
        if gone:
            leftovers.forget(self.ledger, gone)
            for path in gone:
                del self.leftovers[path]


def _chunks(one: SeenFile, limits: Limits) -> Iterator[bytes]:
    """Raises ScanError if the fault is the file's own, and not the archive's."""
    limits.check_bytes(one.stamp.size)
    try:
        with open(one.path, "rb") as file:
            while chunk := file.read(2**20):
                yield chunk
    except OSError as error:
        raise ScanError(f"cannot open the file: {error.strerror}") from error


def _remove_unchanged(one: SeenFile) -> bool:
    """Removes the very file that was copied. A new scan may take its name at any moment, so it is moved aside first."""
    path = Path(one.path)
    aside = path.with_name(f".taken-{xxhash.xxh3_64_hexdigest(os.fsencode(path.name))}")
    if not os.path.lexists(aside):  # else a crash came between these steps
        if stamp_of(one.path) != one.stamp:
            return not os.path.lexists(path)
        path.rename(aside)
    if stamp_of(str(aside)) == one.stamp:
        aside.unlink()
        return True
    aside.rename(path.with_stem(f"{path.stem}-{time.time_ns()}") if os.path.lexists(path) else path)
    return False
