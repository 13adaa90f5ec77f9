"""Queries on what a writer's profile under one model has learned from fields that other models read."""

from dataclasses import dataclass

from samehand.pipeline.store import wire
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.arrays import Array
from samehand.stages.records import SoftLabels


@dataclass(frozen=True)
class Carried:
    """One profile's rows of the table `carried`. Values are JSON."""

    ledger: Ledger
    writer: str
    model: str  # its version

    def has_other_profiles(self) -> bool:
        """Whether the writer has a profile under any other model."""
        return bool(self.ledger.one("SELECT 1 FROM profiles WHERE writer = ? AND model != ?", self.writer, self.model))

    def changed_since(self, change: int) -> bool:
        """Whether any of the writer's fields under other models has a later change than this."""
        query = """SELECT 1 FROM changes CROSS JOIN fields ON fields.number = changes.field
            CROSS JOIN pages ON pages.number = fields.page WHERE changes.number > ? AND writer = ? AND model != ?"""
        return bool(self.ledger.one(query, change, self.writer, self.model))

    def wanted(self, name: str, most: int) -> set[tuple[int, str]]:
        """The latest fields to learn from, with their values: verified, or accepted by a model of this `name`.

        A field whose `taught_at` is NULL has been reset out of the writer's profiles, and stays out.
        """
        query = """SELECT fields.number, value FROM pages JOIN fields ON fields.page = pages.number
            JOIN inks ON inks.field = fields.number
            WHERE writer = ?1 AND model != ?2 AND taught_at IS NOT NULL
                AND (fields.status = 'verified' OR fields.status = 'accepted' AND instr(model, ?3 || '@') = 1)
            ORDER BY fields.status = 'verified' DESC, pages.number DESC LIMIT ?4"""
        return set(map(tuple, self.ledger.db.execute(query, (self.writer, self.model, name, most))))

    def held(self) -> set[tuple[int, str]]:
        """The fields that have been learned from, with their values at the time."""
        query = "SELECT field, value FROM carried WHERE writer = ? AND model = ?"
        return set(map(tuple, self.ledger.db.execute(query, (self.writer, self.model))))

    def count(self) -> int:
        """How many those are."""
        return self.ledger.one("SELECT count(*) FROM carried WHERE writer = ? AND model = ?", self.writer, self.model)

    def add(self, field: int, value: str, features: Array, labels: SoftLabels, taught_at: float) -> None:
        """Records what the field has taught."""
        own = {"writer": self.writer, "model": self.model, "field": field}
        self.ledger.insert("carried", **own, value=value, taught=wire.dumps([features, labels]), taught_at=taught_at)

    def pop(self, field: int) -> tuple[Array, SoftLabels, float]:
        """Removes that record, and returns its features, labels and `taught_at`."""
        query = "DELETE FROM carried WHERE writer = ? AND model = ? AND field = ? RETURNING taught, taught_at"
        ((taught, taught_at),) = self.ledger.db.execute(query, (self.writer, self.model, field))
        features, labels = wire.loads(taught)
        return features, labels, taught_at
