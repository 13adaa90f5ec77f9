"""Takes a correction back, with all that followed from it. The record keeps both."""

from samehand.pipeline.errors import UsageError
from samehand.pipeline.learning.profiles import Profiles
from samehand.pipeline.store import changes, wire
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Row


def undo(profiles: Profiles, number: int) -> int:
    """Undoes a change, and the rereads it caused that nothing has overtaken. Returns its field's number."""
    ledger = profiles.ledger
    with ledger.transaction():
        change = changes.row(ledger, number)
        if change is None or change["before"] is None or not changes.stands(ledger, change):
            raise UsageError("that field has changed again since, so this cannot be undone")
        for caused in changes.caused_by(ledger, number):
            if changes.stands(ledger, caused):
                _revert(profiles, caused)
        _revert(profiles, change)
        return change["field"]


def _revert(profiles: Profiles, change: Row) -> None:
    before, stored = wire.loads(change["before"]), StoredField(profiles.ledger, change["field"])
    if stored.names_writer:
        profiles.reassign(stored["page"], before["writer"])
        stored = StoredField(profiles.ledger, stored.number)
    with profiles.updater(stored) as updater:
        stored.change(changes.UNDO, before["columns"], updater.held(stored), change["number"])
        updater.replace_labels(stored, before["lesson"])
