"""Turns what a person typed, or a truth file's cell, into a field's value."""

import re
import unicodedata

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.spreadsheet_damage import other_meaning, remains_of, with_zeros
from samehand.pipeline.intake.truth import Truth
from samehand.stages.field.types import TYPES
from samehand.stages.field.types.number import THOUSANDS_OR_DECIMAL
from samehand.stages.form import Field

AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")  # the two ways to tell a spreadsheet that a cell is text


class AmbiguousError(UsageError):
    """The text is a value of the field, but perhaps not the one that was meant."""


class LostZerosError(AmbiguousError):
    """A spreadsheet may have taken the value for a number, and dropped its zeros."""


def unmarked(cell: str) -> str:
    """The cell without the mark, if it has one, that keeps it text in a spreadsheet."""
    marked = AS_TEXT.fullmatch(cell)
    return (marked[1] or marked[2] or "") if marked else cell


def parsed(text: str, field: Field) -> str | bool:
    """The text in the field's own spelling. Raises UsageError if no writer could have put it there.

    A value may break the field's rules, since writers do.
    """
    text = unicodedata.normalize("NFC", text).strip()
    try:
        return TYPES[field.type].typed(text, field)
    except ValueError as error:
        raise UsageError(f"{text} {error}") from error


def typed_value(text: str, field: Field, read: str | bool | None = None, spreadsheet: bool = False) -> str | bool:
    """As `parsed`, but raises AmbiguousError for a text that could mean two values.

    With `spreadsheet`, so does one that looks like the remains of `read` or of some other value, unless it is marked
    as text.
    """
    text = text.strip()
    if spreadsheet and text != read and AS_TEXT.fullmatch(text):
        return typed_value(unmarked(text), field)
    if TYPES[field.type].decimal_comma and THOUSANDS_OR_DECIMAL.fullmatch(text.replace("−", "-")):
        raise AmbiguousError(f"{text} may be {text.replace(',', '')} or {text.replace(',', '.')}; write one of these")
    if spreadsheet and TYPES[field.type].content != "marks" and text != read:
        _question(text, field, read if isinstance(read, str) else "")
    return parsed(text, field)


def cell_value(row: Truth, field: Field, read: str | bool) -> str | bool:
    """The value that a truth file's row, or an export's edited cell, gives to a field that was read as `read`."""
    asks = row.exported == "review" or field.type not in ("text", "any") or row.value == f"{read}?"
    try:
        if row.value.endswith("?") and row.value != read and asks and (row.as_text or not AS_TEXT.fullmatch(row.value)):
            raise AmbiguousError(
                f"{row.value} ends in the ? that marks a guess; remove that, or write '{row.value} in a CSV file"
            )
        return typed_value(row.value, field, read, spreadsheet=not row.as_text)
    except UsageError as error:
        raise type(error)(f"{row.where}: {error}") from error


def _question(text: str, field: Field, read: str) -> None:
    fix = f"format the column as text and type it again, or write '{text} if it is right"
    if remains := remains_of(text, field, read):
        raise AmbiguousError(f"{text} looks like {remains}; {fix}")
    value = str(parsed(text, field))
    if value == read:
        return
    if other := other_meaning(text, value, field, read):
        raise AmbiguousError(f"{text} may be {value} or {other}; {fix}")
    if fuller := with_zeros(value, field, read):
        raise LostZerosError(f"{text} may be {fuller}, whose zeros a spreadsheet dropped; {fix}")
