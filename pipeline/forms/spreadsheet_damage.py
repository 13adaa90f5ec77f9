"""Recognises what a spreadsheet leaves of a value that it took for a number, a date or a formula."""

import re
from decimal import Decimal

from samehand.stages.field.rules import broken_rule
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field

PLAIN_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")
MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|mai|okt|dez|ene|abr|ago|dic|janv|févr|avr|déc)t?\.?"
)
REMAINS = {
    "a number that a spreadsheet has shortened": r"-?\d([.,]\d+)?E[-+]\d\d+",
    "a spreadsheet's error": r"#{3,}|#[A-Z/0]+[?!]|#N/A|Err:\d+",
    "a date that a spreadsheet has made of a code": rf"\d\d?(-|\. ){MONTH}(-\d+)?|{MONTH}-\d\d",
    "a time that a spreadsheet has made of a code": r"\d\d?:\d\d:00( [AP]M)?",
}
WHOLE_DATE = re.compile(r"(19|20)\d\d-[01]\d-[0-3]\d|\d\d?([-/.])\d\d?\2(19|20)\d\d")
PART_OF_DATE = re.compile(rf"\d+[-/.]\d+([-/.]\d\d?)?|\d+\W?{MONTH}|{MONTH}\W?\d+", re.IGNORECASE)
EITHER_ORDER = re.compile(r"(0?[1-9]|1[012])([-/.])(0?[1-9]|1[012])\2\d+( .*)?")
KEPT_DIGITS, SHOWN_DIGITS = 15, 9  # significant ones: that a spreadsheet keeps, and that it shows at the least
MOST_ZEROS = 20


def remains_of(text: str, field: Field, read: str) -> str | None:
    """What the cell looks like, if a spreadsheet may have put it in the place of what was typed."""
    if (
        WHOLE_DATE.fullmatch(text)
        and field.type != "date"
        and (TYPES[field.type].numeric or PART_OF_DATE.fullmatch(read))
    ):
        return "a date that a spreadsheet has made of a code"
    return next((name for name, pattern in REMAINS.items() if re.fullmatch(pattern, text, re.IGNORECASE)), None)


def other_meaning(text: str, value: str, field: Field, read: str) -> str | None:
    """Another value that a spreadsheet, in some country's settings, would have saved as this text."""
    if field.type == "date":
        parts = EITHER_ORDER.fullmatch(text)
        settled = not parts or int(parts[1]) == int(parts[3]) or (parts[2], field.order) == (".", "dmy")
        return None if settled else f"{value[:4]}-{value[8:]}-{value[5:7]}"
    if not PLAIN_NUMBER.fullmatch(value):
        return None
    digits = re.sub(r"\D", "", value).lstrip("0")
    if text.isdecimal() and set(digits[KEPT_DIGITS:]) == {"0"}:
        return "a longer number that has lost its last digits"
    if not PLAIN_NUMBER.fullmatch(read):
        return None
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) and "." not in read and len(read.lstrip("-")) > 3
    if grouped:
        return value.replace(".", "")
    places = len(value.partition(".")[2])
    rounded = len(digits) >= SHOWN_DIGITS and places < len(read.partition(".")[2])
    return read if rounded and abs(Decimal(read) - Decimal(value)) <= Decimal("0.5").scaleb(-places) else None


def with_zeros(value: str, field: Field, read: str) -> str | None:
    """What the value may have been before a spreadsheet dropped its zeros."""
    if not PLAIN_NUMBER.fullmatch(value) or re.match(r"-?0\d", value):
        return None
    if PLAIN_NUMBER.fullmatch(read) and len(read) > len(value):
        if Decimal(read) == Decimal(value):
            return read
        if value.isdigit() and len(read.lstrip("0")) <= len(value):  # a corrected digit, and lost zeros too
            return value.zfill(len(read))
    if value.isdigit() and broken_rule(value, field):
        padded = ("0" * zeros + value for zeros in range(1, MOST_ZEROS))
        return next((longer for longer in padded if not broken_rule(longer, field)), None)
    return None
