"""The files that have been taken from the hot folder, and are still in it."""

import json
import os

from samehand.pipeline.store.ledger import Ledger, Row


def stamps(ledger: Ledger) -> dict[str, list[int]]:
    """What each file was like when it was taken, by its path."""
    return {
        os.fsdecode(path): json.loads(stamp) for path, stamp in ledger.db.execute("SELECT path, stamp FROM leftovers")
    }


def add(ledger: Ledger, path: str, stamp: tuple[int, ...], arrival: int, stays: bool) -> None:
    """Records a file. One that `stays` could not be copied, and so must not be removed."""
    ledger.db.execute(
        "REPLACE INTO leftovers VALUES (?, ?, ?, ?)", (os.fsencode(path), json.dumps(stamp), arrival, stays)
    )


def stays(ledger: Ledger, path: str) -> bool:
    """Whether the file must not be removed."""
    return bool(ledger.one("SELECT stays FROM leftovers WHERE path = ?", os.fsencode(path)))


def arrival_of(ledger: Ledger, path: str) -> Row | None:
    """The file's arrival, with `failed` set if a page of it is an error."""
    query = """SELECT arrivals.*, (SELECT 1 FROM pages WHERE arrival = arrivals.number AND status = 'error') AS failed
        FROM leftovers JOIN arrivals ON arrivals.number = arrival WHERE path = ?"""
    return ledger.db.execute(query, (os.fsencode(path),)).fetchone()


def forget(ledger: Ledger, paths: list[str]) -> None:
    """Notes that these have left the folder."""
    with ledger.transaction():
        ledger.db.executemany("DELETE FROM leftovers WHERE path = ?", [(os.fsencode(path),) for path in paths])
