"""The sums and series behind the monitor and the dashboard."""

import time
from collections.abc import Iterable
from typing import Any

from samehand.pipeline.store.ledger import Ledger, Row

FEWEST_IN_STEP = 5
JOINED = "FROM pages JOIN fields ON fields.page = pages.number"
WRONG = "fields.status = 'verified' AND value != first_value"
# A verified field stays in the stratum that brought it before a person.
STRATUM = """iif(fields.status != 'verified', fields.status, (SELECT old_status FROM changes
    WHERE field = fields.number AND old_status != 'verified' ORDER BY number DESC LIMIT 1))"""


def learning_curve(ledger: Ledger, writer: str | None, steps: int = 20) -> list[dict[str, Any]]:
    """The writer's written fields in order of arrival, in up to `steps` equal parts."""
    written = "FROM pages JOIN fields ON fields.page = pages.number WHERE writer IS ?1 AND first_status != 'empty'"
    steps = min(steps, max(ledger.one(f"SELECT count(*) {written}", writer) // FEWEST_IN_STEP, 1))
    rows = ledger.db.execute(
        f"""SELECT sum(count(*)) OVER (ORDER BY step) AS fields_seen, avg(first_status = 'review') AS review_share,
                   avg(1 - first_confidence) AS estimated_error_rate, sum(verified) AS verified,
                   sum(verified AND changed) AS errors
            FROM (SELECT ntile(?2) OVER (ORDER BY fields.number) AS step, first_status, first_confidence,
                         fields.status = 'verified' AS verified, value != first_value AS changed {written})
            GROUP BY step""",
        (writer, steps),
    )
    return [dict(row) for row in rows]


def throughput(ledger: Ledger, seconds: int = 60, steps: int = 60) -> list[dict[str, Any]]:
    """Pages finished in each of the last `steps` periods, oldest first. `at` is when a period starts."""
    start = (int(time.time()) // seconds - steps + 1) * seconds
    query = "SELECT cast((received - ?1) / ?2 AS INTEGER), count(*) FROM pages WHERE received >= ?1 GROUP BY 1"
    pages = dict(ledger.db.execute(query, (start, seconds)).fetchall())
    return [{"at": start + step * seconds, "pages": pages.get(step, 0)} for step in range(steps)]


def page_counts(ledger: Ledger) -> dict[str, int]:
    """The stored pages, by status."""
    with ledger.snapshot():
        others = dict(
            ledger.db.execute("SELECT status, count(*) FROM pages WHERE status != 'ok' GROUP BY 1").fetchall()
        )
        read = ledger.one("SELECT count(*) FROM pages") - sum(others.values())
    return {"ok": read} | {status: others.get(status, 0) for status in ("blank", "duplicate", "unmatched", "error")}


def corrected_writers(ledger: Ledger, after_change: int, up_to_page: int) -> list[str | None]:
    """The writers of the earlier pages that have later changes."""
    query = f"""SELECT DISTINCT writer {JOINED}
        WHERE fields.number IN (SELECT field FROM changes WHERE number > ?) AND +pages.number <= ?"""
    return ledger.column(query, after_change, up_to_page)


def new_pages(ledger: Ledger, after: int) -> Iterable[tuple[str | None, int, float]]:
    """For each writer: how many pages have been read since the page `after`, and when the last was."""
    query = "SELECT writer, count(*), max(received) FROM pages WHERE number > ? AND status = 'ok' GROUP BY +writer"
    return ledger.db.execute(query, (after,))


def likenesses(ledger: Ledger, after: int) -> Iterable[tuple[str | None, float, int, str, str, float]]:
    """For each later field: its writer, likeness and characters, and its page's id, source and time."""
    query = f"""SELECT writer, likeness, characters, id, source, received {JOINED}
        WHERE pages.number > ? AND likeness IS NOT NULL ORDER BY pages.number, fields.number"""
    return ledger.db.execute(query, (after,))


def fields_after(ledger: Ledger, page: int) -> tuple[list[Row], list[Row]]:
    """The fields of later pages, in groups that are alike in all but confidence, and each wrong one's two values."""
    return _summed(ledger, "pages.number > ?", page)


def fields_by(ledger: Ledger, writer: str | None, up_to_page: int) -> tuple[list[Row], list[Row]]:
    """The same for one writer's earlier pages."""
    return _summed(ledger, "writer IS ? AND pages.number <= ?", writer, up_to_page)


def _summed(ledger: Ledger, where: str, *values: object) -> tuple[list[Row], list[Row]]:
    groups = f"""SELECT writer, first_status, fields.status, audit, {STRATUM} AS stratum, {WRONG} AS wrong,
            count(*) AS size, total(1 - first_confidence) AS doubt
        {JOINED} WHERE {where} GROUP BY +writer, 2, 3, 4, 5, 6"""
    wrong = f"SELECT writer, first_value, value {JOINED} WHERE {where} AND {WRONG} ORDER BY fields.number"
    return ledger.db.execute(groups, values).fetchall(), ledger.db.execute(wrong, values).fetchall()
