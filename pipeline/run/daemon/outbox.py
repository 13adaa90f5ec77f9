"""Writes each result to a folder for other programs, and again after each revision, whoever made it."""

import io
from pathlib import Path

from samehand.pipeline.output import jsonl
from samehand.pipeline.store import unsent
from samehand.pipeline.store.folders import outbox_name, sync, write_whole
from samehand.pipeline.store.ledger import Ledger

AT_ONCE = 50


class Outbox:
    """A file may be written twice after a crash, but is never missed and never seen half written."""

    def __init__(self, ledger: Ledger, folder: Path) -> None:
        self.ledger, self.folder = ledger, folder
        folder.mkdir(parents=True, exist_ok=True)
        unsent.add_outbox(ledger, folder)

    def send(self) -> bool:
        """Writes some of what is due, and says whether there may be more."""
        if not unsent.first(self.ledger, 1):
            return False
        with self.ledger.transaction():  # so that nothing is written after it has been erased
            numbers = unsent.first(self.ledger, AT_ONCE)
            for number in numbers:
                result, line = self.ledger.result(number), io.BytesIO()
                jsonl.write([result], line)
                write_whole(self.folder / outbox_name(number, result.id), line.getvalue(), 0o666)
            sync(self.folder)
            unsent.mark_sent(self.ledger, numbers)
        return len(numbers) == AT_ONCE
