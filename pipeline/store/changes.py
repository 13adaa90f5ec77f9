"""Queries on the record of changes to fields, and on the audits among them."""

import json
from collections.abc import Iterable

from samehand.pipeline.store.ledger import Ledger, Row

UNDO = "undo"  # the author of a change that takes another back


def row(ledger: Ledger, number: int) -> Row | None:
    """One change."""
    return ledger.db.execute("SELECT * FROM changes WHERE number = ?", (number,)).fetchone()


def caused_by(ledger: Ledger, number: int) -> list[Row]:
    """The changes that this one led to."""
    return ledger.db.execute("SELECT * FROM changes WHERE cause = ?", (number,)).fetchall()


def stands(ledger: Ledger, change: Row) -> bool:
    """Whether it is its field's latest change, of those that neither are an undo nor were undone."""
    query = """SELECT max(number) FROM changes WHERE field = ?1 AND author != ?2
        AND number NOT IN (SELECT cause FROM changes WHERE field = ?1 AND author = ?2)"""
    return bool(ledger.one(query, change["field"], UNDO) == change["number"])


def latest(ledger: Ledger) -> int:
    """The highest number, or 0."""
    return ledger.one("SELECT max(number) FROM changes") or 0


def latest_of(ledger: Ledger, field: int) -> int:
    """The number of the field's latest change, or 0."""
    return ledger.one("SELECT max(number) FROM changes WHERE field = ?", field) or 0


def history(ledger: Ledger, field: int, most: int) -> list[Row]:
    """The time, author, value and status of the field's latest changes, oldest first."""
    query = "SELECT at, author, new_value, new_status FROM changes WHERE field = ? ORDER BY number DESC LIMIT ?"
    return ledger.db.execute(query, (field, most)).fetchall()[::-1]


def earlier_states(ledger: Ledger, field: int) -> list[tuple[str | bool, str]]:
    """The value and status that the field had before each of its changes."""
    rows = ledger.db.execute("SELECT old_value, old_status FROM changes WHERE field = ?", (field,))
    return [(json.loads(value), status) for value, status in rows]


def audits(ledger: Ledger, most: int) -> Iterable[tuple[float, int, str, str, str, float]]:
    """The latest audits: first confidence, whether it was wrong, model, form key, field name and max_error.

    They go up to the latest that was checked. One that was passed over counts as right, so that sending
    in only the mistakes does not make every audit look wrong.
    """
    query = """SELECT first_confidence, fields.status = 'verified' AND value != first_value, model, form_key, name,
               json_extract(options, '$.max_error')
        FROM fields JOIN pages ON pages.number = fields.page
        WHERE audit AND (first_status = 'accepted' OR held_back) AND fields.number <=
            (SELECT number FROM fields WHERE audit AND status = 'verified' ORDER BY number DESC LIMIT 1)
        ORDER BY fields.number DESC LIMIT ?"""
    return ledger.db.execute(query, (most,))
