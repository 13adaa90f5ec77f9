"""A number with an optional sign and a decimal point or comma. Its value keeps the digits as written."""

import re
from decimal import Decimal

from samehand.stages.alphabet import BLOT, DIGITS
from samehand.stages.field.types.base import AMOUNT_KEYS, BLOTTED, FieldType, without_blots
from samehand.stages.form import Field

WEIGHTS = dict.fromkeys(DIGITS, 1.0) | {".": 0.6, ",": 0.3, "-": 0.2, "+": 0.03, BLOT: BLOTTED}
WELL_FORMED = re.compile(r"-?([0-9]+|[0-9]*\.[0-9]+)")
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")


def _plain(text: str) -> str:
    """The text with a decimal point, and without a plus sign or the marks between thousands."""
    if len(re.findall("[.,]", text)) > 1 and (grouped := GROUPED.fullmatch(text)):
        text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    return re.sub(r"^\+(?=[\d.])|(?<=\d)\.$", "", text.replace(",", "."))


def _value(symbols: str, field: Field) -> tuple[str, str | None]:
    text, reason = without_blots(symbols)
    if len(re.findall("[.,]", text)) > 1:
        reason = reason or "there is more than one dot or comma"
    if THOUSANDS_OR_DECIMAL.fullmatch(text) and not (field.pattern or field.max):
        reason = reason or "the comma may mark thousands or decimals"
    return _plain(text), reason


def _typed(text: str, field: Field) -> str:
    value = _plain(re.sub(r"[\s'’]", "", text).replace("−", "-"))
    if value and not WELL_FORMED.fullmatch(value):
        raise ValueError("is not a number such as -12.50")
    return value


NUMBER = FieldType(
    weight=lambda label: WEIGHTS.get(label, 0),
    symbol=str,
    value=_value,
    typed=_typed,
    numeric=True,
    keys=AMOUNT_KEYS,
    decimal_comma=True,
    spellings=lambda value, field: list(dict.fromkeys([value, value.replace(".", ",")])),
    measure=lambda value: Decimal(value) if WELL_FORMED.fullmatch(value) else None,
)
TYPES = {"number": NUMBER}
