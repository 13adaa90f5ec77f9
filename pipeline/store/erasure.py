"""Erases pages and scans. Files go before their rows, so that an interrupted erasure can be run again."""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from samehand.pipeline.store.folders import archive_folder, outbox_name, partial_of, quarantine_folder
from samehand.pipeline.store.ledger import Ledger

PURGED_AT_ONCE = 20
BLOCKS_AT_ONCE = 200


def erase_pages(ledger: Ledger, where: str, *values: object) -> int:
    """Erases the matching pages and their duplicates, from the ledger and every outbox. Returns how many."""
    with ledger.transaction():
        matching = f"SELECT number FROM pages WHERE {where}"
        query = f"SELECT number, id FROM pages WHERE number IN ({matching}) OR original IN ({matching})"
        names = [outbox_name(*row) for row in ledger.db.execute(query, values * 2)]
        if names:
            for (outbox,) in ledger.db.execute("SELECT path FROM outboxes").fetchall():
                for path in (Path(os.fsdecode(outbox), name) for name in names):
                    path.unlink(missing_ok=True)
                    partial_of(path).unlink(missing_ok=True)
            ledger.db.execute(f"DELETE FROM pages WHERE {where}", values)
        return len(names)


def erase_scans(ledger: Ledger, where: str, *values: object) -> int:
    """Erases the matching arrivals, from the archive and the quarantine. Returns how many."""
    with ledger.transaction():
        numbers = [number for (number,) in ledger.db.execute(f"SELECT number FROM arrivals WHERE {where}", values)]
        for number in numbers:
            remove(archive_folder(ledger.folder, number))
            remove(quarantine_folder(ledger.folder, number))
        ledger.db.executemany("DELETE FROM arrivals WHERE number = ?", [(number,) for number in numbers])
        return len(numbers)


def remove(folder: Path) -> None:
    """Removes the folder, if it is there."""
    if folder.exists():
        shutil.rmtree(folder)


def overwrite_traces(ledger: Ledger) -> None:
    """Gives the freed space back to the disk, and empties SQLite's log, which still holds what was deleted."""
    with suppress(sqlite3.OperationalError):  # shrinking needs room too; without it the space is still reused
        for _ in range(0, ledger.one("PRAGMA freelist_count"), BLOCKS_AT_ONCE):
            ledger.db.executescript(f"PRAGMA wal_checkpoint; PRAGMA incremental_vacuum({BLOCKS_AT_ONCE})")
    try:
        emptied = not ledger.one("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.OperationalError:
        emptied = False
    if not emptied:
        raise OSError(
            f"erased, but {ledger.folder} is busy or full, and its log still holds traces. A purge clears them"
        )


def purge(ledger: Ledger, before: float) -> tuple[int, int]:
    """Erases the results and scans from before this time, and counts each. Profiles stay, as does unread work.

    It goes in small steps, scans first: a daemon is never kept waiting, and a full disk soon has room for the rest.
    """
    pages = scans = 0
    old_scans = """number IN (SELECT number FROM arrivals WHERE received < ?1 AND finished
        AND NOT EXISTS (SELECT 1 FROM pages WHERE arrival = arrivals.number AND pages.received >= ?1) LIMIT ?2)"""
    while erased := erase_scans(ledger, old_scans, before, PURGED_AT_ONCE):
        scans += erased
    old_pages = "number IN (SELECT number FROM pages WHERE received < ? ORDER BY received LIMIT ?)"
    while erased := erase_pages(ledger, old_pages, before, PURGED_AT_ONCE):
        pages += erased
    overwrite_traces(ledger)
    return pages, scans
