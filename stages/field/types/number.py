"""A number with an optional sign, and a decimal point or comma or a fraction. Its value keeps the digits as written."""

import re
from decimal import Decimal

from samehand.stages.alphabet import BLOT, DIGITS, FRACTIONS
from samehand.stages.field.types.base import AMOUNT_KEYS, BLOTTED, FieldType, among_digits, without_blots
from samehand.stages.form import Field

WEIGHTS = dict.fromkeys(DIGITS, 1.0) | {".": 0.6, ",": 0.3, "-": 0.2, "+": 0.03, BLOT: BLOTTED}
WELL_FORMED = re.compile(r"-?([0-9]+|[0-9]*\.[0-9]+)")
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")
DECIMALS = {"½": ".5", "¼": ".25", "¾": ".75"}
FRACTIONAL = re.compile(rf"([-+]?)(\d*)({'|'.join([*FRACTIONS, *FRACTIONS.values()])})")


def _plain(text: str) -> str:
    """The text with a decimal point, and without a plus sign or the marks between thousands."""
    if parts := FRACTIONAL.fullmatch(text):
        decimals = next(DECIMALS[sign] for sign, spelt in FRACTIONS.items() if parts[3] in (sign, spelt))
        text = parts[1] + (parts[2] or "0") + decimals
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


def _spellings(value: str, field: Field) -> list[str]:
    ways = [value, value.replace(".", ",")]
    for sign, decimals in DECIMALS.items():
        if value.endswith(decimals):
            whole = re.sub(r"\b0$", "", value.removesuffix(decimals))
            ways += [whole + sign, whole + FRACTIONS[sign]]
    return list(dict.fromkeys(ways))


NUMBER = FieldType(
    weight=lambda label: WEIGHTS.get(label, 0),
    symbol=str,
    value=_value,
    typed=_typed,
    numeric=True,
    in_line=among_digits({sign: sign for sign in [*".,-+/", *FRACTIONS]}),
    keys=AMOUNT_KEYS,
    decimal_comma=True,
    spellings=_spellings,
    measure=lambda value: Decimal(value) if WELL_FORMED.fullmatch(value) else None,
)
TYPES = {"number": NUMBER}
