"""The one way in for a file that is to be read later: `submit(ledger, receive(...), writer, form)`."""

import os
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake import Limits
from samehand.pipeline.store.erasure import remove
from samehand.pipeline.store.folders import archive_folder, incoming_folder, make_private, sync
from samehand.pipeline.store.ledger import Ledger


@dataclass(frozen=True)
class IncomingFile:
    """A file that has been copied into the state folder, or the reason why it could not be."""

    source: str  # its path or name, as results will give it
    copy: Path
    refusal: str | None = None

    def discard(self) -> None:
        """Removes the copy, if it has not been submitted."""
        self.copy.unlink(missing_ok=True)


def receive(state: Path, source: str, chunks: Iterable[bytes], limits: Limits) -> IncomingFile:
    """Makes a durable copy, outside any transaction, since that can be slow. `chunks` may raise ScanError."""
    make_private(incoming_folder(state))
    copy = incoming_folder(state) / uuid.uuid4().hex
    try:
        with open(copy, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            for chunk in chunks:
                limits.check_bytes(file.tell() + len(chunk))
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())
    except ScanError as error:
        copy.unlink()
        return IncomingFile(source, copy, str(error))
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
    return IncomingFile(source, copy)


def submit(
    ledger: Ledger,
    file: IncomingFile,
    writer: str | None,
    form: str | None,
    follows: int | None = None,
    grown: bool = False,
) -> int:
    """Archives the file and queues it for the daemon, which may be another process. Returns the arrival's number.

    Without a `writer` the daemon's settings apply, and without the name of a `form` any of its forms may match.
    `follows` is an earlier arrival at the same path, whose pages it may repeat. If it has `grown` from that file,
    its results replace that one's failures.
    """
    with ledger.transaction():
        given = {"writer": writer, "form": form, "refusal": file.refusal, "follows": follows, "grown": grown}
        number = ledger.insert("arrivals", source=os.fsencode(file.source), received=time.time(), **given)
        folder = archive_folder(ledger.folder, number)
        remove(folder)  # left by a crash just before the commit
        if not file.refusal:
            make_private(folder)
            file.copy.rename(folder / os.path.basename(file.source))
            sync(folder, *folder.parents[:3])
    return number
