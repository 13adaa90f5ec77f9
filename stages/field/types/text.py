"""Fields whose value is simply the characters written."""

import re
from collections.abc import Callable
from decimal import Decimal

from samehand.stages.alphabet import BLOT, DIGITS, LOWER, MARKS, SEPARATORS, UPPER
from samehand.stages.field.types.base import AMOUNT_KEYS, BLOTTED, WRITTEN_KEYS, FieldType, without_blots
from samehand.stages.form import Field

OTHER_CASE = 0.04
SEPARATOR = 0.03
# A mild lean toward the common letters of Latin-script words. It decides only between look-alikes, such as U and V.
RARER = dict.fromkeys("bfgkpwy", 0.6) | dict.fromkeys("jqvxz", 0.3)
# A bare upright stroke is an I among capitals and an l among small letters. Many samples of i have lost their dot.
BARE_STROKE = {UPPER: {"l": 0.002}, LOWER: {"I": 0.003, "i": 0.15}}


def _without_separators(symbols: str, field: Field) -> tuple[str, str | None]:
    text, blotted = without_blots(symbols)
    between = "a dot, comma or dash stands between the characters" if re.search(r"\w\.+\w", text) else None
    alone = "there is a mark but no character" if symbols and not text.strip(".") else None
    return text.replace(".", ""), blotted or between or alone


def _typed_digits(text: str, field: Field) -> str:
    if stray := re.search(r"[^0-9\s-]|^-", text):
        raise ValueError(f"holds {stray[0]!r}, which a field of type digits cannot")
    return re.sub(r"\D", "", text)


def _plain(usual: str, other_case: str, fold: Callable[[str], str]) -> FieldType:
    weights = dict.fromkeys(usual, 1.0) | dict.fromkeys(other_case, OTHER_CASE)
    if usual.isalpha():
        weights = {label: weight * RARER.get(label.lower(), 1) for label, weight in weights.items()} | BARE_STROKE[
            usual
        ]
    weights |= dict.fromkeys(SEPARATORS, SEPARATOR) | {BLOT: BLOTTED}
    return FieldType(
        weight=lambda label: weights.get(label, 0),
        symbol=lambda label: "." if label in SEPARATORS else fold(label),
        value=_without_separators,
        # People write accents and signs that no model has, so any text may be typed among letters.
        typed=(lambda text, field: fold(" ".join(text.split()))) if other_case else _typed_digits,
        numeric=not other_case,
        measure=None if other_case else Decimal,
        keys=WRITTEN_KEYS if other_case else AMOUNT_KEYS,
        verbatim=True,
        words=bool(other_case),
    )


TYPES = {
    "digits": _plain(DIGITS, "", str),
    "upper": _plain(UPPER, LOWER, str.upper),
    "lower": _plain(LOWER, UPPER, str.lower),
    "alnum": _plain(DIGITS + UPPER, LOWER, str.upper),
    "any": FieldType(
        weight=lambda label: BLOTTED if label == BLOT else 0.2 if label in MARKS else 1,
        symbol=str,
        value=lambda symbols, field: without_blots(symbols),
        typed=lambda text, field: text,
        verbatim=True,
    ),
}
