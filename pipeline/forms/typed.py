"""Turns what a person typed, or a truth file's cell, into a field's value."""

import re
import unicodedata
from decimal import Decimal

from samehand.pipeline.errors import UsageError
from samehand.stages.field.rules import broken_rule
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field

AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")  # the two ways to tell a spreadsheet that a cell is text
PLAIN_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")
SHORTENED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
MOST_ZEROS = 20


class LostZerosError(UsageError):
    """A spreadsheet may have taken the value for a number, and dropped its zeros."""


def unmarked(cell: str) -> str:
    """The cell without the mark, if it has one, that keeps it text in a spreadsheet."""
    marked = AS_TEXT.fullmatch(cell)
    return (marked[1] or marked[2] or "") if marked else cell


def typed_value(text: str, field: Field, read: str | bool | None = None, spreadsheet: bool = False) -> str | bool:
    """The value in the field's own spelling. Raises UsageError if no writer could have put it there.

    A value may break the field's rules, since writers do. With `spreadsheet`, one that looks like
    the remains of `read`, or of a value that keeps the rules, raises LostZerosError.
    """
    text = unicodedata.normalize("NFC", text).strip()
    if spreadsheet and AS_TEXT.fullmatch(text):
        return typed_value(unmarked(text), field)
    if spreadsheet and SHORTENED.fullmatch(text):
        raise UsageError(f"{text} is a number that a spreadsheet has shortened; format the column as text")
    try:
        value = TYPES[field.type].typed(text, field)
    except ValueError as error:
        raise UsageError(f"{text} {error}") from error
    if spreadsheet and isinstance(value, str) and (fuller := _with_zeros(value, field, read)):
        raise LostZerosError(
            f"{text} may be {fuller}, whose zeros a spreadsheet dropped; "
            f"format the column as text and write the zeros, or write '{text} if there are none"
        )
    return value


def _with_zeros(value: str, field: Field, read: str | bool | None) -> str | None:
    """What the value may have been before a spreadsheet saved it as a number."""
    if not PLAIN_NUMBER.fullmatch(value) or re.match(r"-?0\d", value) or TYPES[field.type].has_options or value == read:
        return None
    if isinstance(read, str) and PLAIN_NUMBER.fullmatch(read) and len(read) > len(value):
        if Decimal(read) == Decimal(value):
            return read
        if value.isdigit() and len(read.lstrip("0")) <= len(value):  # a corrected digit, and lost zeros too
            return value.zfill(len(read))
    if value.isdigit() and broken_rule(value, field):
        padded = ("0" * zeros + value for zeros in range(1, MOST_ZEROS))
        return next((longer for longer in padded if not broken_rule(longer, field)), None)
    return None
