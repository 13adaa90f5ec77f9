"""The values verified in each field. Nothing else is kept of them, so erasing a page unlearns its own."""

from samehand.pipeline.store import changes
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.field.types import TYPES
from samehand.stages.form import Form

LATEST = 10_000  # values of one field that are learned from


class VerifiedValues:
    """Asks the ledger again only after a change."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._as_of: tuple[int, int] | None = None
        self._known: dict[tuple[str | None, str], str] = {}

    def of(self, form: Form) -> list[str]:
        """For each of the form's fields, its latest values, one to a line. Only fields of words have any."""
        now = changes.latest(self.ledger), self.ledger.epoch()
        if now != self._as_of:
            self._as_of, self._known = now, {}
        return [self._latest(form.name, f.name) if now[0] and TYPES[f.type].words else "" for f in form.fields]

    def _latest(self, form: str | None, name: str) -> str:
        query = """SELECT group_concat(value, char(10)) FROM
            (SELECT value FROM verified_values WHERE form IS ? AND name = ? ORDER BY field DESC LIMIT ?)"""
        if (form, name) not in self._known:
            self._known[form, name] = self.ledger.one(query, form, name, LATEST) or ""
        return self._known[form, name]
