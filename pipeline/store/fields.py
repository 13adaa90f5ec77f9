"""A field as the ledger holds it, the one way to change it, and queries on the table `fields`."""

import json
import time
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store import wire
from samehand.pipeline.store.inks import Ink
from samehand.pipeline.store.ledger import Ledger, Row, field_result
from samehand.stages.field.acceptance import HELD_BACK
from samehand.stages.form import Field, Form
from samehand.stages.records import Evidence, FieldResult, SoftLabels, WordFrames

QUERY = """
    SELECT fields.*, id, writer, model, form_key, options, lesson, taught_at, evidence, words
    FROM fields JOIN pages ON pages.number = fields.page JOIN inks ON inks.field = fields.number
    WHERE fields.number = ?"""
CHANGEABLE = ("value", "confidence", "status", "alternatives", "reason", "audit")


class StoredField:
    """One field with its page and its ink, as they were when this was made. Index it by column name."""

    def __init__(self, ledger: Ledger, number: int) -> None:
        self.ledger, self.number = ledger, number
        self.row: Row = ledger.db.execute(QUERY, (number,)).fetchone()
        if self.row is None:
            raise UsageError("this field is no longer in the state folder")

    def __getitem__(self, column: str) -> Any:
        return self.row[column]

    @property
    def value(self) -> str | bool:
        """The present value."""
        return json.loads(self["value"])

    @property
    def result(self) -> FieldResult:
        """The present result."""
        return field_result(self.row)

    @property
    def form(self) -> Form:
        """The form that the page was read with."""
        return self.ledger.form(self["form_key"])

    @cached_property
    def field(self) -> Field:
        """The field's type and rules."""
        return next(field for field in self.form.fields if field.name == self["name"])

    @cached_property
    def options(self) -> dict[str, Any]:
        """The settings that the page was read with."""
        return json.loads(self["options"])

    @property
    def names_writer(self) -> bool:
        """Whether this is the field that says who wrote the page."""
        return self["name"] == self.options["writer_field"]

    @cached_property
    def evidence(self) -> Evidence:
        """The field's candidates."""
        return wire.loads(self["evidence"])

    @cached_property
    def words(self) -> WordFrames | None:
        """The word network's frames, if it read the field."""
        return self["words"] and wire.loads(zlib.decompress(self["words"]))

    @cached_property
    def soft_labels(self) -> SoftLabels:
        """The candidates' labels. The writer's profile holds them unless `taught_at` is None."""
        return wire.loads(self["lesson"])

    def set_labels(self, labels: SoftLabels, taught_at: float | None) -> None:
        """Replaces the labels. `taught_at` is the profile's age when it learned them."""
        query = "UPDATE inks SET lesson = ?, taught_at = ? WHERE field = ?"
        self.ledger.db.execute(query, (wire.dumps(labels), taught_at, self.number))

    def page_has_changed(self) -> bool:
        """Whether any value on the field's page differs from its first reading."""
        return bool(self.ledger.one("SELECT 1 FROM fields WHERE page = ? AND value != first_value", self["page"]))

    def change(self, author: str, columns: dict[str, Any], held: SoftLabels, cause: int | None = None) -> int:
        """Sets the columns, which include `value` and `status`, on the record. Returns the change's number.

        The record also gets all that undo must put back, which includes the labels `held` until now.
        """
        db = self.ledger.db
        assignments = ", ".join(f"{name} = ?" for name in columns)
        db.execute(f"UPDATE fields SET {assignments} WHERE number = ?", (*columns.values(), self.number))
        db.execute("UPDATE pages SET revision = revision + 1 WHERE number = ?1 OR original = ?1", (self["page"],))
        before = {"columns": {name: self[name] for name in CHANGEABLE}, "lesson": held, "writer": self["writer"]}
        return self.ledger.insert(
            "changes",
            field=self.number,
            at=time.time(),
            author=author,
            old_value=self["value"],
            old_status=self["status"],
            new_value=columns["value"],
            new_status=columns["status"],
            cause=cause,
            before=wire.dumps(before),
        )


def columns_of(result: FieldResult) -> dict[str, Any]:
    """The CHANGEABLE columns."""
    encoded = {"value": json.dumps(result.value), "alternatives": json.dumps(result.alternatives)}
    return {name: getattr(result, name) for name in CHANGEABLE} | encoded


def insert(ledger: Ledger, page: int, name: str, result: FieldResult, likeness: tuple[float, int] | None) -> int:
    """Adds a field's first reading, with its likeness and the characters that this was measured on."""
    columns, (alike, characters) = columns_of(result), likeness or (None, None)
    return ledger.insert(
        "fields",
        page=page,
        name=name,
        box=json.dumps(result.box),
        held_back=result.reason == HELD_BACK,
        likeness=alike,
        characters=characters,
        **columns,
        **{f"first_{key}": columns[key] for key in ("value", "confidence", "status")},
    )


def insert_ink(ledger: Ledger, field: int, ink: Ink, labels: SoftLabels, taught_at: float | None) -> None:
    """Adds what the field looks like, and what its writer's profile has learned from it."""
    ledger.insert("inks", field=field, lesson=wire.dumps(labels), taught_at=taught_at, **vars(ink))


def ink_of(ledger: Ledger, field: int) -> Ink:
    """What the field looks like."""
    query = "SELECT inside, evidence, crop, ink, glyphs, words FROM inks WHERE field = ?"
    return Ink(*ledger.db.execute(query, (field,)).fetchone())


def named(ledger: Ledger, page: int, name: str) -> int | None:
    """The number of a page's field."""
    return ledger.one("SELECT number FROM fields WHERE page = ? AND name = ?", page, name)


def on_page(ledger: Ledger, page: int) -> list[StoredField]:
    """The page's fields, in order."""
    numbers = ledger.column("SELECT number FROM fields WHERE page = ? ORDER BY number", page)
    return [StoredField(ledger, number) for number in numbers]


def verified(ledger: Ledger) -> Iterable[StoredField]:
    """Every verified field that is not empty, in order."""
    query = """SELECT number FROM fields WHERE status = 'verified' AND value != '""' ORDER BY number"""
    return (StoredField(ledger, number) for number in ledger.column(query))


def holding(ledger: Ledger, character: str, writer: str | None, before: int, most: int) -> Iterable[tuple[int, str]]:
    """The numbers and values of the latest written fields below `before` that hold the character, which may be ""."""
    query = """SELECT fields.number, json_extract(value, '$') AS text
        FROM fields JOIN pages ON pages.number = fields.page JOIN inks ON inks.field = fields.number
        WHERE typeof(glyphs) = 'blob' AND instr(text, ?1) AND fields.number < ?3
        AND (?2 IS NULL OR writer = ?2) ORDER BY fields.number DESC LIMIT ?4"""
    return ledger.db.execute(query, (character, writer, before, most))


def set_aside(ledger: Ledger, page: int) -> dict[str, tuple[Row, list[Row]]]:
    """Erases the page's fields, but keeps the verified values aside. Returns each field's row and its changes."""
    query = "SELECT * FROM changes WHERE field = ? ORDER BY number"
    rows = ledger.db.execute("SELECT * FROM fields WHERE page = ?", (page,)).fetchall()
    erased = {row["name"]: (row, ledger.db.execute(query, (row["number"],)).fetchall()) for row in rows}
    columns = ", ".join(("page", "name", "box", *CHANGEABLE))
    query = f"REPLACE INTO set_aside ({columns}) SELECT {columns} FROM fields WHERE page = ? AND status = 'verified'"
    ledger.db.execute(query, (page,))
    ledger.db.execute("DELETE FROM fields WHERE page = ?", (page,))
    return erased


def succeed(stored: StoredField, old: Row, history: list[Row], author: str) -> None:
    """Gives the field the record of the one that it replaces, with the replacement as the latest change."""
    for change in history:
        stored.ledger.insert("changes", **dict(change) | {"field": stored.number})
    if history or (old["value"], old["status"]) != (stored["value"], stored["status"]):
        states = {
            f"{when}_{key}": row[key]
            for when, row in (("old", old), ("new", stored.row))
            for key in ("value", "status")
        }
        stored.ledger.insert("changes", field=stored.number, at=time.time(), author=author, **states)


def take_back(stored: StoredField) -> None:
    """Drops the value that was kept aside for this field."""
    stored.ledger.db.execute("DELETE FROM set_aside WHERE page = ? AND name = ?", (stored["page"], stored["name"]))
