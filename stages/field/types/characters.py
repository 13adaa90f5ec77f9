"""Fields whose value is simply the characters written: digits, or any class of the model."""

import re
from decimal import Decimal

from samehand.stages.alphabet import BLOT, DIGITS, MARKS, SEPARATORS
from samehand.stages.field.types.base import (
    AMOUNT_KEYS,
    BLOTTED,
    SEPARATOR,
    FieldType,
    among_digits,
    without_blots,
    without_separators,
)
from samehand.stages.form import Field

WEIGHTS = dict.fromkeys(DIGITS, 1.0) | dict.fromkeys(SEPARATORS, SEPARATOR) | {BLOT: BLOTTED}


def _digits(symbols: str, field: Field) -> tuple[str, str | None]:
    text, reason = without_separators(symbols, field)
    return text, reason or ("a sign or a point stands before the digits" if symbols.startswith(".") else None)


def _typed_digits(text: str, field: Field) -> str:
    if stray := re.search(r"[^0-9\s-]|^-", text):
        raise ValueError(f"holds {stray[0]!r}, which a field of type digits cannot")
    return re.sub(r"\D", "", text)


TYPES = {
    "digits": FieldType(
        weight=lambda label: WEIGHTS.get(label, 0),
        symbol=lambda label: "." if label in SEPARATORS else label,
        value=_digits,
        typed=_typed_digits,
        numeric=True,
        measure=Decimal,
        keys=AMOUNT_KEYS,
        verbatim=True,
        in_line=among_digits(dict.fromkeys(SEPARATORS, ".")),
    ),
    "any": FieldType(
        weight=lambda label: BLOTTED if label == BLOT else 0.2 if label in MARKS else 1,
        symbol=str,
        value=lambda symbols, field: without_blots(symbols),
        typed=lambda text, field: text,
        verbatim=True,
    ),
}
