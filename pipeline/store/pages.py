"""Queries on the table `pages`. A page is known by its number in the ledger."""

import time
from collections.abc import Iterable

from samehand.pipeline.results import PageResult
from samehand.pipeline.store.erasure import erase_pages
from samehand.pipeline.store.ledger import PAGE_COLUMNS, Ledger, Row

AT_PLACE = "id = ? AND source = ? AND page = ?"


def insert(ledger: Ledger, result: PageResult, **more: object) -> int:
    """Adds the page, without its fields. `more` are further columns."""
    columns = {name: getattr(result, name) for name in PAGE_COLUMNS}
    return ledger.insert("pages", received=time.time(), **columns, **more)


def row(ledger: Ledger, number: int) -> Row | None:
    """All the page's columns."""
    return ledger.db.execute("SELECT * FROM pages WHERE number = ?", (number,)).fetchone()


def revise(ledger: Ledger, number: int, result: PageResult, **more: object) -> None:
    """Gives the page, and its duplicates, another reading's columns. `more` are further ones for the page alone."""
    shared = ("form", "writer", "model", "profile", "form_page", "form_pages", "copy")
    for where, columns in (
        ("number = ?1", {"message": result.message, **more}),
        ("number = ?1 OR original = ?1", {name: getattr(result, name) for name in shared}),
    ):
        assignments = ", ".join(f"{name} = ?{place}" for place, name in enumerate(columns, 2))
        ledger.db.execute(f"UPDATE pages SET {assignments} WHERE {where}", (number, *columns.values()))
    ledger.db.execute("UPDATE pages SET revision = revision + 1 WHERE number = ?1 OR original = ?1", (number,))
    ledger.db.execute("UPDATE epoch SET number = number + 1")


def erase(ledger: Ledger, number: int) -> None:
    """Erases the page and its duplicates."""
    erase_pages(ledger, "number = ?", number)


def originals(ledger: Ledger) -> list[int]:
    """Every page that is no duplicate, in order of arrival."""
    return ledger.column("SELECT number FROM pages WHERE original IS NULL ORDER BY number")


def original(ledger: Ledger, page_id: str) -> Row | None:
    """The page with this id that was read, and that any other is a duplicate of."""
    return ledger.db.execute("SELECT * FROM pages WHERE id = ? AND status = 'ok'", (page_id,)).fetchone()


def has_place(ledger: Ledger, result: PageResult) -> bool:
    """Whether the same page of the same path has a result."""
    return bool(ledger.one(f"SELECT 1 FROM pages WHERE {AT_PLACE}", result.id, result.source, result.page))


def erase_failure(ledger: Ledger, result: PageResult) -> None:
    """Erases any such result that has no fields."""
    erase_pages(ledger, f"{AT_PLACE} AND status NOT IN ('ok', 'duplicate')", result.id, result.source, result.page)


def places(ledger: Ledger) -> Iterable[tuple[str, str, int, int]]:
    """For each page that matched a form: its id, source and page, and the number under which its fields are."""
    return ledger.db.execute("SELECT id, source, page, coalesce(original, number) FROM pages WHERE model IS NOT NULL")


def with_copy(ledger: Ledger, number: int) -> list[int]:
    """The page and the others of its filled-in form."""
    query = "SELECT number FROM pages WHERE copy = (SELECT copy FROM pages WHERE number = ?) AND original IS NULL"
    return ledger.column(query, number) or [number]


def set_writer(ledger: Ledger, number: int, writer: str | None) -> None:
    """Gives the page and its duplicates to the writer."""
    query = "UPDATE pages SET writer = ?2, revision = revision + 1 WHERE number = ?1 OR original = ?1"
    ledger.db.execute(query, (number, writer))


def latest(ledger: Ledger) -> int:
    """The highest number, or 0."""
    return ledger.one("SELECT max(number) FROM pages") or 0
