"""The daemon's durable queue: the archived files, and how far each has been read."""

import logging
import os
import shutil
import time
from pathlib import Path

from samehand.pipeline.results import PageResult
from samehand.pipeline.store.erasure import erase_pages, erase_scans, remove
from samehand.pipeline.store.folders import archive_folder, make_private, quarantine_folder, sync, write_whole
from samehand.pipeline.store.ledger import Ledger, Row

FAILED = "status IN ('error', 'unmatched')"
REASON = "reason.txt"
log = logging.getLogger("samehand")


def original(state: Path, arrival: Row) -> Path:
    """The archive's copy."""
    return archive_folder(state, arrival["number"]) / os.path.basename(os.fsdecode(arrival["source"]))


def row(ledger: Ledger, number: int | None) -> Row | None:
    """One arrival, unless it has been erased."""
    return ledger.db.execute("SELECT * FROM arrivals WHERE number = ?", (number,)).fetchone()


def unread(ledger: Ledger, after: int, most: int) -> list[Row]:
    """The first unfinished arrivals past the number `after`."""
    query = "SELECT * FROM arrivals WHERE NOT finished AND number > ? ORDER BY number LIMIT ?"
    return ledger.db.execute(query, (after, max(most, 0))).fetchall()


def count_unread(ledger: Ledger, after: int) -> int:
    """How many of those there are."""
    return ledger.one("SELECT count(*) FROM arrivals WHERE NOT finished AND number > ?", after)


def set_progress(ledger: Ledger, arrival: Row, done: int, finished: bool) -> None:
    """Notes how many pages have their result. A finished file with a failed page is quarantined."""
    ledger.db.execute(
        "UPDATE arrivals SET done = ?, finished = ? WHERE number = ?", (done, finished, arrival["number"])
    )
    if finished:
        _finish(ledger, arrival)


def inherit(ledger: Ledger, arrival: Row, result: PageResult) -> bool:
    """Takes over the result that this page got in the file's earlier self, unless that was a failure.

    A failure gives way only to the same scan. Under a reused name it stays.
    """
    place = arrival["follows"], result.page
    replaced = f"arrival = ? AND page = ? AND {FAILED} AND (? OR status = 'unmatched' AND id = ?)"
    erase_pages(ledger, replaced, *place, arrival["grown"], result.id)
    query = f"UPDATE pages SET arrival = ? WHERE arrival = ? AND page = ? AND id = ? AND NOT {FAILED}"
    return ledger.db.execute(query, (arrival["number"], *place, result.id)).rowcount > 0


def _finish(ledger: Ledger, arrival: Row) -> None:
    if arrival["follows"] and not ledger.one("SELECT 1 FROM pages WHERE arrival = ?", arrival["follows"]):
        _drop_if_contained(ledger, arrival)
    query = f"SELECT page, status, message FROM pages WHERE arrival = ? AND {FAILED} ORDER BY page"
    failures = ledger.db.execute(query, (arrival["number"],)).fetchall()
    if arrival["forgotten"]:
        erase_scans(ledger, "number = ?", arrival["number"])
    elif failures:
        _quarantine(ledger, arrival, [f"page {page}: {status}: {message}" for page, status, message in failures])


def _drop_if_contained(ledger: Ledger, arrival: Row) -> None:
    """The earlier copy goes only if the file grew from it. A new scan under an old name erases nothing."""
    earlier = ledger.db.execute("SELECT * FROM arrivals WHERE number = ?", (arrival["follows"],)).fetchone()
    remove(quarantine_folder(ledger.folder, earlier["number"]))
    inherited = ledger.one(
        "SELECT 1 FROM pages WHERE arrival = ? AND received < ?", arrival["number"], arrival["received"]
    )
    old, new = (original(ledger.folder, one) for one in (earlier, arrival))
    if inherited or not old.exists() or (new.exists() and old.samefile(new)):
        erase_scans(ledger, "number = ?", earlier["number"])


def _quarantine(ledger: Ledger, arrival: Row, reasons: list[str]) -> None:
    folder, scan = quarantine_folder(ledger.folder, arrival["number"]), original(ledger.folder, arrival)
    make_private(folder)
    if scan.exists():
        shutil.copy(scan, folder)
    write_whole(folder / REASON, b"\n".join([arrival["source"], *map(str.encode, reasons), b""]))
    log.warning("%s is in %s: %s", os.fsdecode(arrival["source"]), folder, reasons[0])


def retry(ledger: Ledger) -> int:
    """Queues each archived file that has a failed page again, and counts them. Its other pages keep their results."""
    query = f"""SELECT * FROM arrivals WHERE finished AND number IN (SELECT arrival FROM pages WHERE {FAILED})
        AND NOT EXISTS (SELECT 1 FROM arrivals AS later WHERE later.follows = arrivals.number AND later.grown)
        ORDER BY number"""
    with ledger.transaction():
        failed = [one for one in ledger.db.execute(query).fetchall() if original(ledger.folder, one).exists()]
        for one in failed:
            same = {name: one[name] for name in ("source", "writer", "form")}
            number = ledger.insert("arrivals", **same, received=time.time(), follows=one["number"], grown=True)
            ledger.db.execute("UPDATE leftovers SET arrival = ? WHERE arrival = ?", (number, one["number"]))
            folder, scan = archive_folder(ledger.folder, number), original(ledger.folder, one)
            remove(folder)
            make_private(folder)
            os.link(scan, folder / scan.name)
            sync(folder, *folder.parents[:2])
    return len(failed)
