"""Records verified values, and makes each replace the guess that its writer's profile learned."""

import time
from collections import Counter
from dataclasses import dataclass

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.typed import cell_value, typed_value
from samehand.pipeline.intake.truth import PageIndex, Truth
from samehand.pipeline.learning.edits import edited_field
from samehand.pipeline.learning.profiles import Profiles
from samehand.pipeline.learning.rereading import reread
from samehand.pipeline.results import writer_id
from samehand.pipeline.store import fields, pages
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.field.acceptance import verified

TOGETHER = 200  # rows in one transaction
TURN, PAUSE = 1.0, 0.11  # seconds; SQLite lets a waiting process try again every 0.1


@dataclass(frozen=True)
class Verified:
    """What came of verifying one field."""

    outcome: str  # confirmed, corrected or unchanged
    field: int
    change: int | None = None  # its number on the record, which undo takes


class Corrector:
    """Works from the ledger alone, with the model, form and settings that each page was read with."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.profiles = ledger, Profiles(ledger)

    def apply(self, rows: list[Truth]) -> Counter[str]:
        """Verifies every row, or none if one is wrong, and then rereads.

        Counts the rows as confirmed, corrected and unchanged, and the other fields that were `settled`.
        """
        wanted, done, turn = self._resolve(rows), [], time.monotonic()
        for start in range(0, len(wanted), TOGETHER):
            with self.ledger.transaction():
                done += [self._record(number, value, "correct") for number, value in wanted[start : start + TOGETHER]]
            turn = _make_way(turn)
        return Counter(one.outcome for one in done) + Counter(settled=self.reread_after(done))

    def verify(self, number: int, typed: str, author: str) -> Verified:
        """Sets one field to what a person typed."""
        with self.ledger.transaction():
            stored = StoredField(self.ledger, number)
            return self._record(number, typed_value(typed, stored.field, stored.value), author)

    def reread_after(self, done: list[Verified]) -> int:
        """For each change, rereads a batch of the waiting fields that it may help. Counts those that left review."""
        changed = [(one.change, StoredField(self.ledger, one.field)) for one in done if one.change]
        cause, total, turn = max((change for change, _ in changed), default=0), 0, time.monotonic()
        spent: set[tuple[str | None, ...]] = set()
        for _, stored in changed:
            if (scope := (stored["writer"], stored.form.name, stored["name"])) not in spent:
                turn = _make_way(turn)
                taken, settled = reread(self.profiles, stored, cause)
                total += settled
                spent |= set() if taken else {scope}
        return total

    def _resolve(self, rows: list[Truth]) -> list[tuple[int, str | bool]]:
        """Each row's field and value. A row that is repeated counts once."""
        index = PageIndex(pages.places(self.ledger))
        wanted: dict[int, tuple[str | bool, str]] = {}
        for row in rows:
            page = index.find(row)
            if page is None:
                raise UsageError(f"{row.where}: no page that was read matches {row.source}, page {row.page or 1}")
            if row.exported is not None:
                if (number := edited_field(self.ledger, page, row)) is None:
                    continue
            elif (number := fields.named(self.ledger, page, row.field)) is None:
                raise UsageError(f"{row.where}: {row.source} has no field {row.field}")
            stored = StoredField(self.ledger, number)
            value = cell_value(row, stored.field, stored.value)
            first, where = wanted.setdefault(number, (value, row.where))
            if first != value:
                raise UsageError(f"{row.where}: {where} gives this field another value")
        return [(number, value) for number, (value, _) in wanted.items()]

    def _record(self, number: int, value: str | bool, author: str) -> Verified:
        stored = StoredField(self.ledger, number)
        same = stored.value == value
        if same and stored["status"] == "verified":
            return Verified("unchanged", number)
        columns = fields.columns_of(verified(stored.result, value))
        with self.profiles.updater(stored) as updater:
            change = stored.change(author, columns, updater.held(stored))
            recogniser, profile = self.profiles.engine(stored).recogniser, updater.without([stored])
            labels = recogniser.verified_labels(stored.evidence, stored.words, stored.field, value, profile)
            updater.replace_labels(stored, labels)
        if stored.names_writer:
            self.profiles.reassign(stored["page"], writer_id(str(value)) or None)
        return Verified("confirmed" if same else "corrected", number, change)


def _make_way(since: float) -> float:
    """Pauses once a turn is up, so that a long file shuts out neither daemon nor reviewer. Returns the turn's start."""
    if time.monotonic() < since + TURN:
        return since
    time.sleep(PAUSE)
    return time.monotonic()
