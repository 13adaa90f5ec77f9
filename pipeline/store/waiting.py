"""The review queue: the fields that a person should look at. A writer of None means everyone."""

import time

from samehand.pipeline.store.ledger import Ledger


def count(ledger: Ledger, writer: str | None = None) -> int:
    """How many are waiting."""
    return ledger.one(f"SELECT count(*) FROM waiting WHERE {_whose(writer)}", writer)


def first_free(ledger: Ledger, writer: str | None, after: int) -> int | None:
    """The first field past `after` that nobody holds."""
    query = f"SELECT field FROM waiting WHERE {_whose(writer)} AND field > ? AND held_until < ? ORDER BY field LIMIT 1"
    return ledger.one(query, writer, after, time.time())


def hold(ledger: Ledger, field: int | None, holder: str, seconds: float) -> None:
    """Keeps the field from everyone else for a while."""
    query = "UPDATE waiting SET holder = ?, held_until = ? WHERE field = ?"
    ledger.db.execute(query, (holder, time.time() + seconds, field))


def release(ledger: Ledger, holder: str) -> None:
    """Frees whatever the holder has."""
    ledger.db.execute("UPDATE waiting SET holder = NULL, held_until = 0 WHERE holder = ?", (holder,))


def next_to_reread(ledger: Ledger, writer: str, cause: int, after: int, most: int) -> list[int]:
    """Of the writer's first fields past `after`, those that are free and have not been reread since `cause`."""
    query = """SELECT field FROM (SELECT * FROM waiting WHERE writer = ? AND field > ? ORDER BY field LIMIT ?)
        WHERE reread < ? AND held_until < ?"""
    return ledger.column(query, writer, after, most, cause, time.time())


def stalest(ledger: Ledger, writer: str, cause: int, most: int) -> list[int]:
    """The writer's free fields that have gone longest without a reread, and have had none since `cause`."""
    query = (
        "SELECT field FROM waiting WHERE writer = ? AND reread < ? AND held_until < ? ORDER BY reread, field LIMIT ?"
    )
    return ledger.column(query, writer, cause, time.time(), most)


def in_field(ledger: Ledger, form: str | None, name: str, cause: int, most: int) -> list[tuple[int, str]]:
    """The first free fields of this name that the word recogniser may reread after `cause`, with their values."""
    query = """SELECT fields.number, json_extract(value, '$') FROM fields INDEXED BY fields_in_doubt
        CROSS JOIN waiting ON waiting.field = fields.number CROSS JOIN pages ON pages.number = fields.page
        WHERE name = ? AND fields.status = 'review' AND reason IS NULL AND form IS ? AND reread < ? AND held_until < ?
        ORDER BY fields.number LIMIT ?"""
    return list(map(tuple, ledger.db.execute(query, (name, form, cause, time.time(), most))))


def mark_reread(ledger: Ledger, fields: list[int], cause: int) -> None:
    """Notes that these have been reread after the change `cause`."""
    query = "UPDATE waiting SET reread = ? WHERE field = ? AND reread IS NOT NULL"
    ledger.db.executemany(query, [(cause, field) for field in fields])


def _whose(writer: str | None) -> str:
    """A condition that takes the writer as its parameter. One condition for both cases could use no index."""
    return "? IS NULL" if writer is None else "writer = ?"
