"""Finds the cells of an export that a person has edited. The others verify nothing."""

from contextlib import suppress

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.typed import cell_value, parsed, unmarked
from samehand.pipeline.intake.truth import Truth
from samehand.pipeline.store import changes, fields, pages
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger


def edited_field(ledger: Ledger, page: int, cell: Truth) -> int | None:
    """The field that the cell changes or confirms, on the page or another of its copy. None if it is as exported."""
    numbers = sorted(pages.with_copy(ledger, page), key=lambda number: number != page)
    named = [StoredField(ledger, one) for number in numbers if (one := fields.named(ledger, number, cell.field))]
    if any(_is_as_exported(stored, cell) for stored in named):
        return None
    if not named:
        if cell.exported == "verified" and any(cell.field in ledger.set_aside(number) for number in numbers):
            return None
        raise UsageError(f"{cell.where}: the page has no field {cell.field}")
    stored = next((one for one in named if one.value != ""), named[0])
    overtaken = stored["status"] == "verified" and cell.exported != "verified"
    if overtaken and cell_value(cell, stored.field, stored.value) != stored.value:
        raise UsageError(
            f"{cell.where}: it has since been verified as {stored.value}; to overrule that, set its status to verified"
        )
    return stored.number


def _is_as_exported(stored: StoredField, cell: Truth) -> bool:
    """Whether the field has ever had this value and status, since it may have changed after the export was made."""
    states = [(stored.value, stored["status"]), *changes.earlier_states(stored.ledger, stored.number)]
    guess = cell.exported == "review"
    if guess and not cell.value.endswith("?"):
        return False
    text = cell.value.removesuffix("?") if guess else cell.value
    meanings: list[str | bool] = [text, unmarked(text)]
    with suppress(UsageError):
        meanings.append(parsed(text, stored.field) if guess else cell_value(cell, stored.field, stored.value))
    return any(value in meanings and cell.exported in (status, "review") for value, status in states)
