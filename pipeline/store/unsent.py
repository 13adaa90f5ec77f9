"""The pages whose latest revision is not in an outbox yet."""

import os
from pathlib import Path

from samehand.pipeline.store.ledger import Ledger


def add_outbox(ledger: Ledger, folder: Path) -> None:
    """Remembers the folder, so that erasing reaches it."""
    ledger.db.execute("INSERT OR IGNORE INTO outboxes VALUES (?)", (os.fsencode(folder.resolve()),))


def count(ledger: Ledger) -> int:
    """How many there are."""
    return ledger.one("SELECT count(*) FROM unsent")


def first(ledger: Ledger, most: int) -> list[int]:
    """The earliest."""
    return ledger.column("SELECT page FROM unsent ORDER BY page LIMIT ?", most)


def mark_sent(ledger: Ledger, pages: list[int]) -> None:
    """Takes these off the list."""
    ledger.db.executemany("DELETE FROM unsent WHERE page = ?", [(page,) for page in pages])
