"""The files that have been taken from the hot folder, and are still in it."""

import json
import os
from collections.abc import Iterable

import xxhash

from samehand.pipeline.store.ledger import Ledger, Row

HIDDEN = b"#"  # starts the digest that stands for the path of a forgotten writer's file


def _keys(path: str) -> tuple[bytes, bytes]:
    """The two that a file's row may be under."""
    return os.fsencode(path), HIDDEN + xxhash.xxh3_128_hexdigest(os.fsencode(path)).encode()


def stamps(ledger: Ledger, present: Iterable[str]) -> dict[str, list[int]]:
    """What each file was like when it was taken, by its path. Hidden paths are sought among those `present`."""
    rows = {path: json.loads(stamp) for path, stamp in ledger.db.execute("SELECT path, stamp FROM leftovers")}
    known = {os.fsdecode(path): stamp for path, stamp in rows.items() if not path.startswith(HIDDEN)}
    hidden = present if len(known) < len(rows) else ()
    return known | {path: rows[key] for path in hidden if (key := _keys(path)[1]) in rows}


def add(ledger: Ledger, path: str, stamp: tuple[int, ...], arrival: int, stays: bool) -> None:
    """Records a file. One that `stays` could not be copied, and so must not be removed."""
    forget(ledger, [path])
    ledger.insert("leftovers", path=os.fsencode(path), stamp=json.dumps(stamp), arrival=arrival, stays=stays)


def stays(ledger: Ledger, path: str) -> bool:
    """Whether the file must not be removed."""
    return bool(ledger.one("SELECT stays FROM leftovers WHERE path IN (?, ?)", *_keys(path)))


def arrival_of(ledger: Ledger, path: str) -> Row | None:
    """The file's arrival."""
    query = "SELECT arrivals.* FROM leftovers JOIN arrivals ON arrivals.number = arrival WHERE path = ?"
    return ledger.db.execute(query, (os.fsencode(path),)).fetchone()


def hide_erased(ledger: Ledger) -> None:
    """Keeps only a digest of the paths whose arrivals have been erased, since a path may name its writer."""
    for path in ledger.column("SELECT path FROM leftovers WHERE arrival IS NULL AND substr(path, 1, 1) != ?", HIDDEN):
        ledger.db.execute("UPDATE leftovers SET path = ?2 WHERE path = ?1", _keys(os.fsdecode(path)))


def forget(ledger: Ledger, paths: list[str]) -> None:
    """Notes that these have left the folder."""
    with ledger.transaction():
        ledger.db.executemany("DELETE FROM leftovers WHERE path IN (?, ?)", map(_keys, paths))
